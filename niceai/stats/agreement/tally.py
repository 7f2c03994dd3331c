"""Ratings collapsed to their distinct patterns, counted once for every resample.

Three readers on a five-point scale give at most 125 patterns however many cases they read, and a
pair gives 25. Each statistic is a few matrix products on those counts, so all resamples are
computed at once, and for several pairs at once.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]

_ROUNDING = 1e-12


@dataclass(frozen=True)
class Tally:
    """How often each pattern of ratings occurs.

    Attributes:
        patterns: Shape (patterns, readers), sorted by row. NaN is a missing rating.
        counts: Shape (patterns, samples). Each column is one weighting of the cases.
    """

    patterns: Floats
    counts: Floats

    @classmethod
    def of(cls, ratings: Floats, weights: Floats, among: NDArray[np.bool_] | None = None) -> Tally:
        """Collapse `ratings` (cases, readers) under `weights` (cases, samples).

        `among` marks the cases to keep, where that is not all of them.
        """
        kept = ratings if among is None else ratings[among]
        # np.unique treats every NaN in a row as a value of its own.
        patterns, codes = np.unique(np.nan_to_num(kept, nan=np.inf), axis=0, return_inverse=True)
        patterns[np.isinf(patterns)] = np.nan
        return cls(patterns, sum_by(codes, weights, among))

    def complete(self, readers: Sequence[int]) -> Tally:
        """Keep these readers, and the cases that all of them rated."""
        ratings = self.patterns[:, readers]
        if np.array_equal(ratings, self.patterns):  # Never so where a rating is missing.
            return self
        return Tally.of(ratings, self.counts, np.asarray(~np.isnan(ratings).any(axis=1)))

    def pairs(self, readers: Sequence[tuple[int, int]]) -> Tally:
        """`complete` for several pairs side by side: all the samples of one, then of the next."""
        values, codes = self._coded
        first, second = (codes[:, list(side)] for side in zip(*readers, strict=True))
        both = ~np.isnan(values[first] + values[second])
        cells, cell = np.unique((first * len(values) + second)[both], return_inverse=True)
        places = cell * len(readers) + both.nonzero()[1]
        counts = sum_by(places, self._whole_counts, both, len(cells) * len(readers))
        patterns = values[np.column_stack(np.divmod(cells, len(values)))]
        samples = len(readers) * len(self.cases)
        return Tally(patterns, counts.reshape(len(cells), samples).astype(float))

    def every(self, step: int) -> Tally:
        """Keep the first sample, and every `step`th after it."""
        return Tally(self.patterns, self.counts[:, ::step])

    @cached_property
    def _coded(self) -> tuple[Floats, Codes]:
        """The distinct ratings, NaN last, and which of them each one in `patterns` is."""
        return np.unique(self.patterns, return_inverse=True)

    @cached_property
    def _whole_counts(self) -> NDArray[Any]:
        """In the narrowest integers that hold any sum of them, which add several times as fast."""
        return self.counts.astype(np.min_scalar_type(int(self.cases.max())))

    @cached_property
    def cases(self) -> Floats:
        """The number of cases in each sample."""
        return np.asarray(self.counts.sum(axis=0))

    @cached_property
    def apart_by_chance(self) -> Floats:
        """How often two ratings differ, if both are drawn from all those of a sample."""
        rated = ~np.isnan(self.patterns)
        totals = sum_by(self._coded[1][rated], self.counts, rated)
        return 1 - ratio(dot(totals, totals), totals.sum(axis=0) ** 2)

    def mean(self, values: Floats) -> Floats:
        """The mean over cases of one value per pattern, in each sample."""
        return ratio(values @ self.counts, self.cases)

    @cached_property
    def levels(self) -> list[tuple[Codes, Floats]]:
        """For each reader: which of their distinct values a pattern has, and each one's count."""
        each = (np.unique(own, return_inverse=True)[1] for own in self.patterns.T)
        return [(codes, sum_by(codes, self.counts)) for codes in each]

    def rescaled(self) -> Floats:
        """The patterns on 0 to 1, so that `ratio` can tell no variance from rounding error."""
        return np.asarray((self.patterns - self.patterns.min()) / (np.ptp(self.patterns) or 1))


def sum_by(
    codes: Codes, rows: NDArray[Any], among: NDArray[np.bool_] | None = None, sums: int = 0
) -> NDArray[Any]:
    """Add up the rows that share a code, giving at least `sums` rows.

    With `among`, of shape (rows) or (rows, any), a row has a code for each mark that it has.
    """
    marks = np.ones(len(rows), dtype=bool) if among is None else among
    starts = np.searchsorted(marks.nonzero()[0], np.arange(len(rows) + 1))
    shape = (int(codes.max(initial=sums - 1)) + 1, len(rows))
    members = sparse.csc_array((np.ones(len(codes), rows.dtype), codes, starts), shape=shape)
    return np.asarray(members @ rows)


def centred_ranks(totals: Floats) -> Floats:
    """The mid-rank of each level less the mean rank, given its count in each sample."""
    # Down the rows of a large array, this loop is several times as fast as cumsum.
    ranks, below = totals / 2, totals.sum(axis=0) / -2
    for rank, total in zip(ranks, totals, strict=True):
        rank += below
        below += total
    return ranks


def dot(*factors: Floats) -> Floats:
    """Sum the product of arrays of shape (patterns, samples) over the patterns."""
    return np.asarray(np.einsum(",".join(["ps"] * len(factors)) + "->s", *factors))


def ratio(top: Floats, bottom: Floats) -> Floats:
    """Divide, giving NaN where there is nothing to divide by."""
    return np.asarray(top / np.where(np.abs(bottom) > _ROUNDING, bottom, np.nan))
