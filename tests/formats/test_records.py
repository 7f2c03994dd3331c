import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from niceai.box import Box
from niceai.formats.records import StatedBox
from niceai.imaging.decode import decode
from tests.pictures import saved


@pytest.mark.parametrize(
    ("stated", "box"),
    [
        (StatedBox(10.4, 9.6, 20.2, 20), Box(10, 10, 21, 20)),
        (StatedBox(-1, -0.5, 102, 81), Box(0, 0, 100, 80)),
        (StatedBox(0.5, 0.25, 0.501, 0.5, relative=True), Box(50, 20, 50, 40)),
    ],
)
def test_rounding_is_forgiven(stated, box):
    assert stated.on(100, 80) == box


@pytest.mark.parametrize(
    ("stated", "cause"),
    [
        (StatedBox(90, 10, 20, 20), "off the image, which is 100 × 80"),
        (StatedBox(-5, 10, 20, 20), "off the image"),
        (StatedBox(float("nan"), 10, 20, 20), "off the image"),
        (StatedBox(10, 10, 0, 20), "no area"),
        (StatedBox(100, 10, 1, 20), "covers no pixel"),
        (StatedBox(1, 1, 5, 5, image_size=(50, 40)), "drawn on 50 × 40"),
    ],
)
def test_a_box_off_the_image_is_refused(stated, cause):
    with pytest.raises(ValueError, match=cause):
        stated.on(100, 80)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(5, 8), st.integers(0, 20), st.integers(0, 10), st.integers(1, 9))
def test_a_box_drawn_without_exif_rotation_turns_with_its_pixels(orientation, x, y, width):
    stored = np.zeros((20, 30, 3), np.uint8)
    stored[y : y + 4, x : x + width] = 255
    exif = Image.Exif()
    exif[0x0112] = orientation
    upright = Image.fromarray(decode(saved(stored, exif=exif)))
    box = StatedBox(x, y, width, 4, image_size=(30, 20)).on(20, 30, orientation)
    assert box == Box.from_corners(*upright.getbbox())
