"""DeLong's variance of the area under the ROC curve, and the paired test that rests on it.

DeLong, DeLong and Clarke-Pearson, Biometrics 1988;44:837. It assumes one case per patient.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr


@dataclass(frozen=True)
class DeLong:
    """The test that two AUROCs are equal, or the `reason` there is none."""

    z: float | None = None
    p: float | None = None
    standard_error: float | None = None
    reason: str | None = None


def placements(
    truth: NDArray[np.bool_], score: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """For each positive, then each negative, the share of the other class it is ranked right with.

    A tie counts half. The mean of either is the AUROC. Both classes must be present.
    """

    def share_below(
        values: NDArray[np.float64], others: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        ordered = np.sort(others)
        twice = np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
        return np.asarray(twice / (2 * len(others)))

    return share_below(score[truth], score[~truth]), 1 - share_below(score[~truth], score[truth])


def standard_error(positives: NDArray[np.float64], negatives: NDArray[np.float64]) -> float:
    """From placements, or from the differences between two scores' placements."""
    return float(np.sqrt(sum(side.var(ddof=1) / len(side) for side in (positives, negatives))))


def delong_test(truth: ArrayLike, first: ArrayLike, second: ArrayLike) -> DeLong:
    """Two-sided, for two scores of the same cases. Z is positive when the first is better."""
    truth = np.asarray(truth, dtype=bool)
    if min(truth.sum(), (~truth).sum()) < 2:
        return DeLong(reason="it takes two cases of each class")
    one, other = (placements(truth, np.asarray(score, dtype=float)) for score in (first, second))
    positives, negatives = one[0] - other[0], one[1] - other[1]
    error = standard_error(positives, negatives)
    if error < 1e-12:
        return DeLong(reason="the difference is the same in every case")
    z = float(positives.mean() / error)
    return DeLong(z, float(2 * ndtr(-abs(z))), error)
