"""Named cells as values: which header means what, and how people write each kind of value."""

import datetime
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Final, TypeVar

from niceai.errors import UserError, some
from niceai.formats.numerals import is_missing
from niceai.formats.records import Problem, StatedBox
from niceai.formats.tables import Row, Table, header_key

T = TypeVar("T")

KEEP: Final = "other"
"""In a mapping of headers: this column means nothing to niceAI, whatever it is called."""
OF_PATIENT: Final = "patient_detail"
OF_LESION: Final = "lesion_detail"
"""Like `KEEP`, but the column stays with the patient or the lesion, and not with the case."""

BOX_HEADERS: Final = {
    "x": "left, xmin, x1, box x, bbox x",
    "y": "top, ymin, y1, box y, bbox y",
    "width": "w, box width, bbox width, bbox w",
    "height": "h, box height, bbox height, bbox h",
    "right": "xmax, x2",
    "bottom": "ymax, y2",
}
CASE_HEADERS: Final = {
    "case_id": "case, id, case no, case number, case name",
    "image": "file, file name, image file, image name, image path, image file name, path, "
    "file path, picture, photo, img, frame",
}

# A spreadsheet saves TRUE and FALSE in its own language.
_YES: Final = (
    "true yes y 1 1.0 x wahr ja vrai oui verdadero sí vero sì verdadeiro sim waar sant sand tosi "
    "prawda tak pravda ano igaz doğru evet истина да 예 네 はい 是"
)
_NO: Final = (
    "false no n 0 0.0 none falsch nein faux non falso não onwaar nee falskt falsk usann nej nei "
    "epätosi ei fałsz nie nepravda ne hamis yanlış yanliş hayır ложь нет 아니오 아니요 いいえ 否"
)
_YES_NO: Final = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
_TIME: Final = re.compile(r"[ T]\d{1,2}:\d\d.*")
_YEAR_FIRST: Final = re.compile(r"(\d{4})(?:\D{1,2}(\d\d?)\D{1,2}(\d\d?)\D?|(\d\d)(\d\d))")
_YEAR_LAST: Final = re.compile(r"(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4})")
_MONTH_NAMED: Final = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")


class UnclearColumns(UserError):
    """The headers do not say what an import needs to know. Mapping them would."""

    def __init__(
        self, message: str, columns: Mapping[str, str], *, unsure: Iterable[str] = ()
    ) -> None:
        super().__init__(message)
        self.columns = dict(columns) | dict.fromkeys(unsure, "")
        """Each header and what it is taken for so far: "" for those that are in question."""


def spellings(words: Mapping[str, str]) -> dict[str, str]:
    """From {name: "other, ways to write it"} to {`header_key` of each way: name}."""
    return {
        header_key(way): name
        for name, ways in words.items()
        for way in (name, *ways.split(","))
        if way
    }


def meanings(
    table: Table,
    understand: Callable[[str], str | None],
    fields: Iterable[str],
    mapping: Mapping[str, str],
) -> list[str]:
    """The field that each column holds, or `KEEP`. The user's `mapping` overrules the headers."""
    fields = [*fields, KEEP]
    chosen = {header_key(header): field for header, field in mapping.items()}
    if wrong := [field for field in chosen.values() if field not in fields]:
        raise UserError(f"A column cannot be {some(wrong)}. It can be: {some(fields, 99)}.")
    found = [chosen.get(header_key(c)) or understand(c) or KEEP for c in table.columns]

    def claim(i: int) -> tuple[bool, bool, bool]:
        key = header_key(table.columns[i])
        # Beside another name for the image, "frame" is that of a clip. Beside "bbox width", a
        # plain "width" may be the image's.
        own_name = key == header_key(found[i]) and key not in ("width", "height")
        return key in chosen, own_name, key != "frame"

    for field in sorted(set(found) - {KEEP, OF_PATIENT, OF_LESION}):
        rivals = [i for i, meaning in enumerate(found) if meaning == field]
        best = [i for i in rivals if claim(i) == max(map(claim, rivals))]
        if len(best) > 1:
            raise UnclearColumns(
                f"In {table.name}, more than one column could be {field}: "
                f"{some(table.columns[i] for i in best)}. Rename or map all but one.",
                dict(zip(table.columns, found, strict=True)),
                unsure=(table.columns[i] for i in best),
            )
        found = [KEEP if i in rivals and i not in best else f for i, f in enumerate(found)]
    # Without a corner, a width and a height are the image's or the patient's.
    return found if {"x", "y"} & set(found) else [KEEP if f in BOX_HEADERS else f for f in found]


