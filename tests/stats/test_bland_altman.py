import numpy as np
import pytest

from niceai.stats.bland_altman import bland_altman
from niceai.stats.bootstrap import resample


def test_limits_are_the_mean_and_sample_deviation_of_the_complete_pairs():
    rng = np.random.default_rng(0)
    first, second = rng.normal(3.5, 1, 60), rng.normal(3, 1, 60)
    second[:5] = np.nan
    differences = (first - second)[5:]
    limits = bland_altman(first, second, resample(np.arange(60) // 2))
    assert limits.bias.n == 55
    assert limits.bias.value == pytest.approx(differences.mean())
    assert limits.upper.value == pytest.approx(differences.mean() + 1.96 * differences.std(ddof=1))
    assert limits.lower.value == pytest.approx(differences.mean() - 1.96 * differences.std(ddof=1))
    assert limits.bias.low < limits.bias.value < limits.bias.high


def test_one_pair_has_a_bias_and_no_limits():
    limits = bland_altman([3.0, 2.0], [1.0, np.nan], resample([0, 1]))
    assert limits.bias.value == 2
    assert limits.lower.text() == "undefined: it takes two cases"
    assert bland_altman([1.0], [np.nan], resample([0])).bias.value is None
