import json
import re
import zipfile
from contextlib import closing
from datetime import date
from io import BytesIO

import numpy as np
import openpyxl
import pandas as pd
import pytest
from PIL import Image

from niceai.box import BOX_COLUMNS, Box
from niceai.errors import UserError
from niceai.imaging.synthetic import Look, draw_frame
from niceai.store import queries
from niceai.store.tables import Read
from niceai.study import access, audit_log, datasets, images, lettering
from niceai.study.actor import SYSTEM, NotAllowed
from niceai.study.blinding import Material
from niceai.study.casework import browsing, details, excluding
from niceai.study.exporting import exports
from niceai.study.exporting.selection import Request
from niceai.study.importing.cases import CaseOptions, import_cases
from niceai.study.importing.grades import import_grades
from niceai.study.importing.upload import Upload
from niceai.study.workspace import open_study
from tests import builders

FORMULA = '=HYPERLINK("x", "용종")'
AGREED = Box(21, 17, 59, 47)
WITHOUT_A_MODEL = [kind for kind in exports.KINDS if kind not in ("predictions", "features")]


@pytest.fixture
def filled(study, readers):
    """Every kind of case and read. Whatever identifies a patient has SECRET in it."""
    shared = np.random.default_rng(0).integers(60, 200, (96, 128, 3), dtype=np.uint8)
    who = {"patient_id": "SECRET-007", "file_name": "SECRET/kim.png", "pixels": shared}
    one = builders.add_case(
        study,
        "B",
        case_id="001",
        lesion_id="SECRET-l",
        size_mm=4.125,
        location="rectum",
        morphology="IIa",
        light="NBI",
        exam_date=date(2024, 2, 1),
        extra={"Name": "SECRET 김", "note": FORMULA},
        **who,
    )
    odd = {"histology": "TSA", "histology_class": "serrated"}
    two = builders.add_case(study, "B", case_id="-2", box=Box(97, 0, 31, 95), **odd, **who)
    builders.add_case(study, "C", case_id="no box", box=None, histology=None, file_name="kim.png")
    details.correct(study, SYSTEM, two.alias, lesion_id="SECRET-m")

    first, second, third = readers
    builders.add_read(study, one, first, (1, 1, 1, 1, 1, 1))
    builders.add_read(study, one, first, comment=FORMULA, seconds=12.125, suspect_type3=True)
    builders.add_read(study, one, first, (5, 5, 5, 5, 5, 5), blind=False)
    builders.add_read(study, one, first, kind="repeat", diagnosis="adenoma", high_confidence=False)
    builders.add_read(study, one, second, source="imported", box=None, comment="two\nlines")
    builders.add_read(study, one, third, None, box=None, cannot_assess="Blurred")
    builders.add_read(study, two, third, None, box=Box(97, 0, 31, 95), kind="practice", blind=False)
    builders.add_consensus(study, one, box=AGREED, present=[first.id, second.id])
    for name in "BC":
        builders.set_phase(study, name, "open", approved=True)
    return study


@pytest.fixture
def other(tmp_path):
    with closing(open_study(tmp_path / "other")) as study:
        yield study


def table(study, kind, **options):
    return exports.prepare(study, SYSTEM, kind, Request(**options)).content.reset_index(drop=True)


def save(study, kind, path, **options):
    exports.prepare(study, SYSTEM, kind, Request(**options)).save(path)
    return path


def contents(export):
    """Every byte of an export, unpacked."""
    if isinstance(export.content, pd.DataFrame):
        return b"".join(export.stream(".csv"))
    archive = zipfile.ZipFile(BytesIO(b"".join(export.stream(".zip"))))
    return b"".join(name.encode() + archive.read(name) for name in archive.namelist())


@pytest.mark.parametrize("history", [False, True])
@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_cases_and_grades_come_back_unchanged(filled, other, tmp_path, suffix, history):
    sent = save(filled, "images", tmp_path / "out.zip", identifiers=True)
    grades = save(filled, "grades", tmp_path / f"grades{suffix}", history=history, identifiers=True)
    import_cases(other, SYSTEM, Upload.of_path(sent))
    import_grades(other, SYSTEM, grades)

    for kind, new in (("cases", ["image"]), ("grades", ["saved_at", "revision"])):
        there, here = (
            table(each, kind, identifiers=True, history=history).drop(columns=new)
            for each in (filled, other)
        )
        pd.testing.assert_frame_equal(here, there)
    assert len(here) == 6 + history
    assert not import_grades(other, SYSTEM, grades).changes_anything


