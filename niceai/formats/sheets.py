"""Text tables and workbooks as people save them, read as rectangles of text.

Every cell is trimmed text and an empty one is `""`, so an id keeps its leading zeros.
"""

import codecs
import csv
import datetime
import io
import itertools
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Final

import python_calamine as calamine
from defusedxml import ElementTree

from niceai.errors import UserError
from niceai.formats.spreadsheet import unguard

TABLE_SUFFIXES: Final = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_TABLE_BYTES: Final = 200_000_000
"""Also the most that a workbook may expand to."""
MAX_ROWS: Final = 1_000_000
MAX_CELLS: Final = 20_000_000

Grid = list[list[str]]
"""A rectangle of cells; `grid[i]` is the row that a spreadsheet numbers `i + 1`."""
_Merged = tuple[tuple[int, int], tuple[int, int]]
"""The row and column of a merged cell's first and last corner."""

CODE_PAGES: Final = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp874": "Thai",
    "cp949": "Korean",
    "cp932": "Japanese",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
}
"""The encodings in which Windows saves plain text."""

_ZIP: Final = b"PK\x03\x04"
_OLD_OFFICE: Final = b"\xd0\xcf\x11\xe0"
_ODS: Final = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_SAVE_AS: Final = 'In Excel, choose Save As and then "CSV UTF-8" or "Excel Workbook (.xlsx)".'
_DELIMITERS: Final = "\t;,|"
_KEPT_AS_TEXT: Final = re.compile(r'="([^"]*)"')


@dataclass(frozen=True)
class Book:
    sheets: dict[str, Grid]
    """Each visible sheet that holds anything, by title. A text file has one."""
    code_page: str | None = None
    """Of a text file that is not Unicode, and has letters beyond ASCII."""
    notes: tuple[str, ...] = ()
    widths: tuple[int, ...] = ()
    """Of a text file: how many cells each of its rows was written with."""


def read_book(source: Path | bytes, name: str | None = None, code_page: str | None = None) -> Book:
    """The raw cells of a file: titles, empty rows and all.

    `name` is what messages call the file; by default, the name in its path. `code_page` is one
    of `CODE_PAGES`, for text that is not Unicode; by default, the likeliest.
    """
    name = name_of(source, name)
    content = _read_limited(source, name)
    notes: tuple[str, ...]
    widths: tuple[int, ...]
    if content.startswith((_ZIP, _OLD_OFFICE)):
        sheets, code_page, notes, widths = _workbook(content, name), None, (), ()
    else:
        _check_size(max(content.count(b"\n"), content.count(b"\r")), 0, name)
        text, encoding = decode_text(content, name, code_page)
        sheets = {name: _delimited(text, name)}
        widths = tuple(map(len, sheets[name]))
        code_page = encoding if encoding in CODE_PAGES and not text.isascii() else None
        notes = (_letters_note(text, code_page, name),) if code_page else ()
    filled = {
        title: _rectangle(grid, name) for title, grid in sheets.items() if any(map(any, grid))
    }
    if not filled:
        raise UserError(f"{name} is empty.")
    return Book(filled, code_page, notes, widths)


def read_grid(source: Path | bytes, name: str | None = None) -> Grid:
    """The raw cells of the first sheet that holds any."""
    return next(iter(read_book(source, name).sheets.values()))


def decode_text(content: bytes, name: str, code_page: str | None = None) -> tuple[str, str]:
    """A file's text, and the encoding that it was found to have."""
    pages = [code_page] if code_page in CODE_PAGES else list(CODE_PAGES)
    for encoding in likely_encodings(content, pages):
        with suppress(UnicodeDecodeError):
            if "\0" not in (text := content.decode(encoding)):
                return text, encoding
    kind = f"{CODE_PAGES[code_page]} text" if code_page in CODE_PAGES else "text"
    raise UserError(f"{name} is neither {kind} nor a workbook.")


def likely_encodings(content: bytes, code_pages: Sequence[str]) -> Iterator[str]:
    """Unicode, and then the code pages in the library's order of likelihood."""
    yield (
        "utf_16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf_8_sig"
    )
    import chardet

    # The library judges by language, so it is not shown the English headers, ids and file names.
    lines = itertools.islice((line for line in io.BytesIO(content) if not line.isascii()), 1000)
    cells = (cell for cell in re.split(rb'[\0-\x1f;,"<>]', b"".join(lines)) if not cell.isascii())
    found = chardet.detect_all(
        b" ".join(cells),
        ignore_threshold=True,
        include_encodings=code_pages,
        compat_names=False,
        no_match_encoding=code_pages[0],
        empty_input_encoding=code_pages[0],
    )
    names = (str(each["encoding"]).replace("big5hkscs", "cp950") for each in found)
    yield from (name for name in names if name in code_pages)


