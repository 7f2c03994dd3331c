"""A table of grades, long or wide.

Four shapes are read: a row for each case and reader; a row for each case, with six columns a
reader; a row for each single grade; and a row for each case and category, with a column a reader.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Final

from niceai.formats.cells import (
    BOX_HEADERS,
    CASE_HEADERS,
    KEEP,
    Cells,
    UnclearColumns,
    meanings,
    one_of,
    reason,
    spellings,
    yes_or_no,
)
from niceai.formats.records import GradeFile, GradeRecord, Problem
from niceai.formats.tables import Row, Table, header_key
from niceai.nice import CATEGORIES, GRADES, histology_class

_HEADERS: Final = {
    **CASE_HEADERS,
    "reader": "reader name, reader id, rater, grader, observer, annotator, endoscopist",
    **dict.fromkeys(CATEGORIES, ""),
    "category": "criterion",
    "grade": "score, rating, value",
    **BOX_HEADERS,
    "kind": "",
    "source": "",
    "blind": "blinded",
    "revision": "",
    "cannot_assess": "",
    "suspect_type3": "",
    "suspect_serrated": "",
    "diagnosis": "",
    "high_confidence": "confidence",
    "comment": "comments, note, notes, remark, remarks",
    "seconds": "",
}
FIELDS: Final = tuple(_HEADERS)

_FIELDS: Final = spellings(_HEADERS)
_KINDS: Final = one_of({kind: kind for kind in ("primary", "repeat", "practice", "assisted")})
_SOURCES: Final = one_of({"imported": "imported", "typed": "typed"})
_FEATURE: Final = r"(surface|vessel|vascular|colou?r)s?(?:[\W_]*pattern)?"
_CATEGORY: Final = re.compile(
    rf"{_FEATURE}[\W_]*(?:type|t)?[\W_]*([12])(?!\d)\)?|type[\W_]*([12])[\W_]*{_FEATURE}",
    re.IGNORECASE,
)


def split_header(header: str) -> tuple[str, str] | None:
    """The category in a header and the rest of it: "Kim: Colour, Type 1" is color_type1 and Kim."""
    if not (match := _CATEGORY.search(header)):
        return None
    feature = header_key(match[1] or match[4]).replace("vascular", "vessel")
    rest = f"{header[: match.start()]} {header[match.end() :]}"
    return f"{feature}_type{match[2] or match[3]}", rest.strip(" _-.,:/|()[]")


def field_of(header: str) -> str | None:
    """The field that a header names, however it is written; a category is a field."""
    match split_header(header):
        case (category, rest) if header_key(rest) in ("", "nice", "grade", "score", "15"):
            return category
        case _:
            return _FIELDS.get(header_key(header))


def is_known(header: str) -> bool:
    """For `read_table`."""
    return bool(field_of(header) or split_header(header))


def columns(table: Table, mapping: Mapping[str, str] | None = None) -> dict[str, str]:
    """Each header and the field it is taken for, or `KEEP`."""
    table = _one_header_row(table)
    return dict(zip(table.columns, meanings(table, field_of, FIELDS, mapping or {}), strict=True))


def read(
    table: Table,
    mapping: Mapping[str, str] | None = None,
    *,
    reader: str | None = None,
    where: Callable[[int], str] = "row {}".format,
) -> GradeFile:
    """The reads of a table. One with no grade, box or reason is no read, and is passed over.

    `reader` is whose they are where the table does not say. `where` turns a row's number into
    the words that messages use for it.
    """
    table = _one_header_row(table)
    mapping = mapping or {}
    fields = meanings(table, field_of, FIELDS, mapping)
    found = dict(zip(table.columns, fields, strict=True))
    if not {"case_id", "image"} & set(fields):
        raise UnclearColumns(_lacks(table, "case_id"), found)
    free = [i for i, name in enumerate(table.columns) if fields[i] == KEEP and name not in mapping]
    rows = _rows_by_reader(table, fields, free, where)
    if not any({*CATEGORIES, "x", "grade"} & set(cells.cells) for cells in rows[:1]) and rows:
        raise UnclearColumns(_lacks(table, "surface_type1, or for any other category"), found)
    if rows and "reader" not in rows[0].cells and reader is None:
        raise UnclearColumns(_lacks(table, "reader"), found)
    reads: dict[object, GradeRecord] = {}
    problems: list[Problem] = []
    for cells in rows:
        record = _record(cells, reader)
        single = "category" in cells.cells
        key = (record.case_id, record.image, record.reader, record.kind) if single else cells
        if earlier := reads.get(key):
            if any(earlier.grades.get(c, grade) != grade for c, grade in record.grades.items()):
                cells.faults.append("an earlier row gives this reader another grade for this")
            record = replace(earlier, grades={**earlier.grades, **record.grades})
        if problem := cells.problem:
            problems.append(problem)
        elif record.grades or record.box or record.cannot_assess:
            reads[key] = record
    return GradeFile(tuple(reads.values()), tuple(problems))


def _lacks(table: Table, column: str) -> str:
    return (
        f"{table.name} has no column for {column}. Rename or map the one that holds it. "
        f"Its columns are: {', '.join(table.columns[:30])}."
    )


def _one_header_row(table: Table) -> Table:
    """Join readers' names, each written once above their six columns, to those headers."""
    categories = [field for field in map(field_of, table.columns) if field in CATEGORIES]
    if len(categories) == len(set(categories)) or not any(table.above):
        return table
    headers, reader = [], ""
    for header, above in zip(table.columns, table.above, strict=True):
        if field_of(header) in CATEGORIES:
            reader = above or reader
            headers.append(f"{reader}: {header}")
        else:
            headers.append(header if field_of(header) else above or header)
    return replace(table, columns=tuple(headers), above=())


