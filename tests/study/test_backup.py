import secrets
import threading
from contextlib import closing, suppress
from datetime import timedelta
from pathlib import Path
from zipfile import ZipFile

import pytest
from sqlalchemy import delete, select, text, update
from typer.testing import CliRunner

from niceai.cli import app
from niceai.errors import UserError
from niceai.store import files
from niceai.store.tables import Backup, Base, Case, Job, Read, now
from niceai.study import access, backup, daily_backup, jobs, sessions, settings
from niceai.study.actor import SYSTEM
from niceai.study.exporting import exports
from niceai.study.workspace import open_study
from niceai.web import backups
from tests.builders import PASSWORD, add_case, add_consensus, add_read, answers, assign


def contents(study):
    with study.read() as session:
        rows = {
            table.name: session.execute(select(table).order_by(*table.primary_key)).all()
            for table in Base.metadata.sorted_tables
        }
    stored = [*study.originals.folder.rglob("*"), *study.models.rglob("*")]
    return rows, {p.relative_to(study.folder): p.read_bytes() for p in stored if p.is_file()}


@pytest.fixture
def filled(study, readers):
    case = add_case(study, extra={"병동": "=1+1"}, size_mm=0.1 + 0.2)
    add_read(study, case, readers[0], comment="둥근 'polyp'")
    add_consensus(study, case, present=[readers[0].id])
    (study.models / "m").mkdir(parents=True)
    (study.models / "m" / "card.json").write_text("{}")
    return study


@pytest.fixture(params=["sqlite", "postgresql"])
def target(request, tmp_path):
    if request.param == "sqlite":
        return tmp_path / "restored"
    return request.getfixturevalue("postgres_folder")


def test_a_restored_study_is_the_same_and_goes_on(filled, readers, tmp_path, target):
    erased = add_case(filled)
    with filled.write() as session:
        session.execute(delete(Case).filter_by(id=erased.id))
    before = contents(filled)
    backup.save(filled, SYSTEM, tmp_path / "b.zip")
    backup.restore(tmp_path / "b.zip", target)
    restored = open_study(target)
    after = contents(restored)
    assert [row.path for row in after[0]["backups"]] == [str((tmp_path / "b.zip").resolve())]
    after[0]["backups"].clear()
    assert after == before
    case = add_case(restored)
    assert case.id == erased.id + 1
    assert add_read(restored, case, readers[0]).id == 2


def test_a_restored_study_keeps_passwords_but_no_sessions(filled, tmp_path):
    token = sessions.sign_in(filled, "reader-1", PASSWORD)
    backup.save(filled, SYSTEM, tmp_path / "b.zip")
    backup.restore(tmp_path / "b.zip", tmp_path / "new")
    restored = open_study(tmp_path / "new")
    assert sessions.user_of(restored, token) is None
    assert sessions.sign_in(restored, "reader-1", PASSWORD)


def test_a_backup_taken_while_people_grade_holds_one_moment(filled, readers, tmp_path):
    stop = threading.Event()

    def grade():
        while not stop.wait(0.002):
            with filled.write():
                add_read(filled, add_case(filled), readers[1])

    grader = threading.Thread(target=grade)
    grader.start()
    faults = backup.save(filled, SYSTEM, tmp_path / "b.zip")
    stop.set()
    grader.join()
    backup.restore(tmp_path / "b.zip", tmp_path / "new")
    with open_study(tmp_path / "new").read() as session:
        cases = session.scalars(select(Case.id).order_by(Case.id)).all()
        assert session.scalars(select(Read.case_pk).order_by(Read.case_pk)).all() == cases
    assert faults == []
    assert len(cases) < len(contents(filled)[0]["cases"]), "nobody graded during the backup"


def test_nothing_is_overwritten(filled, tmp_path):
    backup.save(filled, SYSTEM, tmp_path / "b.zip")
    before = contents(filled)
    with pytest.raises(UserError, match="exists already"):
        backup.save(filled, SYSTEM, tmp_path / "b.zip")
    with pytest.raises(UserError, match="holds a study already"):
        backup.restore(tmp_path / "b.zip", filled.folder)
    assert contents(filled) == before


def test_a_failed_restore_is_no_study_and_can_be_run_again(filled, tmp_path):
    good, bad = tmp_path / "good.zip", tmp_path / "bad.zip"
    backup.save(filled, SYSTEM, good)
    bad.write_bytes(good.read_bytes()[:-500])
    with pytest.raises(UserError, match="damaged"):
        backup.restore(bad, tmp_path / "new")
    bad.write_bytes(good.read_bytes())
    with ZipFile(bad, "a") as archive:
        archive.writestr("images/../../outside", "x")
    with pytest.raises(UserError, match="outside"):
        backup.restore(bad, tmp_path / "new")
    assert not (tmp_path / "outside").exists()
    with pytest.raises(UserError, match="did not finish"):
        open_study(tmp_path / "new")
    backup.restore(good, tmp_path / "new")
    assert len(contents(open_study(tmp_path / "new"))[0]["reads"]) == 1


def test_a_blinded_coordinator_can_keep_a_backup_but_not_take_it(filled, coordinator):
    assign(filled, "C", coordinator)
    backup.save_in_workspace(filled, SYSTEM)
    (name,) = backup.kept(filled, coordinator)
    with pytest.raises(access.HeldBack):
        backup.take(filled, coordinator, name)
    with pytest.raises(UserError, match="no backup"):
        backup.take(filled, SYSTEM, "../study.sqlite")


