"""Proportions, and the figures of a two-by-two table, with 95 % intervals.

Wilson's interval (JASA 1927;22:209) assumes one case per patient. Where a patient has several,
whole patients are resampled instead.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Final

import numpy as np
from numpy.typing import ArrayLike, NDArray

from niceai.stats.bootstrap import Resamples, resample
from niceai.stats.estimate import Estimate

Groups = ArrayLike | Resamples | None
"""Each case's patient, or resamples already drawn from them; None for one case per patient."""

Z_95: Final = NormalDist().inv_cdf(0.975)
MEASURES: Final = {
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
}


@dataclass(frozen=True)
class Accuracy:
    accuracy: Estimate
    sensitivity: Estimate
    specificity: Estimate
    ppv: Estimate
    npv: Estimate
    tp: int
    fp: int
    fn: int
    tn: int
    indeterminate: int


def wilson(successes: float, n: int) -> tuple[float, float]:
    """Wilson's score interval for `successes` out of `n`, which is at least one."""
    centre = (successes + Z_95**2 / 2) / (n + Z_95**2)
    half = Z_95 * (successes * (n - successes) / n + Z_95**2 / 4) ** 0.5 / (n + Z_95**2)
    return (0.0 if successes == 0 else centre - half, 1.0 if successes == n else centre + half)


def draws_for(groups: Groups, cases: int) -> Resamples:
    """Resamples of the groups. None are drawn when no group repeats, as a formula then serves."""
    if isinstance(groups, Resamples):
        return groups
    if groups is None or len(np.unique(groups)) == cases:
        return resample(np.arange(cases), resamples=0)
    return resample(groups)


def proportion(hits: ArrayLike, groups: Groups = None) -> Estimate:
    """The share of cases that are hits. No cases give an undefined figure."""
    hits = np.asarray(hits, dtype=bool)
    return share(hits, np.ones_like(hits), draws_for(groups, len(hits)), "there are no cases")


def accuracy(
    truth: ArrayLike,
    called: ArrayLike,
    groups: Groups = None,
    *,
    indeterminate: ArrayLike = False,
) -> Accuracy:
    """How calls compare with the truth. Both hold one boolean per case, True for adenoma.

    An `indeterminate` call is not a right one, so it lowers accuracy, sensitivity and
    specificity. It is neither positive nor negative, so it is outside PPV and NPV.
    """
    truth, called = np.asarray(truth, dtype=bool), np.asarray(called, dtype=bool)
    decided = ~np.broadcast_to(np.asarray(indeterminate, dtype=bool), truth.shape)
    positive, negative = called & decided, ~called & decided
    right = (called == truth) & decided
    among = {
        "there are no cases": np.ones_like(right),
        "no lesion is an adenoma": truth,
        "no lesion is hyperplastic": ~truth,
        "no lesion was called adenoma": positive,
        "no lesion was called hyperplastic": negative,
    }
    figures = _shares(right, among, draws_for(groups, len(truth)))
    return Accuracy(
        **dict(zip(MEASURES, figures, strict=True)),
        tp=int((positive & truth).sum()),
        fp=int((positive & ~truth).sum()),
        fn=int((negative & truth).sum()),
        tn=int((negative & ~truth).sum()),
        indeterminate=int((~decided).sum()),
    )


def share(
    hits: NDArray[np.bool_], among: NDArray[np.bool_], draws: Resamples, reason: str
) -> Estimate:
    """The share of hits `among` some of the cases; undefined for `reason` if those are none."""
    return _shares(hits, {reason: among}, draws)[0]


def _shares(
    hits: NDArray[np.bool_], among: Mapping[str, NDArray[np.bool_]], draws: Resamples
) -> list[Estimate]:
    """Several at once, each keyed by its reason, as a pass over the resamples is the slow part."""
    bottoms = np.array(list(among.values()))
    sums = np.vstack([bottoms & hits, bottoms]).astype(float) @ draws.weights.T
    return [
        _share(top, bottom, cases, draws, reason)
        for (reason, cases), top, bottom in zip(among.items(), *np.split(sums, 2), strict=True)
    ]


def _share(
    top: NDArray[np.float64],
    bottom: NDArray[np.float64],
    among: NDArray[np.bool_],
    draws: Resamples,
    reason: str,
) -> Estimate:
    n, successes = int(bottom[0]), int(top[0])
    if not n:
        return Estimate.undefined(reason)
    groups = len(np.unique(draws.group[among]))
    value = successes / n
    low, high = wilson(successes, n)
    if groups == n:
        return Estimate(value, n, low, high, groups)

    resampled = draws.estimate(top / np.where(bottom > 0, bottom, np.nan), reason, among)
    if resampled.low is None or resampled.high is None:
        # Resampling cannot see a miss that never happened, nor vary a handful of patients.
        return Estimate(value, n, *wilson(value * groups, groups), groups)
    # Cases that share a patient must not look more certain than as many separate ones.
    return replace(resampled, low=min(low, resampled.low), high=max(high, resampled.high))
