import numpy as np
import pandas as pd

from niceai.stats.split import balanced_split, linked


def test_a_chain_of_shared_keys_links_cases_and_a_missing_key_does_not() -> None:
    patients = ["p", "p", None, None, None, "q"]
    images = [1, 2, 2, 3, 4, 5]
    assert linked(patients, images).tolist() == [0, 0, 0, 1, 2, 3]


def test_single_cases_are_shared_exactly_in_each_class() -> None:
    classes = ["adenoma"] * 70 + ["hyperplastic"] * 30
    part = balanced_split(range(100), classes, [6, 3, 1], seed=0)
    assert pd.crosstab(part, np.array(classes)).to_numpy().tolist() == [[42, 18], [21, 9], [7, 3]]


def test_patients_stay_whole_and_classes_stay_balanced() -> None:
    rng = np.random.default_rng(0)
    patients, adenoma = rng.integers(0, 200, 600), rng.random(600) < 0.7
    part = balanced_split(patients, adenoma, [0.5, 0.25, 0.25], seed=1)
    assert (pd.Series(part).groupby(patients).nunique() == 1).all()
    shares = pd.crosstab(part, adenoma, normalize="columns").to_numpy()
    assert np.allclose(shares, [[0.5], [0.25], [0.25]], atol=0.02)


def test_the_seed_decides_who_goes_where() -> None:
    first, again, other = (
        balanced_split(range(40), [0] * 40, [1, 1], seed=seed).tolist() for seed in (1, 1, 2)
    )
    assert first == again != other


def test_no_cases() -> None:
    assert balanced_split([], [], [1, 1], seed=0).size == 0
