"""The table in a sheet: its header, found below any titles, and its rows.

Rows keep the numbers that a spreadsheet shows beside them.
"""

import itertools
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Final

from niceai.errors import UserError, some
from niceai.formats.numerals import could_be_thousands, decimal_mark_of, parse_number
from niceai.formats.questions import LEAVE_OUT, ImportAnswers, Question
from niceai.formats.sheets import CODE_PAGES, Grid, name_of, read_book

_HEADER_WITHIN: Final = 50


@dataclass(frozen=True, slots=True)
class Row:
    """One row below the header: its number in the file, and a cell for each column."""

    number: int
    cells: tuple[str, ...]


@dataclass(frozen=True)
class Table:
    """The header and the rows that hold something. Columns that hold nothing are dropped."""

    name: str
    columns: tuple[str, ...]
    rows: tuple[Row, ...]
    above: tuple[str, ...] = ()
    """The cell over each header, where a group of columns is named."""
    file: str = ""
    sheet: str | None = None
    """Its title, when the workbook has several."""
    notes: tuple[str, ...] = ()
    """How the file was read, for the user to check."""
    code_page: str | None = None
    """Of a text file that is not Unicode, and has letters beyond ASCII."""
    overlong: frozenset[int] = frozenset()
    """The rows of a text file that run past its header, so that their cells may have slipped."""

    @property
    def key(self) -> str:
        """What an answer about this table calls it."""
        return f"{self.file}:{self.sheet}" if self.sheet else self.file

    def cells(self, fields: Sequence[str], *wanted: str) -> list[str]:
        """Those of the columns whose entry in `fields` is one of the `wanted`."""
        return [row.cells[i] for i, f in enumerate(fields) if f in wanted for row in self.rows]

    def number(self, cell: str) -> float | None:
        """A cell as a number, read with the decimal mark that the rest of this table shows."""
        return parse_number(cell, self._decimal_mark if could_be_thousands(cell) else None)

    def number_if_any(self, cell: str) -> float | None:
        """`number`, and None for a word."""
        try:
            return self.number(cell)
        except ValueError:
            return None

    @cached_property
    def _decimal_mark(self) -> str | None:
        return decimal_mark_of(cell for row in self.rows for cell in row.cells)


def read_tables(
    source: Path | bytes,
    name: str | None = None,
    *,
    known: Callable[[str], object] = lambda _: False,
    headed: bool = True,
    answers: ImportAnswers | None = None,
) -> list[Table]:
    """The table of each sheet of a file, found below any titles.

    `known` says whether a cell is a header that the caller expects. The row with the most of those
    wins; with none, the header is the first row that is as wide as the table. Unless `headed`,
    that row is data too.
    """
    name = name_of(source, name)
    book = read_book(source, name, answers.given.get("encoding") if answers else None)
    if answers and book.code_page:
        text = f"{name} does not say which alphabet it is in. If its letters are wrong, choose it:"
        answers.to(Question("encoding", text, CODE_PAGES, book.code_page))
    tables = []
    for title, grid in book.sheets.items():
        table = _table_at(grid, header := _find_header(grid, known), name, headed=headed)
        if book.widths and (width := book.widths[header]) < len(grid[header]):
            overlong = (number for number, row in enumerate(grid, 1) if any(row[width:]))
            table = replace(table, overlong=frozenset(overlong))
        if len(book.sheets) > 1:
            table = replace(table, name=f"{name}, sheet {title}", sheet=title)
        tables.append(replace(table, file=name, notes=book.notes, code_page=book.code_page))
    return tables


def read_table(
    source: Path | bytes,
    name: str | None = None,
    *,
    known: Callable[[str], object] = lambda _: False,
    sheet: str | None = None,
    headed: bool = True,
) -> Table:
    """The table of one sheet: the one that is named, or the first with the most known headers."""
    tables = read_tables(source, name, known=known, headed=headed)
    if sheet is None or not tables[0].sheet:
        return max(tables, key=lambda table: sum(bool(known(c)) for c in set(table.columns)))
    titles = {str(table.sheet).casefold(): table for table in tables}
    if sheet.casefold() not in titles:
        listed = some(table.sheet for table in tables)
        raise UserError(f"{tables[0].file} has no sheet {sheet}. It has: {listed}.")
    return titles[sheet.casefold()]


def wanted(tables: list[Table], answers: ImportAnswers) -> list[Table]:
    """Several tables are all read, unless the user leaves some out."""
    choices = {"read": "Import it", LEAVE_OUT: "Leave it out"}
    return [
        table
        for table in tables
        if not tables[1:] or answers.to(Question(table.key, table.name, choices, "read")) == "read"
    ]


def confirm_letters(
    name: str, code_page: str | None, cells: Iterable[str], answers: ImportAnswers
) -> None:
    """Ask for the alphabet if it would decide how these cells are spelt. A guess is often wrong."""
    if code_page in CODE_PAGES and not all(cell.isascii() for cell in cells):
        text = (
            f"{name} has letters beyond A to Z in ids, names, histology or exclusions, and does "
            "not say which alphabet it is in. Which is it?"
        )
        answers.to(Question("encoding", text, CODE_PAGES))


def _table_at(grid: Grid, header: int, name: str, *, headed: bool) -> Table:
    """The table whose header is `grid[header]`. A column with no header is called "column 3"."""
    headers = grid[header] if headed else [""] * len(grid[header])
    first = header + 1 if headed else header
    used = [i for i in range(len(headers)) if any(row[i] for row in grid[header:])]
    # A header is repeated where tables were pasted together, but readers 1, 2, 3 can grade 1, 2, 3.
    repeated = headers if any(cell and not cell.isdigit() for cell in headers) else None
    return Table(
        name,
        tuple(" ".join(headers[i].split()) or f"column {i + 1}" for i in used),
        tuple(
            Row(number, tuple(row[i] for i in used))
            for number, row in enumerate(grid[first:], first + 1)
            if any(row) and row != repeated
        ),
        tuple(grid[header - 1][i] for i in used) if header else (),
    )


def side_by_side(table: Table) -> list[slice]:
    """The columns of each table in a sheet: one starts where the first headers come again."""
    keys = [header.casefold() for header in table.columns]
    starts = [i for i, key in enumerate(keys) if key == keys[0]]
    if len(starts) > 1 and keys[1:2] != keys[starts[1] + 1 : starts[1] + 2]:
        starts = [0]
    return [slice(*span) for span in itertools.pairwise([*starts, len(keys)])]


def header_key(header: str) -> str:
    """A header without its case, spacing and punctuation: "Colour Type-1" is "colortype1"."""
    folded = unicodedata.normalize("NFKC", header).casefold().replace("colour", "color")
    return "".join(filter(str.isalnum, folded))


def _find_header(grid: Grid, known: Callable[[str], object]) -> int:
    top = list(itertools.islice((i for i, row in enumerate(grid) if any(row)), _HEADER_WITHIN))
    widths = {i: sum(map(bool, grid[i])) for i in top}
    usual = sorted(widths.values())[len(widths) // 2]
    # One less than usual, because the header over a column of row names is often left empty.
    wide = [i for i in top if widths[i] >= max(usual - 1, min(usual, 2))]
    hits = {i: len({cell for cell in grid[i] if cell and known(cell)}) for i in top}
    best = max(top, key=lambda i: (hits[i], i in wide))
    # A single known word is as likely to be a title's or a value as a header.
    return best if hits[best] > 1 or usual == 1 else wide[0]
