from datetime import date

import pytest

from niceai.formats import case_table
from niceai.formats.cells import UnclearColumns
from niceai.formats.records import StatedBox
from niceai.formats.tables import read_table


def read(text, mapping=None):
    return case_table.read(read_table(text.encode(), known=case_table.field_of), mapping)


def test_headers_and_values_as_a_hospital_writes_them():
    [case] = read(
        "File Name;Patient No.;PATHOLOGY;Size (mm);Site;Paris;Light;Date;Ward\n"
        "a.jpg;0042;TA;4,5 mm;Sigmoid colon;0-IIa;white light;31.01.2024;3 East\n"
    ).cases
    assert (case.image, case.patient_id, case.histology, case.size_mm) == (
        "a.jpg",
        "0042",
        "TA",
        4.5,
    )
    assert (case.location, case.morphology, case.light) == ("sigmoid", "IIa", "WL")
    assert (case.exam_date, case.extra) == (date(2024, 1, 31), {"Ward": "3 East"})


@pytest.mark.parametrize(
    ("header", "cell"), [("size", "0.7 cm"), ("Size (cm)", "0.7"), ("size_cm", "7mm")]
)
def test_sizes_become_millimetres(header, cell):
    assert read(f"image,{header}\na,{cell}").cases[0].size_mm == 7


def test_corners_make_a_box_and_sides_alone_do_not():
    assert read("image,xmin,ymin,xmax,ymax\na,1,2,11,22").cases[0].box == StatedBox(1, 2, 10, 20)
    [case] = read("image,width,height\na,640,480").cases
    assert (case.box, case.extra) == (None, {"width": "640", "height": "480"})


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-02-01", "2024/12/31 09:30"),
        ("01/02/2024", "31/12/2024"),
        ("2/1/2024", "12/31/2024"),
        ("20240201", "2024. 12. 31."),
        ("1 Feb 2024", "31-Dec-2024"),
    ],
)
def test_dates(cells):
    cases = read("image,date\na,{}\nb,{}".format(*cells)).cases
    assert [case.exam_date for case in cases] == [date(2024, 2, 1), date(2024, 12, 31)]


def test_every_fault_of_every_row_is_told():
    file = read(
        "image,patient_id,size,date,x,y,width,height\n"
        "a,1.23457E+11,big,01/02/2024,,,,\n"
        "b,,,,1,2,3,\n"
        "c,,,,0.1,0.1,0.5,0.5\n"
        "d,,,,,,,\n"
    )
    assert [case.image for case in file.cases] == ["d"]
    first, second, third = map(str, file.problems)
    assert all(words in first for words in ("row 2", "rounded", '"big"', "day or month first"))
    assert second == "row 3: the box has no height"
    assert "must be in pixels" in third


def test_unclear_headers_are_asked_about_and_can_be_mapped():
    with pytest.raises(UnclearColumns, match="no column called image") as raised:
        read("사진,조직\na.jpg,TA")
    assert raised.value.columns == {"사진": "other", "조직": "other"}
    assert (
        read("사진,조직\na.jpg,TA", {"사진": "image", "조직": "histology"}).cases[0].histology
        == "TA"
    )
    with pytest.raises(UnclearColumns, match="could be histology: label, pathology"):
        read("image,label,pathology\na,1,TA")
    assert read("image,label,histology\na,1,TA").cases[0].extra == {"label": "1"}


def test_of_two_widths_neither_is_taken_for_the_boxs():
    with pytest.raises(UnclearColumns, match="could be height: height, bbox_height"):
        read("image,width,height,bbox_x,bbox_y,bbox_width,bbox_height\na,320,240,0,0,50,40")


def test_beside_both_corners_a_width_is_the_images():
    header = "filename,width,height,class,xmin,ymin,xmax,ymax\n"
    first, second = read(header + "a,320,240,TA,1,1,90,80\nb,89,79,TA,1,1,90,80").cases
    assert first.box.on(320, 240) == second.box.on(320, 240) == (1, 1, 89, 79)
    with pytest.raises(ValueError, match="drawn on 320 × 240"):
        first.box.on(640, 480)
