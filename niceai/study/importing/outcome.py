"""What an import will do, or has done."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

import pandas as pd

from niceai.errors import UserError, counted
from niceai.formats.questions import Question
from niceai.formats.records import Problem
from niceai.study.duplicates import Lookalike
from niceai.study.names import level_in


class Action(StrEnum):
    ADD = "add"
    CHANGE = "change"
    KEEP = "unchanged"
    SKIP = "skip"


@dataclass(frozen=True, slots=True)
class PlannedRow:
    """One good row. `details` can tell the diagnosis, so is empty until the user asks."""

    where: str
    action: Action
    dataset: str
    why: str = ""
    details: Mapping[str, str | None] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class ChangedValue:
    """A stored value that a row differs from, as text. What the user may not see is hidden."""

    where: str
    name: str
    old: str
    new: str
    kept: bool = False
    """The old value was set by hand, and stays."""


@dataclass(frozen=True)
class Count:
    """How many records the good rows are about, and how many of those the study has already."""

    total: int = 0
    known: int = 0

    def text(self, noun: str) -> str:
        total = counted(self.total, noun)
        return f"{total} ({self.known:,} already here)" if self.known else total


@dataclass(frozen=True)
class ImportOutcome:
    cases: Sequence[PlannedRow] = ()
    reads: Sequence[PlannedRow] = ()
    problems: Sequence[Problem] = ()
    """The bad rows. Any one of them stops the import, unless it is told to skip them."""
    changes: Sequence[ChangedValue] = ()
    patients: Count = Count()
    lesions: Count = Count()
    images: Count = Count()
    without_patient: int = 0
    """How many of the lesions have no known patient."""
    doubts: Sequence[str] = ()
    """Rows that may belong together and were kept apart, or the other way round."""
    questions: Sequence[tuple[Question, str]] = ()
    """What was open, with the answer that was given, remembered or taken by default."""
    notes: Sequence[str] = ()
    lookalikes: Sequence[Lookalike] = ()
    new_readers: Sequence[str] = ()
    unknown_histology: Sequence[str] = ()
    """Words to ask about. Their rows are among the problems."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """A table's headers, and the field that each was taken for."""
    unmapped: Sequence[str] = ()
    """Fields that new cases need and no column gives, though one that was not understood might."""
    may_show: bool = True
    """Whether this user could ask for the lines' details."""

    @property
    def changes_anything(self) -> bool:
        return any(line.action in (Action.ADD, Action.CHANGE) for line in self._lines)

    @property
    def datasets(self) -> list[str]:
        return sorted({line.dataset for line in self._lines})

    @property
    def _lines(self) -> list[PlannedRow]:
        return [*self.cases, *self.reads]

    def summary(self, *, done: bool) -> str:
        """Such as "Cases: 12 to add (B 7, C 5), 3 unchanged."."""
        parts = [
            f"{name}: {_counts(lines, done)}."
            for name, lines in (("Cases", self.cases), ("Reads", self.reads))
            if lines
        ]
        if self.problems:
            parts.append(f"Bad rows{' skipped' if done else ''}: {len(self.problems):,}.")
        return " ".join(parts)

    def extent(self) -> str:
        """Such as "2 patients, 3 lesions and 5 images."; empty where there are no cases."""
        if not self.cases:
            return ""
        lesions, images = self.lesions.text("lesion"), self.images.text("image")
        if not self.patients.total:
            return f"{lesions} and {images}, with no patient ids."
        unknown = (
            f" Lesions with no patient: {self.without_patient:,}." if self.without_patient else ""
        )
        return f"{self.patients.text('patient')}, {lesions} and {images}.{unknown}"

    def readers_made(self) -> str:
        """Each new reader with the level that their name states, and who still needs one."""
        if not self.new_readers:
            return ""
        levels = {name: level_in(name) for name in self.new_readers}
        made = ", ".join(f"{name} ({level})" if level else name for name, level in levels.items())
        said = f"New readers, without a password: {made}."
        if all(levels.values()):
            return said
        return (
            f"{said} Say who is an expert, a beginner or a model before you evaluate: on People, "
            "or with `niceai user change NAME --level LEVEL`."
        )

    def table(self) -> pd.DataFrame:
        """Every good row, those that change something first."""
        order = [Action.CHANGE, Action.SKIP, Action.ADD, Action.KEEP]
        return pd.DataFrame(
            {"where": line.where, "action": line.action.value, "dataset": line.dataset}
            | {**line.details, "why": line.why}
            for line in sorted(self._lines, key=lambda x: (order.index(x.action), not x.why))
        )


class BadRows(UserError):
    """Lists every bad row of an import that was not told to skip them."""

    def __init__(self, outcome: ImportOutcome) -> None:
        count = len(outcome.problems)
        rows = "1 row is" if count == 1 else f"{count:,} rows are"
        listing = "".join(f"\n  {problem}" for problem in outcome.problems)
        super().__init__(f"Nothing was imported, because {rows} bad:{listing}")
        self.outcome = outcome


def in_file_order(problems: Iterable[Problem]) -> list[Problem]:
    """Row 9 comes before row 10, whichever check found it."""
    return sorted(problems, key=lambda p: re.sub(r"\d+", lambda n: n[0].zfill(12), p.where))


def _counts(lines: Sequence[PlannedRow], done: bool) -> str:
    words = {
        Action.ADD: "added" if done else "to add",
        Action.CHANGE: "changed" if done else "to change",
        Action.KEEP: "unchanged",
        Action.SKIP: "skipped" if done else "to skip",
    }
    counts = Counter(line.action for line in lines)
    added = Counter(line.dataset for line in lines if line.action is Action.ADD)
    split = ", ".join(f"{name} {n:,}" for name, n in sorted(added.items()))
    if len(added) == 1:
        split = f"dataset {next(iter(added))}"
    return ", ".join(
        f"{counts[action]:,} {word}" + (f" ({split})" if action is Action.ADD else "")
        for action, word in words.items()
        if counts[action]
    )
