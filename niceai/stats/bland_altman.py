"""Limits of agreement (Bland and Altman, Lancet 1986;1:307)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from niceai.stats.bootstrap import Resamples
from niceai.stats.estimate import Estimate


@dataclass(frozen=True)
class BlandAltman:
    bias: Estimate
    """The mean of first − second."""
    lower: Estimate
    upper: Estimate
    """The bias ± 1.96 sample standard deviations of the differences."""


def bland_altman(first: ArrayLike, second: ArrayLike, draws: Resamples) -> BlandAltman:
    """NaN in either series drops that case."""
    differences = np.asarray(first, dtype=float) - np.asarray(second, dtype=float)
    used = np.isfinite(differences)
    draws, differences = draws.subset(used), differences[used]
    count = draws.weights.sum(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        bias = draws.weights @ differences / count
        squares = np.maximum(draws.weights @ differences**2 - count * bias**2, 0)
        reach = 1.96 * np.sqrt(squares / np.where(count > 1, count - 1, np.nan))
    return BlandAltman(
        draws.estimate(bias, "no case has both"),
        draws.estimate(bias - reach, "it takes two cases"),
        draws.estimate(bias + reach, "it takes two cases"),
    )
