"""A real file system of a few megabytes, filled to the last byte."""

import subprocess
from contextlib import suppress

import pytest
from sqlalchemy import select

from benchmarks.harness import NICEAI, Server
from niceai.store.tables import Case, Read
from niceai.study import integrity
from niceai.study.actor import SYSTEM
from niceai.study.reading import assignments
from niceai.study.workspace import open_study
from tests.builders import add_case, add_user
from tests.faults.inputs import write_images
from tests.http_reader import HttpReader, entry


@pytest.fixture
def disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=8m", "none", folder]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root on Linux")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk):
    with suppress(OSError), (disk / "ballast").open("wb", buffering=0) as ballast:
        while True:
            ballast.write(bytes(4096))


def files_on(disk):
    return {path for path in disk.rglob("*") if path.is_file() and path.stat().st_size}


def stored(folder, column):
    study = open_study(folder)
    assert integrity.check(study, SYSTEM) == []
    with study.read() as session:
        return session.scalars(select(column)).all()


def test_a_read_that_does_not_fit_is_not_acknowledged_and_is_saved_later(disk):
    study = open_study(disk / "study")
    add_user(study, "reader-1")
    add_case(study)
    assignments.assign(study, SYSTEM, "C", ["reader-1"])
    study.close()
    with Server(study.folder) as server:
        reader, sent = HttpReader(server.url, "reader-1"), []
        fill(disk)
        for _ in range(1000):
            sent.append(entry(reader.tokens[0], comment="x" * 2000))
            if not reader.send(server.url, sent[-1]):
                break
        assert reader.http.post(f"{server.url}/reading/reads", json=sent[-1:]).status_code == 503
        assert reader.http.get(f"{server.url}/reading/images/{reader.tokens[0]}").is_success
        assert len(stored(study.folder, Read.submission)) == len(sent) - 1
        (disk / "ballast").unlink()
        assert reader.send(server.url, sent[-1])
    assert sorted(stored(study.folder, Read.submission)) == sorted(read["key"] for read in sent)


@pytest.mark.parametrize("command", ["import", "backup"])
def test_a_command_says_that_the_disk_is_full_and_leaves_nothing_behind(disk, tmp_path, command):
    study = open_study(disk / "study")
    add_case(study)
    if command == "import":
        arguments = ["import", "cases", write_images(tmp_path / "frames", 300)]
    else:
        arguments = ["backup", disk / "backup.zip"]
        fill(disk)
    before = files_on(disk)
    done = subprocess.run(
        [*NICEAI, "--workspace", study.folder, *arguments], capture_output=True, text=True
    )
    assert done.returncode == 1
    assert done.stderr.startswith("Error:")
    assert "space" in done.stderr or "full" in done.stderr
    assert files_on(disk) == before
    assert len(stored(study.folder, Case.id)) == 1
