"""Percentile intervals that resample whole groups, since one patient's polyps are alike.

A resample is a row of weights (how often each case was drawn), so that a statistic can be
computed for all resamples at once.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from niceai.stats.estimate import Estimate

RESAMPLES = 2000
SEED = 0
LEAST_DEFINED = 0.95
"""With fewer defined resamples than this share, the rest would give a biased interval."""
NO_SPREAD = "resampling does not vary it"
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Resamples:
    weights: NDArray[np.float64]
    """Shape (1 + resamples, cases). Row 0 is all ones: the data as they are."""
    group: NDArray[np.intp]
    """Each case's group, numbered from 0."""

    def subset(self, keep: NDArray[np.bool_]) -> "Resamples":
        """The same draws for some of the cases, so that figures on subsets stay paired."""
        return Resamples(self.weights[:, keep], self.group[keep])

    def estimate(
        self, values: ArrayLike, reason: str, among: NDArray[np.bool_] | None = None
    ) -> Estimate:
        """Summarise one value per row of `weights`; NaN marks undefined, for this reason.

        `among` marks the cases that the values rest on, where that is not all of them.
        """
        values = np.asarray(values, dtype=float)
        group = self.group if among is None else self.group[among]
        n, groups = len(group), int(np.count_nonzero(np.bincount(group)))
        if not math.isfinite(values[0]):
            return Estimate(None, n, groups=groups, reason=reason)
        value, drawn = float(values[0]), values[1:]
        defined = drawn[np.isfinite(drawn)]
        if groups < 2 or len(defined) < max(1, LEAST_DEFINED * len(drawn)):
            return Estimate(value, n, groups=groups, reason="too little data for an interval")
        low, high = _middle_95(defined)
        if high - low < _ROUNDING:
            return Estimate(value, n, groups=groups, reason=NO_SPREAD)
        return Estimate(value, n, low, high, groups)


def _middle_95(values: NDArray[np.float64]) -> list[float]:
    """What `np.quantile` gives, without its overhead: a panel has thousands of intervals."""
    ordered, ends = np.sort(values), []
    for share in (0.025, 0.975):
        place = share * (len(values) - 1)
        below, above = ordered.item(math.floor(place)), ordered.item(math.ceil(place))
        ends.append(below + (above - below) * (place % 1))
    return ends


def resample(groups: ArrayLike, *, resamples: int = RESAMPLES) -> Resamples:
    """Draw the groups with replacement. `groups` holds one label per case."""
    labels, group = np.unique(np.asarray(groups), return_inverse=True)
    return Resamples(_times_drawn(len(labels), resamples)[group].astype(float).T, group)


@lru_cache(maxsize=8)
def _times_drawn(groups: int, resamples: int) -> NDArray[np.uint8]:
    """Shape (groups, 1 + resamples). A page asks for the same draws several times.

    A group is drawn once on average, so a byte holds its count.
    """
    counts, chance = np.ones((1 + resamples, groups), np.uint8), np.random.default_rng(SEED)
    if groups:
        for row in counts[1:]:
            row[:] = np.bincount(chance.integers(groups, size=groups), minlength=groups)
    return np.ascontiguousarray(counts.T)
