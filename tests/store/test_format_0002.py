"""Upgrading a study whose patients and lesions were strings, on either kind of database."""

import hmac
import random
import sys
from contextlib import closing
from datetime import datetime

import pytest
import sqlalchemy as sa

from niceai.store import migrations
from niceai.store.tables import Case, Consensus, Lesion, Read
from niceai.study import cases
from niceai.study.actor import SYSTEM
from niceai.study.blinding import Material
from niceai.study.casework import details, doubts
from niceai.study.exporting import exports
from niceai.study.importing.cases import import_cases
from niceai.study.importing.upload import Upload
from niceai.study.unchecked import audit
from niceai.study.workspace import Study, open_study, stored_format
from tests import builders, postgres
from tests.faults.test_kills import kill_after

KEY, THEN = "ab" * 32, datetime(2026, 5, 4, 3, 2, 1)  # noqa: DTZ001
OLD = {
    "two lights 1": {"patient_id": "P1", "lesion_id": "a", "histology": "TA", "size_mm": 4},
    "two lights 2": {"patient_id": "p1", "lesion_id": "A", "histology": "tubular adenoma"},
    "disagree 1": {"patient_id": "P1", "lesion_id": "b"},
    "disagree 2": {"patient_id": "P1", "lesion_id": "b", "histology_class": "hyperplastic"},
    "other patient": {"patient_id": "P2", "lesion_id": "a"},
    "wide letters": {"patient_id": "Ｐ2"},
    "loose in B": {"lesion_id": "z", "dataset_id": 1},
    "loose in C": {"lesion_id": "z"},
    "placeholder 1": {"patient_id": "unknown"},
    "placeholder 2": {"patient_id": "unknown", "lesion_id": "#REF!"},
    "7654321_1": {"patient_id": "0007654321"},
    "Smith_John_1": {},
}


def fill_in_format_0001(folder, rows):
    """Each case has an image and a read. The last row is then erased."""
    folder.mkdir(exist_ok=True)
    with closing(Study(folder)) as study:
        migrations.upgrade(study.database, "0001")
        with study.write() as session:
            tables = sa.MetaData()
            tables.reflect(session.connection())

            def insert(name, each, **shared):
                table = tables.tables[name]
                blank = {c.name: None for c in table.c if c.nullable and c.name != "value"}
                session.execute(table.insert(), [blank | shared | row for row in each])

            numbers = range(1, len(rows) + 2)
            insert("settings", [{"name": "pseudonym key", "value": KEY}])
            insert(
                "datasets",
                [{"name": "B"}, {"name": "C"}],
                phase="setup",
                approved=False,
                practice=False,
            )
            insert(
                "users", [{"name": "r", "key": "r"}], role="reader", disabled=False, created_at=THEN
            )
            images = [
                {"sha256": f"{n:064}", "alias": f"I{n}", "clean_key": f"{n}"} for n in numbers
            ]
            insert("images", images, width=9, height=9, cleaning={})
            named = zip(numbers, (rows | {"erased": {}}).items(), strict=True)
            stored = [
                {"case_id": name, "alias": f"A{n}", "image_id": n} | row for n, (name, row) in named
            ]
            insert(
                "cases",
                stored,
                dataset_id=2,
                file_name="f",
                histology_class="adenoma",
                extra={},
                created_at=THEN,
            )
            flags = {"blind": True, "suspect_type3": False, "suspect_serrated": False}
            reads = [{"case_pk": n} for n in numbers]
            insert(
                "reads",
                reads,
                user_id=1,
                kind="primary",
                source="typed",
                revision=1,
                created_at=THEN,
                **flags,
            )
            session.execute(sa.text("DELETE FROM cases WHERE case_id = 'erased'"))


@pytest.fixture
def folder(tmp_path):
    with postgres.database_for(tmp_path / "old"):
        yield tmp_path / "old"


@pytest.fixture
def upgraded(folder):
    fill_in_format_0001(folder, OLD)
    with closing(open_study(folder)) as study:
        yield study


def table(study):
    return cases.table(study, SYSTEM, ["B", "C"], *Material).set_index("name")


def test_an_earlier_decision_is_a_consensus_only_if_two_readers_were_present(folder):
    fill_in_format_0001(folder, OLD)
    with closing(Study(folder)) as study, study.write() as session:
        tables = sa.MetaData()
        tables.reflect(session.connection())
        users, assignments, consensus = (
            tables.tables[n] for n in ("users", "assignments", "consensus")
        )
        for name in ("assigned", "bystander"):
            person = {"name": name, "key": name, "role": "reader", "disabled": False}
            session.execute(users.insert().values(**person, created_at=THEN))
        assigned = {"dataset_id": 2, "user_id": 2, "boxes_only": False, "shared": False}
        session.execute(assignments.insert().values(**assigned, created_at=THEN))
        decided = {"revision": 1, "outcome": "agreed", "blind": True, "created_at": THEN}
        for case_pk, present in enumerate(([1, 2], [1, 3], [2], []), 1):
            session.execute(consensus.insert().values(**decided, case_pk=case_pk, present=present))
    with closing(open_study(folder)) as study, study.read() as session:
        quorate = session.scalars(sa.select(Consensus.quorate).order_by(Consensus.case_pk)).all()
    assert quorate == [True, False, False, False]


def test_what_is_certain_is_joined_and_the_rest_stays_apart(upgraded):
    rows = table(upgraded)

    def together(column):
        return [list(names) for names in rows.groupby(column).groups.values() if len(names) > 1]

    assert together("lesion_pk") == [["two lights 1", "two lights 2"]]
    assert together("patient_pk") == [["two lights 1", "two lights 2", "disagree 1", "disagree 2"]]
    assert rows.loc["two lights 2", ["histology", "size_mm"]].tolist() == ["TA", 4]
    assert rows.loc["disagree 2", "histology_class"] == "hyperplastic"
    kept = cases.other_columns(upgraded, SYSTEM, "C").stack().dropna()
    assert sorted(kept) == ["#REF!", "tubular adenoma", "unknown", "unknown"]


