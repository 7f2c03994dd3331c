import numpy as np
import pandas as pd
import pytest
from skimage.color import rgb2lab
from skimage.feature import graycomatrix, graycoprops, local_binary_pattern
from skimage.filters import gabor, gabor_kernel

from niceai.box import Box
from niceai.imaging.crop import SIDE, crop
from niceai.model.logistic import descriptors
from niceai.model.logistic.families import NAMES, measure

WHOLE = Box(0, 0, SIDE, SIDE)


def measured(pixels, box=WHOLE):
    pixels = np.broadcast_to(pixels, (SIDE, SIDE, 3)).astype(np.uint8)
    return pd.Series(measure(crop(pixels, box)), index=NAMES)


def stripes(wavelength, colour=(40, 40, 40)):
    return 120 + np.sin(2 * np.pi * np.arange(SIDE) / wavelength)[:, None] * colour


@pytest.mark.parametrize("wavelength", [3, 6, 12, 24])
def test_stripes_excite_the_gabor_filter_of_their_width(wavelength):
    means = measured(stripes(wavelength)).filter(regex="gabor.*mean")
    assert means.idxmax() == f"gabor_{wavelength}px_mean"


def test_gabor_equals_scikit_images_own_convolution():
    pixels = np.random.default_rng(0).integers(60, 200, (SIDE, SIDE, 3))
    level = pixels.mean(axis=2) - pixels.mean()
    responses = [np.hypot(*gabor(level, 1 / 6, np.pi * i / 6, mode="constant")) for i in range(6)]
    assert measured(pixels)["gabor_6px_mean"] == pytest.approx(np.mean(responses), rel=1e-4)


@pytest.mark.parametrize("wavelength", [3, 6, 12, 24])
def test_the_gabor_filters_are_scikit_images(wavelength):
    for angle in np.arange(6) * np.pi / 6:
        ours = descriptors.gabor_filter(wavelength, angle)
        np.testing.assert_allclose(ours, gabor_kernel(1 / wavelength, angle))


def test_cielab_is_scikit_images():
    pixels = np.random.default_rng(0).integers(0, 256, (5000, 3), np.uint8)
    pixels = np.concatenate([pixels, pixels // 10])
    np.testing.assert_allclose(descriptors.cielab(pixels), rgb2lab(pixels), atol=1e-9)


@pytest.mark.parametrize("span", [1, 3, 33])
def test_patterns_and_cooccurrence_are_scikit_images(span):
    levels = np.random.default_rng(0).integers(0, span, (40, 50))
    inside = np.pad(np.ones((38, 48), bool), 1)
    theirs = local_binary_pattern(levels + 700, 8, 1, "ror")[inside]
    np.testing.assert_array_equal(descriptors.binary_patterns(levels + 700, inside), theirs)
    counts = graycomatrix(levels, [1], np.arange(4) * np.pi / 4, 33, symmetric=True)
    pooled = counts[:32, :32].sum(axis=3, keepdims=True)
    for name, value in descriptors.cooccurrence(levels, 32).items():
        assert value == pytest.approx(graycoprops(pooled, name).item()), name


def test_a_quarter_turn_changes_nothing():
    pixels = np.random.default_rng(0).integers(-20, 20, (SIDE, SIDE, 3)) + stripes(9)
    np.testing.assert_allclose(measured(pixels), measured(np.rot90(pixels)), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize(
    ("colour", "name", "hue"),
    [((140, 70, 25), "brown", 0), ((250, 185, 200), "pink", 0), ((20, 130, 20), "green", 103)],
)
def test_a_plain_colour_gets_its_name_and_hue_whatever_the_padding(colour, name, hue):
    values = measured(np.array(colour), Box(0, 0, SIDE, 50))
    assert values[f"name_{name}"] == 1
    assert values.filter(like="hue_").idxmax() == f"hue_{hue}deg"
    assert values["lbp_11111111"] == 1
    assert values["cooccurrence_red_contrast"] == 0
    assert np.isfinite(values).all()


def test_red_green_stripes_show_as_such():
    values = measured(stripes(8, (40, -40, 0)))
    assert values.filter(like="opponent_").idxmax() == "opponent_0deg"
    assert values["cooccurrence_red_contrast"] > values["cooccurrence_blue_contrast"] == 0


def test_a_box_with_no_mucosa_has_no_values():
    assert measured(np.zeros(3)).isna().all()