def check_bytes(size: int, name: str) -> None:
    """Refuse a table or an annotation file that is too large, before it is read."""
    if size > MAX_TABLE_BYTES:
        raise UserError(f"{name} is over the limit of {MAX_TABLE_BYTES // 10**6} MB a table.")


def name_of(source: Path | bytes, name: str | None) -> str:
    """What messages call the file."""
    return name or (source.name if isinstance(source, Path) else "The table")


def _read_limited(source: Path | bytes, name: str) -> bytes:
    """The bytes of a table, refused unread when there are too many."""
    try:
        check_bytes(source.stat().st_size if isinstance(source, Path) else len(source), name)
        return source.read_bytes() if isinstance(source, Path) else source
    except OSError as error:
        raise UserError(f"{name} cannot be read: {error.strerror}.") from error


def _letters_note(text: str, code_page: str, name: str) -> str:
    """Show the letters that depend on the code page. Whole cells could give a diagnosis away."""
    letters = " ".join(sorted(letter for letter in set(text) if not letter.isascii())[:30])
    return f"{name} was read as {CODE_PAGES[code_page]} text, which gives the letters {letters}."


def _delimited(text: str, name: str) -> Grid:
    # Spreadsheets take a first line of "sep=;" as an instruction, and do not number it.
    if stated := re.match(r'"?sep=(.)"?(\r\n|\r|\n)', text, re.IGNORECASE):
        delimiter, text = stated[1], text[stated.end() :]
    else:
        delimiter = max(_DELIMITERS, key=lambda candidate: _rows_split_alike(text, candidate))
    _check_size(0, text.count(delimiter) + text.count("\n"), name)
    grid: Grid = []
    # Equal cells share one string, since most columns hold a few words many times over.
    tidy = lru_cache(10_000)(_tidy)
    try:
        for row in _split(text, delimiter, strict=True):
            grid.append(list(map(tidy, row)))
    except csv.Error as error:
        # A quotation mark that is never closed makes a long cell too, but of short lines.
        longest = csv.field_size_limit()
        if "field limit" in str(error) and max(map(len, text.splitlines())) > longest:
            cause = f"a cell is over the limit of {longest:,} characters"
        else:
            cause = "a quotation mark is out of place or never closed"
        raise UserError(f"{name}, row {len(grid) + 1}: {cause}.") from error
    return grid


def _split(text: str, delimiter: str, *, strict: bool) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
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
    try:
        parts, styles = _parts(content, name) if content.startswith(_ZIP) else ([], b"")
        book = calamine.load_workbook(io.BytesIO(content))
        sheets, rows, cells = [], 0, 0
        merges = "content.xml" not in parts  # The library finds none in an ods file.
        for about in book.sheets_metadata:
            if about.visible == calamine.SheetVisibleEnum.Visible:
                sheets.append(sheet := book.get_sheet_by_name(about.name, load_merged_cells=merges))
                last_row, last_column = sheet.end or (-1, -1)
                rows, cells = rows + last_row + 1, cells + (last_row + 1) * (last_column + 1)
                _check_size(rows, cells, name)
        grids = {sheet.name: _cells(sheet) for sheet in sheets}
        if re.search(rb'formatCode="00+"', styles):
            _restore_leading_zeros(content, grids)
        if merges:
            for sheet in sheets:
                _fill_merged(sheet.merged_cell_ranges, grids[sheet.name])
        else:
            _mend_ods(content, grids)
    except UserError:
        raise
    except calamine.PasswordError as error:
        raise UserError(f"{name} is protected by a password. Save a copy without one.") from error
    except Exception as error:  # The zip, XML and workbook parsers each raise their own.
        if "limit" in str(error):
            raise _too_large(name) from error
        raise UserError(f"{name} is damaged or is not a workbook. {_SAVE_AS}") from error
    return grids


