"""Finding the readers in a table of diagnoses that has a column for each of them."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Final

from niceai.errors import UserError
from niceai.formats.ratings.layout import SUMMARY
from niceai.formats.ratings.odd_columns import NO_PERSON
from niceai.formats.tables import Row, Table, header_key, side_by_side
from niceai.nice import Histology, histology_class

_TRUTH: Final = re.compile(
    r".*(truth|histo|patho|biops|microscop|standard|reference|result|outcome|report|병리|조직).*"
    r"|(true|actual|real|correct|definit(iv)?e|confirmed|gold|path|lab|polyp|lesion|ai|cad[ex]?)?"
    r"(class|label|type|category|answer|dx)?"
)
_PERSON: Final = re.compile(
    r"(reader|rater|observer|endoscopist|(non)?expert|beginner|novice|trainee|model)(\d+|[a-z])?"
    r"|r\d+"
)
_OWN: Final = re.compile(
    r"(?:optical[\W_]*)?(diagnosis)|(?:high[\W_]*)?(confidence)", re.IGNORECASE
)


def split_header(header: str) -> tuple[str, str] | None:
    """The field and the reader that a header such as "Kim: confidence" names."""
    if not (match := _OWN.search(header)):
        return None
    reader = f"{header[: match.start()]} {header[match.end() :]}".strip(" _-.,:/|()[]")
    return ("diagnosis" if match[1] else "high_confidence", reader) if reader else None


def of_readers(table: Table, free: Iterable[int]) -> dict[str, dict[str, int]]:
    """By reader, the places of their `diagnosis` and any `high_confidence` among these columns.

    The histology, a consensus and the AI are written in the same words, and are no readers.
    """
    found: dict[str, dict[str, int]] = {}
    for i in free:
        field, reader = split_header(table.columns[i]) or ("diagnosis", table.columns[i])
        diagnoses = any(_is_diagnosis(row.cells[i]) for row in table.rows)
        key = header_key(reader)
        person = not (_TRUTH.fullmatch(key) or NO_PERSON.fullmatch(key))
        if not person or (field == "diagnosis" and not diagnoses):
            continue
        if found.setdefault(reader, {}).setdefault(field, i) != i:
            raise UserError(f"{table.name} has two columns for {table.columns[i]}. Rename one.")
    return {reader: own for reader, own in found.items() if "diagnosis" in own}


def doubtful(fields: Mapping[str, Collection[str]]) -> list[str]:
    """Of the names in a wide table, each with its fields, those that may be no reader's.

    Nothing tells a column of histology under an unknown header from a reader's diagnoses.
    """
    return [
        name
        for name, theirs in fields.items()
        if NO_PERSON.fullmatch(key := header_key(name))
        or (set(theirs) == {"diagnosis"} and not _PERSON.fullmatch(key))
    ]


def without_summaries(table: Table, name: int, readers: Iterable[int]) -> tuple[Table, list[int]]:
    """The table without its rows of totals, and their numbers. `name` is the cases' column."""
    places = list(readers)

    def is_summary(row: Row) -> bool:
        nameless = not row.cells[name] or SUMMARY.fullmatch(header_key(row.cells[name]))
        return bool(nameless) and not any(_is_diagnosis(row.cells[i]) for i in places)

    rows = tuple(row for row in table.rows if not is_summary(row))
    return replace(table, rows=rows), [row.number for row in table.rows if is_summary(row)]


def first_part(table: Table) -> Table:
    """The leftmost of the tables that stand side by side in a sheet."""
    part = side_by_side(table)[0]
    rows = tuple(Row(row.number, row.cells[part]) for row in table.rows)
    return replace(table, columns=table.columns[part], rows=rows, above=table.above[part])


def _is_diagnosis(cell: str) -> bool:
    return histology_class(cell) not in (None, Histology.UNKNOWN)
