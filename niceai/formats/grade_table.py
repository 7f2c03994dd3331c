"""A table of reads, long or wide.

Four shapes are read: a row for each case and reader; a row for each case, with six columns a
reader; a row for each single grade; and a row for each case and category, with a column a reader.
Diagnoses without grades come in the first shape, or with a row for each case and a column a reader.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Final

from niceai import ids
from niceai.errors import some
from niceai.formats import diagnosis_columns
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
from niceai.nice import CATEGORIES, GRADES, Histology, histology_class
from niceai.own_questions import OwnQuestion, QuestionKind

_HEADERS: Final = {
    "frame": "frame no, frame number, frame index",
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
    "diagnosis": "optical diagnosis, own diagnosis, call",
    "in_procedure": "during procedure, during the procedure, in vivo, real time, live",
    "high_confidence": "confidence",
    "comment": "comments, note, notes, remark, remarks",
    "seconds": "",
}
_LESION_HEADERS: Final = {
    "lesion_id": "lesion, lesion no, lesion number, polyp, polyp id, polyp no, polyp number",
    "patient_id": "patient, patient no, patient number",
}
FIELDS: Final = (*_HEADERS, *_LESION_HEADERS)
NAMING: Final = ("case_id", "image", "lesion_id")
"""One of these says what a read is of."""
UNGRADED: Final = ("diagnosis", "procedure")
"""The kinds of read that hold no grades."""

_LESION_FIELDS: Final = spellings(_LESION_HEADERS)
_FIELDS: Final = spellings(_HEADERS)
_KINDS: Final = one_of(
    {kind: kind for kind in ("primary", "repeat", "practice", "assisted", *UNGRADED)}
)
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
    return bool(field_of(header) or split_header(header) or header_key(header) in _LESION_FIELDS)


def columns(
    table: Table, mapping: Mapping[str, str] | None = None, questions: Sequence[OwnQuestion] = ()
) -> dict[str, str]:
    """Each header and the field or the question that it is taken for, or `KEEP`."""
    table = _the_table(table)
    return dict(zip(table.columns, _fields(table, mapping or {}, questions), strict=True))


def holds_reads(
    table: Table, mapping: Mapping[str, str], questions: Sequence[OwnQuestion] = ()
) -> bool:
    """Whether a sheet names cases, and has grades, diagnoses or answers for them."""
    understand = _understanding(table, mapping, questions)
    fields = [mapping.get(header) or understand(header) for header in table.columns]
    if not set(NAMING) & set(fields):
        return False
    if _has_grades(table) or {*CATEGORIES, "category", *(q.key for q in questions)} & set(fields):
        return True
    if "diagnosis" in fields:
        return True
    first = diagnosis_columns.first_part(table)
    free = [i for i, field in enumerate(fields[: len(first.columns)]) if not field]
    return bool(diagnosis_columns.of_readers(first, free))


def read(
    table: Table,
    mapping: Mapping[str, str] | None = None,
    *,
    reader: str | None = None,
    where: Callable[[int], str] = "row {}".format,
    questions: Sequence[OwnQuestion] = (),
    ungraded: Callable[[], str] = lambda: "diagnosis",
    not_readers: Callable[[list[str]], list[str]] = lambda _: [],
) -> GradeFile:
    """The reads of a table. A row with no grade, box, reason, diagnosis or answer is passed over.

    `reader` is whose they are where the table does not say. `where` turns a row's number into
    the words that messages use for it. `ungraded` gives the kind, of `UNGRADED`, of a diagnosis
    without grades where the table does not say. `not_readers` is given the names in a wide
    table's headers that may be no reader's, and gives those to leave out.
    """
    width, table, mapping = len(table.columns), _the_table(table), mapping or {}
    notes = (
        ["Of the tables side by side, the first was read."] if len(table.columns) < width else []
    )
    fields = _fields(table, mapping, questions)
    found = dict(zip(table.columns, fields, strict=True))
    if not (naming := [fields.index(field) for field in NAMING if field in fields]):
        raise UnclearColumns(_lacks(table, "case_id"), found)
    free = [i for i, name in enumerate(table.columns) if fields[i] == KEEP and name not in mapping]
    own = _readers_columns(table, fields, free, reader)
    for name in not_readers(diagnosis_columns.doubtful(own)):
        del own[name]
    if own and not any({*CATEGORIES, "grade"} & set(theirs) for theirs in own.values()):
        places = (theirs["diagnosis"] for theirs in own.values())
        table, totals = diagnosis_columns.without_summaries(table, naming[0], places)
        notes += [f"Rows left out as summaries: {some(totals)}."] if totals else []
    rows = _rows_by_reader(table, fields, own, where)
    held = {*CATEGORIES, "x", "grade", "diagnosis", *(question.key for question in questions)}
    if rows and not held & set(rows[0].cells):
        lacking = "surface_type1, or for any other category, or for a diagnosis"
        raise UnclearColumns(_lacks(table, lacking), found)
    if rows and "reader" not in rows[0].cells and reader is None:
        raise UnclearColumns(_lacks(table, "reader"), found)
    reads: dict[object, GradeRecord] = {}
    problems: list[Problem] = []
    for cells in rows:
        record = _record(cells, reader, questions, ungraded)
        single = "category" in cells.cells
        of = (record.case_id, record.image, record.patient_id, record.lesion_id)
        key = (*of, record.reader, record.kind) if single else cells
        if earlier := reads.get(key):
            if any(earlier.grades.get(c, grade) != grade for c, grade in record.grades.items()):
                cells.faults.append("an earlier row gives this reader another grade for this")
            record = replace(earlier, grades={**earlier.grades, **record.grades})
        if problem := cells.problem:
            problems.append(problem)
        elif _says_anything(record):
            reads[key] = record
    used = frozenset(table.columns[i] for theirs in own.values() for i in theirs.values())
    return GradeFile(tuple(reads.values()), tuple(problems), tuple(notes), used)


def _fields(
    table: Table, mapping: Mapping[str, str], questions: Sequence[OwnQuestion]
) -> list[str]:
    fields = (*FIELDS, *(question.key for question in questions))
    return meanings(table, _understanding(table, mapping, questions), fields, mapping)


def _understanding(
    table: Table, mapping: Mapping[str, str], questions: Sequence[OwnQuestion]
) -> Callable[[str], str | None]:
    """A label that several questions have had means the one that is asked now."""
    names = {header_key(q.label): q.key for q in sorted(questions, key=lambda q: not q.retired)}
    names |= {header_key(q.key): q.key for q in questions}
    if not {"case_id", "image"} & {mapping.get(h) or field_of(h) for h in table.columns}:
        names |= _LESION_FIELDS
    others = (header for header in table.columns if header_key(header) != "frame")
    named = {"case_id", "image"} & {mapping.get(h) or field_of(h) for h in others}

    def understand(header: str) -> str | None:
        key = header_key(header)
        # Alone, "frame" names the image. Beside another name it is the frame of a clip.
        return key if named and key == "frame" else field_of(header) or names.get(key)

    return understand


def _has_grades(table: Table) -> bool:
    return any(split_header(header) or field_of(header) == "category" for header in table.columns)


def _the_table(table: Table) -> Table:
    """Beside a table of diagnoses, a sheet often has another that was worked out from it."""
    by_row = "reader" in map(field_of, table.columns)
    if _has_grades(table) or by_row:
        return _one_header_row(table)
    return diagnosis_columns.first_part(table)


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


def _readers_columns(
    table: Table, fields: list[str], free: list[int], reader: str | None
) -> dict[str, dict[str, int]]:
    """For a wide table, the place of each field of each reader. For a long one, nothing."""
    own: dict[str, dict[str, int]] = {}
    if "category" in fields and "grade" not in fields:
        own = {table.columns[i]: {"grade": i} for i in free}
    elif "reader" not in fields:
        for i in free:
            split = split_header(table.columns[i])
            if split and own.setdefault(split[1], {}).setdefault(split[0], i) != i:
                found = dict(zip(table.columns, fields, strict=True))
                raise UnclearColumns(f"{table.name} has {table.columns[i]} twice.", found)
        for i in free:
            if (split := diagnosis_columns.split_header(table.columns[i])) and split[1] in own:
                own[split[1]][split[0]] = i
        its_own = {*CATEGORIES, "grade", "x", *(["diagnosis"] if reader else [])} & set(fields)
        if not own and not its_own:
            own = diagnosis_columns.of_readers(table, free)
    return own


def _rows_by_reader(
    table: Table, fields: list[str], own: Mapping[str, dict[str, int]], where: Callable[[int], str]
) -> list[Cells]:
    """The rows, those of a wide table split into one for each reader."""
    if not own:
        return [Cells(table, row, fields, where(row.number)) for row in table.rows]
    # Anything else in a wide row, such as a box or a comment, belongs to no one reader.
    common = {
        field: i
        for i, field in enumerate(fields)
        if field in (*NAMING, "patient_id", "category", "kind", "in_procedure", "source", "blind")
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


def _record(
    cells: Cells, reader: str | None, questions: Sequence[OwnQuestion], ungraded: Callable[[], str]
) -> GradeRecord:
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
        frame=cells.text("frame"),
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
        answers={
            question.key: cells.value(question.key, partial(_answer, question))
            for question in questions
            if question.key in cells.cells
        },
        lesion_id=ids.stated(cells.text("lesion_id")),
        patient_id=ids.stated(cells.text("patient_id")),
    )
    if _says_anything(record):
        record = replace(record, kind=_kind(cells, record, ungraded))
        if not record.reader:
            cells.faults.append("the reader is empty")
        if not (record.case_id or record.image or record.lesion_id):
            cells.faults.append("the case is empty")
        if record.grades and record.cannot_assess:
            cells.faults.append("it has grades, and also says that it cannot be assessed")
    return record


def _says_anything(record: GradeRecord) -> bool:
    return bool(_beyond_a_diagnosis(record) or record.cannot_assess or record.diagnosis)


def _beyond_a_diagnosis(record: GradeRecord) -> bool:
    return bool(record.grades or record.box or any(record.answers.values()))


def _kind(cells: Cells, record: GradeRecord, ungraded: Callable[[], str]) -> str:
    kind = "procedure" if cells.value("in_procedure", yes_or_no) else record.kind
    if _beyond_a_diagnosis(record):
        if kind in UNGRADED:
            cells.faults.append(f"a read of the kind {kind} holds no grades, box or answers")
    elif kind == "primary" and not record.cannot_assess:
        return "diagnosis" if {"kind", "in_procedure"} & set(cells.cells) else ungraded()
    return kind


def _answer(question: OwnQuestion, cell: str) -> str:
    if question.kind is QuestionKind.YES_NO:
        return question.choices[yes_or_no(cell)]
    written = ids.key(cell)
    # A spreadsheet makes 1.0 of a 1, and people write "Type 2A" for 2A.
    for spelling in (written, re.sub(r"^type ?|(?<=\d)[.,]0$", "", written)):
        for choice in question.choices:
            if ids.key(choice) == spelling:
                return choice
    raise ValueError(f"is not one of: {', '.join(question.choices)}")


def _category(cell: str) -> str:
    if (category := field_of(cell)) not in CATEGORIES:
        raise ValueError(f"is not one of: {', '.join(CATEGORIES)}")
    return str(category)


def _diagnosis(cell: str) -> str | None:
    if (diagnosis := histology_class(cell)) is None:
        raise ValueError("is not adenoma, hyperplastic, serrated or cancer")
    return None if diagnosis is Histology.UNKNOWN else diagnosis.value


def _confidence(cell: str) -> bool:
    level = cell.casefold()
    return level == "high" if level in ("high", "low") else yes_or_no(cell)
