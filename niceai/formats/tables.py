"""CSV, TSV and xlsx as people save them, read as text cells.

Every cell is trimmed text and an empty one is `""`, so an id keeps its leading zeros. Rows keep the
numbers that a spreadsheet shows beside them.
"""

import csv
import datetime
import io
import itertools
import math
import re
import unicodedata
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Final

from niceai.errors import UserError, some
from niceai.formats.spreadsheet import unguard

if TYPE_CHECKING:
    from openpyxl.worksheet.worksheet import Worksheet

TABLE_SUFFIXES: Final = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")
MAX_TABLE_BYTES: Final = 200_000_000
"""Also the most that a workbook may expand to."""
MAX_ROWS: Final = 1_000_000
MAX_CELLS: Final = 20_000_000

Grid = list[list[str]]
"""A rectangle of cells; `grid[i]` is the row that a spreadsheet numbers `i + 1`."""

_SAVE_AS: Final = 'In Excel, choose Save As and then "CSV UTF-8" or "Excel Workbook (.xlsx)".'
_DELIMITERS: Final = "\t;,|"
_HEADER_WITHIN: Final = 50
_KEPT_AS_TEXT: Final = re.compile(r'="([^"]*)"')
_NUMBER: Final = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_MAYBE_THOUSANDS: Final = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_DECIMAL: Final = re.compile(r"[+-]?\d+([.,])\d+")
_GROUPED: Final = re.compile(r"[+-]?[1-9]\d{0,2}([ ,.'\u2019])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")
_MISSING: Final = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "-", "\u2013", "\u2014"})


@dataclass(frozen=True)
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

    def number(self, cell: str) -> float | None:
        """A cell as a number, read with the decimal mark that the rest of this table shows."""
        return parse_number(cell, self._decimal_mark if _MAYBE_THOUSANDS.fullmatch(cell) else None)

    @cached_property
    def _decimal_mark(self) -> str | None:
        marks = {
            match[1]
            for row in self.rows
            for cell in row.cells
            if (match := _DECIMAL.fullmatch(cell)) and not _MAYBE_THOUSANDS.fullmatch(cell)
        }
        return marks.pop() if len(marks) == 1 else None


def read_sheets(source: Path | bytes, name: str | None = None) -> dict[str, Grid]:
    """The raw cells of each visible sheet that holds any, by sheet name. A text file has one.

    `name` is what messages call the file; by default, the name in its path.
    """
    name = _name_of(source, name)
    content = read_limited(source, name)
    if content.startswith(b"PK\x03\x04"):
        sheets = _workbook(content, name)
    elif content.startswith(b"\xd0\xcf\x11\xe0"):
        raise UserError(f"{name} is an old or password-protected Excel file. {_SAVE_AS}")
    else:
        sheets = {name: _delimited(content, name)}
    filled = {
        title: _rectangle(grid, name) for title, grid in sheets.items() if any(map(any, grid))
    }
    if not filled:
        raise UserError(f"{name} is empty.")
    return filled


def read_grid(source: Path | bytes, name: str | None = None) -> Grid:
    """The raw cells of the first sheet that holds any: titles, empty rows and all."""
    return next(iter(read_sheets(source, name).values()))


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
    name = _name_of(source, name)
    sheets = read_sheets(source, name)
    titles = [title for title in sheets if sheet is None or title.casefold() == sheet.casefold()]
    if not titles:
        raise UserError(f"{name} has no sheet {sheet}. It has: {some(sheets)}.")
    found = {title: _find_header(sheets[title], known) for title in titles}
    title = max(titles, key=lambda title: found[title][0])
    table = table_at(sheets[title], found[title][1], name)
    return replace(table, sheet=title) if len(sheets) > 1 else table


def table_at(grid: Grid, header: int, name: str) -> Table:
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


def is_missing(cell: str) -> bool:
    """Whether a cell is empty or says so: NA, N/A, NaN, NULL or a dash."""
    return cell.casefold() in _MISSING


def parse_number(cell: str, decimal_mark: str | None = None) -> float | None:
    """A number with a decimal point or comma, or None for a missing one.

    Raises ValueError, with words that can follow the cell in a message, for anything else and for
    "1,234" when `decimal_mark` does not say how to read it.
    """
    if is_missing(cell):
        return None
    text = unicodedata.normalize("NFKC", cell).replace("\u2212", "-")
    if unclear := _MAYBE_THOUSANDS.fullmatch(text):
        if unclear[1] == "," and decimal_mark is None:
            raise ValueError(f"could be {text.replace(',', '')} or {text.replace(',', '.')}")
        if decimal_mark not in (None, unclear[1]):
            text = text.replace(unclear[1], "")
    elif grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    text = text.replace(",", ".")
    if not _NUMBER.fullmatch(text) or not math.isfinite(value := float(text)):
        raise ValueError("is not a number")
    return value


