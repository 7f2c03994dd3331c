import csv

import numpy as np
import pytest
from PIL import Image, ImageDraw

from niceai.box import Box
from niceai.imaging.clean import clean
from niceai.imaging.decode import decode
from tests.pictures import pixels, saved

SIZE = (640, 480)
FIELDS = {
    "circle": lambda draw: draw.ellipse((130, -20, 630, 480), fill=255),
    "octagon": lambda draw: draw.regular_polygon((390, 240, 245), 8, fill=255),
    "rectangle": lambda draw: draw.rectangle((160, 0, 639, 479), fill=255),
}


def frame(shape="octagon", ground=(0, 0, 0)):
    """A frame with a name and a date beside its field of view; and that field."""
    field = Image.new("L", SIZE)
    FIELDS[shape](ImageDraw.Draw(field))
    image = Image.composite(Image.fromarray(pixels(1, SIZE)), Image.new("RGB", SIZE, ground), field)
    ImageDraw.Draw(image).text((6, 8), "SURNAME\n1950-01-31\nID 0012345", "white", font_size=15)
    return np.array(image), np.asarray(field) > 0


@pytest.mark.parametrize("shape", FIELDS)
@pytest.mark.parametrize("ground", [(0, 0, 0), (16, 16, 16), (20, 30, 90)])
@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_lettering_goes_and_the_field_stays(shape, ground, kind):
    original, field = frame(shape, ground)
    original = decode(saved(original, kind, quality=80))
    cleaned = clean(original)
    assert original[:70, :110].max() > 200
    assert cleaned[:70, :110].max() <= 17
    assert np.array_equal(cleaned[field], original[field])


@pytest.mark.parametrize("turns", range(4))
def test_a_status_bar_that_touches_the_field_is_cut_to_the_row(turns):
    original, field = frame("circle")
    original[450:] = (10, 60, 60)
    cleaned = np.rot90(clean(np.rot90(original, turns)), -turns)
    assert not cleaned[450:].any()
    assert np.array_equal(cleaned[:450][field[:450]], original[:450][field[:450]])


def test_a_picture_in_picture_goes_and_a_black_lumen_takes_no_tissue():
    original, field = frame()
    original[360:460, 10:130] = 150
    original[200:280, 140:560] = 0
    cleaned = clean(original)
    assert not cleaned[360:460, 10:130].any()
    assert np.array_equal(cleaned[field], original[field])


@pytest.mark.parametrize("size", [(200, 150), (7, 5), (1, 1), (300, 2)])
def test_a_picture_without_a_surround_is_left_whole(size):
    for original in (pixels(2, size), np.zeros((*size[::-1], 3), np.uint8)):
        assert np.array_equal(clean(original), original)


def test_areas_are_blacked_out_with_or_without_the_cut():
    original, _ = frame()
    expected = original.copy()
    expected[200:220, 300:340] = 0
    assert np.array_equal(clean(original, cut=False, black_out=[Box(300, 200, 40, 20)]), expected)
    assert not clean(original, black_out=[Box(300, 200, 40, 20)])[200:220, 300:340].any()


def test_real_frames_lose_their_date_and_keep_their_field_of_view(shared_data):
    # These frames all have the date at the top left, and a field of one size and place.
    rows, columns = np.ogrid[:956, :1280]
    field = np.hypot(rows - 480, columns - 640) < 618
    paths = sorted((shared_data / "neopolyp" / "images").iterdir())[::4]
    dated = 0
    for path in paths:
        original = decode(path.read_bytes())
        cleaned = clean(original)
        dated += original[:70, :130].max() > 150
        assert cleaned[:70, :130].max() <= 8, path.name
        assert cleaned[963:].max(initial=0) <= 8, path.name
        assert not ((cleaned[:956] != original[:956]) & field[..., None]).any(), path.name
    assert dated > 0.95 * len(paths)


def test_real_tight_crops_are_left_whole(shared_data):
    with (shared_data / "mesejo" / "cases.csv").open() as file:
        names = [row["image"] for row in csv.DictReader(file)]
    assert len(names) == 152
    for name in names:
        original = decode((shared_data / "mesejo" / name).read_bytes())
        assert np.array_equal(clean(original), original), name
