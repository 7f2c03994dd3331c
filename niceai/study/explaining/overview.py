"""The AI against each reader over a whole dataset, beside the readers against each other."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from niceai import nice
from niceai.errors import UserError
from niceai.figures.comparison import Pairs
from niceai.stats.agreement import CORRELATIONS, MEASURES, Mean, compare
from niceai.stats.agreement.pairs import sample_pair
from niceai.stats.agreement.sampled import Sampled
from niceai.stats.agreement.tally import Floats, Tally
from niceai.stats.bland_altman import BlandAltman, bland_altman
from niceai.stats.bootstrap import Resamples, resample
from niceai.stats.estimate import Estimate
from niceai.study.actor import Actor
from niceai.study.agreement import reads
from niceai.study.explaining import caselist
from niceai.study.explaining.caselist import Only
from niceai.study.memo import memo
from niceai.study.workspace import Study

_KAPPA = "weighted_kappa"
_AI = "AI"


@dataclass(frozen=True)
class Match:
    first: str
    second: str
    figures: dict[str, Estimate]
    """By key of `MEASURES`."""


@dataclass(frozen=True)
class Against:
    """The AI and one reader, or the reference grades."""

    pairs: Pairs
    """The cases that pass the filter."""
    limits: BlandAltman


@dataclass(frozen=True)
class Overview:
    """For one category. A filter thins out the points, and changes no figure."""

    matches: tuple[Match, ...]
    """The AI with the reference and with each reader, then each pair of readers."""
    against: tuple[Against, ...]
    """The reference first."""
    ai_with_readers: Mean
    readers_with_each_other: Mean
    """Both are Spearman, over all pairs and the four categories that make the diagnosis."""
    notices: tuple[str, ...]

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "Pair": f"{match.first} and {match.second}",
                **{MEASURES[key].label: each.text(".2f") for key, each in match.figures.items()},
                "n": match.figures[_KAPPA].n,
                "Groups resampled": match.figures[_KAPPA].groups,
            }
            for match in self.matches
        )


def overview(
    study: Study, user: Actor, dataset: str, category: str, only: Only = Only.ALL
) -> Overview:
    scored = caselist.scored(study, user, dataset)
    graded = reads.load(study, user, dataset)
    if category not in scored or scored[category].isna().all():
        raise UserError(f"This model does not score {nice.LABELS[category]}.")
    cases = scored[~scored["stale"] & scored["reference_source"].notna()]
    if cases.empty:
        raise UserError(f"No case of dataset {dataset} has both blind grades and a fresh AI score.")
    groups = cases["group"].to_numpy(str)
    grades = {
        each: graded.table(each).reindex(cases.index)
        for each in {category, *nice.DIAGNOSTIC_CATEGORIES}
    }
    reference = cases[f"reference_{category}"].rename(_reference_name(cases["reference_source"]))
    # A reader who only drew boxes here has nothing to compare.
    readers = [
        name for name in graded.readers if any(t[name].notna().any() for t in grades.values())
    ]
    others = [reference, *(grades[category][name] for name in readers)]
    names = [str(other.name) for other in others]
    matches, limits = _figures(
        cases[category].to_numpy(float), np.array(others, float), names, groups
    )
    passing = caselist.keeps(cases, only)
    points = cases[["alias", "case_id", "side"]].assign(ai=cases[category])
    return Overview(
        matches,
        tuple(
            Against(
                Pairs(points.assign(reader=other)[passing & other.notna()], name, (1, 5)), limit
            )
            for other, name, limit in zip(others, names, limits, strict=True)
        ),
        *_headline(cases, {each: grades[each][readers] for each in nice.DIAGNOSTIC_CATEGORIES}),
        _notices(int(scored["stale"].sum()), int(cases["fitted_on"].sum())),
    )


def _reference_name(sources: pd.Series) -> str:
    agreed = sources == "consensus"
    if agreed.all():
        return "consensus"
    return "consensus, else readers' mean" if agreed.any() else "readers' mean"


@memo
def _figures(
    ai: Floats, others: Floats, names: list[str], groups: NDArray[np.str_]
) -> tuple[tuple[Match, ...], list[BlandAltman]]:
    """`others` has a row for the reference, then one for each reader."""
    draws = resample(groups)
    named = list(zip(names, others, strict=True))
    matches = tuple(
        Match(
            first,
            second,
            compare(x, y, draws, measures=CORRELATIONS, names=(first, second))
            | compare(
                _as_grades(x), _as_grades(y), draws, measures=[_KAPPA], names=(first, second)
            ),
        )
        for (first, x), (second, y) in (
            *(((_AI, ai), other) for other in named),
            *combinations(named[1:], 2),
        )
    )
    return matches, [bland_altman(ai, other, draws) for other in others]


def _as_grades(scores: Floats) -> Floats:
    """A reader cannot answer 3.4, so for kappa neither may the AI."""
    return np.clip(np.floor(scores + 0.5), min(nice.GRADES), max(nice.GRADES))


def _headline(cases: pd.DataFrame, grades: dict[str, pd.DataFrame]) -> tuple[Mean, Mean]:
    draws = resample(cases["group"].to_numpy(str), resamples=0)
    with_ai = [
        _spearman(cases[category].rename(_AI), table[reader], draws)
        for category, table in grades.items()
        for reader in table
    ]
    among = [
        _spearman(table[first], table[second], draws)
        for table in grades.values()
        for first, second in combinations(table, 2)
    ]
    return Mean.of(with_ai, draws), Mean.of(among, draws)


def _spearman(first: pd.Series, second: pd.Series, draws: Resamples) -> Sampled:
    pair = np.column_stack([first, second]).astype(float)
    used = np.asarray(np.isfinite(pair).all(axis=1))
    tally = Tally.of(pair[used], draws.weights.T[used])
    return sample_pair(tally, used, draws, ["spearman"], (first.name, second.name))["spearman"]


def _notices(stale: int, fitted_on: int) -> tuple[str, ...]:
    notices = {
        f"The model was fitted on {fitted_on} of these cases, which flatters it. Judge it on a "
        "test dataset.": fitted_on,
        f"Left out because the box or the image has changed since scoring: {stale}.": stale,
    }
    return tuple(text for text, count in notices.items() if count)