def test_the_doubts_are_listed_until_they_are_settled(upgraded):
    def listed():
        return sorted(doubts.listed(upgraded, SYSTEM).groupby("doubt")["name"].agg(list))

    assert listed() == [
        ["disagree 1", "disagree 2"],
        ["loose in B", "loose in C"],
        ["other patient", "wide letters"],
        ["placeholder 1", "placeholder 2"],
    ]
    details.correct(upgraded, SYSTEM, "A4", histology="adenoma")
    details.correct(upgraded, SYSTEM, "A6", patient_id="P2")
    assert [names[0] for names in listed()] == ["loose in B", "placeholder 1"]
    assert table(upgraded).loc[["disagree 1", "disagree 2"], "lesion_pk"].nunique() == 1


def test_ids_keep_their_pseudonyms_and_one_that_tells_a_patients_stays_in(upgraded):
    def as_before(kind, spelling):
        digest = hmac.digest(bytes.fromhex(KEY), f"{kind} {spelling}".encode(), "sha256")
        return f"{kind}-{digest.hex()[:12]}"

    rows = exports.prepare(upgraded, SYSTEM, "cases").content.set_index("case_id")
    assert rows.loc["two lights 2", "patient_id"] == as_before("patient", "P1")
    assert rows.loc["other patient", "lesion_id"] == as_before("lesion", "a")
    assert rows.loc["wide letters", "patient_id"] == as_before("patient", "Ｐ2")
    assert "7654321" not in rows.to_csv()
    assert "Smith" not in rows.to_csv()


def test_the_first_sheet_does_not_undo_an_earlier_versions_corrections(folder):
    fill_in_format_0001(folder, {name: {"histology": "TA", "size_mm": 4} for name in "abcd"})
    with closing(Study(folder)) as study, study.write() as session:
        for action, case_pk, before, after in (
            ("case corrected", 1, {"histology": "HP", "size_mm": None}, {"histology": "TA"}),
            ("case brought back", 2, "dark", None),
            ("patients assigned", None, None, {"how": "one patient"}),
            ("case moved", 3, None, None),
            ("patients assigned", None, None, {"how": "import"}),
            ("case moved", 4, None, None),
        ):
            audit.record(session, SYSTEM, action, case_pk=case_pk, before=before, after=after)
    sheet = b"case_id,dataset,histology,size_mm,excluded\na,,HP,5,\nb,,,,dark\nc,B,,,\nd,B,,,"
    with closing(open_study(folder)) as study:
        import_cases(study, SYSTEM, Upload.of_files({"cases.csv": sheet}))
        rows = table(study).sort_index()
    assert rows.loc["a", ["histology", "size_mm"]].tolist() == ["TA", 5]
    assert rows["dataset"].to_dict() == {"a": "C", "b": "C", "c": "C", "d": "B"}


def test_reads_stay_and_an_erased_cases_row_id_is_not_given_out_again(upgraded):
    with upgraded.read() as session:
        reads = session.scalars(sa.select(Read)).all()
    assert [read.entered_at.replace(tzinfo=None) for read in reads] == [THEN] * len(OLD)
    assert builders.add_case(upgraded).id == len(OLD) + 2
    assert upgraded.database.faults() == []


UPGRADE = """
import pathlib, sys, time
from alembic import command, operations
from niceai.study.workspace import open_study
owner = command if sys.argv[3] == "upgrade" else operations.Operations
step = getattr(owner, sys.argv[3])
def slowly(*arguments, **options):
    done = step(*arguments, **options)
    if sys.argv[4] in str(arguments):
        pathlib.Path(sys.argv[2]).touch()
        time.sleep(60)
    return done
setattr(owner, sys.argv[3], slowly)
open_study(pathlib.Path(sys.argv[1]))
"""


@pytest.mark.parametrize(
    "after", [("add_column", "lesion_pk"), ("batch_alter_table", "cases"), ("upgrade", "head")]
)
def test_a_kill_in_mid_migration_leaves_the_old_study_whole(folder, tmp_path, after):
    fill_in_format_0001(folder, OLD)
    reached = tmp_path / "reached"
    command = [sys.executable, "-c", UPGRADE, folder, reached, *after]
    kill_after(command, reached.exists, 0, random.Random(0))
    with closing(Study(folder)) as study:
        assert (reached.exists(), stored_format(study)) == (True, "0001")
        with study.read() as session:
            assert session.scalar(sa.text("SELECT count(patient_id) FROM cases")) == 9
    with closing(open_study(folder)) as study, study.read() as session:
        counts = [session.scalar(sa.select(sa.func.count(t.id))) for t in (Case, Read, Lesion)]
    assert counts == [len(OLD), len(OLD), len(OLD) - 1]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"patient_id": "P"}, {"patient_id": "P", "histology": "lipoma"}),
        ({"patient_id": "P", "x": 5}, {"patient_id": "P", "x": 50, "image_id": 1}),
        ({"patient_id": "unknown"}, {"patient_id": "?"}),
    ],
)
def test_no_case_gains_the_histology_of_what_may_be_another_polyp(folder, first, second):
    named = {"lesion_id": "1"}
    fill_in_format_0001(
        folder, {"a": first | named, "b": second | named | {"histology_class": "unknown"}}
    )
    with closing(open_study(folder)) as study:
        assert table(study)["histology_class"].tolist() == ["adenoma", "unknown"]
        assert set(doubts.listed(study, SYSTEM)["name"]) == {"a", "b"}
