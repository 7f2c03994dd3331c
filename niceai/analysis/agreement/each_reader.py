"""Each reader against the rest, against themselves and against histology."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from niceai.analysis import lesions
from niceai.analysis.agreement.reads import IN_PROCEDURE, Reads
from niceai.analysis.keys import Diagnosed
from niceai.box import BOX_COLUMNS, Box
from niceai.nice import CATEGORIES, EVEN_SCORE, GRADES, adenoma_score
from niceai.stats.accuracy import Accuracy, accuracy
from niceai.stats.agreement import Mean, habits, means_over_categories
from niceai.stats.bootstrap import resample
from niceai.stats.estimate import Estimate

ALL = "all"
LEAN = "towards_type2"
DISTANCE = "distance"


@dataclass(frozen=True)
class Habits:
    readers: dict[str, int]
    bias: dict[str, dict[str, Estimate]]
    """By reader, then for `ALL` the categories together, for the `LEAN` and for each category."""
    repeats: dict[str, dict[str, Mean]]
    """By reader and measure, over the categories. Only for readers with a repeat."""
    drift: dict[str, dict[str, Estimate]]
    """By reader, then for their `DISTANCE` from the others and for each category."""
    overlap: dict[tuple[str, str], Estimate]
    course: pd.DataFrame
    """One row per read typed here: `reader`, `order`, and its offset for each key of `drift`."""

    @classmethod
    def of(cls, reads: Reads) -> "Habits":
        draws, names = resample(reads.cases["group"]), list(reads.readers)
        offsets = {c: habits.offsets(reads.table(c).to_numpy(dtype=float)) for c in CATEGORIES}
        stacked = np.ma.masked_invalid(list(offsets.values()))
        # A reader who favours one type grades the other lower, and over all six the two cancel.
        signs = np.array([1 if c.endswith("2") else -1 for c in CATEGORIES])[:, None, None]
        overall, lean, distance = (
            part.mean(axis=0).filled(np.nan) for part in (stacked, stacked * signs, abs(stacked))
        )
        order = reads.table("order").astype(float)
        position = ((order - 1) / (order.max() - 1).clip(lower=1)).to_numpy()
        moving = {DISTANCE: distance, **offsets}
        steady = {ALL: overall, LEAN: lean, **offsets}
        bias = {key: habits.means(values, draws) for key, values in steady.items()}
        drift = {key: habits.drifts(values, position, draws) for key, values in moving.items()}
        course = pd.DataFrame(
            {"reader": names * len(order), "order": order.to_numpy().ravel()}
            | {key: values.ravel() for key, values in moving.items()}
        )
        overlaps = _overlaps(reads)
        overlap = habits.means(overlaps.to_numpy(dtype=float), draws, "no case has a box from both")
        return cls(
            reads.readers,
            {name: {key: row[i] for key, row in bias.items()} for i, name in enumerate(names)},
            _repeats(reads),
            {name: {key: row[i] for key, row in drift.items()} for i, name in enumerate(names)},
            dict(zip(combinations(names, 2), overlap, strict=True)),
            course.dropna(subset=["order", DISTANCE]).sort_values("order", ignore_index=True),
        )


@dataclass(frozen=True)
class AgainstHistology:
    """Per lesion: a reader's score is the mean over the views of it that they read."""

    datasets: tuple[str, ...]
    accuracy: dict[Diagnosed, dict[str, Accuracy]]
    """Then by reader."""
    left_out: dict[str, int]
    """Lesions outside the two classes, by histology."""

    @classmethod
    def of(cls, reads: Reads, placement: Mapping[str, int]) -> "AgainstHistology":
        """`reads` come from `with_ungraded`. `placement` gives each class's side, 1 or 0."""
        known = lesions.facts(reads.cases, "histology_class", "group", "truth")

        def judged(scores: pd.Series) -> Accuracy:
            own = known.assign(score=scores).dropna(subset=["truth", "score"])
            above, tied = own["score"] > EVEN_SCORE, own["score"] == EVEN_SCORE
            return accuracy(own["truth"] == 1, above, own["group"], indeterminate=tied)

        ways = {
            Diagnosed.FROM_GRADES: adenoma_score(reads.primary),
            Diagnosed.STATED: lesions.stated_score(reads.primary["diagnosis"], placement),
            Diagnosed.IN_PROCEDURE: lesions.stated_score(reads.primary[IN_PROCEDURE], placement),
        }
        scores = {
            way: lesions.mean_of_views(reads.table(each), reads.cases).dropna(axis=1, how="all")
            for way, each in ways.items()
        }
        return cls(
            reads.datasets,
            {
                way: {name: judged(t[name]) for name in t}
                for way, t in scores.items()
                if not t.empty
            },
            known["histology_class"][known["truth"].isna()].value_counts().to_dict(),
        )


def _repeats(reads: Reads) -> dict[str, dict[str, Mean]]:
    first, again = (
        part.dropna(subset=list(CATEGORIES), how="all") for part in (reads.primary, reads.repeats)
    )
    twice = first.merge(again, on=["case_pk", "reader"], suffixes=("", " again"))
    found = {}
    for name in reads.readers:
        own = twice[twice["reader"] == name]
        if not own.empty:
            columns = ["the first read", "the repeat"]
            tables = {c: own[[c, f"{c} again"]].set_axis(columns, axis=1) for c in CATEGORIES}
            draws = resample(reads.cases.loc[own["case_pk"], "group"])
            found[name] = means_over_categories(tables, draws, scale=list(GRADES))
    return found


def _overlaps(reads: Reads) -> pd.DataFrame:
    """The IoU of each case, with one column for each pair of readers in turn."""
    drawn: dict[str, dict[int, Box]] = {name: {} for name in reads.readers}
    boxed = reads.primary[["reader", "case_pk", *BOX_COLUMNS]].dropna()
    for name, case_pk, *edges in boxed.itertuples(index=False):
        drawn[name][case_pk] = Box(*map(int, edges))
    columns = {
        number: {pk: first[pk].iou(second[pk]) for pk in first.keys() & second.keys()}
        for number, (first, second) in enumerate(combinations(drawn.values(), 2))
    }
    return pd.DataFrame(columns, index=reads.cases.index)
