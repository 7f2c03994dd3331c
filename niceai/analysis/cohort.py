"""What the datasets are made of, and whether they differ."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import pandas as pd

from niceai.analysis import traits
from niceai.analysis.characteristics import Characteristic
from niceai.analysis.keys import Trait
from niceai.analysis.result import Result, TidyRows, tidy
from niceai.nice import Histology
from niceai.stats.contingency import Contrast, chi_square, rank_test
from niceai.stats.estimate import Estimate


@dataclass(frozen=True)
class TraitCounts:
    name: str
    counts: dict[str, dict[str, int]]
    """Of lesions, by level and then by dataset."""
    tests: dict[str, Contrast]
    """By pair of datasets, on the lesions where the trait is recorded."""


@dataclass(frozen=True)
class Quartiles:
    n: int
    lower: float
    median: float
    upper: float


@dataclass(frozen=True)
class ColumnSummary:
    """An imported column: words are counted, and numbers have their quartiles."""

    name: str
    unit: str
    """`patient` or `lesion`. A lesion with no patient id counts as a patient."""
    totals: dict[str, int]
    """How many of those each dataset has."""
    counts: dict[str, dict[str, int]]
    """By level and then by dataset. Numbers have only the level `not recorded`."""
    quartiles: dict[str, Quartiles]
    """By dataset; empty for words."""
    tests: dict[str, Contrast]
    after_lock: bool
    """It was imported after one of the datasets was locked."""

    def share(self, count: int, dataset: str) -> Estimate:
        return Estimate(count / (self.totals[dataset] or 1), self.totals[dataset])


@dataclass(frozen=True)
class Cohort(Result):
    """Counts by dataset, without the excluded cases."""

    patients: dict[str, int]
    """Among the lesions that name one."""
    lesions: dict[str, int]
    images: dict[str, int]
    cases: dict[str, int]
    traits: list[TraitCounts]
    columns: list[ColumnSummary]
    """Age, sex and centre, and the other imported columns that were asked for."""

    @classmethod
    def of(
        cls, cases: pd.DataFrame, datasets: Sequence[str], columns: Sequence[Characteristic] = ()
    ) -> "Cohort":
        """`cases` are the rows of the case table for these datasets."""
        dataset = cases["dataset"].astype(pd.CategoricalDtype(datasets))
        # A lesion that two datasets hold is described in both.
        apart = cases.groupby(["dataset", "lesion_pk"]).ngroup()
        views = cases.assign(dataset=dataset, lesion_pk=apart)[cases["counted"]]
        lesions = traits.of_lesions(views, "dataset", "group")
        known = [each.value for each in Histology if each is not Histology.UNKNOWN]
        histology = lesions["histology_class"].where(lesions["histology_class"].isin(known))
        described = {Trait.HISTOLOGY: histology.astype(pd.CategoricalDtype(known))}
        described |= traits.traits(lesions)
        each = cases.groupby(dataset, observed=False)
        return cls(
            patients=each["patient_pk"].nunique().to_dict(),
            lesions=each["lesion_pk"].nunique().to_dict(),
            images=each["image_id"].nunique().to_dict(),
            cases=each.size().to_dict(),
            traits=[_counts(name, values, lesions) for name, values in described.items()],
            columns=[_summary(column, cases.assign(dataset=dataset)) for column in columns],
        )

    def share(self, count: int, dataset: str) -> Estimate:
        """The share of a dataset's lesions that this many are. It is exact, so has no interval."""
        return Estimate(count / (self.lesions[dataset] or 1), self.lesions[dataset])

    def _rows(self) -> TidyRows:
        for trait in self.traits:
            for level, counts in trait.counts.items():
                for dataset, n in counts.items():
                    share = {"share": self.share(n, dataset)}
                    yield from tidy(str(trait.name), share, level=level, dataset=dataset)
        for column in self.columns:
            for dataset, found in column.quartiles.items():
                figures = {
                    "median": Estimate(found.median, found.n),
                    "lower_quartile": Estimate(found.lower, found.n),
                    "upper_quartile": Estimate(found.upper, found.n),
                }
                yield from tidy(column.name, figures, dataset=dataset)
            for level, counts in column.counts.items():
                for dataset, n in counts.items():
                    share = {"share": column.share(n, dataset)}
                    yield from tidy(column.name, share, level=level, dataset=dataset)


def _summary(column: Characteristic, cases: pd.DataFrame) -> ColumnSummary:
    rows = cases.join(column.values.rename("value"), on="lesion_pk")
    whose = (
        rows["patient_pk"].fillna(-rows["lesion_pk"]) if column.per_patient else rows["lesion_pk"]
    )
    rows = rows.assign(whose=whose).sort_values("value").drop_duplicates(["dataset", "whose"])
    rows = rows.assign(group=rows["whose"]) if column.per_patient else rows
    values, dataset = rows["value"], rows["dataset"]
    about = (column.name, "patient" if column.per_patient else "lesion")
    totals = dataset.value_counts(sort=False).to_dict()
    if not column.is_number:
        counted = _counts(column.name, values, rows)
        return ColumnSummary(*about, totals, counted.counts, {}, counted.tests, column.after_lock)
    given = {name: values[dataset == name].dropna() for name in totals}
    lacking = {name: totals[name] - len(given[name]) for name in totals}
    return ColumnSummary(
        *about,
        totals,
        {traits.NOT_RECORDED: lacking} if any(lacking.values()) else {},
        {
            name: Quartiles(len(each), *each.quantile([0.25, 0.5, 0.75]))
            for name, each in given.items()
            if len(each)
        },
        _tests(rank_test, values.dropna(), rows),
        column.after_lock,
    )


def _counts(name: str, values: pd.Series, whose: pd.DataFrame) -> TraitCounts:
    dataset = whose["dataset"]
    counts = values.groupby([values, dataset], observed=False).size().unstack()
    rows = counts.to_dict("index")
    rows[traits.NOT_RECORDED] = values.isna().groupby(dataset, observed=False).sum().to_dict()
    present = {level: row for level, row in rows.items() if any(row.values())}
    return TraitCounts(name, present, _tests(chi_square, values.dropna().cat.codes, whose))


def _tests(
    test: Callable[[pd.Series, pd.Series, pd.Series], Contrast],
    values: pd.Series,
    whose: pd.DataFrame,
) -> dict[str, Contrast]:
    """For each pair of datasets. `whose` has the `dataset` and the `group` of each value."""
    rows, found = whose.loc[values.index, ["dataset", "group"]].assign(value=values), {}
    # Each locked dataset numbers its groups for itself.
    rows["group"] = rows.groupby(["dataset", "group"], observed=True).ngroup()
    for first, second in combinations(rows["dataset"].cat.categories, 2):
        pair = rows[rows["dataset"].isin([first, second])]
        found[f"{first} and {second}"] = test(
            pair["value"], pair["dataset"] == first, pair["group"]
        )
    return found
