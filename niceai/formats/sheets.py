"""CSV, TSV and xlsx as people save them, read as rectangles of text.

Every cell is trimmed text and an empty one is `""`, so an id keeps its leading zeros.
"""

import csv
import datetime
import io
import itertools
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Final

from niceai.errors import UserError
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
_KEPT_AS_TEXT: Final = re.compile(r'="([^"]*)"')


def read_sheets(source: Path | bytes, name: str | None = None) -> dict[str, Grid]:
    """The raw cells of each visible sheet that holds any, by sheet name. A text file has one.

    `name` is what messages call the file; by default, the name in its path.
    """
    name = name_of(source, name)
    content = _read_limited(source, name)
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


def check_bytes(size: int, name: str) -> None:
    """Refuse a table or an annotation file that is too large, before it is read."""
    if size > MAX_TABLE_BYTES:
        raise UserError(f"{name} is over the limit of {MAX_TABLE_BYTES // 10**6} MB a table.")


def _read_limited(source: Path | bytes, name: str) -> bytes:
    """The bytes of a table, refused unread when there are too many."""
    try:
        check_bytes(source.stat().st_size if isinstance(source, Path) else len(source), name)
        return source.read_bytes() if isinstance(source, Path) else source
    except OSError as error:
        raise UserError(f"{name} cannot be read: {error.strerror}.") from error


def name_of(source: Path | bytes, name: str | None) -> str:
    """What messages call the file."""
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
    # Equal cells share one string, since most columns hold a few words many times over.
    tidy = lru_cache(10_000)(_tidy)
    try:
        for row in _split(text, delimiter, strict=True):
            grid.append(list(map(tidy, row)))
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


def _tidy(cell: str) -> str:
    """Trim a cell, and undo the two ways of keeping it from being run or read as a number."""
    cell = cell.strip()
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
