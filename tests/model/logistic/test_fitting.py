import math
from dataclasses import replace

import numpy as np
import pytest

from niceai.model.logistic.fitting import Training, estimator
from niceai.model.logistic.settings import LogisticSettings


@pytest.fixture
def uneven(make_samples):
    """Like Mesejo's table: wide, with a few large columns, many tiny ones and some of zeros."""
    samples = make_samples(lesions=12, features=120, twins=1)
    scale = np.r_[np.full(8, 30.0), np.full(92, 1e-3), np.zeros(20)]
    return samples.values * scale, samples.truth


@pytest.mark.parametrize("scheme", ["ovr", "multinomial"])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(
    ("solver", "penalty", "c"),
    [
        ("sag", "none", math.inf),
        ("sag", "l2", 0.01),
        ("saga", "l2", 0.01),
        ("saga", "l1", 0.1),
        ("saga", "elasticnet", 0.1),
    ],
)
def test_fewer_columns_give_the_same_model_in_the_same_steps(
    uneven, scheme, intercept, solver, penalty, c
):
    values, truth = uneven
    settings = LogisticSettings(scheme, "raw", solver, penalty, c, intercept)
    fit = Training(values, truth, "raw").fit(settings)

    plain = estimator(settings).fit(values, truth)
    parts = getattr(plain, "estimators_", [plain])
    assert fit.basis.shape[1] < values.shape[1] / 3
    assert fit.converged
    assert fit.iterations == max(part.n_iter_.max() for part in parts)
    assert fit.coefficients.any()
    np.testing.assert_allclose(fit.coefficients, np.vstack([p.coef_ for p in parts]), atol=1e-10)
    np.testing.assert_allclose(fit.probabilities(values), plain.predict_proba(values), atol=1e-9)


def test_columns_that_are_screened_out_still_set_the_step(make_samples):
    samples = make_samples(lesions=12, features=300, signal=40)
    values, settings = (
        samples.values / 20,
        LogisticSettings("multinomial", "raw", "saga", "l1", 0.1),
    )
    fit = Training(values, samples.truth, "raw").fit(settings)
    plain = estimator(settings).fit(values, samples.truth)
    assert fit.basis.shape[1] < 60
    assert plain.coef_.any()
    np.testing.assert_allclose(fit.coefficients, plain.coef_, atol=1e-10)


@pytest.mark.parametrize("solver", ["lbfgs", "liblinear", "newton-cg", "sag", "saga"])
def test_a_fit_that_hits_its_limit_is_marked(uneven, solver):
    training, settings = Training(*uneven, "raw"), LogisticSettings(solver=solver, penalty="l2")
    assert training.fit(settings).converged
    assert not training.fit(replace(settings, limit=1)).converged


def test_two_classes_have_two_rows_and_two_probabilities(make_samples):
    samples = make_samples(classes=2)
    training = Training(samples.values, samples.truth, "standard")
    fit = training.fit(LogisticSettings(c=1))
    assert fit.coefficients[0, 0] > 0 < fit.coefficients[1, 1]
    np.testing.assert_allclose(
        fit.probabilities(training.scaled), fit.model.predict_proba(training.scaled)
    )


def test_a_missing_value_gets_the_training_median():
    training = Training(np.array([[1.0], [2.0], [9.0]]), np.array([0, 1, 1]), "raw")
    assert training.scale(np.array([[np.nan], [100.0]])).tolist() == [[2.0], [100.0]]
