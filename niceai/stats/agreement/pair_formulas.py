"""Agreement between two readers.

Each function takes a tally of two columns with no missing rating, and returns one value per
sample: NaN where the statistic is undefined. Ratings may be grades or continuous scores.
"""

from __future__ import annotations

import numpy as np

from niceai.stats.agreement.tally import Codes, Floats, Tally, centred_ranks, dot, ratio


def spearman(pair: Tally) -> Floats:
    """Spearman's rho: Pearson's correlation of mid-ranks."""
    (rows, first), (columns, second) = pair.levels
    one, other = centred_ranks(first), centred_ranks(second)
    together = np.zeros_like(pair.cases)
    for count, row, column in zip(pair.counts, rows, columns, strict=True):
        together += count * one[row] * other[column]
    return ratio(together, np.sqrt(dot(first, one, one) * dot(second, other, other)))


def kendall(pair: Tally) -> Floats:
    """Kendall's tau-b (Kendall, Biometrika 1945;33:239)."""
    (_, first), (codes, second) = pair.levels
    every = pair.cases**2
    untied_first, untied_second = every - dot(first, first), every - dot(second, second)
    untied = untied_first + untied_second - (every - dot(pair.counts, pair.counts))
    # The counts above take each pair of cases in both orders.
    surplus = untied - 4 * _inversions(codes, pair.counts)
    return ratio(surplus, np.sqrt(untied_first * untied_second))


def weighted_kappa(pair: Tally) -> Floats:
    """Cohen's kappa with quadratic weights (Cohen, Psychological Bulletin 1968;70:213).

    Distances come from the values themselves, so a grade that nobody used keeps its place on the
    scale. On continuous scores this is Lin's concordance coefficient.
    """
    first, second = pair.rescaled().T
    one, other, squares, apart = pair.mean(
        np.array([first, second, first**2 + second**2, (first - second) ** 2])
    )
    return 1 - ratio(apart, squares - 2 * one * other)


def cohen_kappa(pair: Tally) -> Floats:
    """Cohen's unweighted kappa, for classes with no order."""
    classes = np.unique(pair.patterns)
    first, second = ((column == classes[:, None]) @ pair.counts for column in pair.patterns.T)
    by_chance = ratio(dot(first, second), pair.cases**2)
    return ratio(exact(pair) - by_chance, 1 - by_chance)


def exact(pair: Tally) -> Floats:
    """The share of cases given the same rating."""
    return pair.mean(np.asarray(pair.patterns[:, 0] == pair.patterns[:, 1], dtype=float))


def within_one(pair: Tally) -> Floats:
    """The share of cases rated at most one grade apart."""
    apart = np.abs(pair.patterns[:, 0] - pair.patterns[:, 1])
    return pair.mean(np.asarray(apart.round(9) <= 1, dtype=float))


def _inversions(codes: Codes, counts: Floats) -> Floats:
    """Count the pairs of cases in which the earlier pattern has the higher code.

    Comparing all patterns would be quadratic for continuous scores. A Fenwick tree (Software:
    Practice and Experience 1994;24:327) holds the counts so far, highest code first, and each of
    its steps serves all the samples.
    """
    levels = int(codes.max()) + 1
    tree, total = np.zeros((levels + 1, counts.shape[1])), np.zeros(counts.shape[1])
    for place, count in zip((levels - codes).tolist(), counts, strict=True):
        node = place - 1
        while node:
            total += count * tree[node]
            node &= node - 1
        while place <= levels:
            tree[place] += count
            place += place & -place
    return total
