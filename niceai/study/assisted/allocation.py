"""Which reader sees which case with its explanation."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def allocate(readers: int, strata: ArrayLike, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Shape (readers, cases): true where the explanation is shown.

    Every reader gets half of each stratum in each arm, and every case half of the readers, to
    within one. Readers are paired at random, and each sees what the other does not.
    """
    strata = np.asarray(strata)
    rows = []
    for _ in range(0, readers, 2):
        explained = np.empty(len(strata), dtype=bool)
        order = np.lexsort((rng.random(len(strata)), strata))
        explained[order] = (np.arange(len(strata)) + rng.integers(2)) % 2
        rows += [explained, ~explained]
    return rng.permutation(np.array(rows[:readers]))
