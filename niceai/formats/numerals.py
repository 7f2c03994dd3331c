"""Numbers as people write them in a cell, with a decimal point or a decimal comma."""

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import Final

_NUMBER: Final = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_MAYBE_THOUSANDS: Final = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_DECIMAL: Final = re.compile(r"[+-]?\d+([.,])\d+")
_GROUPED: Final = re.compile(r"[+-]?[1-9]\d{0,2}([ ,.'\u2019])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")
_MISSING: Final = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "-", "\u2013", "\u2014"})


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


def could_be_thousands(cell: str) -> bool:
    """Whether a cell, such as "1,234", needs the decimal mark to be known."""
    return bool(_MAYBE_THOUSANDS.fullmatch(cell))


def decimal_mark_of(cells: Iterable[str]) -> str | None:
    """The decimal mark that these cells show, unless they show both or neither."""
    marks = {
        match[1]
        for cell in cells
        if (match := _DECIMAL.fullmatch(cell)) and not could_be_thousands(cell)
    }
    return marks.pop() if len(marks) == 1 else None