class Cells:
    """One row by field. A bad cell reads as None and is noted, so a row tells all its faults."""

    def __init__(self, table: Table, row: Row, fields: Iterable[str], where: str) -> None:
        self.table, self.where = table, where
        self.cells = dict(zip(fields, row.cells, strict=True))
        self.faults: list[str] = []
        if row.number in table.overlong:
            self.faults.append(
                "it has more cells than the header: a cell with a comma needs quotes"
            )

    @property
    def problem(self) -> Problem | None:
        return Problem(self.where, "; ".join(self.faults)) if self.faults else None

    def text(self, field: str) -> str | None:
        """As typed: a reader may be called NA."""
        return self.cells.get(field) or None

    def value(self, field: str, parse: Callable[[str], T | None]) -> T | None:
        cell = self.cells.get(field, "")
        try:
            return None if is_missing(cell) else parse(cell)
        except ValueError as error:
            self.faults.append(f'{field} "{cell[:60]}" {error}')
            return None

    def box(self) -> StatedBox | None:
        faults = len(self.faults)
        number = {field: self.value(field, self._pixels) for field in BOX_HEADERS}
        if len(self.faults) > faults or all(value is None for value in number.values()):
            return None
        sides = number["width"], number["height"]
        for start, size, end in (("x", "width", "right"), ("y", "height", "bottom")):
            if (first := number[start]) is not None and (last := number[end]) is not None:
                number[size] = last - first
        x, y, width, height = (number[field] for field in ("x", "y", "width", "height"))
        if x is None or y is None or width is None or height is None:
            lacking = [field for field in ("x", "y", "width", "height") if number[field] is None]
            self.faults.append(f"the box has no {' or '.join(lacking)}")
            return None
        if 0 < width <= 1 and 0 < height <= 1 and min(width, height) < 1:
            self.faults.append("the box is in shares of the image, and must be in pixels")
            return None
        # Beside both corners, a width and a height that are not the box's are the image's.
        if sides[0] and sides[1] and max(abs(sides[0] - width), abs(sides[1] - height)) > 1:
            return StatedBox(x, y, width, height, image_size=(round(sides[0]), round(sides[1])))
        return StatedBox(x, y, width, height)

    def _pixels(self, cell: str) -> float | None:
        return self.table.number(cell.removesuffix("px").strip())


def yes_or_no(cell: str) -> bool:
    if (answer := _YES_NO.get(cell.casefold())) is None:
        raise ValueError("is neither yes nor no")
    return answer


def reason(cell: str) -> str | None:
    """For a column that holds a reason, which people also fill in with yes and no."""
    return {True: "no reason given", False: None, None: cell}[_YES_NO.get(cell.casefold())]


def one_of(words: Mapping[str, T]) -> Callable[[str], T]:
    """A parser for a cell that holds one of the keys, in any letter case."""

    def parse(cell: str) -> T:
        if header_key(cell) not in words:
            raise ValueError(f"is not one of: {some(words)}")
        return words[header_key(cell)]

    return parse


def date_reader(column: Iterable[str]) -> Callable[[str], datetime.date]:
    """A parser for this column's dates. Day or month first is taken from those that show it."""
    found = filter(None, (_YEAR_LAST.match(cell) for cell in column))
    orders = {int(m[1]) > 12 for m in found if max(int(m[1]), int(m[3])) > 12}

    def parse(cell: str) -> datetime.date:
        text = _TIME.sub("", cell).strip()
        if match := _YEAR_FIRST.fullmatch(text):
            return _date(*(int(part) for part in match.groups() if part))
        if match := _YEAR_LAST.fullmatch(text):
            first, second, year = int(match[1]), int(match[3]), int(match[4])
            if len(orders) != 1 and first != second and match[2] != ".":
                raise ValueError("could be day or month first: write dates like 2024-12-31")
            month_first = orders == {False}
            return _date(year, *((first, second) if month_first else (second, first)))
        for form in _MONTH_NAMED:
            with suppress(ValueError):
                words = " ".join(re.split(r"\W+", text))
                return datetime.datetime.strptime(words, form).date()  # noqa: DTZ007
        raise ValueError("is not a date like 2024-12-31")

    return parse


def _date(year: int, month: int, day: int) -> datetime.date:
    # Spreadsheets save Buddhist and Hijri years as they show them, and an empty date as 1900.
    if not 1950 < year < 2100:
        raise ValueError("has a year that no examination has in the Western calendar")
    try:
        return datetime.date(year, month, day)
    except ValueError:
        raise ValueError("is not a day of the calendar") from None
