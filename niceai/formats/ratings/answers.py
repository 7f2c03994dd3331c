"""The readers' answers in a sheet, checked against their scale."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from niceai.errors import UserError, some
from niceai.formats.ratings.layout import RatingsLayout, RatingsSheet, lay_out
from niceai.formats.ratings.odd_columns import ask_about_odd_columns
from niceai.formats.tables import Table, read_table

MAX_LEVELS = 101

_Refusal = Callable[[pd.DataFrame, str], None]
_RANGE = re.compile(r"(-?\d{1,9}) *(?:-|–|\.\.|to) *(-?\d{1,9})")
# Spelling only. Mapping words to histology classes would merge TA with TVA, which may be the very
# distinction that the readers were asked to make.
_SPELLINGS = {"hyperplasic": "hyperplastic"}


@dataclass(frozen=True)
class Ratings:
    answers: pd.DataFrame
    """One row per item, by its name, and one column per reader: lower-case text, or missing."""
    scale: dict[str, float]
    """Every possible answer, and its place on the scale (for classes, a mere code)."""
    nominal: bool
    truth: pd.Series | None
    groups: pd.Series
    """What to resample: each item's patient or lesion, if the table has one, else the item."""
    notes: tuple[str, ...]
    """How the sheet was read, for the user to check."""

    def numbers(self) -> pd.DataFrame:
        """`answers` as their places on the scale."""
        return self.answers.apply(lambda column: column.map(self.scale)).astype(float)


def read_ratings(
    source: Path | bytes,
    name: str | None = None,
    *,
    nominal: bool = False,
    scale: str | None = None,
    layout: RatingsLayout | None = None,
) -> Ratings:
    """Read a table with one row per item and one column per reader, or one row per read.

    `scale` is a range such as `1-5`, or a list such as `low,mid,high`. Without it, grades must be
    whole numbers and the scale runs from the lowest to the highest.
    """
    layout = layout or RatingsLayout()
    table = read_table(
        source, name, known=layout.expects, sheet=layout.sheet, headed=layout.header is not False
    )
    sheet = lay_out(table, layout)
    rated = sheet.cells[sheet.readers + ([sheet.truth] if sheet.truth else [])]
    spelt = {cell: _answer(table, cell) for cell in set(rated.to_numpy().ravel()) if cell}
    rated = rated.apply(lambda column: column.map(spelt).astype(object))
    answers = rated.iloc[:, : len(sheet.readers)]
    refuse = partial(_refuse, table.name, sheet, answers)
    if scale is not None:
        levels = _stated_scale(table, scale)
        refuse(~answers.isin(list(levels)), f"is not on the scale {scale}")
    else:
        levels = _classes(table, answers, refuse) if nominal else _whole_grades(answers, refuse)
    if not layout.readers and not sheet.places:
        ask_about_odd_columns(table.name, answers)
    truth = rated.iloc[:, -1] if sheet.truth else None
    notes = [*_account(sheet, levels, nominal), *sheet.notes, *table.notes]
    if table.sheet:
        notes.insert(0, f"The workbook has several sheets: read {table.sheet} (--sheet).")
    if truth is not None and (never := sorted(set(truth.dropna()) - set(levels))):
        if len(never) == truth.nunique():
            truth = None
            notes.append(f"{sheet.truth} is not in the readers' terms, so it gives no accuracy.")
        else:
            notes.append(f"No reader ever answered {some(never)}, found in {sheet.truth}.")
    rows = pd.Series([f"row {number}" for number in rated.index], index=rated.index)
    items, groups = (
        sheet.cells[column].where(sheet.cells[column] != "", rows) if column else rows
        for column in (sheet.item, sheet.group)
    )
    if sheet.group is None:
        groups = pd.Series(range(len(rows)))
    index = pd.Index(items, name=sheet.item)
    return Ratings(
        answers.set_axis(index),
        levels,
        nominal,
        None if truth is None else truth.set_axis(index),
        groups.set_axis(index),
        tuple(notes),
    )


