"""Agreement between two readers.

Each function takes a tally of two columns with no missing rating, and returns one value per
sample: NaN where the statistic is undefined. Ratings may be grades or continuous scores.
"""

from __future__ import annotations

import numpy as np

from niceai.stats.agreement.tally import Codes, Floats, Tally, dot, ratio, sum_by


def spearman(pair: Tally) -> Floats:
    """Spearman's rho: Pearson's correlation of mid-ranks."""
    first, second = pair.ranks(0), pair.ranks(1)
    spread = dot(pair.counts, first, first) * dot(pair.counts, second, second)
    return ratio(dot(pair.counts, first, second), np.sqrt(spread))


def kendall(pair: Tally) -> Floats:
    """Kendall's tau-b (Kendall, Biometrika 1945;33:239)."""
    (_, first), (codes, second) = pair.levels(0), pair.levels(1)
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
    by_chance = pair.mean(first**2 + second**2) - 2 * pair.mean(first) * pair.mean(second)
    return 1 - ratio(pair.mean((first - second) ** 2), by_chance)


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

    Each such pair is counted at the highest bit where its codes differ. That takes one running
    sum per bit, where comparing all patterns would be quadratic for continuous scores.
    """
    total = np.zeros(counts.shape[1])
    for bit in range(int(codes.max()).bit_length()):
        order = np.argsort(codes >> (bit + 1), kind="stable")
        prefix, ordered = codes[order] >> (bit + 1), counts[order]
        high = ordered * (codes[order, None] >> bit & 1)
        per_prefix = sum_by(prefix, high)
        earlier = high.cumsum(axis=0) - (per_prefix.cumsum(axis=0) - per_prefix)[prefix]
        total += dot(ordered - high, earlier)
    return total
