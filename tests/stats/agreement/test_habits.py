import numpy as np
import pytest
from scipy import stats

from niceai.stats.agreement import habits
from niceai.stats.bootstrap import resample


def test_offsets_compare_each_reader_with_whoever_else_read_the_case():
    ratings = np.array([[4, 2, 3], [5, np.nan, 3], [np.nan, np.nan, 1]])
    expected = [[1.5, -1.5, 0], [2, np.nan, -2], [np.nan] * 3]
    np.testing.assert_array_equal(habits.offsets(ratings), expected)
    found = habits.means(habits.offsets(ratings), resample(range(3)))
    assert [(bias.value, bias.n) for bias in found] == [(1.75, 2), (-1.5, 1), (-1, 2)]


def test_drift_is_the_least_squares_slope():
    rng = np.random.default_rng(0)
    position = np.column_stack([rng.permutation(80) / 79, np.full(80, np.nan)])
    offsets = 0.8 * position[:, :1] + rng.normal(0, 0.4, (80, 2))
    offsets[:5] = np.nan
    drifting, unordered = habits.drifts(offsets, position, resample(range(80)))
    assert drifting.value == pytest.approx(stats.linregress(position[5:, 0], offsets[5:, 0]).slope)
    assert 0 < drifting.low < 0.8 < drifting.high
    assert drifting.n == 75
    assert unordered.value is None
    assert "reading order" in unordered.reason
