import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression
from statsmodels.stats.multitest import multipletests

from niceai.errors import UserError
from niceai.model import selection
from niceai.model.folds import grouped_folds
from niceai.model.linear import Linear

CASES = 150
GROUPS = np.arange(CASES) // 3


@pytest.fixture
def data():
    """Deep features 0 to 19 each follow an interpretable one; 20 to 38 none; 39 is dead."""
    rng = np.random.default_rng(0)
    deep = np.maximum(rng.normal(1, 1, (CASES, 40)), 0)
    deep[:, 39] = 0
    features = pd.DataFrame(-deep[:, :20] + rng.normal(0, 0.5, (CASES, 20))).add_prefix("f")
    return deep, features, rng


def test_the_first_selection_matches_scipy_and_statsmodels(data):
    deep, features, _ = data
    pairs = selection.correlated_pairs(deep[:, :39], features)
    rho, p = (matrix[:39, 39:] for matrix in stats.spearmanr(deep[:, :39], features))
    q = multipletests(p.ravel(), method="fdr_bh")[1].reshape(p.shape)
    assert pairs["deep"].tolist() == list(range(20))
    for name, wanted in {"rho": rho, "p": p, "q": q}.items():
        np.testing.assert_allclose(pairs[name], np.diag(wanted), rtol=1e-8)


def test_every_prefix_matches_least_squares(data):
    deep, _, rng = data
    y = rng.normal(size=100)
    found = selection.prefix_predictions(deep[:100, :8], y, deep[100:, :8])
    for count in (1, 4, 8):
        wanted = LinearRegression().fit(deep[:100, :count], y).predict(deep[100:, :count])
        np.testing.assert_allclose(found[count - 1], wanted, atol=1e-7)


def test_the_selections_find_planted_features_but_only_among_those_that_passed(data):
    deep, features, rng = data
    grade = deep[:, 3] - deep[:, 7] + deep[:, 30] / 2 + rng.normal(0, 0.1, CASES)
    grade[:10] = np.nan
    chosen = selection.select(deep, features, pd.DataFrame({"g": grade}), GROUPS, seed=0)
    weights = chosen.regressions.weights[:, 0]
    assert weights[[3, 7]] == pytest.approx([1, -1], abs=0.15)
    assert not weights[20:].any()
    assert set(chosen.counts["deep"][:2]) == {3, 7}
    assert chosen.counts["count"].sum() == selection.HALVINGS * selection.TOP
    best = chosen.path.loc[chosen.path["r2"].idxmax()]
    assert best["features"] == chosen.counts["selected"].sum() == np.count_nonzero(weights)
    assert best["r2"] <= best["explained_variance"]
    assert best["mae"] ** 2 <= best["mse"]


def test_it_stops_when_nothing_passes(data):
    deep, features, _ = data
    with pytest.raises(UserError, match="nothing to select"):
        selection.select(deep[:, 20:], features, pd.DataFrame({"g": deep[:, 0]}), GROUPS, seed=0)


def test_an_interpretable_value_is_the_product_of_the_two_coefficients(data):
    deep, features, _ = data
    weights = np.zeros((40, 1))
    weights[3] = 2
    pairs = selection.correlated_pairs(deep, features)
    regressions = Linear(np.zeros(40), weights, np.zeros(1))
    values = selection.interpretable_values(deep, features, pairs, regressions, ["g"])
    slope = stats.linregress(stats.zscore(features["f3"]), deep[:, 3]).slope
    assert values.to_dict("list") == {"feature": ["f3"], "g": [pytest.approx(2 * slope)]}


def test_folds_keep_patients_whole_and_spread_a_rare_class():
    rare = GROUPS < 5
    folds = grouped_folds(GROUPS, 5, np.random.default_rng(0), rare)
    assert (pd.Series(folds).groupby(GROUPS).nunique() == 1).all()
    assert set(folds[rare]) == set(range(5))
