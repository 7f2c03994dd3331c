import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from benchmarks import agreement_reference as reference
from niceai.stats.agreement import CORRELATIONS, compare
from niceai.stats.bootstrap import resample

NAMES = ("reader-1", "reader-2")


def compared(first, second, **options):
    return compare(first, second, resample(range(len(first)), resamples=50), names=NAMES, **options)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("decimals", [(0, 0), (6, 0), (0, 1), (6, 6)])
def test_correlations_match_scipy_on_grades_and_continuous_scores(seed, decimals):
    rng = np.random.default_rng(seed)
    hidden = rng.normal(size=rng.integers(8, 90))
    first = (hidden + rng.normal(size=len(hidden))).round(decimals[0])
    second = (rng.choice([-1, 1]) * hidden + rng.normal(size=len(hidden))).round(decimals[1])
    found = compared(first, second, measures=CORRELATIONS)
    assert found["spearman"].value == pytest.approx(stats.spearmanr(first, second)[0], abs=1e-12)
    assert found["kendall"].value == pytest.approx(stats.kendalltau(first, second)[0], abs=1e-12)


def test_intervals_are_the_percentiles_of_resampled_patients():
    rng = np.random.default_rng(0)
    first = rng.integers(1, 6, 60)
    second = (first + rng.integers(-2, 3, 60)).clip(1, 5)
    draws = resample(np.arange(60) // 3, resamples=80)
    samples = [
        reference.pair(first.repeat(row), second.repeat(row), [1, 2, 3, 4, 5])
        for row in draws.weights.astype(int)
    ]
    for measure, found in compare(first, second, draws).items():
        value, *drawn = (sample[measure] for sample in samples)
        assert [found.value, found.low, found.high] == pytest.approx(
            [value, *np.quantile(drawn, [0.025, 0.975])], abs=1e-12
        )
        assert (found.n, found.groups) == (60, 20)


@pytest.mark.parametrize("decimals", [(6, 0), (0, 6), (1, 1)])
def test_intervals_of_scores_with_ties_and_gaps_match_a_loop_over_scipy(decimals):
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=90)
    first, second = ((hidden + rng.normal(size=90)).clip(-2, 2).round(d) for d in decimals)
    first[::7] = np.nan
    draws = resample(np.arange(90) // 3, resamples=60)
    found = compare(first, second, draws, measures=CORRELATIONS)
    for measure, statistic in (("spearman", stats.spearmanr), ("kendall", stats.kendalltau)):
        drawn = [
            statistic(first.repeat(row), second.repeat(row), nan_policy="omit")[0]
            for row in draws.weights[1:].astype(int)
        ]
        ends = [found[measure].low, found[measure].high]
        assert ends == pytest.approx(np.quantile(drawn, [0.025, 0.975]), abs=1e-12)


def test_a_grade_that_nobody_used_keeps_its_place():
    first, second = [1, 2, 5, 5, 1, 2, 5], [2, 2, 5, 2, 1, 1, 5]
    kappa = compared(first, second)["weighted_kappa"].value
    on_scale = cohen_kappa_score(first, second, labels=[1, 2, 3, 4, 5], weights="quadratic")
    assert kappa == pytest.approx(on_scale)
    assert kappa != pytest.approx(cohen_kappa_score(first, second, weights="quadratic"))


def test_cohens_kappa_matches_scikit_learn():
    first, second = np.random.default_rng(0).integers(0, [[3], [4]], (2, 50))
    found = compared(first, second, measures=["cohen_kappa"])["cohen_kappa"]
    assert found.value == pytest.approx(cohen_kappa_score(first, second))


def test_a_reader_who_is_always_one_higher_correlates_but_does_not_agree():
    found = compared([1, 2, 3, 4], [2, 3, 4, 5])
    assert found["spearman"].value == found["kendall"].value == found["within_one"].value == 1
    assert found["exact"].value == 0
    assert found["weighted_kappa"].value == pytest.approx(5 / 7)


def test_a_missing_grade_drops_only_that_case():
    found = compared([1, 2, np.nan, 4, 5], [1, 3, 2, np.nan, 4])
    assert {estimate.n for estimate in found.values()} == {3}
    assert found["exact"].value == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("first", "second", "undefined", "reason"),
    [
        ([3, 3, 3], [1, 2, 3], {*CORRELATIONS}, "reader-1 gave the same answer throughout"),
        ([0.1] * 3, [0.1] * 3, {*CORRELATIONS, "weighted_kappa"}, "reader-1 and reader-2 gave"),
        ([2], [4], {*CORRELATIONS, "weighted_kappa"}, "share only one case"),
        (
            [1, np.nan],
            [np.nan, 2],
            {*CORRELATIONS, "weighted_kappa", "exact", "within_one"},
            "share no case",
        ),
    ],
)
def test_undefined_figures_say_why(first, second, undefined, reason):
    found = compared(first, second)
    assert {measure for measure, estimate in found.items() if estimate.value is None} == undefined
    assert all(reason in found[measure].reason for measure in undefined)


def test_one_patient_gives_a_value_but_no_interval():
    found = compare([1, 2, 3], [1, 3, 2], resample(["p"] * 3))["spearman"]
    assert (found.value, found.low, found.groups) == (0.5, None, 1)
    assert found.reason


def test_perfect_agreement_is_bounded_by_the_disagreement_that_could_have_been_missed():
    grades = np.arange(60) % 5 + 1
    found = compare(grades, grades, resample(np.arange(60) // 2, resamples=50))
    low = stats.binomtest(30, 30).proportion_ci(method="wilson").low
    for measure, estimate in found.items():
        expected = low if measure in ("exact", "within_one") else 1 - (1 - low) / 0.8
        assert (estimate.low, estimate.high) == pytest.approx((expected, 1))
        assert estimate.reason is None


def test_any_other_figure_that_resampling_does_not_vary_has_no_interval():
    kappa = compared([3] * 30, np.arange(30) % 5 + 1)["weighted_kappa"]
    assert (kappa.value, kappa.low, kappa.high) == (pytest.approx(0), None, None)
    assert kappa.reason == "resampling does not vary it"


@pytest.mark.parametrize("kappa", [0.9, 0.97])
def test_the_interval_covers_a_kappa_near_1(kappa):
    rng, draws, covered = np.random.default_rng(0), resample(range(40), resamples=200), []
    for _ in range(150):
        first, guess = rng.random((2, 40)) < 0.3
        second = np.where(rng.random(40) < kappa, first, guess)
        (found,) = compare(first, second, draws, measures=["cohen_kappa"]).values()
        covered.append(found.low <= kappa <= found.high)
    assert np.mean(covered) >= 0.93