@pytest.mark.parametrize("identifiers", [False, True])
@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_importing_a_studys_own_export_changes_nothing(filled, tmp_path, suffix, identifiers):
    excluding.exclude(
        filled, SYSTEM, list(browsing.browse(filled, SYSTEM, "C")["alias"])[:1], "blurred"
    )
    cases = save(filled, "cases", tmp_path / "out" / f"cases{suffix}", identifiers=identifiers)
    with filled.write() as session:
        session.get_one(Read, 1).comment = "an earlier revision's"
    grades = save(filled, "grades", tmp_path / "out" / f"grades{suffix}", history=True)
    assert not import_cases(filled, SYSTEM, Upload.of_path(cases)).changes_anything
    assert not import_grades(filled, SYSTEM, grades).changes_anything


def test_a_case_table_imports_beside_a_folder_of_images(filled, other, tmp_path):
    save(filled, "images", tmp_path / "out" / "images")
    import_cases(other, SYSTEM, Upload.of_path(save(filled, "cases", tmp_path / "out" / "c.xlsx")))
    there, here = table(filled, "cases"), table(other, "cases", identifiers=True)
    pd.testing.assert_frame_equal(here.drop(columns="exam_date"), there)


@pytest.mark.parametrize("name", ["folder", "boxes.zip"])
@pytest.mark.parametrize("kind", ["coco", "voc", "yolo"])
def test_boxes_come_back_unchanged(filled, other, tmp_path, kind, name):
    export = exports.prepare(filled, SYSTEM, kind)
    export.save(tmp_path / name)
    import_cases(other, SYSTEM, Upload.of_path(tmp_path / name), CaseOptions(dataset="B"))

    back = table(other, "cases").sort_values("x")
    assert back[list(BOX_COLUMNS)].to_numpy().tolist() == [list(AGREED), [97, 0, 31, 95]]
    assert back["histology_class"].tolist() == ["adenoma", "serrated"]
    assert kind == "yolo" or back["case_id"].tolist() == ["001", "-2"]
    lacks = ["YOLO trains on dataset A and validates on B, and this lacks one."]
    assert export.notes == [
        "Left out, as they have no box: no box.",
        *(lacks if kind == "yolo" else []),
    ]


def test_yolo_says_where_each_line_came_from(filled, tmp_path):
    folder = save(filled, "yolo", tmp_path / "yolo")
    origins = pd.read_csv(folder / "box_origins.csv", dtype={"case_id": str}).set_index("case_id")
    assert origins["box_origin"].to_dict() == {"001": "drawn", "'-2": "imported"}
    labels, line = origins.loc["001", ["labels", "line"]]
    assert (folder / labels).read_text().splitlines()[line - 1].startswith("0 ")


def test_the_imported_boxes_can_be_asked_for(filled, tmp_path):
    written = json.loads(
        save(filled, "coco", tmp_path / "a.json", imported_boxes=True).read_bytes()
    )
    assert list(builders.BOX) in [each["bbox"] for each in written["annotations"]]


def test_the_reads_that_count_are_marked(filled):
    counted = table(filled, "grades").query("counted")
    with filled.read() as session:
        expected = queries.last_blind(queries.reads(session, [1, 2]))
    assert counted["revision"].tolist() == expected["revision"].tolist() == [2, 1, 1]
    assert table(filled, "consensus")["present"].tolist() == ["reader-1, reader-2"]


def test_a_decision_without_a_quorum_is_exported_as_an_adjudicators(filled):
    builders.add_consensus(filled, builders.add_case(filled), quorate=False, revoted=True)
    decisions = table(filled, "consensus").set_index("decided_by")["after_revote"]
    assert decisions.to_dict() == {"consensus": False, "adjudicator": True}


@pytest.mark.parametrize("kind", WITHOUT_A_MODEL)
def test_nothing_identifies_a_patient_unless_asked_for(filled, kind):
    builders.add_case(filled, "C", case_id="secret-008-polyp", patient_id="SECRET-008")
    hidden = contents(exports.prepare(filled, SYSTEM, kind)).lower()
    assert not [word for word in (b"secret", b"kim.", b"/kim", b"2024-02-01") if word in hidden]
    if kind not in ("grades", "consensus", "proposals"):
        shown = contents(exports.prepare(filled, SYSTEM, kind, Request(identifiers=True)))
        assert b"SECRET" in shown or b"/kim" in shown


