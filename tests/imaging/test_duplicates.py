import numpy as np
from PIL import Image, ImageEnhance
from scipy.spatial.distance import cdist

from niceai.imaging import duplicates
from niceai.imaging.decode import inspect
from tests.pictures import pixels, saved


def print_of(image):
    return duplicates.fingerprint(inspect(saved(image, "JPEG", quality=40)).glimpse)


def test_copies_are_near_and_other_pictures_are_not():
    pictures = [Image.fromarray(pixels(seed, (640, 480))) for seed in range(30)]
    pictures += [pictures[3].reduce(2), ImageEnhance.Brightness(pictures[7]).enhance(0.8)]
    prints = [print_of(picture) for picture in pictures]
    assert duplicates.near_pairs(prints)[:, :2].tolist() == [[30, 3], [31, 7]]
    assert duplicates.near_pairs(prints, start=31)[:, :2].tolist() == [[31, 7]]
    assert not list(duplicates.near_pairs([]))


def test_the_search_finds_what_comparing_all_pairs_does():
    rng = np.random.default_rng(0)
    bits = np.tile(rng.random((400, 128)) < 0.5, (3, 1))
    for row in bits[400:800]:
        row[rng.choice(128, rng.integers(22, 27), replace=False)] ^= True
    # The hardest pairs: 24 bits apart, shared evenly among the four parts.
    for row in bits[800:]:
        for part in range(4):
            row[4 * rng.choice(32, 6, replace=False) + part] ^= True
    apart = np.rint(cdist(bits, bits, "hamming") * 128).astype(int)
    expected = [[i, j, apart[i, j]] for i, j in np.argwhere(np.tril(apart <= 24, -1))]
    assert len(expected) > 600
    prints = [row.tobytes().hex() for row in np.packbits(bits, axis=1)]
    assert duplicates.near_pairs(prints).tolist() == expected
