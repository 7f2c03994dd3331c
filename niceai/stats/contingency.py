"""Do two sets of cases differ in a trait? A test on their counts, or on their ranks.

Both tests take cases to be independent, and one patient's lesions are not. `p` allows for that by
Rao and Scott's second-order correction.
"""

from dataclasses import dataclass
from typing import Final

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import fdtrc
from scipy.stats import chi2_contingency, mannwhitneyu, rankdata

SMALLEST_EXPECTED: Final = 5


@dataclass(frozen=True)
class Contrast:
    """A test, or the `reason` that it has no `p`."""

    statistic: float | None = None
    p: float | None = None
    p_independent: float | None = None
    """The plain test's, which is also `p` where no patient has several cases."""
    reason: str | None = None


@dataclass(frozen=True)
class ChiSquare(Contrast):
    degrees_of_freedom: int | None = None
    sparse: bool = False
    """An expected count is below five."""


def chi_square(levels: ArrayLike, in_first: ArrayLike, patients: ArrayLike) -> ChiSquare:
    """Pearson's test, without Yates's correction. Each argument holds one value per case."""
    levels, first = np.asarray(levels), np.asarray(in_first, dtype=bool)
    if reason := _untestable(levels, first):
        return ChiSquare(reason=reason)
    has = levels[:, None] == np.unique(levels)
    test = chi2_contingency([has[first].sum(axis=0), has[~first].sum(axis=0)], correction=False)
    return ChiSquare(
        float(test.statistic),
        *_p_values(float(test.pvalue), has[:, 1:], first, patients),
        degrees_of_freedom=int(test.dof),
        sparse=bool(test.expected_freq.min() < SMALLEST_EXPECTED),
    )


def rank_test(values: ArrayLike, in_first: ArrayLike, patients: ArrayLike) -> Contrast:
    """Mann and Whitney's two-sided test. Each argument holds one value per case."""
    values, first = np.asarray(values, dtype=float), np.asarray(in_first, dtype=bool)
    if reason := _untestable(values, first):
        return Contrast(reason=reason)
    test, ranks = mannwhitneyu(values[first], values[~first]), rankdata(values)[:, None]
    return Contrast(float(test.statistic), *_p_values(float(test.pvalue), ranks, first, patients))


def _untestable(values: NDArray[np.generic], first: NDArray[np.bool_]) -> str:
    if first.all() or not first.any():
        return "not recorded in one of the datasets"
    return "every case is alike" if (values == values[0]).all() else ""


def _p_values(
    independent: float, scores: NDArray[np.number], first: NDArray[np.bool_], patients: ArrayLike
) -> tuple[float | None, float, str | None]:
    """`p`, `p_independent` and `reason`, for a difference in the means of the columns of `scores`.

    Each patient's pull on it is taken about the mean of both sets. About each set's own mean, the
    test finds too many differences when patients are few.
    """
    patient = np.unique(np.asarray(patients), return_inverse=True)[1]
    count = int(patient.max()) + 1
    if count == len(patient):
        return independent, independent, None
    if min(len(set(patient[side])) for side in (first, ~first)) < 2:
        return None, independent, "it takes two patients in each dataset"
    centred = scores - scores.mean(axis=0)
    weight = np.where(first, 1 / first.sum(), -1 / (~first).sum())
    pulls = np.zeros((count, centred.shape[1]))
    np.add.at(pulls, patient, centred * weight[:, None])
    difference = pulls.sum(axis=0)
    plain = centred.T @ centred / len(centred) * np.square(weight).sum()
    effects = np.linalg.solve(plain, count * np.atleast_2d(np.cov(pulls.T)))
    if effects.trace() < 1e-12:
        return None, independent, "every patient is alike"
    freedom = effects.trace() ** 2 / (effects @ effects).trace()
    ratio = difference @ np.linalg.solve(plain, difference) / effects.trace()
    # Cases that share a patient must not look more certain than as many separate ones.
    return max(independent, float(fdtrc(freedom, freedom * (count - 1), ratio))), independent, None
