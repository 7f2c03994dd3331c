import pandas as pd
import pytest

from niceai.formats.questions import OpenQuestion
from niceai.study import agreement, cases, meeting, questions
from niceai.study.actor import SYSTEM
from niceai.study.blinding import Material
from niceai.study.importing.grades import GradeOptions, import_grades
from niceai.study.importing.outcome import BadRows
from niceai.study.reading import assignments, progress
from tests import builders

ALL_READERS = {"not-a-reader": "none"}


@pytest.fixture
def views(study):
    return [
        builders.add_case(study, case_id=f"{lesion}-{light}", lesion_id=lesion, light=light)
        for lesion in ("a", "b")
        for light in ("WL", "NBI")
    ]


def run(study, text, **options):
    return import_grades(study, SYSTEM, text.encode(), "d.csv", GradeOptions(**options))


def calls(study):
    found = cases.diagnoses(study, SYSTEM, "C")
    names = cases.table(study, SYSTEM, "C", Material.CASE_IDS)["name"]
    found = found.assign(case=found["case_pk"].map(names))
    columns = ["case", "diagnosis", "high_confidence", "in_procedure"]
    return sorted(found[columns].itertuples(index=False, name=None), key=str)


@pytest.mark.parametrize(
    "table",
    [
        "case_id,reader,diagnosis,confidence\na-NBI,Kim,HP,high\nb-NBI,Kim,SSL,low",
        "Polyp;Endoscopist;Optical diagnosis;Confidence\na;Kim;HP;high\nb;Kim;SSL;low",
        "Lesion,Path result,AI,Consensus,Kim,Kim confidence\n"
        "a,adenoma,TA,TA,hyperplasic,high\nb,adenoma,TA,TA,serrated,low\nAccuracy,,,,0,",
        "Lesion,True diagnosis,Actual,Polyp type,병리,CADx,Kim,Kim confidence\n"
        "a,TA,TA,TA,TA,TA,HP,high\nb,TA,TA,TA,TA,TA,SSL,low",
    ],
)
def test_diagnoses_come_in_long_or_wide_and_once(study, views, table):
    assert run(study, table).new_readers == ["Kim"]
    assert calls(study) == [
        ("a-NBI", "hyperplastic", True, False),
        ("b-NBI", "serrated", False, False),
    ]
    assert not run(study, table).changes_anything


def test_a_call_during_the_procedure_is_kept_apart_and_is_of_the_lesion(study, views):
    run(study, "case_id,reader,diagnosis\na-NBI,Kim,adenoma")
    run(study, "case_id,reader,diagnosis\na-WL,Kim,cancer", in_procedure=True)
    run(study, "case_id,reader,diagnosis,in vivo\nb-NBI,Kim,HP,yes")
    assert calls(study) == [
        ("a-NBI", "adenoma", None, False),
        ("a-NBI", "cancer", None, True),
        ("b-NBI", "hyperplastic", None, True),
    ]


def test_a_misspelt_diagnosis_in_a_wide_table_is_a_bad_row(study, views):
    with pytest.raises(BadRows, match='row 3, Lee: diagnosis "adenmoa" is not'):
        run(study, "case_id,Kim,Lee\na-NBI,HP,HP\nb-NBI,HP,adenmoa", answers=ALL_READERS)


@pytest.mark.parametrize(
    ("table", "other"),
    [
        ("case_id,Kim,Befund\na-NBI,HP,TA", "Befund"),
        ("case_id,Kim diagnosis,Surgical diagnosis\na-NBI,HP,TA", "Surgical"),
        ("case_id,category,Kim,Median\na-NBI,surface_type1,2,3", "Median"),
        ("case_id,Kim surface_type1,Consensus surface_type1\na-NBI,2,3", "Consensus"),
    ],
)
def test_a_column_that_may_be_no_readers_is_asked_about(study, views, table, other):
    with pytest.raises(OpenQuestion, match=f"would add the readers .*{other}"):
        run(study, table)
    outcome = run(study, table, answers={"not-a-reader": other, "not-a-reader-2": "none"})
    assert outcome.new_readers == ["Kim"]
    assert any(note.startswith(f"Columns left out: {other}") for note in outcome.notes)


def test_diagnoses_change_nothing_that_rests_on_grades(study, views, readers):
    assignments.assign(study, SYSTEM, "C", [reader.name for reader in readers])
    for reader in readers[:2]:
        builders.add_read(study, views[1], reader)
    builders.set_phase(study, "C", "adjudicating")

    def state():
        return (
            cases.table(study, SYSTEM, "C", Material.READS).to_csv(),
            meeting.agenda(study, SYSTEM, "C").cases.to_csv(),
            [row.tally for row in progress.of_readers(study, SYSTEM, "C")],
            str(agreement.between_readers(study, SYSTEM, "C").grades),
        )

    before = state()
    run(study, "lesion,reader-1,reader-3,Reader 4\na,HP,adenoma,cancer\nb,HP,adenoma,cancer")
    assert len(calls(study)) == 6
    assert state() == before


def test_the_diagnosis_that_came_with_the_grades_stands(study, views, readers):
    builders.add_read(study, views[1], readers[0], diagnosis="adenoma", high_confidence=True)
    assert not run(study, "lesion,reader-1\na,adenoma").changes_anything
    with pytest.raises(BadRows, match="another diagnosis"):
        run(study, "lesion,reader-1\na,HP")


def test_answers_join_a_read_and_wipe_nothing(study, views, readers):
    questions.add_preset(study, SYSTEM, "JNET")
    questions.add_preset(study, SYSTEM, "WASP")
    builders.add_read(study, views[1], readers[0], answers={"q_dark_spots": "no"})
    table = "case_id,reader,JNET,q_clouded_surface\na-NBI,reader-1,Type 2a,TRUE"
    run(study, table)
    assert not run(study, table).changes_anything
    (read,) = cases.counted_reads(study, SYSTEM, "C", more=["answers"]).itertuples()
    assert (read.surface_type2, read.x) == (5, builders.BOX.x)
    assert read.answers == {"q_dark_spots": "no", "q_jnet": "2A", "q_clouded_surface": "yes"}
    with pytest.raises(BadRows, match="is not one of: 1, 2A, 2B, 3"):
        run(study, table.replace("Type 2a", "2"))


def test_mesejos_sheet_as_it_was_saved_gives_its_published_figures(study, shared_data):
    path = shared_data / "mesejo/reader_diagnoses.xlsx"
    with study.write():
        for name, truth in pd.read_excel(path, header=2, usecols="B:C", nrows=76).to_numpy():
            builders.add_case(study, lesion_id=name, histology=truth.replace("plasic", "plastic"))
    outcome = import_grades(study, SYSTEM, path)
    assert outcome.summary(done=True) == "Reads: 532 added (dataset C)."
    assert "Columns left out: GROUND TRUTH." in outcome.notes
    result = agreement.agreement(study, SYSTEM).answers
    assert result.items["diagnosis"].agreement.panel["fleiss_kappa"].value == pytest.approx(
        0.389423, abs=1e-6
    )
    assert [round(100 * each.value, 2) for each in result.accuracy["diagnosis"].values()] == [
        *(64.47, 69.74, 65.79, 59.21, 57.89, 68.42, 48.68)
    ]
    experts = [f"EXPERT {number}" for number in (1, 2, 3, 4)]
    among = agreement.on_answers(study, SYSTEM, "C", readers=experts).items["diagnosis"]
    assert among.agreement.panel["fleiss_kappa"].value == pytest.approx(0.463447, abs=1e-6)
