"""Two readers, or a reader and an AI, compared on the cases that both rated."""

from collections.abc import Callable, Iterable, Sequence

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
    return sample_pair(Tally.of(ratings, draws.weights.T, used), used, draws, measures, names)


def sample_pair(
    pair: Tally,
    used: NDArray[np.bool_],
    draws: Resamples,
    measures: Iterable[str],
    names: Sequence[str],
) -> dict[str, Sampled]:
    """Each of `measures` in every resample. `pair` tallies the cases marked in `used`."""
    cases = int(used.sum())
    both = " and ".join(names)
    if not cases:
        return dict.fromkeys(measures, Sampled.undefined(draws, used, f"{both} share no case"))
    constant = [name for name, own in zip(names, pair.patterns.T, strict=True) if not np.ptp(own)]
    reason = f"{' and '.join(constant)} gave the same answer throughout"
    return {
        measure: Sampled(_FORMULAS[measure](pair), used, reason, fall_of(measure, pair))
        if cases > 1 or measure in SHARES
        else Sampled.undefined(draws, used, f"{both} share only one case")
        for measure in measures
    }
