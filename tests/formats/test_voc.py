import pytest

from niceai.box import Box
from niceai.formats import voc
from niceai.formats.annotations import BoxedImage, BoxedPolyp


def xml(*corners, size=(200, 100)):
    objects = "".join(
        f"<object><name>HP</name><bndbox><xmin>{a}</xmin><ymin>{b}</ymin>"
        f"<xmax>{c}</xmax><ymax>{d}</ymax></bndbox></object>"
        for a, b, c, d in corners
    )
    sides = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
    return f"<annotation><filename> a.jpg </filename>{sides}{objects}</annotation>".encode()


@pytest.mark.parametrize(
    ("corners", "box"),
    [
        ((1, 1, 200, 100), Box(0, 0, 200, 100)),
        ((11, 21, 11, 21), Box(10, 20, 1, 1)),
        ((0, 0, 50.2, 40), Box(0, 0, 50, 40)),
    ],
)
def test_pixels_count_from_one_and_include_both_corners(corners, box):
    (case,) = voc.read(xml(corners), "a.xml").cases
    assert (case.image, case.histology, case.box.on(200, 100)) == ("a.jpg", "HP", box)


def test_a_size_of_zero_is_no_size():
    (case,) = voc.read(xml((1, 1, 9, 9), size=(0, 0)), "a.xml").cases
    assert case.box.on(200, 100) == Box(0, 0, 9, 9)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (xml((1, "", 3, 4)), 'a.xml, object 1: ymin "" is not a number'),
        (xml()[:-5], "a.xml: it is not plain XML"),
        (b'<!DOCTYPE a [<!ENTITY e "x">]><annotation>&e;</annotation>', "a.xml: it is not plain"),
        (b"<annotations/>", "a.xml: it is not Pascal VOC"),
        (b"<annotation/>", "a.xml: it has no filename"),
    ],
)
def test_a_bad_file_is_named(content, message):
    found = voc.read(content, "a.xml")
    assert not found.cases
    assert str(found.problems[0]).startswith(message)


def test_users_text_stays_text():
    polyp = BoxedPolyp(Box(3, 4, 5, 6), "adenoma", {"case_id": "<b>&용종\x01."})
    (case,) = voc.read(voc.write(BoxedImage("a.png", 20, 20, [polyp])), "a.xml").cases
    assert (case.case_id, case.box.on(20, 20)) == ("<b>&용종 .", polyp.box)
