"""How well the readers agree with each other."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import pandas as pd

from niceai.analysis.agreement.reads import Reads, numbered
from niceai.analysis.keys import Diagnosed, ReadLeftOut
from niceai.nice import CATEGORIES, GRADES
from niceai.stats.agreement import (
    Agreement,
    CategoryAgreement,
    Mean,
    agreement,
    agreement_by_category,
    means_over_categories,
)
from niceai.stats.bootstrap import resample

_Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class BetweenReaders:
    datasets: tuple[str, ...]
    readers: dict[str, int]
    """Those who gave grades, each with the number that picks their colour."""
    grades: CategoryAgreement
    ratings: dict[str, pd.DataFrame]
    """For each category, cases (by alias) by readers."""
    names: pd.Series
    """What to call each alias."""
    left_out: dict[ReadLeftOut, int]
    imported: int
    """How many of the reads were imported, not typed here."""
    models: frozenset[str]
    """The readers that are software and not people, whether or not they gave grades."""
    _diagnoses: Callable[[], dict[Diagnosed, Agreement]] = field(repr=False)

    @cached_property
    def diagnoses(self) -> dict[Diagnosed, Agreement]:
        """Worked out when first asked for. The stated one only where readers gave it."""
        return self._diagnoses()

    @property
    def shared(self) -> int:
        """How many cases two readers or more graded. The others say nothing of agreement."""
        return self.grades.means["exact"].estimate.n

    @classmethod
    def of(
        cls,
        reads: Reads,
        grades: Callable[..., CategoryAgreement],
        diagnoses: Callable[..., dict[Diagnosed, Agreement]],
    ) -> "BetweenReaders":
        """The functions are `on_grades` and `on_diagnoses`, or ones that remember their results."""
        graded, reads = _graded(reads)
        ratings, groups = _ratings(reads), reads.cases["group"].to_list()
        called = {Diagnosed.FROM_GRADES: reads.table("derived")}
        if graded["diagnosis"].notna().any():
            called[Diagnosed.STATED] = reads.table("diagnosis")
        return cls(
            reads.datasets,
            reads.readers,
            grades(ratings, groups),
            ratings,
            reads.cases["name"].set_axis(reads.cases["alias"]),
            reads.left_out,
            int((graded["source"] == "imported").sum()),
            reads.models,
            partial(diagnoses, called, groups),
        )


def headline(reads: Reads, means: Callable[..., dict[str, Mean]]) -> dict[str, Mean]:
    """Only `grades.means` of `BetweenReaders`. `means` is `mean_on_grades`, or remembers it."""
    _, reads = _graded(reads)
    return means(_ratings(reads), reads.cases["group"].to_list())


def on_grades(ratings: _Tables, groups: list[int]) -> CategoryAgreement:
    """Return the agreement on tables of cases by readers, one for each category."""
    return agreement_by_category(ratings, resample(groups), scale=list(GRADES))


def mean_on_grades(ratings: _Tables, groups: list[int]) -> dict[str, Mean]:
    return means_over_categories(ratings, resample(groups), scale=list(GRADES))


def on_diagnoses(
    called: dict[Diagnosed, pd.DataFrame], groups: list[int]
) -> dict[Diagnosed, Agreement]:
    draws, found = resample(groups), {}
    for way, table in called.items():
        classes = sorted(table.stack().dropna().unique())
        scale = range(1, len(classes) + 1)
        found[way] = agreement(numbered(table, classes), draws, scale=scale, nominal=True)
    return found


def _graded(reads: Reads) -> tuple[pd.DataFrame, Reads]:
    """The primary reads that have grades, and `reads` for only their readers and cases."""
    graded = reads.primary.dropna(subset=list(CATEGORIES), how="all")
    names = set(graded["reader"].unique())
    readers = {name: number for name, number in reads.readers.items() if name in names}
    cases = reads.cases[reads.cases.index.isin(graded["case_pk"])]
    return graded, replace(reads, readers=readers, cases=cases)


def _ratings(reads: Reads) -> _Tables:
    return {each: reads.table(each).set_axis(reads.cases["alias"]) for each in CATEGORIES}
