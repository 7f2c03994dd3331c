import subprocess
import sys

import numpy as np
import pytest
from sqlalchemy import func, select, update

from niceai.errors import UserError
from niceai.store import archive
from niceai.store.tables import Base, Case, Image, Job, Read
from niceai.study import access, audit_log, backup, images, integrity, lettering
from niceai.study.actor import SYSTEM, NotAllowed
from niceai.study.casework import details, erasing, excluding, withdrawn
from niceai.study.exporting import exports
from niceai.study.unchecked import erased
from niceai.study.workspace import open_study
from tests import builders

MARK = "WITHDRAWN"


@pytest.fixture
def patient(study, readers):
    """Two cases with a mark in every field that holds text, beside a patient who stays."""
    builders.add_read(study, builders.add_case(study, case_id="stays", patient_id="q"), readers[0])
    found = []
    for dataset in "BC":
        text = {name: f"{MARK} {name} {dataset}" for name in ("case_id", "file_name", "lesion_id")}
        case = builders.add_case(study, dataset, patient_id=MARK, extra={"name": MARK}, **text)
        builders.add_read(study, case, readers[0], comment=f"{MARK} " * 900)
        builders.add_consensus(study, case, reason=MARK)
        details.correct(study, SYSTEM, case.alias, location=f"{MARK} location")
        images.of_case(study, SYSTEM, case.alias).jpeg()
        found.append(case)
    return found


def preview(study, **who):
    return erasing.preview(study, SYSTEM, withdrawn.find(study, SYSTEM, **who))


def files_with(study, needle):
    files = (path for path in study.folder.rglob("*") if path.is_file())
    return [path.name for path in files if needle in path.read_bytes()]


def rows_with(study, needle):
    with study.read() as session:
        tables = Base.metadata.sorted_tables
        return [t.name for t in tables if needle in repr(session.execute(select(t)).all())]


def count(study, table):
    with study.read() as session:
        return session.scalar(select(func.count()).select_from(table))


def test_not_a_byte_of_the_patient_is_left(study, coordinator, patient):
    copy = images.of_case(study, SYSTEM, patient[0].alias)
    traces = [copy.original.read_bytes(), copy.jpeg()]
    if study.database.is_sqlite:
        traces += [MARK.encode(), copy.original.name.encode()]
    with study.write() as session:
        session.add(Job(kind="training", work="", options={}, state="failed", error=MARK))
    assert all(files_with(study, trace) for trace in traces)

    stone = erasing.erase(study, coordinator, patient_id=MARK)

    assert [files_with(study, trace) for trace in traces] == [[]] * len(traces)
    assert rows_with(study, MARK) == []
    assert [count(study, table) for table in (Case, Image, Read)] == [1, 1, 1]
    assert (stone.by, stone.scrubbed) == ("coordinator", True)
    assert stone.extent == erasing.Extent(2, 2, 2, ["B", "C"], [], [])
    assert len(audit_log.search(study, SYSTEM, action="case corrected")) == 2
    assert not any(permit.exposed for permit in access.permits(study, coordinator).values())
    with study.read() as session:
        assert erased.erased_images(session, [copy.original.name, "0"]) == {copy.original.name}


def test_whatever_a_table_holds_of_a_case_goes_with_it():
    for table in Base.metadata.sorted_tables:
        if "case_pk" in table.columns and table.name != "audit_events":
            assert [key.ondelete for key in table.c.case_pk.foreign_keys] == ["CASCADE"], table.name


def test_only_backups_made_since_the_patient_came_are_listed(study, tmp_path):
    builders.add_case(study)
    backup.save(study, SYSTEM, tmp_path / "before.zip")
    builders.add_case(study, patient_id="p")
    backup.save(study, SYSTEM, tmp_path / "since.zip")
    listed = erasing.erase(study, SYSTEM, patient_id="p").extent.backups
    assert listed == [str((tmp_path / "since.zip").resolve())]


def test_without_a_patient_id_the_lesion_goes_and_another_patients_case_stays(study):
    pixels = np.full((96, 128, 3), 90, np.uint8)
    case = builders.add_case(study, lesion_id="1")
    builders.add_case(study, lesion_id="1", pixels=pixels)
    builders.add_case(study, patient_id="misfiled", pixels=pixels)
    builders.add_case(study, patient_id="misfiled", lesion_id="1")
    builders.add_case(study)
    extent = erasing.erase(study, SYSTEM, alias=case.alias).extent
    assert (extent.cases, extent.images) == (2, 1)
    assert [count(study, table) for table in (Case, Image)] == [3, 3]


