"""Everything about tables of cases by readers: each pair, their mean, and the whole panel."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from niceai.stats.agreement import habits, pairs, panel
from niceai.stats.agreement.pairs import ReaderPair, SampledPairs
from niceai.stats.agreement.sampled import Mean, Sampled
from niceai.stats.agreement.tally import Floats, Tally
from niceai.stats.bootstrap import Resamples
from niceai.stats.estimate import Estimate


@dataclass(frozen=True)
class Agreement:
    """Agreement on one table. The innermost keys are those of `MEASURES`."""

    pairs: dict[ReaderPair, dict[str, Estimate]]
    means: dict[str, Mean]
    """Over the pairs."""
    panel: dict[str, Estimate]
    bias: dict[str, Estimate]
    """By reader; empty for classes with no order."""


@dataclass(frozen=True)
class CategoryAgreement:
    """Agreement on several tables of the same cases and readers."""

    categories: dict[str, Agreement]
    means: dict[str, Mean]
    """Over all pairs and categories: the headline."""
    pairs: dict[ReaderPair, dict[str, Mean]]
    """Over the categories."""


def agreement(
    ratings: pd.DataFrame, draws: Resamples, *, scale: Sequence[float], nominal: bool = False
) -> Agreement:
    """Agreement on `ratings`: one row per case of `draws`, one column per reader, NaN if missing.

    `scale` lists every rating that was on offer. With `nominal`, they are codes with no order.
    """
    return _agreement(ratings, draws, scale, nominal)[0]


def agreement_by_category(
    tables: Mapping[str, pd.DataFrame], draws: Resamples, *, scale: Sequence[float]
) -> CategoryAgreement:
    """Agreement on each ordinal table, and the means over them, from the same resamples."""
    results = {name: _agreement(table, draws, scale, False) for name, table in tables.items()}
    sampled = [by_pair for _, by_pair in results.values()]
    return CategoryAgreement(
        categories={name: result for name, (result, _) in results.items()},
        means=_means([one for by_pair in sampled for one in by_pair.values()], draws),
        pairs={pair: _means([by_pair[pair] for by_pair in sampled], draws) for pair in sampled[0]},
    )


def means_over_categories(
    tables: Mapping[str, pd.DataFrame], draws: Resamples, *, scale: Sequence[float]
) -> dict[str, Mean]:
    """The `means` of `agreement_by_category`, without the time that the rest takes."""
    sampled = (_sampled(table, draws, scale, pairs.ORDINAL)[2] for table in tables.values())
    return _means([one for by_pair in sampled for one in by_pair.values()], draws)


def _sampled(
    table: pd.DataFrame, draws: Resamples, scale: Sequence[float], measures: Sequence[str]
) -> tuple[Floats, Tally, SampledPairs]:
    readers, ratings = [str(reader) for reader in table.columns], table.to_numpy(dtype=float)
    if (strays := np.setdiff1d(ratings[~np.isnan(ratings)], scale)).size:
        raise ValueError(f"The rating {strays[0]} is not on the scale {list(scale)}.")
    tally = Tally.of(ratings, draws.weights.T)
    return ratings, tally, pairs.sample_pairs(ratings, readers, tally, draws, measures)


def _agreement(
    table: pd.DataFrame, draws: Resamples, scale: Sequence[float], nominal: bool
) -> tuple[Agreement, SampledPairs]:
    measures = pairs.NOMINAL if nominal else pairs.ORDINAL
    ratings, tally, by_pair = _sampled(table, draws, scale, measures)
    values = np.asarray(scale, dtype=float)
    together = panel.sample_panel(
        ratings, tally, values, draws, panel.NOMINAL if nominal else panel.ORDINAL
    )
    bias = [] if nominal else habits.means(habits.offsets(ratings), draws)
    result = Agreement(
        pairs={pair: _estimates(figures, draws) for pair, figures in by_pair.items()},
        means=_means(list(by_pair.values()), draws, measures),
        panel=_estimates(together, draws),
        bias=dict(zip(map(str, table.columns), bias, strict=False)),
    )
    return result, by_pair


def _estimates(figures: Mapping[str, Sampled], draws: Resamples) -> dict[str, Estimate]:
    return {measure: figure.estimate(draws) for measure, figure in figures.items()}


def _means(
    parts: Sequence[Mapping[str, Sampled]],
    draws: Resamples,
    measures: Sequence[str] = pairs.ORDINAL,
) -> dict[str, Mean]:
    return {measure: Mean.of([part[measure] for part in parts], draws) for measure in measures}
