import io

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageFilter
from pydicom import uid

from niceai.imaging.decode import BadImage, decode, decode_noting_correction
from niceai.imaging.stills import stills
from niceai.imaging.video import Video
from tests.imaging.dicoms import dicom
from tests.pictures import clip, pixels, saved

PAGES = [pixels(seed) for seed in range(3)]


def tiff(pages):
    return saved(pages[0], "TIFF", save_all=True, append_images=map(Image.fromarray, pages[1:]))


@pytest.mark.parametrize("content", [tiff(PAGES), dicom(np.stack(PAGES))], ids=["tiff", "dicom"])
def test_every_page_is_taken(content):
    assert np.array_equal([*map(decode, stills(content, "a").pictures.values())], PAGES)


def test_a_stored_tiff_keeps_its_first_page():
    assert np.array_equal(decode_noting_correction(tiff(PAGES), "a", (96, 64))[0], PAGES[0])


def test_a_thumbnail_is_not_a_page():
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(PAGES[0])
        writer.write(PAGES[0][::4, ::4], subfiletype=1)
    assert np.array_equal(decode(file.getvalue()), PAGES[0])


def test_too_many_pages_are_refused():
    with pytest.raises(BadImage, match="a has 51 pages"):
        stills(tiff(PAGES * 17), "a")


@pytest.mark.parametrize(
    ("syntax", "kind", "codec"),
    [
        (None, None, None),
        (uid.MPEG4HP41, "mp4", "libx264"),
        (uid.MPEG4HP41, "h264", "libx264"),
        (uid.MPEG2MPML, "mpeg2video", "mpeg2video"),
    ],
)
def test_a_clip_gives_its_sharpest_frame_and_any_other(syntax, kind, codec):
    grain = np.random.default_rng(0).integers(60, 180, (64, 96, 1), np.uint8).repeat(3, axis=2)
    blurred = np.asarray(Image.fromarray(grain).filter(ImageFilter.GaussianBlur(3)))
    frames = [grain if n == 7 else blurred - np.uint8(n) for n in range(70)]
    stream = [clip(frames, kind, codec)] if syntax else ()
    content = dicom(np.stack(frames), syntax=syntax, frames=stream, FrameTime=40, PatientID="007")
    taken = stills(content, "a")
    assert (list(taken.pictures), taken.patient_id) == (["a, frame 7"], "007")
    video = Video.open(content, "a")
    assert video.frames == 70
    assert abs(video.frame(66).mean() - frames[66].mean()) < 2
