from PIL import Image, ImageEnhance

from niceai.imaging import duplicates
from niceai.imaging.decode import inspect
from tests.pictures import pixels, saved


def print_of(image):
    return duplicates.fingerprint(inspect(saved(image, "JPEG", quality=40)).glimpse)


def test_copies_are_near_and_other_pictures_are_not(monkeypatch):
    monkeypatch.setattr(duplicates, "_PAIRS_A_BLOCK", 100)
    pictures = [Image.fromarray(pixels(seed, (640, 480))) for seed in range(30)]
    pictures += [pictures[3].reduce(2), ImageEnhance.Brightness(pictures[7]).enhance(0.8)]
    prints = [print_of(picture) for picture in pictures]
    assert [pair[:2] for pair in duplicates.near_pairs(prints)] == [(30, 3), (31, 7)]
    assert [pair[:2] for pair in duplicates.near_pairs(prints, start=31)] == [(31, 7)]
    assert not list(duplicates.near_pairs([]))
