"""Sharing whole patients out among datasets."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse


def linked(*keys: ArrayLike) -> NDArray[np.int32]:
    """A number for each case, shared by cases that any chain of equal keys joins.

    Each argument holds one key of every case, such as its patient. A missing key joins nothing.
    """
    codes = [pd.factorize(pd.Series(key))[0] for key in keys]
    size = len(codes[0])
    graph = sparse.csr_array((size, size))
    for code in codes:
        _, first, which = np.unique(code, return_index=True, return_inverse=True)
        cases = np.flatnonzero(code >= 0)
        graph += sparse.csr_array((np.ones(len(cases)), (cases, first[which][cases])), graph.shape)
    return np.asarray(sparse.csgraph.connected_components(graph, directed=False)[1])


def balanced_split(
    groups: ArrayLike, classes: ArrayLike, shares: Sequence[float], *, seed: int
) -> NDArray[np.intp]:
    """For each case, the index of the share that its group goes to.

    Groups stay whole, and each class is divided as nearly in the positive `shares` as that allows.
    Groups are dealt largest first, and in random order within a size, each to the part that is
    furthest behind in the classes that the group holds. No cases give an empty result.
    """
    names, group = np.unique(groups, return_inverse=True)
    kinds, kind = np.unique(classes, return_inverse=True)
    held = np.zeros((len(names), len(kinds)))
    np.add.at(held, (group, kind), 1)
    weights = np.asarray(shares, float)
    wanted = np.outer(weights / weights.sum(), held.sum(axis=0))

    rng = np.random.default_rng(seed)
    filled = np.zeros_like(wanted)
    part = np.zeros(len(names), np.intp)
    tie_breaks = 1 + 1e-9 * rng.random((len(names), len(weights)))
    for each in np.lexsort((rng.random(len(names)), -held.sum(axis=1))):
        # Sainte-Laguë's rule, which favours neither large nor small shares.
        fullness = ((filled + held[each] / 2) / wanted) @ held[each]
        part[each] = (fullness * tie_breaks[each]).argmin()
        filled[part[each]] += held[each]
    return part[group]
