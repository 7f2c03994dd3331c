"""What the readers of a case disagree about, how badly, and where its median lies."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from niceai.analysis.agreement.reads import with_diagnosis
from niceai.box import Box
from niceai.nice import CATEGORIES, INDETERMINATE
from niceai.own_questions import OwnQuestion
from niceai.store.queries import framed_boxes_by_case

DISPUTED_SPREAD = 2
"""Grades this far apart, or further, go on the agenda."""
LEAST_OVERLAP = 0.25
"""Boxes with a lower IoU than this may not mean the same polyp."""

_UNCERTAIN = 3
_ON_QUESTION = "answers differ on "


class _Dispute(NamedTuple):
    reason: str
    weight: int
    """A case is as bad as the sum of its disputes' weights."""
    applies: pd.Series


def towards_uncertain(median: Any) -> Any:
    """A median between two grades goes to the one nearer "uncertain". It takes arrays too."""
    return np.trunc(median - _UNCERTAIN) + _UNCERTAIN


def median_grades(reads: pd.DataFrame) -> pd.DataFrame:
    """By `case_pk`."""
    medians: pd.DataFrame = towards_uncertain(reads.groupby("case_pk")[list(CATEGORIES)].median())
    return medians


def disputes(reads: pd.DataFrame, own: Sequence[OwnQuestion]) -> pd.DataFrame:
    """One row per case of `reads`, which are the reads that count, by `case_pk`.

    `own` are the study's questions.
    `reasons` is empty for an undisputed case. `spread` is its widest gap between two grades.
    `routine` marks a graded case with no dispute but perhaps that gap.
    """
    reads = with_diagnosis(reads)
    cases = reads.groupby("case_pk")
    grades = cases[list(CATEGORIES)]
    gaps = grades.max() - grades.min()
    spread, graders = gaps.max(axis=1), grades.count().max(axis=1)

    def anyone(marks: pd.Series) -> pd.Series:
        return marks.astype(bool).groupby(reads["case_pk"]).any()

    def answers_differ(key: str) -> pd.Series:
        given = reads["answers"].map(lambda answers: answers.get(key), na_action="ignore")
        return given.groupby(reads["case_pk"]).nunique() > 1

    split, tied = cases["derived"].nunique(), anyone(reads["derived"] == INDETERMINATE)
    stated, opposed = cases["diagnosis"].nunique() > 1, split - tied > 1
    at_median = with_diagnosis(median_grades(reads))["derived"]
    overturned = (split == 1) & at_median.notna() & (at_median != cases["derived"].first())
    overlap = pd.Series(
        {pk: _least_overlap(boxes) for pk, boxes in framed_boxes_by_case(reads).items()},
        dtype=float,
    ).reindex(spread.index)
    found = [
        _Dispute("boxes on different polyps", 400, overlap == 0),
        _Dispute("diagnoses differ", 200, stated),
        _Dispute("grades favour different types", 200, opposed & ~stated),
        _Dispute("one reader's grades favour neither type", 100, (split > 1) & ~opposed & ~stated),
        _Dispute("the median favours another type", 100, overturned),
        _Dispute("boxes barely overlap", 50, (overlap > 0) & (overlap < LEAST_OVERLAP)),
        _Dispute("suspected Type 3", 40, anyone(reads["suspect_type3"])),
        *(_Dispute(f"{_ON_QUESTION}{q.label}", 25, answers_differ(q.key)) for q in own),
        _Dispute("cannot assess", 20, anyone(reads["cannot_assess"].notna())),
        _Dispute("suspected serrated", 20, anyone(reads["suspect_serrated"])),
        _Dispute("a comment", 5, anyone(reads["comment"].fillna("") != "")),
        _Dispute("graded by one reader only", 1, graders == 1),
    ]
    routine = (graders > 1) & ~np.any([dispute.applies for dispute in found], axis=0)
    found += [
        _Dispute(f"grades {gap} apart", 15 * gap, spread == gap)
        for gap in range(DISPUTED_SPREAD, 5)
    ]
    found.sort(key=lambda dispute: -dispute.weight)
    applies = np.array([dispute.applies for dispute in found], dtype=bool).T
    reasons = np.array([dispute.reason for dispute in found])
    severity = applies @ np.array([dispute.weight for dispute in found])
    return pd.DataFrame(
        {
            "reasons": [_in_words(reasons[row]) for row in applies],
            "severity": severity + gaps.sum(axis=1) / 100,
            "spread": spread,
            "routine": routine,
        },
        index=spread.index,
    )


def _in_words(reasons: Iterable[str]) -> str:
    """The questions, which weigh the same and so stand together, make one phrase."""
    others, lead, questions = "; ".join(reasons).partition(_ON_QUESTION)
    return others + lead + questions.replace(f"; {_ON_QUESTION}", ", ")


def _least_overlap(boxes: list[tuple[Box, int | None]]) -> float:
    """A polyp moves through a clip, so only boxes on one frame can be compared."""
    pairs = combinations(boxes, 2)
    return min((a.iou(b) for (a, here), (b, there) in pairs if here == there), default=1.0)
