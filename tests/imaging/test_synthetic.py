from dataclasses import astuple, fields

import numpy as np
import pytest

from niceai.imaging.synthetic import Frame, Look, draw_frame, typical_look
from niceai.nice import CATEGORIES, adenoma_score


def middle(frame: Frame) -> np.ndarray:
    x, y, width, height = frame.box
    rows = slice(y + height // 4, y + 3 * height // 4)
    return frame.pixels[rows, x + width // 4 : x + 3 * width // 4].astype(float)


def test_a_look_has_the_nice_categories() -> None:
    assert tuple(field.name for field in fields(Look)) == CATEGORIES


def test_the_seed_decides_the_frame() -> None:
    first, again, other = (draw_frame(Look(), seed=seed, size=(160, 120)) for seed in (1, 1, 2))
    assert np.array_equal(first.pixels, again.pixels)
    assert not np.array_equal(first.pixels, other.pixels)


@pytest.mark.parametrize("category", CATEGORIES)
def test_each_score_changes_the_polyp_in_step_and_nothing_else(category: str) -> None:
    absent, some, clear = (
        draw_frame(Look(**{category: score}), seed=3, size=(320, 240)) for score in (1, 3, 5)
    )
    half, whole = (np.abs(middle(frame) - middle(absent)).mean() for frame in (some, clear))
    assert whole > 0.5
    assert half == pytest.approx(whole / 2, rel=0.15)

    changed = (clear.pixels != absent.pixels).any(axis=2)
    box = absent.box
    changed[box.y : box.bottom, box.x : box.right] = False
    assert clear.box == box
    assert not changed.any()


def test_type_1_is_paler_and_type_2_browner() -> None:
    plain, pale, brown = (
        middle(draw_frame(look, seed=4, size=(320, 240))).mean(axis=(0, 1))
        for look in (Look(), Look(color_type1=5), Look(color_type2=5))
    )
    assert pale.sum() > plain.sum() > brown.sum()
    assert brown[0] / brown[1] > 1.1 * plain[0] / plain[1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [(64, 48), (160, 120), (128, 128), (120, 200), (320, 180)])
def test_two_polyps_lie_apart_on_the_image(size: tuple[int, int]) -> None:
    for seed in range(8):
        frame = draw_frame(Look(), seed=seed, size=size, second=Look())
        first, second = frame.boxes
        assert frame.pixels.shape == (size[1], size[0], 3)
        assert first.fits(*size)
        assert second.fits(*size)
        assert first.overlap(second) is None


def test_most_polyps_look_like_their_histology_but_not_all() -> None:
    right = []
    for seed in range(400):
        look = typical_look(adenoma=seed % 2 == 0, seed=seed)
        score = adenoma_score(dict(zip(CATEGORIES, astuple(look), strict=True)))
        right.append((score > 0.5) == (seed % 2 == 0))
    assert 0.85 < np.mean(right) < 0.95
