"""The ROC curve, the area under it, and the choice of a cut-off.

`truth` holds one boolean per case, True for adenoma, and a score is higher for adenoma.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from niceai.stats.accuracy import Z_95, Groups, draws_for, wilson
from niceai.stats.agreement.tally import centred_ranks, dot, ratio, sum_by
from niceai.stats.bootstrap import NO_SPREAD, Resamples
from niceai.stats.delong import DeLong, delong_test, placements, standard_error
from niceai.stats.estimate import Estimate

ONE_CLASS = "it takes cases of both classes"
_TOO_FEW = "too few lesions of one class for an interval"


@dataclass(frozen=True)
class Curve:
    """From calling no case positive to calling all: point i calls scores of `scores[i]` or more."""

    sensitivity: NDArray[np.float64]
    specificity: NDArray[np.float64]
    scores: NDArray[np.float64]


@dataclass(frozen=True)
class AurocDifference:
    """The first score's AUROC less the second's, on the cases that have both."""

    difference: Estimate
    p: float | None
    """From the paired bootstrap where a patient has several cases, else DeLong's."""
    delong: DeLong


def roc_curve(truth: ArrayLike, score: ArrayLike) -> Curve | None:
    """None unless both classes have a score. A NaN score drops its case."""
    truth, score = np.asarray(truth, dtype=bool), np.asarray(score, dtype=float)
    truth, score = truth[np.isfinite(score)], score[np.isfinite(score)]
    if truth.all() or not truth.any():
        return None
    levels, level = np.unique(score, return_inverse=True)
    hits, alarms = (
        np.r_[0, np.bincount(level[side], minlength=len(levels))[::-1].cumsum()]
        for side in (truth, ~truth)
    )
    return Curve(hits / hits[-1], 1 - alarms / alarms[-1], np.r_[np.inf, levels[::-1]])


def youden_cutoff(truth: ArrayLike, score: ArrayLike) -> float:
    """The cut-off with the largest sensitivity + specificity, for the rule `score > cut-off`.

    It lies midway between two neighbouring scores, and of several equally good ones it is the
    middle one. A score that never varies is its own cut-off. One class raises ValueError.
    """
    curve = roc_curve(truth, score)
    if curve is None:
        raise ValueError(f"No cut-off can be chosen: {ONE_CLASS}.")
    if len(curve.scores) == 2:
        return float(curve.scores[1])
    youden = (curve.sensitivity + curve.specificity)[1:-1]
    best = np.flatnonzero(youden > youden.max() - 1e-12)
    point = best[len(best) // 2] + 1
    return float((curve.scores[point] + curve.scores[point + 1]) / 2)


def auroc(truth: ArrayLike, score: ArrayLike, groups: Groups = None) -> Estimate:
    """With DeLong's interval, or a resampled one where a patient has several cases.

    A NaN score drops its case, and one class gives an undefined figure.
    """
    truth, (score,), draws = _scored(truth, [score], groups)
    if truth.all() or not truth.any():
        return Estimate.undefined(ONE_CLASS, len(truth))
    positives, negatives = placements(truth, score)
    value = float(positives.mean())
    if _repeats(draws):
        estimate = draws.estimate(resampled_areas(truth, score, draws), ONE_CLASS)
    elif min(len(positives), len(negatives)) > 1:
        half = Z_95 * standard_error(positives, negatives)
        n = len(truth)
        estimate = Estimate(value, n, max(0.0, value - half), min(1.0, value + half), n)
    else:
        return Estimate(value, len(truth), groups=len(truth), reason=_TOO_FEW)
    if estimate.reason == NO_SPREAD or estimate.low == estimate.high == value:
        # Perfect separation has no spread to measure. Disjoint pairs of patients still bound it.
        pairs = min(len(np.unique(draws.group[side])) for side in (truth, ~truth))
        low, high = wilson(value * pairs, pairs)
        return replace(estimate, low=low, high=high, reason=None)
    return estimate


def auroc_difference(
    truth: ArrayLike, first: ArrayLike, second: ArrayLike, groups: Groups = None
) -> AurocDifference:
    """Paired: both scores meet the same resamples. A NaN in either drops that case."""
    truth, (first, second), draws = _scored(truth, [first, second], groups)
    n, test = len(truth), delong_test(truth, first, second)
    if truth.all() or not truth.any():
        return AurocDifference(Estimate.undefined(ONE_CLASS, n), None, test)
    if not _repeats(draws):
        value = float(placements(truth, first)[0].mean() - placements(truth, second)[0].mean())
        if test.standard_error is None:
            return AurocDifference(Estimate(value, n, groups=n, reason=test.reason), None, test)
        half = Z_95 * test.standard_error
        return AurocDifference(Estimate(value, n, value - half, value + half, n), test.p, test)

    values = resampled_areas(truth, first, draws) - resampled_areas(truth, second, draws)
    difference = draws.estimate(values, ONE_CLASS)
    if difference.low is None:
        return AurocDifference(difference, None, test)
    drawn = values[1:][np.isfinite(values[1:])]
    beyond = min((drawn <= 0).sum(), (drawn >= 0).sum())
    return AurocDifference(difference, min(1.0, float(2 * (beyond + 1) / (len(drawn) + 1))), test)


def _scored(
    truth: ArrayLike, scores: list[ArrayLike], groups: Groups
) -> tuple[NDArray[np.bool_], NDArray[np.float64], Resamples]:
    """The cases that have every score."""
    truth, stacked = np.asarray(truth, dtype=bool), np.array(scores, dtype=float)
    used = np.isfinite(stacked).all(axis=0)
    draws = draws_for(groups, len(truth))
    return truth[used], stacked[:, used], draws if used.all() else draws.subset(used)


def _repeats(draws: Resamples) -> bool:
    return len(np.unique(draws.group)) < len(draws.group)


def resampled_areas(
    truth: NDArray[np.bool_], score: NDArray[np.float64], draws: Resamples
) -> NDArray[np.float64]:
    """The AUROC under each row of weights; NaN for a row that drew one class."""
    level = np.unique(score, return_inverse=True)[1]
    positive, negative = (np.bincount(level, side) > 0 for side in (truth, ~truth))
    # Neighbouring scores of one class are alike to the other class, so they are summed first.
    starts = positive[1:] & negative[:-1] | negative[1:] & positive[:-1]
    run = np.r_[0, starts.cumsum()][level]
    totals, positives = sum_by(run, draws.weights.T), sum_by(run[truth], draws.weights.T, truth)
    pairs = positives.sum(axis=0) * (totals.sum(axis=0) - positives.sum(axis=0))
    # Mann and Whitney's U, from the positives' ranks among all the cases.
    won = dot(positives, centred_ranks(totals)[: len(positives)]) + pairs / 2
    return ratio(won, pairs)