def test_a_newer_format_is_refused(filled):
    with filled.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(UserError, match="newer niceAI"):
        open_study(filled.folder)


@pytest.mark.parametrize(
    "command", ["check", "backup b.zip", "case list", "export cases --out c.csv"]
)
def test_a_command_that_adds_nothing_makes_no_study(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match="There is no study in"):
        CliRunner().invoke(app, ["--workspace", "moved", *command.split()], catch_exceptions=False)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("lose", [Path.unlink, lambda path: path.write_bytes(b"")])
def test_a_study_whose_database_has_vanished_is_restored_and_never_started_afresh(lose, tmp_path):
    with closing(open_study(tmp_path / "study")) as study:
        add_case(study)
        backup.save_in_workspace(study, SYSTEM)
        before = contents(study)
    lose(study.folder / "study.sqlite")
    with pytest.raises(UserError, match="missing or empty"):
        open_study(study.folder)
    backup.restore(next(study.backups.iterdir()), study.folder)
    assert contents(open_study(study.folder))[0]["cases"] == before[0]["cases"]


def test_a_backup_names_what_is_missing_or_altered(trained, tmp_path):
    lost, altered = (trained.originals.path(s) for s in answers(trained, "C")["sha256"][:2])
    (model,) = trained.models.glob("*/model.safetensors")
    lost.unlink()
    for path in (altered, model):
        files.write(path, path.read_bytes()[:-4] + b"oops")
    faults = backup.save(trained, SYSTEM, tmp_path / "b.zip")
    assert {fault.split("/")[-1] for fault in faults} == {
        f"{lost.name} is missing.",
        f"{altered.name} is altered.",
        "model.safetensors is altered.",
    }
    assert daily_backup.age(trained, SYSTEM).made_at is None


def test_a_backup_that_does_not_read_back_is_not_kept(filled, tmp_path, monkeypatch):
    def spoil(step, done):
        if step == "Checking what was written":
            (partial,) = tmp_path.glob(".b.zip.*")
            with partial.open("r+b") as file:
                file.seek(partial.stat().st_size // 2)
                file.write(b"bad disk")

    with pytest.raises(UserError, match="did not read back"):
        backup.save(filled, SYSTEM, tmp_path / "b.zip", progress=spoil)
    assert not list(tmp_path.glob("*b.zip*"))


def test_pseudonyms_are_the_same_in_a_study_restored_before_any_export(study, tmp_path):
    add_case(study, patient_id="p", lesion_id="1")
    backup.save(study, SYSTEM, tmp_path / "b.zip")
    backup.restore(tmp_path / "b.zip", tmp_path / "new")
    here, there = (
        exports.prepare(each, SYSTEM, "cases").content[["patient_id", "lesion_id"]]
        for each in (study, open_study(tmp_path / "new"))
    )
    assert here.notna().all(axis=None) and here.equals(there)


def test_the_server_keeps_a_few_daily_backups_and_a_faulty_one_displaces_none(study, monkeypatch):
    names = (study.backups / f"day-{day}-daily.zip" for day in range(9))
    monkeypatch.setattr(study, "new_backup", lambda what: next(names))
    monkeypatch.setattr(daily_backup, "EVERY", timedelta(0))
    monkeypatch.setattr(jobs, "start", lambda study, user, kind, work: work(study, user))

    def a_day(*, changes=True):
        if changes:
            settings.change(study, SYSTEM, title=secrets.token_hex())
        with suppress(UserError):
            daily_backup.start_if_due(study, SYSTEM)
        return [int(name[4]) for name in backup.kept(study, SYSTEM)]

    assert a_day() == []
    add_case(study)
    assert [a_day(), a_day(changes=False), a_day(), a_day(), a_day()][1::3] == [[0], [3, 2, 1]]
    next(study.originals.folder.glob("*/*")).unlink()
    assert [a_day(), a_day()] == [[4, 3, 2, 1], [5, 3, 2, 1]]
    settings.change(study, SYSTEM, daily_backups=0)
    assert a_day() == [5, 3, 2, 1]


def test_a_job_that_was_running_is_not_interrupted_in_the_restored_study(filled, tmp_path):
    with filled.write() as session:
        session.add(Job(kind="backup", work="", options={}))
    backup.save(filled, SYSTEM, tmp_path / "b.zip")
    backup.restore(tmp_path / "b.zip", tmp_path / "new")
    with closing(open_study(tmp_path / "new")) as restored:
        assert contents(restored)[0]["jobs"] == []


def test_home_says_how_old_the_last_backup_is(filled, monkeypatch):
    said = []
    monkeypatch.setattr(backups.st, "caption", said.append)
    monkeypatch.setattr(backups.st, "warning", lambda text: said.append(f"! {text}"))
    backups.show_age(filled, SYSTEM)
    backup.save_in_workspace(filled, SYSTEM)
    backups.show_age(filled, SYSTEM)
    with filled.write() as session:
        session.execute(update(Backup).values(created_at=now() - timedelta(days=3)))
    backups.show_age(filled, SYSTEM)
    assert said == [
        "There is no backup of this study yet.",
        "The last backup is less than an hour old. Nothing has changed since.",
        "! The last backup is 3 days old. Make one under Settings and backup.",
    ]