def test_a_pseudonym_is_one_patients_in_every_export_and_no_other_studys(filled, other):
    builders.add_case(other, patient_id="SECRET-007")
    first, again = (set(table(filled, "cases")["patient_id"].dropna()) for _ in range(2))
    assert len(first) == 1
    assert first == again != set(table(other, "cases")["patient_id"])


def test_a_later_spelling_of_a_patients_id_gets_the_same_pseudonym(filled):
    before = set(table(filled, "cases")["patient_id"].dropna())
    builders.add_case(filled, "C", patient_id="secret-007")
    after = table(filled, "cases")["patient_id"].dropna()
    assert (len(after), set(after)) == (3, before)


def test_a_formula_stays_text_in_a_workbook(filled, tmp_path):
    sheet = openpyxl.load_workbook(
        save(filled, "grades", tmp_path / "grades.xlsx", identifiers=True)
    ).active
    (cell,) = (cell for row in sheet.iter_rows() for cell in row if FORMULA in str(cell.value))
    assert cell.data_type == "s"


@pytest.mark.parametrize("kind", WITHOUT_A_MODEL)
def test_only_a_coordinator_who_may_see_it_exports_it(filled, coordinator, guest, kind):
    builders.assign(filled, "B", coordinator)
    builders.set_phase(filled, "B", "reading", approved=True)
    with pytest.raises(NotAllowed):
        exports.prepare(filled, guest, kind, Request(("C",)))
    if kind == "audit":
        shown = contents(exports.prepare(filled, coordinator, kind))
        assert b"held back" in shown
        assert b"lesion_id" not in shown
    else:
        with pytest.raises(access.HeldBack):
            exports.prepare(filled, coordinator, kind, Request(aliases=True))


def test_grades_under_aliases_keep_a_meeting_blind(filled, coordinator):
    builders.set_phase(filled, "B", "adjudicating")
    with pytest.raises(access.HeldBack):
        exports.prepare(filled, coordinator, "grades", Request(("B",)))
    export = exports.prepare(filled, coordinator, "grades", Request(("B",), aliases=True))
    read_blind = browsing.browse(filled, SYSTEM, "B").query("case_id == '001'")
    assert set(export.content["case_id"]) == set(read_blind["alias"])
    assert access.permits(filled, coordinator)["B"].exposed == {Material.READS}


@pytest.mark.parametrize("kind", ["grades", "consensus"])
def test_a_blind_panel_member_exports_nothing_that_was_not_blind(study, coordinator, readers, kind):
    case = builders.add_case(study, "B")
    for blind, said in ((True, "hard to tell"), (False, "the histology says adenoma")):
        builders.add_read(study, case, readers[0], blind=blind, comment=said)
        builders.add_consensus(study, case, blind=blind, reason=said)
    builders.set_phase(study, "B", "adjudicating")
    request = Request(aliases=True, history=True)
    export = exports.prepare(study, coordinator, kind, request)
    assert export.content["blind"].tolist() == [True]
    assert export.notes == ["Rows that were not blind, left out until their dataset is open: 1."]
    assert len(exports.prepare(study, SYSTEM, kind, request).content) == 2
    builders.set_phase(study, "B", "open")
    assert len(exports.prepare(study, coordinator, kind, request).content) == 2


def test_images_go_out_clean_and_only_once_approved(study, tmp_path):
    frame = draw_frame(Look(), seed=1)
    Image.fromarray(frame.pixels).save(tmp_path / "a.png")
    import_cases(study, SYSTEM, Upload.of_path(tmp_path / "a.png"), CaseOptions(dataset="C"))
    (alias,) = browsing.browse(study, SYSTEM, "C")["alias"]
    details.correct(study, SYSTEM, alias, box=frame.box)
    with pytest.raises(UserError, match="images of C have yet to be checked for lettering"):
        exports.prepare(study, SYSTEM, "images")
    lettering.finish(study, SYSTEM, ["C"])
    with pytest.raises(UserError, match="yet to approve the images of C"):
        exports.prepare(study, SYSTEM, "images")
    assert list(exports.prepare(study, SYSTEM, "coco").content) == ["annotations.json"]

    datasets.approve(study, SYSTEM, "C")
    (png,) = save(study, "images", tmp_path / "out").rglob("*.png")
    pixels = np.asarray(Image.open(png))
    assert np.array_equal(pixels, images.of_case(study, SYSTEM, alias).pixels())
    assert frame.pixels[:, :100].any()
    assert not pixels[:, :100].any()
    assert len(audit_log.search(study, SYSTEM, action="exported")) == 1


