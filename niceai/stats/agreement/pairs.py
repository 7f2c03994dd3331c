"""Two readers, or a reader and an AI, compared on the cases that both rated."""

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from niceai.stats.agreement import pair_formulas
from niceai.stats.agreement.sampled import SHARES, Sampled, fall_of
from niceai.stats.agreement.tally import Floats, Tally
from niceai.stats.bootstrap import Resamples
from niceai.stats.estimate import Estimate

CORRELATIONS = ("spearman", "kendall")
ORDINAL = (*CORRELATIONS, "weighted_kappa", "exact", "within_one")
NOMINAL = ("cohen_kappa", "exact")

ReaderPair = tuple[str, str]
SampledPairs = dict[ReaderPair, dict[str, Sampled]]

_CELLS_AT_A_TIME = 400
"""The most cells in the cross tables of the pairs that are worked out side by side."""
_FORMULAS: dict[str, Callable[[Tally], Floats]] = {
    "spearman": pair_formulas.spearman,
    "kendall": pair_formulas.kendall,
    "weighted_kappa": pair_formulas.weighted_kappa,
    "cohen_kappa": pair_formulas.cohen_kappa,
    "exact": pair_formulas.exact,
    "within_one": pair_formulas.within_one,
}


def compare(
    first: ArrayLike,
    second: ArrayLike,
    draws: Resamples,
    *,
    measures: Iterable[str] = ORDINAL,
    names: tuple[str, str] = ("the first reader", "the second reader"),
) -> dict[str, Estimate]:
    """Each of `measures` for two series of grades or continuous scores, with its interval.

    NaN in either series drops that case. `names` go into the reason for an undefined figure.
    Weighted kappa takes scores as they are: round them first to treat them as grades.
    """
    sampled = sample_series(first, second, draws, measures=measures, names=names)
    return {measure: figure.estimate(draws) for measure, figure in sampled.items()}


def sample_series(
    first: ArrayLike,
    second: ArrayLike,
    draws: Resamples,
    *,
    measures: Iterable[str],
    names: tuple[str, str],
) -> dict[str, Sampled]:
    """`compare` with every resample kept, for a `Mean` of several figures."""
    ratings = np.column_stack([np.asarray(first, dtype=float), np.asarray(second, dtype=float)])
    used = np.asarray(np.isfinite(ratings).all(axis=1))
    pair = Tally.of(ratings, draws.weights.T, used)
    return _sample(pair, [(names, used)], draws, list(measures))[names]


def sample_pairs(
    ratings: Floats, readers: Sequence[str], tally: Tally, draws: Resamples, measures: Sequence[str]
) -> SampledPairs:
    """Each of `measures` in every resample, for every pair. `tally` is that of `ratings`."""
    rated = ~np.isnan(ratings.T)
    found: SampledPairs = {}
    pairs = list(combinations(range(len(readers)), 2))
    at_a_time = max(1, _CELLS_AT_A_TIME // max(1, len(np.unique(ratings[rated.T]))) ** 2)
    for start in range(0, len(pairs), at_a_time):
        some = pairs[start : start + at_a_time]
        about = [((readers[i], readers[j]), rated[i] & rated[j]) for i, j in some]
        found |= _sample(tally.pairs(some), about, draws, measures)
    return found


def _sample(
    pairs: Tally,
    about: Sequence[tuple[ReaderPair, NDArray[np.bool_]]],
    draws: Resamples,
    measures: Sequence[str],
) -> SampledPairs:
    """`pairs` are side by side. `about` has each one's readers, and the cases that they share."""
    if len(pairs.patterns):
        as_rated = pairs.every(len(draws.weights))
        values = {m: _FORMULAS[m](pairs).reshape(len(about), -1) for m in measures}
        falls = {m: fall_of(m, as_rated).tolist() for m in measures}
        answers = np.transpose([np.count_nonzero(own, axis=0) for _, own in as_rated.levels])

    def sample(place: int, names: ReaderPair, used: NDArray[np.bool_]) -> dict[str, Sampled]:
        cases, both = np.count_nonzero(used), " and ".join(names)
        if not cases:
            return dict.fromkeys(measures, Sampled.undefined(draws, used, f"{both} share no case"))
        constant = [name for name, n in zip(names, answers[place], strict=True) if n == 1]
        reason = f"{' and '.join(constant)} gave the same answer throughout"
        return {
            measure: Sampled(values[measure][place], used, reason, falls[measure][place])
            if cases > 1 or measure in SHARES
            else Sampled.undefined(draws, used, f"{both} share only one case")
            for measure in measures
        }

    return {names: sample(place, names, used) for place, (names, used) in enumerate(about)}
