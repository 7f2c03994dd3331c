"""Other people's folders: each is read rightly, refused by name, or asked about."""

import json

import numpy as np
import pytest
from PIL import Image

from niceai.errors import UserError
from niceai.formats import case_files, masks
from niceai.formats.bundle import Bundle
from niceai.formats.cells import UnclearColumns
from niceai.formats.questions import ImportAnswers, OpenQuestion
from tests.formats.test_tables import content_of, ods, workbook
from tests.pictures import png, saved

LEFT, RIGHT = (8, 16, 24, 16), (56, 32, 16, 24)


def contents(files, answers=None, mapping=None):
    files = {name: c.encode() if isinstance(c, str) else c for name, c in files.items()}
    return case_files.read(Bundle.of_files(files), mapping, ImportAnswers(answers or {}))


def found(files, answers=None, mapping=None):
    """Each case's file, histology and box on an image of 96 × 64, and then each problem."""
    read = contents(files, answers, mapping)
    cases = ((case.file, case.record) for case in read.cases)
    return [(f, r.histology, r.box and r.box.on(96, 64)) for f, r in cases] + [
        str(problem) for problem in read.problems
    ]


def mask(*boxes, kind="PNG", level=255):
    values = np.zeros((64, 96, 3), np.uint8)
    for x, y, width, height in boxes:
        values[y : y + height, x : x + width] = level
    return saved(values, kind)


def labelme(*shapes, **more):
    keys = ("shape_type", "points", "label", "group_id")
    listed = [dict(zip(keys, shape, strict=False)) for shape in shapes]
    return json.dumps({"shapes": listed, "imagePath": "..\\old\\a.png", **more})


def cvat(inside):
    image = f'<image id="0" name="a.png" width="96" height="64">{inside}</image>'
    return f"<annotations>{image}</annotations>"


def voc(image, label):
    corners = "<xmin>9</xmin><ymin>17</ymin><xmax>32</xmax><ymax>32</ymax>"
    return (
        f"<annotation><filename>{image}</filename>"
        f"<object><name>{label}</name><bndbox>{corners}</bndbox></object></annotation>"
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", labelme(("rectangle", [[32, 32], [8, 16]], "TA"))),
        ("a.json", labelme(("polygon", [[8, 16], [32, 20], [20, 32]], "polyp"), flags={"TA": 1})),
        (
            "a.json",
            labelme(
                ("circle", [[16, 24], [16, 32]], "TA", 1), ("mask", [[28, 20], [32, 24]], "TA", 1)
            ),
        ),
        (
            "a.json",
            '{"imagePath": "a.png", "shapes": [{"shape_type": "rectangle", "label": "polyp",'
            '"points": [[8, 16], [32, 32]], "attributes": {"histology": "TA"}}]}',
        ),
        ("x.xml", cvat('<box label="TA" xtl="8" ytl="16" xbr="32" ybr="32"/>')),
        ("x.xml", cvat('<box label="TA" xtl="12" ytl="12" xbr="28" ybr="36" rotation="90"/>')),
        ("x.xml", cvat('<ellipse label="TA" cx="20" cy="24" rx="8" ry="12" rotation="270"/>')),
        ("x.xml", cvat('<tag label="TA"/><polygon label="polyp" points="8,16;32,20;20,32"/>')),
        ("x.xml", cvat('<mask label="TA" rle="0, 384" left="8" top="16" width="24" height="16"/>')),
        ("a.xml", voc("before-renaming.png", "TA")),
        ("t.txt", "image\thistology\tx\ty\tw\th\r\na.png\tTA\t8\t16\t24\t16".encode("utf-16")),
        ("t.ods", ods([["image", "Final histology", "x", "y", "w", "h"], ["a.png", "TA", *LEFT]])),
    ],
    ids=lambda value: value if len(value) < 8 else "",
)
def test_one_polyp_as_each_tool_writes_it(name, content):
    assert found({name: content, "a.png": png(1)}) == [("a.png", "TA", LEFT)]


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("a.json", labelme(("point", [[8, 16]], "TA")), "point"),
        ("x.xml", cvat('<polyline label="TA" points="1,1;9,9;20,4"/>'), "polyline"),
    ],
)
def test_a_shape_without_an_area_is_refused_by_name_and_leaves_no_bare_image(name, content, kind):
    (problem,) = found({name: content, "a.png": png(1)})
    assert f'its shape is "{kind}"' in problem


