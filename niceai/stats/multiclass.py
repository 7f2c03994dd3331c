"""Accuracy, precision, recall and F1 over several classes, for one caller or a panel's mean."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np
from numpy.typing import ArrayLike, NDArray

from niceai.stats.accuracy import proportion, share
from niceai.stats.agreement.tally import ratio
from niceai.stats.bootstrap import Resamples
from niceai.stats.estimate import Estimate

MISSING: Final = -1
"""No call was made: the case is left out for that caller."""
OTHER: Final = -2
"""A call that is none of the classes, such as indeterminate: it counts as wrong."""
MACRO: Final = "macro"

_NEVER_CALLED, _NO_CASE = "is never called", "has no case"
_ByClass = dict[str, Estimate]
_Indices = NDArray[np.intp]


@dataclass(frozen=True)
class MulticlassPerformance:
    accuracy: Estimate
    precision: dict[str, Estimate]
    """By class, and their plain mean under `MACRO`. So are `recall` and `f1`."""
    recall: dict[str, Estimate]
    f1: dict[str, Estimate]
    confusion: tuple[tuple[int, ...], ...]
    """True class by called class. For a panel, every member's calls together.

    Where any call is `OTHER`, a last column holds those, so that each row has all its calls.
    """


def performance(
    truth: ArrayLike, calls: ArrayLike, classes: Sequence[str], draws: Resamples
) -> MulticlassPerformance:
    """`truth` and `calls` index `classes`. `calls` has shape (cases,) or (callers, cases).

    For several callers each figure is the mean of theirs, and its interval holds for these callers
    on other cases. The precision of a class that is never called is undefined, and so is any mean
    that includes it.
    """
    truth, calls, draws = _answered(truth, calls, draws)
    indices = np.arange(len(classes))
    called = calls[..., None] == indices
    present = (truth[:, None] == indices) & (calls != MISSING)[..., None]
    hits, said, there = (draws.weights @ cases for cases in (called & present, called, present))

    def summary(top: NDArray[np.float64], bottom: NDArray[np.float64], reason: str) -> _ByClass:
        values = ratio(top, bottom).mean(axis=0)
        by_class = {name: draws.estimate(values[:, i], reason) for i, name in enumerate(classes)}
        return by_class | {MACRO: draws.estimate(values.mean(axis=1), f"one class {reason}")}

    accuracy = draws.estimate(_accuracies(truth, calls, draws), "a reader made no call")
    precision, recall = summary(hits, said, _NEVER_CALLED), summary(hits, there, _NO_CASE)
    if len(calls) == 1:
        # Plain proportions, which have an interval even when no call is right, or all are.
        right = calls[0] == truth
        accuracy = proportion(right, draws)
        for i, name in enumerate(classes):
            precision[name] = share(right, calls[0] == i, draws, _NEVER_CALLED)
            recall[name] = share(right, truth == i, draws, _NO_CASE)
    columns = [*indices, OTHER] if (calls == OTHER).any() else list(indices)
    return MulticlassPerformance(
        accuracy,
        precision,
        recall,
        f1=summary(2 * hits, said + there, f"{_NO_CASE} and {_NEVER_CALLED}"),
        confusion=tuple(
            tuple(int(np.sum((truth == i) & (calls == j))) for j in columns) for i in indices
        ),
    )


def lead(truth: ArrayLike, first: ArrayLike, second: ArrayLike, draws: Resamples) -> Estimate:
    """How much more accurate `first` is than `second` (a caller or a panel), case for case."""
    ours = np.where(np.atleast_2d(second) == MISSING, MISSING, first)
    ahead, behind = (_answered(truth, calls, draws) for calls in (ours, second))
    return behind[2].estimate(_accuracies(*ahead) - _accuracies(*behind), "no case in common")


def _answered(
    truth: ArrayLike, calls: ArrayLike, draws: Resamples
) -> tuple[_Indices, _Indices, Resamples]:
    calls = np.atleast_2d(calls)
    keep = np.asarray((calls != MISSING).any(axis=0))
    return np.asarray(truth)[keep], calls[:, keep], draws.subset(keep)


def _accuracies(truth: _Indices, calls: _Indices, draws: Resamples) -> NDArray[np.float64]:
    each = ratio(draws.weights @ (calls == truth).T, draws.weights @ (calls != MISSING).T)
    return np.asarray(each.mean(axis=1))
