"""The agreement statistics as one would usually get them: from the libraries, a sample at a time.

It shares no code with `niceai.stats.agreement`. The benchmark times it, and the tests compare
with it. Ratings are complete arrays of cases by readers.
"""

from collections.abc import Sequence
from typing import Any

import krippendorff
import numpy as np
from numpy.typing import NDArray
from scipy import stats
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import fleiss_kappa

Ratings = NDArray[Any]


def pair(first: Ratings, second: Ratings, scale: Sequence[int]) -> dict[str, float]:
    return {
        "spearman": stats.spearmanr(first, second).statistic,
        "kendall": stats.kendalltau(first, second).statistic,
        "weighted_kappa": cohen_kappa_score(first, second, labels=scale, weights="quadratic"),
        "exact": float(np.mean(first == second)),
        "within_one": float(np.mean(np.abs(first - second) <= 1)),
    }


def panel(ratings: Ratings, scale: Sequence[int]) -> dict[str, float]:
    votes = np.stack([(ratings == grade).sum(axis=1) for grade in scale], axis=1)
    alpha = krippendorff.alpha(
        value_counts=votes, value_domain=scale, level_of_measurement="ordinal"
    )
    return {
        "kendall_w": _kendall_w(ratings),
        "icc": _icc(ratings),
        "ordinal_alpha": float(alpha),
        "gwet_ac2": _gwet_ac2(ratings, votes, scale),
        "fleiss_kappa": fleiss_kappa(votes),
    }


def bias(ratings: Ratings, reader: int) -> float:
    return float(np.mean(ratings[:, reader] - np.delete(ratings, reader, axis=1).mean(axis=1)))


def _kendall_w(ratings: Ratings) -> float:
    n, k = ratings.shape
    sums = stats.rankdata(ratings, axis=0).sum(axis=1)
    ties = sum((t**3 - t).sum() for t in (np.unique_counts(own).counts for own in ratings.T))
    return float(12 * ((sums - sums.mean()) ** 2).sum() / (k**2 * (n**3 - n) - k * ties))


def _icc(ratings: Ratings) -> float:
    n, k = ratings.shape
    of_cases, of_readers = ratings.mean(axis=1, keepdims=True), ratings.mean(axis=0)
    cases, readers = k * of_cases.var(ddof=1), n * of_readers.var(ddof=1)
    error = ((ratings - of_cases - of_readers + ratings.mean()) ** 2).sum() / ((n - 1) * (k - 1))
    return float((cases - error) / (cases + (k - 1) * error + k * (readers - error) / n))


def _gwet_ac2(ratings: Ratings, votes: Ratings, scale: Sequence[int]) -> float:
    first, second = np.triu_indices(ratings.shape[1], 1)
    span, levels = scale[-1] - scale[0], len(scale)
    observed = np.mean(1 - ((ratings[:, first] - ratings[:, second]) / span) ** 2)
    shares = votes.sum(axis=0) / votes.sum()
    credit = sum(1 - ((a - b) / span) ** 2 for a in scale for b in scale)
    chance = credit / (levels * (levels - 1)) * (shares * (1 - shares)).sum()
    return float((observed - chance) / (1 - chance))
