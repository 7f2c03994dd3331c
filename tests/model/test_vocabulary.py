"""The plain words are checked against the features themselves, on pictures with known looks."""

import numpy as np
import pandas as pd
import pytest
from scipy import ndimage

from niceai.model.features import INTERPRETABLE, RADIOMICS
from niceai.model.radiomics import radiomics_features
from niceai.model.vocabulary import IDEAS, TERMS

SIDE = 96


def texture(grain=2.0, contrast=25.0, level=125.0):
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(SIDE, SIDE)), grain)
    return level + contrast * np.clip(noise / noise.std(), -2.4, 2.4)


def spotted(level, spots):
    grey = texture(contrast=10, level=level)
    grey[::12, ::12] = grey[1::12, ::12] = spots
    return grey


def measured(grey):
    grey = grey.clip(0, 255).astype(np.uint8)
    return pd.Series(radiomics_features(grey, np.ones(grey.shape, bool)), RADIOMICS)


LOOKS = {
    ("a coarser texture", "a finer texture"): (texture(grain=4), texture(grain=0.5)),
    ("lower contrast", "higher contrast"): (texture(contrast=15), texture(contrast=45)),
    ("more uniform shades", "more varied shades"): (
        texture(contrast=8, level=137),
        texture(contrast=45),
    ),
    ("a darker surface", "a brighter surface"): (texture(level=75), texture(level=175)),
    ("darker spots", "brighter spots"): (spotted(137, 10), spotted(137, 250)),
    ("shades nearer its darkest", "shades farther above its darkest"): (
        spotted(137, 250),
        spotted(137, 10),
    ),
}


def test_every_feature_has_its_own_name_one_sentence_and_an_idea():
    assert set(TERMS) == set(INTERPRETABLE)
    assert len({term.label for term in TERMS.values()}) == len(TERMS)
    assert {term.idea for term in TERMS.values()} == set(IDEAS)
    for term in TERMS.values():
        assert term.sentence.endswith(".") and ". " not in term.sentence


@pytest.mark.parametrize("words", LOOKS, ids=" or ".join)
def test_the_words_for_low_and_high_point_the_right_way(words):
    values = dict(zip(words, map(measured, LOOKS[words]), strict=True))
    terms = [TERMS[name] for name in RADIOMICS if TERMS[name].low in words]
    assert terms
    assert [t.name for t in terms if values[t.low][t.name] >= values[t.high][t.name]] == []


def test_shades_are_counted_from_the_darkest_so_more_light_changes_none():
    dim, lit = measured(texture(level=100)), measured(texture(level=150))
    relative = [name for name in RADIOMICS if "darkest shade" in TERMS[name].sentence]
    assert len(relative) > 20
    assert dim[relative].tolist() == pytest.approx(lit[relative].tolist())


def test_a_feature_that_depends_on_the_area_says_so():
    grey = texture(grain=1)
    ratio = measured(np.block([[grey, grey[:, ::-1]], [grey[::-1], grey[::-1, ::-1]]])) / measured(
        grey
    )
    scaling = ratio.index[(ratio > 3) | (ratio < 1 / 3)]
    assert len(scaling) >= 8
    owned_up = ("with the area measured", "with the number of", "there are many")
    assert [n for n in scaling if not any(w in TERMS[n].sentence for w in owned_up)] == []
