"""Do predicted numbers come true? Calibration of a probability, and R² of a prediction."""

from dataclasses import dataclass
from typing import Final

import numpy as np
from numpy.typing import ArrayLike

from niceai.stats.accuracy import share
from niceai.stats.agreement.tally import ratio
from niceai.stats.bootstrap import Resamples
from niceai.stats.estimate import Estimate

MOST_BINS: Final = 10
CASES_PER_BIN: Final = 20


@dataclass(frozen=True)
class Bin:
    predicted: float
    observed: Estimate


@dataclass(frozen=True)
class Reliability:
    bins: tuple[Bin, ...]
    """Of about equal numbers of cases, lowest probability first."""
    brier: Estimate
    """The mean squared error of the probability: 0 is perfect, and always saying 50 % is 0.25."""
    excess: Estimate
    """The mean probability less the share of adenomas: above 0, the model expects too many."""


def reliability(truth: ArrayLike, probability: ArrayLike, draws: Resamples) -> Reliability:
    """For one boolean and one probability per case. Equal probabilities share a bin."""
    truth, probability = np.asarray(truth, dtype=bool), np.asarray(probability, dtype=float)
    reason = "there are no cases"
    if not len(truth):
        return Reliability((), Estimate.undefined(reason), Estimate.undefined(reason))
    count = min(MOST_BINS, max(3, len(truth) // CASES_PER_BIN))
    number = np.searchsorted(np.quantile(probability, np.arange(1, count) / count), probability)
    bins = tuple(
        Bin(float(probability[number == each].mean()), share(truth, number == each, draws, reason))
        for each in np.unique(number)
    )
    error, cases = probability - truth, draws.weights.sum(axis=1)
    return Reliability(
        bins,
        brier=draws.estimate(ratio(draws.weights @ error**2, cases), reason),
        excess=draws.estimate(ratio(draws.weights @ error, cases), reason),
    )


def r_squared(actual: ArrayLike, predicted: ArrayLike, draws: Resamples) -> Estimate:
    """1 − SSE/SST, which is negative for a prediction worse than the mean. NaN drops a case."""
    actual, predicted = np.asarray(actual, dtype=float), np.asarray(predicted, dtype=float)
    used = np.isfinite(actual) & np.isfinite(predicted)
    if not used.any():
        return Estimate.undefined("there are no cases")
    centred = actual - actual[used].mean()
    terms = np.column_stack([used, centred, centred**2, (actual - predicted) ** 2])
    cases, total, squares, errors = (draws.weights @ np.where(used[:, None], terms, 0)).T
    values = 1 - ratio(errors, squares - ratio(total**2, cases))
    return draws.estimate(values, "the score never varies", used)
