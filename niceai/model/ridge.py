"""Ridge regressions: deep features to NICE scores, and interpretable features to those scores."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import linalg
from sklearn.linear_model import RidgeCV, ridge_regression

from niceai.model.linear import Floats, Linear, standardiser
from niceai.model.recipes import Recipe

PENALTY_PER_FEATURE = 0.3
_MAP_PENALTIES = np.geomspace(1, 1000, 7)
_RESIDUAL_PENALTY = 10.0


def nice_ridge(
    deep: NDArray[np.floating],
    scaled: Floats,
    grades: pd.DataFrame,
    head: Linear,
    recipe: Recipe,
) -> Linear:
    """A regression on every deep feature for each column of `grades`.

    Ungraded cases (NaN) count as well. They show which directions of the deep features the
    interpretable ones (`scaled`) cannot follow, and leaning on those costs extra.
    """
    centre, spread = standardiser(deep)
    standard, scaled = (deep - centre) / spread, scaled - scaled.mean(axis=0)
    rows = grades.notna().any(axis=1).to_numpy()
    graded = standard[rows]
    standard -= scaled @ ridge_regression(scaled, standard, _RESIDUAL_PENALTY).T
    penalty = recipe.unexplained_penalty * rows.mean() * (standard.T @ standard)
    penalty += PENALTY_PER_FEATURE * len(centre) * np.eye(len(centre))
    # There are fewer graded cases than features, so each column is solved over the cases.
    directions = linalg.solve(penalty, graded.T, assume_a="pos")
    head_weights = head.weights[:, 0] * spread

    weights, baseline = [], []
    for _, grade in grades[rows].items():
        known = grade.notna().to_numpy()
        mean, y = graded[known].mean(axis=0), grade.to_numpy(float)[known]
        x, basis = graded[known] - mean, directions[:, known]
        basis = basis - basis.mean(axis=1, keepdims=True)
        own = basis @ np.linalg.solve(x @ basis + np.eye(len(y)), y - y.mean())
        log_odds = x @ head_weights
        following = head_weights * (log_odds @ y) / (log_odds @ log_odds)
        weights.append((1 - recipe.head_share) * own + recipe.head_share * following)
        baseline.append(y.mean() - mean @ weights[-1])
    return Linear(centre, np.column_stack(weights) / spread[:, None], np.array(baseline))


def joint_map(scaled: Floats, scores: Floats) -> Linear:
    """One ridge for each score, its penalty chosen by leaving one case out."""
    fit = RidgeCV(_MAP_PENALTIES, alpha_per_target=True).fit(scaled, scores)
    return Linear(scaled.mean(axis=0), fit.coef_.T, scores.mean(axis=0))
