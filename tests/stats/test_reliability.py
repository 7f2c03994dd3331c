import numpy as np
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve

from niceai.stats.bootstrap import resample
from niceai.stats.reliability import r_squared, reliability

RNG = np.random.default_rng(0)
DRAWS = resample(RNG.integers(40, size=150), resamples=50)


def test_reliability_matches_scikit_learn() -> None:
    probability = RNG.random(150)
    truth = RNG.random(150) < probability**2
    result = reliability(truth, probability, DRAWS)
    observed, predicted = calibration_curve(truth, probability, n_bins=7, strategy="quantile")
    assert [each.observed.value for each in result.bins] == pytest.approx(observed)
    assert [each.predicted for each in result.bins] == pytest.approx(predicted)
    assert result.brier.value == pytest.approx(metrics.brier_score_loss(truth, probability))
    assert result.excess.value == pytest.approx(probability.mean() - truth.mean())


def test_one_probability_throughout_is_one_bin() -> None:
    (only,) = reliability(np.arange(150) < 30, np.full(150, 0.5), DRAWS).bins
    assert (only.predicted, only.observed.value, only.observed.n) == (0.5, 0.2, 150)


def test_r_squared_matches_a_loop_over_scikit_learn() -> None:
    actual = RNG.normal(3, 1, 150)
    predicted = actual + RNG.normal(0.3, 0.5, 150)
    predicted[0] = np.nan
    drawn = [
        metrics.r2_score(actual[1:], predicted[1:], sample_weight=w[1:]) for w in DRAWS.weights
    ]
    result = r_squared(actual, predicted, DRAWS)
    assert (result.n, result.value) == (149, pytest.approx(drawn[0]))
    assert [result.low, result.high] == pytest.approx(np.quantile(drawn[1:], [0.025, 0.975]))


def test_r_squared_of_a_constant_is_undefined() -> None:
    assert r_squared(np.full(150, 3.1), np.ones(150), DRAWS).reason == "the score never varies"
