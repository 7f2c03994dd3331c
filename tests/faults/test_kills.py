"""`kill -9` at seeded random moments: the workspace opens, with all that was acknowledged."""

import random
import shutil
import subprocess
import sys
import threading
import time
from zipfile import ZipFile

import pytest
from sqlalchemy import func, inspect, select

from benchmarks.harness import NICEAI, Server
from niceai.errors import UserError
from niceai.paths import MIGRATIONS
from niceai.store import migrations
from niceai.store.tables import Case, Model, Read
from niceai.study import backup, integrity
from niceai.study.actor import SYSTEM
from niceai.study.modelling import models
from niceai.study.reading import assignments
from niceai.study.workspace import open_study, stored_format
from tests import builders
from tests.builders import add_case, add_read
from tests.faults.inputs import write_images
from tests.http_reader import HttpReader, entry


def kill_after(command, started, longest, chance):
    """Kill a command within `longest` seconds of `started()` turning true."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while not started() and process.poll() is None:
            time.sleep(0.002)
        time.sleep(chance.uniform(0, longest))
        process.kill()


def reopened_count(study, table):
    reopened = open_study(study.folder)
    assert integrity.check(reopened, SYSTEM) == []
    with reopened.read() as session:
        return session.scalar(select(func.count()).select_from(table))


def test_during_an_import(study, tmp_path):
    chance, frames = random.Random(1), 300
    command = [*NICEAI, "--workspace", study.folder, "import", "cases"]
    command += [write_images(tmp_path / "frames", frames), "--dataset", "C"]
    counts = []
    for longest in (0, 0.1, 0.3, 0.6, 1):
        shutil.rmtree(study.originals.folder, ignore_errors=True)
        kill_after(command, study.originals.folder.exists, longest, chance)
        counts.append(reopened_count(study, Case))
        if counts[-1]:
            break
    assert counts[0] == 0
    assert set(counts) <= {0, frames}
    subprocess.run(command, check=True, capture_output=True)
    assert reopened_count(study, Case) == frames


def test_during_grading(study, readers):
    chance, acknowledged = random.Random(2), set()
    for _ in range(5):
        add_case(study)
    assignments.assign(study, SYSTEM, "C", ["reader-1"])
    server, pending, revisions = Server(study.folder), None, {}
    for _ in range(4):
        server.start()
        reader = HttpReader(server.url, "reader-1", revisions)
        killer = threading.Timer(chance.uniform(0.1, 0.5), server.kill)
        while reader.send(server.url, pending := pending or entry(chance.choice(reader.tokens))):
            acknowledged.add(pending["key"])
            pending = None
            if killer.ident is None:
                killer.start()
        killer.join()
        assert reopened_count(study, Read) - len(acknowledged) in (0, 1)
        with study.read() as session:
            assert acknowledged <= set(session.scalars(select(Read.submission)))


def test_during_training(trained):
    chance = random.Random(4)
    before = builders.answers(trained, "C")
    command = [*NICEAI, "--workspace", trained.folder, "train"]
    kept = set(trained.models.iterdir())
    # Once among the images, and once just as it writes the new model.
    shutil.rmtree(trained.cache)
    kill_after(command, lambda: any(trained.cache.glob("features/*/*/*")), 0.5, chance)
    kill_after(command, lambda: set(trained.models.iterdir()) != kept, 0.005, chance)
    assert reopened_count(trained, Model) in (1, 2)
    first = models.get_model(trained, SYSTEM, "default-1")
    assert builders.answers(trained, "C", first).equals(before)
    subprocess.run(command, check=True, capture_output=True)
    assert reopened_count(trained, Model) in (2, 3)
    assert models.active_model(trained, SYSTEM).fitted.cut_off == pytest.approx(
        first.fitted.cut_off, abs=1e-4
    )


NEXT_FORMAT = """
import pathlib, time
import sqlalchemy as sa
from alembic import op

revision, down_revision = "9000", "{latest}"


def upgrade():
    pathlib.Path({started!r}).touch()
    for step in range(4):
        with op.batch_alter_table("cases", recreate="auto") as cases:
            cases.add_column(sa.Column(f"new_{{step}}", sa.Integer))
            cases.alter_column("light", nullable=True)
        time.sleep(0.1)
"""
OPEN = (
    "import sys, pathlib; from niceai.study.workspace import open_study;"
    "from niceai.store import migrations; migrations.MIGRATIONS = pathlib.Path(sys.argv[2]);"
    "open_study(pathlib.Path(sys.argv[1]))"
)


def test_during_a_migration_which_takes_a_backup_first(study, readers, tmp_path):
    add_read(study, add_case(study), readers[0])
    chance, started, old = random.Random(3), tmp_path / "started", stored_format(study)
    newer = shutil.copytree(MIGRATIONS, tmp_path / "db")
    script = NEXT_FORMAT.format(latest=migrations.known_revisions()[-1], started=str(started))
    (newer / "versions" / "9000_next.py").write_text(script)

    def added_columns_and_reads():
        with study.read() as session:
            columns = inspect(session.connection()).get_columns("cases")
            reads = session.scalar(select(func.count(Read.id)))
        return sum(column["name"].startswith("new_") for column in columns), reads

    command = [sys.executable, "-c", OPEN, study.folder, newer]
    for _ in range(3):
        started.unlink(missing_ok=True)
        kill_after(command, started.exists, 0.15, chance)
        assert (stored_format(study), added_columns_and_reads()) == (old, (0, 1))
    subprocess.run(command, check=True)
    assert (stored_format(study), added_columns_and_reads()) == ("9000", (4, 1))

    with pytest.raises(UserError, match="newer niceAI"):
        open_study(study.folder)
    saved = max(study.backups.glob(f"*format-{old}.zip"))
    assert ZipFile(saved).testzip() is None
    backup.restore(saved, tmp_path / "as it was")
    assert reopened_count(open_study(tmp_path / "as it was"), Read) == 1
