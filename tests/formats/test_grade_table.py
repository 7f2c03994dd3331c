import pytest

from niceai.formats import grade_table
from niceai.formats.cells import UnclearColumns
from niceai.formats.tables import read_table

SHAPES = {
    "long": "case_id,reader,surface_type1,color_type2\n01,r1,1,5\n01,r2,2,4\n02,r1,3,",
    "other words": "Case;Rater;Type 1 surface;Colour (Type 2)\n01;r1;1,0;5\n01;r2;2;4\n02;r1;3;NA",
    "wide": "id,r1_surface_type1,r1_color_type2,surface_type1 (r2),Colour 2 r2\n"
    "01,1,5,2,4\n02,3,,,",
    "two header rows": "Case,r1,,r2,\n,Surface 1,Colour 2,Surface 1,Colour 2\n01,1,5,2,4\n02,3,,,",
    "a grade a row": "case,reader,category,grade\n01,r1,surface_type1,1\n01,r2,surface_type1,2\n"
    "01,r1,colour type 2,5\n01,r2,color_type2,4\n02,r1,surface_type1,3",
    "a reader a column": "case,category,r1,r2\n01,surface_type1,1,2\n01,color_type2,5,4\n"
    "02,surface_type1,3,",
}


def read(text, **options):
    return grade_table.read(read_table(text.encode(), known=grade_table.is_known), **options)


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_reads(shape):
    file = read(SHAPES[shape])
    assert not file.problems
    assert {(r.case_id, r.reader): r.grades for r in file.reads} == {
        ("01", "r1"): {"surface_type1": 1, "color_type2": 5},
        ("01", "r2"): {"surface_type1": 2, "color_type2": 4},
        ("02", "r1"): {"surface_type1": 3},
    }
    assert {(r.kind, r.source, r.blind) for r in file.reads} == {("primary", "imported", True)}


@pytest.mark.parametrize("grade", ["7", "0", "2.5", "three", "3-4"])
def test_a_bad_grade_names_its_row_and_category(grade):
    [problem] = read(f"case_id,reader,vessel_type1\na,r1,3\nb,r1,{grade}").problems
    assert str(problem).startswith(f'row 3: vessel_type1 "{grade}" is not')


def test_a_read_can_say_more():
    header = "case_id,reader,vessel_type1,kind,source,blind,cannot_assess,confidence\n"
    repeat, blurred = read(header + "a,NA,3,Repeat,typed,FALSE,no,low\nb,r1,,,,,blurred,").reads
    assert (repeat.reader, repeat.kind, repeat.source) == ("NA", "repeat", "typed")
    assert (repeat.blind, repeat.cannot_assess, repeat.high_confidence) == (False, None, False)
    assert (blurred.grades, blurred.cannot_assess) == ({}, "blurred")


def test_a_table_without_readers_needs_a_name():
    with pytest.raises(UnclearColumns, match="no column for reader"):
        read("case_id,vessel_type1\na,3")
    assert read("case_id,vessel_type1\na,3", reader="r1").reads[0].reader == "r1"
