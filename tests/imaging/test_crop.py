import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from niceai.box import Box
from niceai.errors import UserError
from niceai.imaging.crop import SIDE, Square, crop, square_around

MUCOSA, POLYP = (200, 120, 100), (120, 60, 40)


def scene(box):
    pixels = np.full((200, 300, 3), MUCOSA, np.uint8)
    pixels[box.y : box.bottom, box.x : box.right] = POLYP
    return pixels


def test_a_wide_box_is_centred_between_black_bands():
    box = Box(50, 60, 100, 40)
    cut = crop(scene(box), box)
    assert np.flatnonzero(cut.inside.any(axis=1)).tolist() == list(range(45, 105))
    assert not cut.pixels[~cut.inside].any()
    assert square_around(box) == Square(50, 30, 100)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 99), st.integers(0, 99), st.integers(1, 200), st.integers(1, 100))
def test_no_pixel_from_outside_the_box_gets_in(x, y, width, height):
    box = Box(x, y, width, height)
    cut = crop(scene(box), box)
    assert (cut.pixels[cut.inside] == POLYP).all()
    assert cut.polyp.size == 3 * cut.inside.sum()
    assert max(cut.polyp.shape[:2]) == SIDE


def test_the_background_leaves_out_the_polyp_the_border_and_glare():
    box = Box(100, 60, 80, 80)
    pixels = scene(box)
    pixels[:, :95], pixels[:55] = 5, 255
    assert crop(pixels, box).background.tolist() == list(MUCOSA)


def test_a_tight_crop_has_no_background():
    box = Box(0, 0, 300, 200)
    assert crop(scene(box), box).background is None


def test_a_box_off_the_image_is_refused():
    with pytest.raises(UserError, match="does not lie on the 300 × 200 image"):
        crop(scene(Box(0, 0, 1, 1)), Box(250, 0, 60, 60))
