from fractions import Fraction

import numpy as np
import pytest
from scipy import ndimage

from niceai.errors import UserError
from niceai.imaging.video import Video
from tests.pictures import clip


@pytest.mark.parametrize(
    ("kind", "codec"),
    [("mp4", "mpeg4"), ("avi", "mpeg4"), ("matroska", "mpeg4"), ("mpeg", "mpeg2video")],
)
def test_a_number_gives_that_very_frame(kind, codec):
    # With grain, each frame fills a packet of its own, and so has a time stamp, as real ones do.
    grain = np.random.default_rng(0).integers(0, 40, (100, 96, 128, 1), np.uint8).repeat(3, axis=3)
    frames = [grain[n] + np.uint8(12 * (n % 17)) for n in range(100)]
    video = Video.open(clip(frames, kind, codec), "clip")
    assert abs(video.frames - 100) <= 1
    for number in (0, 1, 37, 77, 99):
        assert abs(video.frame(number).mean() - frames[number].mean()) < 4


def test_the_sharpest_moments_come_first_whatever_the_glare():
    texture = np.random.default_rng(0).integers(40, 200, (144, 192, 1)).repeat(3, axis=2)
    blurs = {10: 0.9, 11: 1.0, 40: 0.7}
    frames = [
        ndimage.gaussian_filter(texture, (blurs.get(n, 3),) * 2 + (0,)).astype(np.uint8)
        for n in range(50)
    ]
    frames[25][60:80:4, 80:110] = 255
    assert Video.open(clip(frames), "clip").sharpest(0, 49, 2) == [40, 10]


def test_wide_pixels_are_made_square():
    content = clip([np.zeros((48, 64, 3), np.uint8)] * 3, sample_aspect_ratio=Fraction(3, 2))
    assert Video.open(content, "clip").frame(0).shape == (48, 96, 3)


def test_a_long_video_is_searched_a_stretch_at_a_time():
    video = Video(b"", "clip", frames=1001, rate=25)
    assert [video.stretch_at(n) for n in (0, 251, 1000)] == [(0, 250), (251, 501), (753, 1000)]


def test_a_playlist_cannot_bring_in_another_file(tmp_path, monkeypatch):
    (tmp_path / "other.mp4").write_bytes(clip([np.zeros((48, 64, 3), np.uint8)] * 3))
    monkeypatch.chdir(tmp_path)
    for content in (b"ffconcat version 1.0\nfile other.mp4\n", b"some text", b""):
        with pytest.raises(UserError, match=r"clip\.mp4 is cut short, damaged or not a video"):
            Video.open(content, "clip.mp4")


def test_real_clips(shared_data):
    for name, frames in (("adenoma_06_WL.mp4", 144), ("hyperplasic_03_WL.mp4", 103)):
        video = Video.open((shared_data / "mesejo" / "videos" / name).read_bytes(), name)
        assert video.frames == frames
        assert video.frame(frames - 1).shape == (576, 768, 3)
        assert len(set(video.sharpest(0, frames - 1))) == 4