@pytest.mark.parametrize(
    ("image", "name", "content"),
    [
        ("images/1.png", "masks/1.png", mask(LEFT)),
        ("images/1.png", "masks/1.jpg", mask(LEFT, kind="JPEG")),
        ("Original/1.png", "Ground Truth/p1.tif", mask(LEFT, (90, 60, 1, 1), kind="TIFF")),
        ("1.png", "1_mask.png", mask(LEFT, level=1)),
        ("train/train/1.png", "train_gt/train_gt/1.png", mask(LEFT, level=(0, 255, 0))),
        ("Bilder/1.png", "Umrisse/1.png", mask(LEFT)),
        ("1.png", "1_polyp.png", mask(LEFT)),
        ("1.png", "1.png.png", mask(LEFT)),
        ("set/1.png", "set/p1.tif", mask(LEFT, kind="TIFF")),
        ("imagesTr/a_1_0000.png", "labelsTr/a_1.png", mask(LEFT, level=1)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mask_gives_the_box_and_is_no_case(image, name, content):
    assert found({image: png(1), name: content}) == [(image, None, LEFT)]


def test_masks_under_class_folders_and_two_polyps_in_a_frame():
    files = {
        "adenoma/images/0.png": png(1),
        "adenoma/masks/0.png": mask(LEFT),
        "adenoma/images/1.png": png(2),
        "adenoma/masks/1.png": mask(LEFT, RIGHT),
        "hyperplastic/images/0.png": png(3),
        "hyperplastic/masks/0.png": mask(RIGHT),
        "hyperplastic/images/2.png": png(4),
        "hyperplastic/masks/9.png": mask(RIGHT),
        "hyperplastic/images/3.png": png(5),
        "hyperplastic/masks/3.png": mask((0, 0, 96, 9), (0, 50, 96, 14)),
    }
    assert found(files) == [
        ("adenoma/images/0.png", "adenoma", LEFT),
        ("adenoma/images/1.png", None, LEFT),
        ("adenoma/images/1.png", None, RIGHT),
        ("hyperplastic/images/0.png", "hyperplastic", RIGHT),
        ("hyperplastic/images/2.png", "hyperplastic", None),
        "hyperplastic/masks/3.png: it marks all four corners: a mask has to be black but for the "
        "polyps",
        "hyperplastic/masks/9.png: it is a mask, and no image has its name",
    ]


def test_photographs_in_a_folder_called_labels_are_no_masks():
    files = {"labels/1.png": png(1), "other/1.png": png(2)}
    assert [file for file, *_ in found(files)] == list(files)


def test_a_table_without_boxes_takes_them_from_the_annotations_beside_it():
    table = "case_id,image,patient,histology\nk,1.png,p1,TA\nm,2.png,p2,HP\n"
    files = {"t.csv": table, "1.png": png(1), "2.png": png(2)}
    files |= {"masks/1.png": mask(LEFT), "masks/2.png": mask(LEFT, RIGHT)}
    assert found(files) == [("1.png", "TA", LEFT), ("2.png", None, LEFT), ("2.png", None, RIGHT)]
    last = contents(files).cases[-1].record
    assert (last.case_id, last.patient_id) == ("m-2", "p2")
    assert last.extra == {"histology of the image": "HP"}
    other = {"t.csv": table, "1.png": png(1), "2.png": png(2), "2.xml": voc("2.png", "adenoma")}
    assert found(other)[-1] == "row 3: its histology is not the one in 2.xml, object 1"


def test_an_annotation_that_names_another_image_than_its_own_is_asked_about():
    files = {
        "1.xml": voc("2.png", "TA"),
        "2.xml": voc("1.png", "HP"),
        "1.png": png(1),
        "2.png": png(2),
    }
    with pytest.raises(OpenQuestion, match=r"1\.xml says that it is about 2\.png"):
        found(files)
    assert found(files, {"image-name": "beside"}) == [("1.png", "TA", LEFT), ("2.png", "HP", LEFT)]
    assert found(files, {"image-name": "named"}) == [("2.png", "TA", LEFT), ("1.png", "HP", LEFT)]
    with pytest.raises(UserError, match="is one of beside, named"):
        found(files, {"image-name": "yes"})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("via.json", '{"a.png1": {"filename": "a.png", "regions": []}}'),
        ("boxes.json", '{"a": {"bbox": [{"xmin": 1}]}}'),
        ("createml.json", '[{"image": "a.png", "annotations": []}]'),
        ("list.txt", "a.png 1,2,30,40,0"),
        ("set.xml", "<dataset><image file='a.png'/></dataset>"),
        ("a.mat", "MATLAB"),
        ("a.json", '{"diagnosis": "TA"}'),
        ("annotations.xml", ""),
    ],
)
def test_annotations_that_are_not_understood_stop_the_import(name, content):
    files = {name: content, "a.png": png(1), "notes.txt": "Ward 3", "scope.json": '{"make": 1}'}
    with pytest.raises(OpenQuestion, match=f"boxes or histology in {name}"):
        found(files)
    assert found(files, {name: "leave-out"}) == [("a.png", None, None)]


def test_every_sheet_is_read_unless_it_is_left_out():
    sheets = ([["image", "histology"], [f"{n}.png", "TA"]] for n in (1, 2))
    book = workbook([["Read me"]], *sheets)
    files = {"t.xlsx": content_of(book), "1.png": png(1), "2.png": png(2)}
    assert [file for file, *_ in found(files)] == ["1.png", "2.png"]
    assert f"Sheets left out: {book.sheetnames[0]}." in contents(files).notes
    assert len(found(files, {f"t.xlsx:{book.sheetnames[1]}": "leave-out"})) == 1


def test_a_table_of_histology_is_not_passed_over_for_a_list_of_images():
    files = {"a.csv": "case_id,image\nk,1.png", "b.csv": "case_id,histology\nk,TA", "1.png": png(1)}
    with pytest.raises(OpenQuestion, match=r"b\.csv has histology"):
        found(files)


@pytest.mark.parametrize(
    ("text", "mapping", "message"),
    [
        ("image,Class,Final histology\n1.png,2,TA", {"Class": "other"}, "could be histology"),
        ("image,Class,Path. diagnosis\n1.png,2,TA", {"Path. diagnosis": "histology"}, "could be"),
        ('image,histology,bbox\n1.png,TA,"[1, 2, 3, 4]"', {"bbox": "other"}, "shapes in bbox"),
        ("image,histology,x,y,w,h,angle\n1.png,TA,8,8,9,9,30", {"angle": "other"}, "in angle"),
    ],
)
def test_columns_that_could_be_misread_are_asked_about(text, mapping, message):
    files = {"t.csv": text, "1.png": png(1)}
    with pytest.raises(UnclearColumns, match=message):
        found(files)
    assert found(files, mapping=mapping)[0][1] == "TA"


def test_a_table_without_a_header_does_not_lose_its_first_row():
    with pytest.raises(UserError, match="needs a header row"):
        found({"t.csv": "1.png,TA\n2.png,HP", "1.png": png(1)}, mapping={"1.png": "image"})


def patients(rows, **answers):
    text = "image,patient,dataset\n" + "\n".join(f"1.png,{row}" for row in rows.split())
    read = contents({"t.csv": text, "1.png": png(1)}, {"blank-patient": answers.get("blank")})
    return [case.record.patient_id for case in read.cases]


def test_a_blank_patient_under_a_filled_one_is_asked_about_where_it_is_ambiguous():
    with pytest.raises(OpenQuestion, match="blank under a filled one in rows 3, 5"):
        patients("p1,B ,B p2,B ,")
    assert patients("p1,B ,B p2,B ,", blank="above") == ["p1", "p1", "p2", "p2"]
    assert patients("p1,B ,B p2,B ,", blank="unknown") == ["p1", None, "p2", None]
    assert patients("p1,B ,C") == ["p1", None]
    assert patients("p1,B p1,B p2,B p2,B ,B")[-1] is None


def test_a_table_can_name_each_rows_mask():
    table = "image,Mask file,histology\n1.png,m/a.png,TA\n1.png,m/b.png,HP\n1.png,m/c.png,HP"
    files = {"t.csv": table, "1.png": png(1), "m/a.png": mask(LEFT), "m/b.png": mask(RIGHT)}
    assert found(files) == [
        ("1.png", "TA", LEFT),
        ("1.png", "HP", RIGHT),
        "row 4: its mask m/c.png: the image m/c.png was not found",
    ]


def test_a_black_frame_does_not_make_masks_of_its_folder():
    files = {"p1/1.png": mask(), "p1/2.png": png(1), "p2/1.png": mask(), "p3/1.png": png(2)}
    assert [file for file, *_ in found(files)] == list(files)


def test_ids_that_pandas_wrote_as_decimals_are_whole():
    assert patients("12.0,B 13.0,B ,C") == ["12", "13", None]
    assert patients("12.0,B 12.1,B") == ["12.0", "12.1"]


def test_a_ditto_is_asked_about_and_is_never_an_id():
    rows = "p1,B p1,B ditto,B p2,B p2,B p2,B 〃,B"
    with pytest.raises(OpenQuestion, match="a ditto under a filled one in rows 4, 8"):
        patients(rows)
    assert patients(rows, blank="above") == ["p1"] * 3 + ["p2"] * 4
    assert patients(rows, blank="unknown") == ["p1", "p1", None, "p2", "p2", "p2", None]


def test_a_patient_0_is_asked_about_unless_patients_are_counted_from_it():
    assert patients("0,B 1,B") == ["0", "1"]
    files = {"t.csv": "image,patient\n1.png,4711\n1.png,0", "1.png": png(1)}
    with pytest.raises(OpenQuestion, match="patient id 0"):
        contents(files)
    for answer, meant in (("id", "0"), ("unknown", None)):
        assert contents(files, {"patient-0": answer}).cases[1].record.patient_id == meant


@pytest.mark.parametrize("header", ["patient", "case_id", "lesion", "histology,histology_class"])
def test_a_guess_at_the_alphabet_does_not_spell_an_id(header):
    files = {"t.csv": f"image,{header}\n1.png,Dvořák".encode("cp1250"), "1.png": png(1)}
    with pytest.raises(OpenQuestion, match="which alphabet"):
        contents(files)
    assert "Dvořák" in repr(contents(files, {"encoding": "cp1250"}).cases)


def test_nor_does_it_exclude_a_case():
    files = {"t.csv": "image,excluded\n1.png,ЛОЖЬ".encode("cp1251"), "1.png": png(1)}
    with pytest.raises(OpenQuestion, match="which alphabet"):
        contents(files)
    assert contents(files, {"encoding": "cp1251"}).cases[0].record.excluded is None


def test_nor_does_it_spell_an_id_in_an_annotation_file():
    patient = '<attribute name="patient">Dvořák</attribute>'
    box = f'<box xtl="8" ytl="16" xbr="32" ybr="32">{patient}</box>'
    files = {"x.xml": cvat(box).encode("cp1250"), "a.png": png(1)}
    with pytest.raises(OpenQuestion, match="which alphabet"):
        contents(files)
    assert contents(files, {"encoding": "cp1250"}).cases[0].record.patient_id == "Dvořák"


def test_a_mask_that_is_not_read_is_no_case_either():
    coloured = np.full((64, 96, 3), (68, 1, 84), np.uint8)
    coloured[9:30, 9:30] = 253, 231, 36
    assert found({"1.png": png(1), "masks/1.png": saved(coloured, "PNG")}) == [
        "masks/1.png: it is no mask, which is black but for flat patches"
    ]
    assert found({"1.png": png(1), "task-1-annotation-2-Polyp.png": mask(LEFT)})[1:] == [
        "task-1-annotation-2-Polyp.png: it is a mask, and no image has its name"
    ]


def test_masks_are_read_where_the_text_files_beside_them_are_not_yolo():
    files = {
        "images/a.png": png(1),
        "masks/a_mask.png": mask(LEFT),
        "bbox/a.txt": "polyp 8 16 32 32",
    }
    assert found(files) == [("images/a.png", None, LEFT)]


@pytest.mark.parametrize(("name", "text"), [("_d.labels", "HP\nTA"), ("p.yaml", "names: [HP, TA]")])
def test_yolo_classes_under_another_name(name, text):
    files = {"1.png": png(1), "1.txt": "1 .5 .5 .2 .2", name: text}
    assert (found(files)[0][1], contents(files).notes) == ("TA", ())


def coco(image, box):
    marks = [{"id": 1, "image_id": 1, "bbox": box}]
    return json.dumps({"images": [{"id": 1, "file_name": image}], "annotations": marks})


@pytest.mark.parametrize(
    ("rivals", "first"),
    [
        ({"s/polyp/1.png": mask(LEFT), "s/lumen/1.png": mask(RIGHT)}, "polyp/*.png"),
        ({"s/1_done.png": mask(LEFT), "s/1_void.png": mask(RIGHT)}, "*_done.png"),
        ({"r1.json": coco("1.png", LEFT), "r2.json": coco("1.png", RIGHT)}, "r1.json"),
    ],
)
def test_sets_of_annotations_that_differ_are_not_added_up(rivals, first):
    files = {"s/1.png": png(1), **rivals}
    with pytest.raises(OpenQuestion, match="Which marks the polyps"):
        found(files)
    assert found(files, {"annotations": first}) == [("s/1.png", None, LEFT)]
    assert len(found(files, {"annotations": "all"})) == 2


def test_a_mask_for_each_polyp_is_one_set():
    files = {"1.png": png(1), "1_mask1.png": mask(LEFT), "1_mask2.png": mask(RIGHT)}
    assert found(files) == [("1.png", None, LEFT), ("1.png", None, RIGHT)]


def test_entries_of_several_coco_files_are_told_apart():
    files = {"a.json": coco("1.png", LEFT), "b.json": coco("2.png", LEFT)}
    read = contents(files | {"1.png": png(1), "2.png": png(2)})
    assert [c.record.where for c in read.cases] == ["a.json, annotation 1", "b.json, annotation 1"]


@pytest.mark.parametrize("day", ["31/12/2567", "1445/06/19", "1900-01-01"])
def test_a_year_of_another_calendar_is_refused(day):
    read = contents({"t.csv": f"image,date\n1.png,31-Dec-24\n1.png,{day}", "1.png": png(1)})
    assert str(read.cases[0].record.exam_date) == "2024-12-31"
    assert "Western calendar" in read.problems[0].cause


def test_no_in_another_language_is_no_reason_to_exclude():
    words = ("FALSCH", "FAUX", "ЛОЖЬ", "YANLIŞ", "nee", "none", "WAHR", "blurred")
    table = "image,excluded\n" + "\n".join(f"1.png,{word}" for word in words)
    reasons = [case.record.excluded for case in contents({"t.csv": table, "1.png": png(1)}).cases]
    assert reasons == [None] * 6 + ["no reason given", "blurred"]


def test_a_comma_without_quotes_does_not_shift_a_word_into_the_ids():
    table = "image,note,patient\n1.png,flat,P1,\n1.png,small, flat,P2"
    read = contents({"t.csv": table, "1.png": png(1)})
    assert [case.record.patient_id for case in read.cases] == ["P1"]
    assert "row 3: it has more cells than the header" in str(read.problems[0])


def test_an_id_with_more_digits_than_a_workbook_keeps_is_refused():
    book = workbook([["image", "patient"], ["1.png", 10**15 - 1], ["1.png", 123456789012345678]])
    read = contents({"t.xlsx": content_of(book), "1.png": png(1)})
    assert [case.record.patient_id for case in read.cases] == ["9" * 15]
    assert "was rounded" in read.problems[0].cause


def test_a_mask_drawn_black_on_a_transparent_ground_gives_its_box():
    drawn = np.zeros((96, 128, 4), np.uint8)
    drawn[20:50, 30:90, 3] = 255
    (case,) = masks.patches("m.png", "i.png", lambda _: saved(Image.fromarray(drawn), "PNG"))
    assert case.box.on(128, 96, 1) == (30, 20, 60, 30)
