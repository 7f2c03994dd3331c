"""How each reader stands against the rest: a steady offset, and drift as they read on."""

import numpy as np

from niceai.stats.agreement.sampled import Sampled
from niceai.stats.agreement.tally import Floats, ratio
from niceai.stats.bootstrap import Resamples
from niceai.stats.estimate import Estimate

_ALONE = "no case is shared with another reader"


def offsets(ratings: Floats) -> Floats:
    """Each rating less the mean of the case's other ratings; NaN where there are none.

    `ratings` has readers on its last axis.
    """
    others = (~np.isnan(ratings)).sum(axis=-1, keepdims=True) - 1.0
    return ratings - ratio(np.nansum(ratings, axis=-1, keepdims=True) - ratings, others)


def means(values: Floats, draws: Resamples, reason: str = _ALONE) -> list[Estimate]:
    """The mean of each column of `values` (cases, columns), without its NaNs."""
    used, sums = ~np.isnan(values), _sums(draws, np.ones_like(values), values)
    return [
        Sampled(column, rows, reason).estimate(draws)
        for column, rows in zip(ratio(sums[1], sums[0]), used.T, strict=True)
    ]


def drifts(values: Floats, position: Floats, draws: Resamples) -> list[Estimate]:
    """The least-squares slope of each column of `values` on the same column of `position`.

    With positions from 0 to 1, that is the change from the first case read to the last.
    """
    used = ~np.isnan(values + position)
    n, x, y, xx, xy = _sums(
        draws, np.ones_like(values), position, values, position**2, position * values
    )
    slopes = ratio(ratio(n * xy - x * y, n**2), ratio(n * xx - x**2, n**2))
    reason = "fewer than two cases with a known reading order are shared with another reader"
    return [
        Sampled(slope, rows, reason).estimate(draws)
        for slope, rows in zip(slopes, used.T, strict=True)
    ]


def _sums(draws: Resamples, *terms: Floats) -> Floats:
    """Shape (terms, columns, samples): weighted sums over the cases that have every term."""
    stacked = np.array(terms)
    known = np.where(np.isnan(stacked).any(axis=0), 0.0, stacked)
    count, cases, columns = known.shape
    flat = known.transpose(0, 2, 1).reshape(count * columns, cases)
    return np.asarray(flat @ draws.weights.T).reshape(count, columns, len(draws.weights))