def _parts(content: bytes, name: str) -> tuple[list[str], bytes]:
    """The names of a zipped workbook's parts, and its number formats if it is an xlsx."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_TABLE_BYTES:
            raise UserError(f"{name} expands past the limit of {MAX_TABLE_BYTES // 10**6} MB.")
        parts = archive.namelist()
        for part in (part for part in parts if re.fullmatch(r"xl/worksheets/[^/]+\.xml", part)):
            _check_extent(archive, part, name)
        return parts, archive.read("xl/styles.xml") if "xl/styles.xml" in parts else b""


def _check_extent(archive: zipfile.ZipFile, part: str, name: str) -> None:
    """calamine would fill gigabytes with the empty cells before a stray value, and then refuse."""

    def cells_up_to(corners: list[tuple[bytes, bytes]]) -> int:
        columns = (
            sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
            for letters in {letters for letters, _ in corners}
        )
        return max(columns, default=0) * max((int(row) for _, row in corners), default=0)

    with archive.open(part) as sheet:
        start = sheet.read(4096)
        # The stated extent also covers cells that are only formatted.
        if cells_up_to(re.findall(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', start)) > MAX_CELLS:
            filled = re.findall(rb'<c r="([A-Z]+)(\d+)"[^>]*><[fiv]', start + sheet.read())
            _check_size(0, cells_up_to(filled), name)


def _cells(sheet: calamine.CalamineSheet) -> Grid:
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    return [list(map(_cell_text, row)) for row in rows]


def _cell_text(value: object) -> str:
    match value:
        case calamine.CellError():
            return value.value
        case bool():
            return str(value).lower()
        case datetime.datetime() if value.time() == datetime.time():
            return value.date().isoformat()
        case float() if abs(value) >= 1e15:  # A spreadsheet has lost the digits after the 15th.
            return f"{value:.14E}"
        case float() if value.is_integer():
            return str(int(value))
        case _:
            return unguard(str(value).strip())


def _mend_ods(content: bytes, grids: dict[str, Grid]) -> None:
    """calamine gives neither an ods file's merged cells nor the zeros that a format shows."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        document = archive.read("content.xml")
    if not re.search(rb'number-rows-spanned="(?!1")|:value="\d+"[^>]*><text:p>0\d+<', document):
        return
    for sheet in ElementTree.fromstring(document).iter(f"{_ODS}table"):
        grid, top = grids.get(sheet.get(f"{_ODS}name", ""), []), 0
        merged: list[_Merged] = []
        for row in sheet.iter(f"{_ODS}table-row"):
            left, bottom = 0, top + int(row.get(f"{_ODS}number-rows-repeated", 1))
            for cell in row:
                right = left + int(cell.get(f"{_ODS}number-columns-repeated", 1))
                if re.fullmatch(r"0\d+", shown := cell.findtext("{*}p", "")):
                    for cells in grid[top:bottom]:
                        cells[left:right] = [shown] * len(cells[left:right])
                if below := int(cell.get(f"{_ODS}number-rows-spanned", 1)) - 1:
                    merged.append(((top, left), (top + below, left)))
                left = right
            top = bottom
        _fill_merged(merged, grid)


def _fill_merged(merged: Iterable[_Merged], grid: Grid) -> None:
    """A patient's id merged down the rows of their polyps belongs to each of those rows."""
    for (top, left), (bottom, _) in merged:
        for row in grid[top + 1 : bottom + 1]:
            row[left : left + 1] = grid[top][left : left + 1]


def _restore_leading_zeros(content: bytes, grids: dict[str, Grid]) -> None:
    """The format "0000" is how a workbook shows an id's zeros, and calamine gives no formats."""
    import openpyxl

    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        for title, grid in ((title, grid) for title, grid in grids.items() if grid):
            formatted = book[title].iter_rows(1, len(grid), 1, len(grid[0]))
            for row, cells in zip(grid, formatted, strict=False):
                for i, cell in enumerate(cells):
                    if row[i].isdigit() and set(cell.number_format or "") == {"0"}:
                        row[i] = row[i].zfill(len(cell.number_format))


def _rectangle(grid: Grid, name: str) -> Grid:
    width = max(map(len, grid))
    _check_size(len(grid), len(grid) * width, name)
    return [row + [""] * (width - len(row)) for row in grid]


def _check_size(rows: int, cells: int, name: str) -> None:
    if rows > MAX_ROWS or cells > MAX_CELLS:
        raise _too_large(name)


def _too_large(name: str) -> UserError:
    return UserError(f"{name} is over the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells.")