def check_bytes(size: int, name: str) -> None:
    """Refuse a table or an annotation file that is too large, before it is read."""
    if size > MAX_TABLE_BYTES:
        raise UserError(f"{name} is over the limit of {MAX_TABLE_BYTES // 10**6} MB a table.")


def read_limited(source: Path | bytes, name: str) -> bytes:
    """The bytes of a table, refused unread when there are too many."""
    try:
        check_bytes(source.stat().st_size if isinstance(source, Path) else len(source), name)
        return source.read_bytes() if isinstance(source, Path) else source
    except OSError as error:
        raise UserError(f"{name} cannot be read: {error.strerror}.") from error


def _name_of(source: Path | bytes, name: str | None) -> str:
    return name or (source.name if isinstance(source, Path) else "The table")


def _delimited(content: bytes, name: str) -> Grid:
    not_text = UserError(f"{name} is neither UTF-8 text nor an xlsx workbook. {_SAVE_AS}")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise not_text from error
    if "\0" in text:
        raise not_text
    _check_size(max(text.count("\n"), text.count("\r")), 1, name)
    # Spreadsheets take a first line of "sep=;" as an instruction, and do not number it.
    if stated := re.match(r'"?sep=(.)"?(\r\n|\r|\n)', text, re.IGNORECASE):
        delimiter, text = stated[1], text[stated.end() :]
    else:
        delimiter = max(_DELIMITERS, key=lambda candidate: _rows_split_alike(text, candidate))
    grid: Grid = []
    try:
        for row in _split(text, delimiter, strict=True):
            grid.append([_unguard(cell.strip()) for cell in row])
    except csv.Error as error:
        raise UserError(
            f"{name}, row {len(grid) + 1}: a quotation mark is out of place or never closed."
        ) from error
    return grid


def _split(text: str, delimiter: str, *, strict: bool) -> Iterator[list[str]]:
    lines = (line.group() for line in re.finditer(r"[^\r\n]*(\r\n|\r|\n)|[^\r\n]+", text))
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _rows_split_alike(text: str, delimiter: str) -> int:
    """How many of the first rows `delimiter` cuts into the same number of cells.

    `csv.Sniffer` is misled by a title line and by decimal commas.
    """
    rows = itertools.islice(filter(None, _split(text[:130_000], delimiter, strict=False)), 200)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _unguard(cell: str) -> str:
    """Undo the two ways of keeping a cell from being run as a formula or read as a number."""
    return kept[1] if (kept := _KEPT_AS_TEXT.fullmatch(cell)) else unguard(cell)


def _workbook(content: bytes, name: str) -> dict[str, Grid]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_TABLE_BYTES:
                raise UserError(f"{name} expands past the limit of {MAX_TABLE_BYTES // 10**6} MB.")
        with warnings.catch_warnings(action="ignore"):
            workbook = openpyxl.load_workbook(io.BytesIO(content), data_only=True)
    except UserError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise.
        raise UserError(f"{name} is damaged or is not an xlsx workbook. {_SAVE_AS}") from error
    visible = (sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible")
    return {sheet.title: _sheet(sheet, name) for sheet in visible}


def _sheet(sheet: "Worksheet", name: str) -> Grid:
    _check_size(sheet.max_row, sheet.max_column, name)
    grid = [[_cell_text(c.value, c.number_format) for c in row] for row in sheet.iter_rows()]
    # A patient's id merged down the rows of their polyps belongs to each of those rows.
    for merged in sheet.merged_cells.ranges:
        for row in grid[merged.min_row : merged.max_row]:
            row[merged.min_col - 1] = grid[merged.min_row - 1][merged.min_col - 1]
    return grid


def _cell_text(value: object, number_format: str) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case datetime.datetime() if value.time() == datetime.time():
            return value.date().isoformat()
        case int() | float() if float(value).is_integer():
            # The format "0000" is how a workbook shows an id's leading zeros.
            return str(int(value)).zfill(len(number_format) if set(number_format) == {"0"} else 0)
        case _:
            return unguard(str(value).strip())


def _rectangle(grid: Grid, name: str) -> Grid:
    width = max(map(len, grid))
    _check_size(len(grid), width, name)
    return [row + [""] * (width - len(row)) for row in grid]


def _check_size(rows: int, columns: int, name: str) -> None:
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise UserError(f"{name} is over the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells.")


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
