import numpy as np
import pytest

from niceai.study.assisted.allocation import allocate


@pytest.mark.parametrize("readers", [2, 3, 4, 7])
@pytest.mark.parametrize("cases", [2, 9, 50])
def test_arms_are_balanced_over_readers_cases_and_strata(readers, cases):
    rng = np.random.default_rng(readers * cases)
    strata = rng.integers(4, size=cases)
    lean = np.where(allocate(readers, strata, rng), 1, -1)
    assert np.abs(lean.sum(axis=0)).max() <= 1
    assert np.abs(lean.sum(axis=1)).max() <= 1
    for stratum in range(4):
        assert np.abs(lean[:, strata == stratum].sum(axis=1)).max() <= 1


def test_every_reader_and_case_has_an_even_chance():
    rng = np.random.default_rng(0)
    chance = np.mean([allocate(3, [0, 0, 0, 1, 2], rng) for _ in range(1000)], axis=0)
    assert np.abs(chance - 0.5).max() < 0.06
