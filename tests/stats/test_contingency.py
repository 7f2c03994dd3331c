import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.contingency_tables import Table

from niceai.stats.contingency import chi_square, rank_test


def of_counts(first, second, copies=1):
    """Each patient has `copies` lesions that are all alike."""
    levels = np.concatenate([np.arange(len(row)).repeat(row) for row in (first, second)])
    patients = np.arange(len(levels)).repeat(copies)
    return chi_square(levels[patients], patients < sum(first), patients)


@pytest.mark.parametrize("counts", [[[120, 120], [160, 140]], [[30, 9, 11], [14, 20, 8]]])
def test_matches_statsmodels(counts):
    expected, result = Table(counts).test_nominal_association(), of_counts(*counts)
    assert (result.statistic, result.p) == pytest.approx((expected.statistic, expected.pvalue))
    assert (result.degrees_of_freedom, result.sparse) == (expected.df, False)
    assert result.p_independent == result.p


def test_a_level_that_nobody_has_is_dropped():
    assert of_counts([5, 0, 2], [1, 0, 6]) == of_counts([5, 2], [1, 6])
    assert of_counts([5, 2], [1, 6]).sparse


@pytest.mark.parametrize("counts", [[[0, 0], [3, 4]], [[4, 0], [9, 0]], [[0, 0], [0, 0]]])
def test_nothing_to_compare_has_a_reason(counts):
    result = of_counts(*counts)
    assert result.p is None
    assert result.reason


def test_more_lesions_of_the_same_kind_from_each_patient_are_no_more_evidence():
    counts = ([40, 35, 25], [30, 38, 32])
    once, five_times = of_counts(*counts), of_counts(*counts, copies=5)
    assert five_times.p == pytest.approx(once.p, abs=0.01)
    assert five_times.p_independent < 0.01 < 0.2 < five_times.p


def test_one_patient_in_a_dataset_gives_only_the_plain_test():
    result = of_counts([1, 0], [9, 9], copies=3)
    assert (result.p, result.reason) == (None, "it takes two patients in each dataset")
    assert result.p_independent


def test_ranks_match_a_regression_with_errors_clustered_by_patient():
    rng = np.random.default_rng(0)
    patients = np.arange(400).repeat(rng.geometric(0.3, 400))
    first = patients < 150
    values = rng.normal(size=400)[patients] + rng.normal(size=len(patients)) + 0.2 * first
    fit = sm.OLS(stats.rankdata(values), sm.add_constant(first.astype(float))).fit(
        cov_type="cluster", cov_kwds={"groups": patients}, use_t=True
    )
    result = rank_test(values, first, patients)
    assert stats.norm.isf(result.p / 2) == pytest.approx(fit.tvalues[1], rel=0.03)
    assert result.p_independent == stats.mannwhitneyu(values[first], values[~first]).pvalue


def test_datasets_that_do_not_differ_are_found_to_one_time_in_twenty():
    rng, found = np.random.default_rng(0), []
    for _ in range(400):
        patients = np.arange(80).repeat(rng.geometric(1 / 6, 80))
        shares = rng.dirichlet([0.4, 0.8, 1.2], 80)[patients]
        result = chi_square(rng.multinomial(1, shares).argmax(axis=1), patients < 50, patients)
        found.append((result.p, result.p_independent))
    corrected, plain = (np.array(found) < 0.05).mean(axis=0)
    assert 0.02 < corrected < 0.08
    assert plain > 0.3
