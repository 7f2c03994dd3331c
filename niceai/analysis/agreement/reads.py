"""The reads that agreement is measured on, and an account of those that it leaves out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from niceai.analysis.keys import Diagnosed, ReadLeftOut
from niceai.nice import CATEGORIES, adenoma_score, grade_diagnosis

IN_PROCEDURE = Diagnosed.IN_PROCEDURE.value


@dataclass(frozen=True)
class Reads:
    """The reads of some datasets that count, and their cases."""

    datasets: tuple[str, ...]
    readers: dict[str, int]
    """Each reader's name as the user may see it, and their number."""
    cases: pd.DataFrame
    """The rows of the case table that have a read that counts, in alias order."""
    primary: pd.DataFrame
    """With `derived` from `with_diagnosis`, and `order` from `reading_order`."""
    repeats: pd.DataFrame
    left_out: dict[ReadLeftOut, int]
    models: frozenset[str] = frozenset()
    """The readers that are software and not people."""

    def table(self, column: str | pd.Series) -> pd.DataFrame:
        """A column of the primary reads, or a value for each of them, as cases by readers."""
        values = self.primary[column] if isinstance(column, str) else column
        wide = values.set_axis(self._places).unstack()
        return wide.reindex(index=self.cases.index, columns=list(self.readers))

    @cached_property
    def _places(self) -> pd.MultiIndex:
        return pd.MultiIndex.from_frame(self.primary[["case_pk", "reader"]])


def numbered(table: pd.DataFrame, choices: Sequence[str]) -> pd.DataFrame:
    """Each answer's place among `choices`, from 1. NaN where it is none of them."""
    places = pd.Index(choices, dtype=object).get_indexer(table.to_numpy(dtype=object).ravel())
    numbers = pd.DataFrame(places.reshape(table.shape) + 1.0, table.index, table.columns)
    return numbers.where(numbers > 0)


def with_diagnosis(reads: pd.DataFrame) -> pd.DataFrame:
    """Add the diagnosis that the grades amount to, as `derived`."""
    return reads.assign(derived=adenoma_score(reads).map(grade_diagnosis).astype(object))


def stated_diagnoses(*reads: pd.DataFrame) -> pd.DataFrame:
    """The reads that state a diagnosis, one for each reader and case. A later frame's wins."""
    stated = pd.concat(reads).dropna(subset="diagnosis")
    return stated.drop_duplicates(["case_pk", "user_id"], keep="last")


def with_ungraded(primary: pd.DataFrame, alone: pd.DataFrame, live: pd.DataFrame) -> pd.DataFrame:
    """The primary reads, with the diagnoses that were given `alone` in and among them.

    Calls made during the procedure go in a column of their own, `IN_PROCEDURE`.
    """
    place, said = ["case_pk", "user_id", "reader"], ["diagnosis", "high_confidence"]
    stated = stated_diagnoses(primary, alone)[[*place, *said]]
    called = stated_diagnoses(live)[[*place, "diagnosis"]].rename(
        columns={"diagnosis": IN_PROCEDURE}
    )
    return primary.drop(columns=said).merge(stated, "outer", place).merge(called, "outer", place)


def reading_order(every: pd.DataFrame, primary: pd.DataFrame) -> pd.Series:
    """1 for the first case that a reader graded here, and so on. A revision keeps its place."""
    graded = every[list(CATEGORIES)].notna().any(axis=1)
    typed = every[graded & (every["kind"] == "primary") & (every["source"] == "typed")]
    first = typed.groupby(["user_id", "case_pk"])["id"].transform("min").reindex(primary.index)
    return first.astype(float).groupby(primary["user_id"]).rank()


def left_out(every: pd.DataFrame, counted: pd.DataFrame) -> dict[ReadLeftOut, int]:
    """How many reads are in no figure, each under the first reason that applies to it."""
    rest = every.drop(counted.index)
    kinds = (ReadLeftOut.REPEAT, ReadLeftOut.PRACTICE, ReadLeftOut.ASSISTED)
    why = pd.Series(ReadLeftOut.REVISED.value, index=rest.index).case_when(
        [
            *((rest["kind"] == kind, kind) for kind in kinds),
            (rest["kind"].isin(("diagnosis", "procedure")), ReadLeftOut.NO_GRADES),
            (rest["excluded_by"] == "which_polyp", ReadLeftOut.WHICH_POLYP),
            (~rest["included"], ReadLeftOut.EXCLUDED),
            (~rest["counted"], ReadLeftOut.OTHER_LIGHT),
            (~rest["blind"], ReadLeftOut.NOT_BLIND),
        ]
    )
    ungraded = counted[list(CATEGORIES)].isna().all(axis=1)
    unassessable = ungraded & counted["cannot_assess"].notna()
    boxed = ungraded & ~unassessable & counted["x"].notna()
    counts = dict(why.value_counts())
    unboxed = counts.get(ReadLeftOut.NO_GRADES, 0) + (ungraded & ~unassessable & ~boxed).sum()
    counts |= {
        ReadLeftOut.CANNOT_ASSESS: unassessable.sum(),
        ReadLeftOut.BOX_ONLY: boxed.sum(),
        ReadLeftOut.NO_GRADES: unboxed,
    }
    return {ReadLeftOut(reason): int(count) for reason, count in counts.items() if count}