def _rows_by_reader(
    table: Table, fields: list[str], free: list[int], where: Callable[[int], str]
) -> list[Cells]:
    """The rows, those of a wide table split into one for each reader."""
    own: dict[str, dict[str, int]] = {}
    if "category" in fields and "grade" not in fields:
        own = {table.columns[i]: {"grade": i} for i in free}
    elif "reader" not in fields:
        for i in free:
            split = split_header(table.columns[i])
            if split and own.setdefault(split[1], {}).setdefault(split[0], i) != i:
                found = dict(zip(table.columns, fields, strict=True))
                raise UnclearColumns(f"{table.name} has {table.columns[i]} twice.", found)
    if not own:
        return [Cells(table, row, fields, where(row.number)) for row in table.rows]
    # Anything else in a wide row, such as a box or a comment, belongs to no one reader.
    common = {
        field: i
        for i, field in enumerate(fields)
        if field in ("case_id", "image", "category", "kind", "source", "blind")
    }
    return [
        Cells(
            table,
            Row(row.number, (reader, *(row.cells[i] for i in (common | theirs).values()))),
            ["reader", *(common | theirs)],
            f"{where(row.number)}, {reader}",
        )
        for row in table.rows
        for reader, theirs in own.items()
    ]


def _record(cells: Cells, reader: str | None) -> GradeRecord:
    def grade(cell: str) -> int:
        if (number := cells.table.number(cell)) not in GRADES:
            raise ValueError("is not a whole grade from 1 to 5")
        return int(number or 0)

    grades = {category: cells.value(category, grade) for category in CATEGORIES}
    if "category" in cells.cells:
        single, category = cells.value("grade", grade), cells.value("category", _category)
        if category:
            grades[category] = single
        elif single and not cells.faults:
            cells.faults.append("the category is empty")
    revision = cells.value("revision", cells.table.number)
    record = GradeRecord(
        cells.where,
        cells.text("reader") or reader or "",
        {category: value for category, value in grades.items() if value},
        case_id=cells.text("case_id"),
        image=cells.text("image"),
        box=cells.box(),
        kind=cells.value("kind", _KINDS) or "primary",
        source=cells.value("source", _SOURCES) or "imported",
        blind=cells.value("blind", yes_or_no) is not False,
        cannot_assess=cells.value("cannot_assess", reason),
        suspect_type3=bool(cells.value("suspect_type3", yes_or_no)),
        suspect_serrated=bool(cells.value("suspect_serrated", yes_or_no)),
        diagnosis=cells.value("diagnosis", _diagnosis),
        high_confidence=cells.value("high_confidence", _confidence),
        comment=cells.text("comment"),
        seconds=cells.value("seconds", cells.table.number),
        revision=None if revision is None else int(revision),
    )
    if record.grades or record.box or record.cannot_assess:
        if not record.reader:
            cells.faults.append("the reader is empty")
        if not (record.case_id or record.image):
            cells.faults.append("the case is empty")
        if record.grades and record.cannot_assess:
            cells.faults.append("it has grades, and also says that it cannot be assessed")
    return record


def _category(cell: str) -> str:
    if (category := field_of(cell)) not in CATEGORIES:
        raise ValueError(f"is not one of: {', '.join(CATEGORIES)}")
    return str(category)


def _diagnosis(cell: str) -> str:
    if (diagnosis := histology_class(cell)) is None:
        raise ValueError("is not adenoma, hyperplastic, serrated or cancer")
    return diagnosis.value


def _confidence(cell: str) -> bool:
    level = cell.casefold()
    return level == "high" if level in ("high", "low") else yes_or_no(cell)
