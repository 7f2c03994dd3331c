"""Random splits that keep each patient's cases together."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def grouped_folds(
    groups: ArrayLike, count: int, rng: np.random.Generator, strata: ArrayLike | None = None
) -> NDArray[np.intp]:
    """Each case's fold, from 0. No fold is empty when there are at least `count` groups.

    Groups are dealt out like cards, in random order. With `strata` (a number for each case) they
    are dealt in order of their mean, which spreads a rare class over the folds.
    """
    labels, group = np.unique(np.asarray(groups), return_inverse=True)
    order = rng.permutation(len(labels))
    if strata is not None:
        means = np.bincount(group, np.asarray(strata, float)) / np.bincount(group)
        order = order[np.argsort(means[order], kind="stable")]
    fold = np.empty(len(labels), np.intp)
    fold[order] = np.arange(len(labels)) % count
    return fold[group]