def _answer(table: Table, cell: str) -> str:
    """One spelling for each answer: `3,0` is `3`, and `Adenoma` is `adenoma`."""
    if (number := table.number_if_any(cell)) is not None:
        return f"{number + 0:.15g}"
    word = " ".join(unicodedata.normalize("NFKC", cell).casefold().split())
    return _SPELLINGS.get(word, word)


def _given(answers: pd.DataFrame) -> list[str]:
    return sorted(answers.stack().dropna().unique())


def _stated_scale(table: Table, scale: str) -> dict[str, float]:
    if ends := _RANGE.fullmatch(scale.strip()):
        levels: Sequence[object] = range(int(ends[1]), int(ends[2]) + 1)
    else:
        levels = [_answer(table, word.strip()) for word in scale.split(",") if word.strip()]
    if not 2 <= len(levels) <= MAX_LEVELS or len(set(levels)) < len(levels):
        raise UserError(
            f"The scale {scale} needs 2 to {MAX_LEVELS} different answers: 1-5, say, "
            "or low,mid,high."
        )
    words = [str(level) for level in levels]
    numbers = {word: n for word in words if (n := table.number_if_any(word)) is not None}
    return numbers if len(numbers) == len(words) else {w: float(i) for i, w in enumerate(words, 1)}


def _classes(table: Table, answers: pd.DataFrame, refuse: _Refusal) -> dict[str, float]:
    for reader in answers:
        own, rest = _given(answers[[reader]]), _given(answers.drop(columns=reader))
        if len(own) > 1 and rest and set(own).isdisjoint(rest):
            raise UserError(
                f"{table.name}: the column {reader} ({some(own, 3)}) shares no answer with the "
                "others. Name the readers with --readers, or list the classes with --scale."
            )
    classes = _given(answers)
    fractions = [word for word in classes if (table.number_if_any(word) or 0) % 1]
    if fractions and any(table.number_if_any(word) is None for word in classes):
        cause = "looks like a summary. Delete the row, or list the classes with --scale"
        refuse(answers.isin(fractions), cause)
    if len(classes) > MAX_LEVELS:
        raise UserError(f"{table.name} has {len(classes)} classes; the limit is {MAX_LEVELS}.")
    return {word: float(code) for code, word in enumerate(classes)}


def _whole_grades(answers: pd.DataFrame, refuse: _Refusal) -> dict[str, float]:
    whole = {word: int(word) for word in _given(answers) if re.fullmatch(r"-?\d+", word, re.ASCII)}
    refuse(
        ~answers.isin(list(whole)),
        "is not a whole number. For classes use --nominal; for other grades, list them in order "
        "with --scale; to leave a column out, name the others with --readers",
    )
    low, high = min(whole.values()), max(whole.values())
    # A code for "missing", such as 99, or a column of ages would pass for a long scale.
    if high - low >= min(MAX_LEVELS, max(11, 2 * len(whole))):
        far = [word for word, grade in whole.items() if grade == max(low, high, key=abs)]
        cause = f"makes the scale {low} to {high}. If it is that long, say so with --scale"
        refuse(answers.isin(far), cause)
    return {str(grade): float(grade) for grade in range(low, high + 1)}


def _refuse(
    name: str, sheet: RatingsSheet, answers: pd.DataFrame, wrong: pd.DataFrame, cause: str
) -> None:
    found = answers.where(wrong).stack().dropna()
    if not found.empty:
        row, reader = found.index[0]
        more = f" ({len(found)} cells in all)" if len(found) > 1 else ""
        place = sheet.places.get((row, reader), f"row {row}, column {reader}")
        raise UserError(f"{name}, {place}: {found.iloc[0]} {cause}{more}.")


def _account(sheet: RatingsSheet, levels: dict[str, float], nominal: bool) -> list[str]:
    roles = {"Items": sheet.item, "Truth": sheet.truth, "Resampled by": sheet.group}
    return [
        f"Readers: {some(sheet.readers, 30)}.",
        *(f"{role}: {header}." for role, header in roles.items() if header),
        f"{'Classes' if nominal else 'Scale'}: {some(levels, 12)}.",
    ]
