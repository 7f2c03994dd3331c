"""The table in a sheet: its header, found below any titles, and its rows.

Rows keep the numbers that a spreadsheet shows beside them.
"""

import itertools
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Final

from niceai.errors import UserError, some
from niceai.formats.numerals import could_be_thousands, decimal_mark_of, parse_number
from niceai.formats.sheets import Grid, name_of, read_sheets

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
    sheet: str | None = None
    """Its title, when the workbook has several."""

    @property
    def notes(self) -> list[str]:
        """What somebody who imports it should know."""
        others = "To import another, save it as a file of its own."
        return (
            [f'Of {self.name}, only the sheet "{self.sheet}" was read. {others}']
            if self.sheet
            else []
        )

    def number(self, cell: str) -> float | None:
        """A cell as a number, read with the decimal mark that the rest of this table shows."""
        return parse_number(cell, self._decimal_mark if could_be_thousands(cell) else None)

    @cached_property
    def _decimal_mark(self) -> str | None:
        return decimal_mark_of(cell for row in self.rows for cell in row.cells)


def read_table(
    source: Path | bytes,
    name: str | None = None,
    *,
    known: Callable[[str], object] = lambda _: False,
    sheet: str | None = None,
) -> Table:
    """The table in a file, found below any titles.

    `known` says whether a cell is a header that the caller expects. The sheet and the row with the
    most of those win; with none, the header is the first row that is as wide as the table.
    """
    name = name_of(source, name)
    sheets = read_sheets(source, name)
    titles = [title for title in sheets if sheet is None or title.casefold() == sheet.casefold()]
    if not titles:
        raise UserError(f"{name} has no sheet {sheet}. It has: {some(sheets)}.")
    found = {title: _find_header(sheets[title], known) for title in titles}
    title = max(titles, key=lambda title: found[title][0])
    table = _table_at(sheets[title], found[title][1], name)
    return replace(table, sheet=title) if len(sheets) > 1 else table


def _table_at(grid: Grid, header: int, name: str) -> Table:
    """The table whose header is `grid[header]`. A column with no header is called "column 3"."""
    used = [i for i in range(len(grid[header])) if any(row[i] for row in grid[header:])]
    return Table(
        name,
        tuple(" ".join(grid[header][i].split()) or f"column {i + 1}" for i in used),
        tuple(
            Row(number, tuple(row[i] for i in used))
            for number, row in enumerate(grid[header + 1 :], header + 2)
            if any(row) and row != grid[header]
        ),
        tuple(grid[header - 1][i] for i in used) if header else (),
    )


def header_key(header: str) -> str:
    """A header without its case, spacing and punctuation: "Colour Type-1" is "colortype1"."""
    folded = unicodedata.normalize("NFKC", header).casefold().replace("colour", "color")
    return "".join(filter(str.isalnum, folded))


def _find_header(grid: Grid, known: Callable[[str], object]) -> tuple[int, int]:
    """How many known headers the header row holds, and its index."""
    top = list(itertools.islice((i for i, row in enumerate(grid) if any(row)), _HEADER_WITHIN))
    widths = {i: sum(map(bool, grid[i])) for i in top}
    usual = sorted(widths.values())[len(widths) // 2]
    # One less than usual, because the header over a column of row names is often left empty.
    wide = [i for i in top if widths[i] >= max(usual - 1, min(usual, 2))]
    hits = {i: len({cell for cell in grid[i] if cell and known(cell)}) for i in top}
    best = max(top, key=lambda i: (hits[i], i in wide))
    # A single known word is as likely to be a title's or a value as a header.
    header = best if hits[best] > 1 or usual == 1 else wide[0]
    return hits[header], header
