import pytest
from statsmodels.stats.contingency_tables import Table

from niceai.stats.contingency import chi_square


@pytest.mark.parametrize("counts", [[[120, 120], [160, 140]], [[30, 9, 11], [14, 20, 8]]])
def test_matches_statsmodels(counts: list[list[int]]) -> None:
    expected, result = Table(counts).test_nominal_association(), chi_square(*counts)
    assert (result.statistic, result.p) == pytest.approx((expected.statistic, expected.pvalue))
    assert (result.degrees_of_freedom, result.sparse) == (expected.df, False)


def test_a_level_that_nobody_has_is_dropped() -> None:
    assert chi_square([5, 0, 2], [1, 0, 6]) == chi_square([5, 2], [1, 6])
    assert chi_square([5, 2], [1, 6]).sparse


@pytest.mark.parametrize("counts", [[[0, 0], [3, 4]], [[4, 0], [9, 0]], [[0, 0], [0, 0]], [[], []]])
def test_nothing_to_compare_has_a_reason(counts: list[list[int]]) -> None:
    result = chi_square(*counts)
    assert result.p is None
    assert result.reason