def test_an_excluded_cases_image_stays_in(filled):
    excluding.exclude(
        filled, SYSTEM, list(browsing.browse(filled, SYSTEM, "C")["alias"])[:1], "no consent"
    )
    assert len(exports.prepare(filled, SYSTEM, "images").content) == 2


def test_a_bad_destination_is_refused_and_nothing_is_overwritten(filled, tmp_path):
    mine = tmp_path / "out" / "cases.csv"
    mine.parent.mkdir()
    mine.write_text("mine")
    for kind, path, message in (
        ("cases", mine, "exists already"),
        ("images", mine.parent, "exists already"),
        ("cases", mine.parent, "is a folder"),
        ("cases", tmp_path / "cases.xls", "ends in .csv or .xlsx"),
        ("voc", tmp_path / "boxes.json", "ends in .zip, or to a folder"),
        ("cases", filled.folder / "cases.csv", "outside the workspace"),
    ):
        with pytest.raises(UserError, match=message):
            save(filled, kind, path)
    assert [path.read_text() for path in mine.parent.iterdir()] == ["mine"]
    exports.prepare(filled, SYSTEM, "cases").save(mine, overwrite=True)
    assert "case_id" in mine.read_text()


def test_a_missing_image_leaves_no_half_export(filled, tmp_path):
    next(filled.originals.folder.glob("*/*")).unlink()
    for name in ("folder", "images.zip"):
        with pytest.raises(UserError, match="missing from the workspace"):
            save(filled, "images", tmp_path / "out" / name)
    assert not [path for path in (tmp_path / "out").rglob("*") if path.is_file()]


def test_the_meetings_exclusions_are_shown_and_their_reads_still_count(study, readers, tmp_path):
    cases = [builders.add_case(study, case_id=name) for name in "abc"]
    cases.append(builders.add_case(study, case_id="d", excluded="blurred"))
    for case in cases:
        builders.add_read(study, case, readers[0])
    builders.add_consensus(study, cases[1], None, outcome="excluded")
    builders.add_consensus(study, cases[2], None, outcome="excluded", blind=False)
    assert table(study, "grades")["counted"].tolist() == [True, True, True, False]
    assert table(study, "cases")["excluded_by_meeting"].tolist() == [False, True, False, False]
    written = save(study, "cases", tmp_path / "out" / "cases.csv")
    assert not import_cases(study, SYSTEM, Upload.of_path(written)).changes_anything


@pytest.mark.parametrize("kind", ["cases", "grades", "consensus", "audit"])
def test_no_patients_id_or_name_goes_out_in_a_case_id_or_in_free_text(study, readers, kind):
    for case_id, patient_id in (("7654321_1", "0007654321"), ("12-345-678_p1", "12345678")):
        case = builders.add_case(study, case_id=case_id, patient_id=patient_id)
    named = builders.add_case(study, case_id="Smith_John_1", file_name="Smith_John_1.jpg")
    for each in (case, named):
        builders.add_read(study, each, readers[0], comment="like Smith's, 7654321")
        builders.add_consensus(study, each, reason="as in Mr Smith, 12 345 678")
    details.correct(study, SYSTEM, case.alias, location="as 7654321")
    excluding.exclude(study, SYSTEM, [case.alias], "same polyp as Smith 0007654321 first image")
    text = exports.prepare(study, SYSTEM, kind).content.to_csv()
    assert "[withheld]" in text and case.alias in text
    assert not re.search(r"7654321|12.?345.?678|Smith", text)
    assert "Smith" in table(study, kind, identifiers=True).to_csv()


def test_a_missing_original_is_named_before_a_download_begins(study):
    builders.add_case(study, case_id="lost")
    builders.set_phase(study, "C", "open", approved=True)
    next(study.originals.folder.glob("*/*")).unlink()
    with pytest.raises(UserError, match="missing from the workspace: lost"):
        exports.prepare(study, SYSTEM, "images")


def test_being_offered_an_export_exposes_nobody_and_taking_it_does(study, coordinator):
    builders.add_case(study)
    builders.set_phase(study, "C", "open")
    exports.check(study, coordinator, "cases", Request())
    assert not access.permits(study, coordinator)["C"].exposed
    exports.prepare(study, coordinator, "cases")
    assert access.permits(study, coordinator)["C"].exposed == {
        Material.HISTOLOGY,
        Material.CASE_IDS,
    }
