"""Tables written so that a spreadsheet shows users' text as text."""

from __future__ import annotations

import re
from io import BytesIO
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

# Text that already starts with apostrophes gets one more, so that the guard can be undone exactly.
_RISKY = re.compile(r"'*[=+\-@\t\r]")


def guard(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _RISKY.match(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and _RISKY.match(text) else text


def to_csv(table: pd.DataFrame) -> bytes:
    """UTF-8 with a byte-order mark, without which Excel misreads Korean."""
    text: str = _guarded(table).to_csv(index=False, lineterminator="\r\n")
    return text.encode("utf-8-sig")


def to_xlsx(table: pd.DataFrame) -> bytes:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    file = BytesIO()
    _guarded(table).replace(ILLEGAL_CHARACTERS_RE, " ", regex=True).to_excel(file, index=False)
    return file.getvalue()


def _guarded(table: pd.DataFrame) -> pd.DataFrame:
    def cell(value: object) -> object:
        return guard(value) if isinstance(value, str) else value

    return table.apply(
        lambda column: column if column.dtype.kind in "biuf" else column.astype(object).map(cell)
    ).rename(columns=cell)