def test_an_interrupted_erasure_says_so_and_can_be_finished(study, patient, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(erasing, "scrub", lambda database: False)
        assert not erasing.erase(study, SYSTEM, patient_id=MARK).scrubbed
    assert files_with(study, MARK.encode()) or not study.database.is_sqlite
    assert erasing.finish(study, SYSTEM)
    assert erasing.tombstones(study, SYSTEM)[0].scrubbed
    assert files_with(study, MARK.encode()) == []


def test_a_refused_erasure_takes_nothing(study, readers, patient):
    with pytest.raises(NotAllowed):
        erasing.erase(study, readers[0], patient_id=MARK)
    for unknown in (f"{MARK}-2", "", None):
        with pytest.raises(UserError, match="There is no patient"):
            erasing.erase(study, SYSTEM, patient_id=unknown)
    with study.write() as session:
        session.add(Job(kind="training", work="", options={}))
    with pytest.raises(UserError, match="Work is running"):
        erasing.erase(study, SYSTEM, patient_id=MARK)
    assert count(study, Case) == 3
    assert erasing.tombstones(study, SYSTEM) == []


def test_a_restored_file_and_an_automatic_backup_are_listed(study, tmp_path):
    archive.pack(study.database, study, study.new_backup("before"))
    builders.add_case(study, patient_id="p")
    archive.pack(study.database, study, file := study.new_backup("format-0001"))
    backup.restore(file, tmp_path / "restored")
    for each in (study, open_study(tmp_path / "restored")):
        assert preview(each, patient_id="p").backups == [str(file.resolve())]


def test_a_patient_with_the_lesions_id_is_named_and_goes_if_chosen(study, coordinator):
    start = builders.add_case(study, lesion_id="L7").alias
    for patient_id, lesion_id in (("H1", "L7"), ("H1", None), ("H2", "L7"), ("H3", "L8")):
        builders.add_case(study, patient_id=patient_id, lesion_id=lesion_id)
    found = {
        match.patient_id: match for match in withdrawn.find(study, SYSTEM, alias=start).matches
    }
    assert {name: match.cases for name, match in found.items()} == {"H1": 2, "H2": 1}
    assert [m.patient_id for m in withdrawn.find(study, coordinator, alias=start).matches] == [
        None
    ] * 2
    assert preview(study, alias=start).cases == 1
    extent = erasing.erase(study, SYSTEM, alias=start, also=[found["H1"].alias]).extent
    assert (extent.cases, extent.cases_of_others, count(study, Case)) == (3, 0, 2)


def test_an_erasure_waits_for_a_running_backup(study, patient, tmp_path):
    def erase_meanwhile(step, done):
        with pytest.raises(UserError, match="A backup is running"):
            erasing.erase(study, SYSTEM, patient_id=MARK)

    backup.save(study, SYSTEM, tmp_path / "b.zip", progress=erase_meanwhile)
    assert erasing.erase(study, SYSTEM, patient_id=MARK).backups_left == [str(tmp_path / "b.zip")]


KILLED_BACKUP = """
import os, pathlib, sys
from niceai.study import actor, backup, workspace
study = workspace.open_study(pathlib.Path(sys.argv[1]))
def die(step, done):
    if done > 0.5:
        os._exit(9)
backup.save(study, actor.SYSTEM, pathlib.Path(sys.argv[2]), progress=die)
"""


def test_an_erasure_takes_what_a_killed_backup_or_import_left(study, patient, tmp_path):
    (outside := tmp_path / "usb [1]").mkdir()
    subprocess.run([sys.executable, "-c", KILLED_BACKUP, study.folder, outside / "b[1].zip"])
    orphan = study.originals.path(study.originals.put(MARK.encode()))
    orphan.with_name(".half.partial").write_text(MARK)
    assert len(list(outside.iterdir())) == 1
    stone = erasing.erase(study, SYSTEM, patient_id=MARK)
    assert (stone.scrubbed, stone.extent.backups, list(outside.iterdir())) == (True, [], [])
    assert files_with(study, MARK.encode()) == []
    assert integrity.check(study, SYSTEM) == []


def test_an_erasure_can_delete_the_backups_that_it_lists_and_no_other_file(
    study, patient, tmp_path
):
    backup.save_in_workspace(study, SYSTEM)
    for name in ("outside.zip", "replaced.zip", "made again.zip"):
        backup.save(study, SYSTEM, tmp_path / name)
    stone = erasing.erase(study, SYSTEM, patient_id=MARK)
    (tmp_path / "replaced.zip").write_text("somebody's thesis")
    (tmp_path / "made again.zip").unlink()
    backup.save(study, SYSTEM, tmp_path / "made again.zip")
    left = erasing.delete_backups(study, SYSTEM, stone.backups_left)
    assert (
        left
        == [str(tmp_path / "replaced.zip")]
        == erasing.tombstones(study, SYSTEM)[0].backups_left
    )
    assert sorted(path.name for path in tmp_path.rglob("*.zip")) == [
        "made again.zip",
        "replaced.zip",
    ]


def test_a_withdrawn_id_is_known_again_by_a_keyed_hash_alone(study):
    builders.add_case(study, patient_id="0012345678")
    erasing.erase(study, SYSTEM, patient_id="0012345678")
    offered = ["12345678", "12-345-678", "12345679"]
    with study.read() as session:
        assert erased.erased_patients(session, offered) == set(offered[:2])
    assert rows_with(study, "12345678") == []


def test_a_case_of_no_patient_with_the_same_lesion_id_stays_and_is_offered(study):
    builders.add_case(study, "B", case_id="a", patient_id="P001", lesion_id="1")
    builders.add_case(study, "B", patient_id="P002", lesion_id="1")
    loose = builders.add_case(study, "External", lesion_id="1")
    found = withdrawn.find(study, SYSTEM, patient_id="p001")
    assert (found.names, [match.alias for match in found.matches]) == (["a (B)"], [loose.alias])
    erasing.erase(study, SYSTEM, patient_id="P001")
    assert [count(study, table) for table in (Case, Image)] == [2, 2]


@pytest.mark.parametrize("patient_id", ["7654321", "4711"])
def test_the_id_goes_from_what_was_written_about_other_cases(study, readers, patient_id):
    builders.add_case(study, patient_id=patient_id)
    other = builders.add_case(study, patient_id=patient_id, extra={"grams": "4711"})
    details.correct(study, SYSTEM, other.alias, patient_id="somebody else")
    builders.add_read(study, other, readers[0], comment=f"see {patient_id}, 4 mm")
    excluding.exclude(study, SYSTEM, [other.alias], f"duplicate of patient {patient_id}")
    erasing.erase(study, SYSTEM, patient_id=patient_id)
    with study.read() as session:
        assert session.scalars(select(Read.comment)).one() == "see [patient id], 4 mm"
        assert session.scalars(select(Case.extra)).one() == {"grams": "4711"}
    for kind in ("cases", "grades", "audit"):
        cells = exports.prepare(study, SYSTEM, kind).content.astype(str).stack()
        assert not cells.str.contains(rf"\b{patient_id}\b").any()


def test_the_id_goes_from_another_lesions_histology(study):
    builders.add_case(study, patient_id="7654321")
    typed = {"histology": "TA, in one pot with 7654321", "histology_class": "adenoma"}
    builders.add_case(study, patient_id="other", **typed)
    builders.add_case(study, patient_id="TA")
    for patient_id in ("7654321", "TA"):
        erasing.erase(study, SYSTEM, patient_id=patient_id)
    exported = exports.prepare(study, SYSTEM, "cases").content
    assert exported["histology"].tolist() == ["TA, in one pot with [patient id]"]


def test_an_erasure_pauses_the_check_that_an_import_began(study, patient, monkeypatch):
    def worker_stops(_):
        with study.write() as session:
            session.execute(update(Job).filter_by(state="cancelling").values(state="cancelled"))

    resumed = []
    monkeypatch.setattr(lettering.time, "sleep", worker_stops)
    monkeypatch.setattr(lettering, "start", lambda *_: resumed.append(count(study, Case)))
    with study.write() as session:
        session.add(Job(kind=lettering.JOB, work="", options={}))
    before = count(study, Case)
    stone = erasing.erase(study, SYSTEM, patient_id=MARK)
    assert (stone.scrubbed, resumed) == (True, [before - stone.extent.cases])
