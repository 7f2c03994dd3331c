"""A table with one row for each case."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import Final

from niceai.errors import some
from niceai.formats.cells import (
    BOX_HEADERS,
    CASE_HEADERS,
    KEEP,
    OF_LESION,
    OF_PATIENT,
    Cells,
    UnclearColumns,
    date_reader,
    meanings,
    one_of,
    reason,
    spellings,
)
from niceai.formats.numerals import is_missing
from niceai.formats.questions import ImportAnswers, Question
from niceai.formats.records import CaseFile, CaseRecord
from niceai.formats.tables import Row, Table, confirm_letters, header_key
from niceai.nice import Histology

BY_MEETING: Final = "excluded_by_meeting"
"""A column of the export that is not read back, since only a meeting can decide it."""
PSEUDONYM: Final = re.compile(r"(patient|lesion)-[0-9a-f]{12}")
"""What an export has in place of an id."""

_HEADERS: Final = {
    **CASE_HEADERS,
    "dataset": "set, split, cohort",
    "patient_id": "patient, patient no, patient nr, patient number, pat id, pat no, pat nr, pid, "
    "subject, subject id, mrn",
    "lesion_id": "lesion, lesion no, polyp id, polyp no",
    "histology": "pathology, histopathology, histological diagnosis, ground truth, class, label",
    "histology_class": "",
    "size_mm": "size, polyp size, polyp size mm, lesion size, diameter, diameter mm",
    "size_cm": "polyp size cm, diameter cm",
    "location": "site, segment, colon segment, polyp location",
    "morphology": "paris, paris class, paris classification, shape",
    "light": "modality, imaging mode, light mode, lighting",
    "exam_date": "date, examination date, procedure date, study date",
    "excluded": "exclusion, exclusion reason",
    **BOX_HEADERS,
    OF_PATIENT: "age, age years, patient age, sex, gender, patient sex, centre, center, hospital, "
    "institution, clinic, country, date of birth, birth date, dob, year of birth, birth year, "
    "ethnicity, bmi, weight, smoking, smoker, family history, asa",
    OF_LESION: "dysplasia, dysplasia grade, grade of dysplasia, resection, resection method, "
    "margin, margins, kudo, pit pattern, jnet",
}
FIELDS: Final = tuple(_HEADERS)
LARGEST_MM: Final = 300

_FIELDS: Final = spellings(_HEADERS)
LOCATIONS: Final = spellings(
    {
        "caecum": "cecum, coecum, cecal, caecal",
        "ascending": "ascending colon, a-colon, ac",
        "hepatic flexure": "hf",
        "transverse": "transverse colon, t-colon, tc",
        "splenic flexure": "sf",
        "descending": "descending colon, d-colon, dc",
        "sigmoid": "sigmoid colon, s-colon, sc",
        "rectosigmoid": "rectosigmoid colon, rectosigmoid junction, rs, rsj",
        "rectum": "rectal",
    }
)
_MORPHOLOGIES: Final = spellings(
    {
        paris: f"0-{paris}, Paris {paris}, Paris 0-{paris}"
        for paris in ("Ip", "Isp", "Is", "IIa", "IIb", "IIc", "IIa+IIc", "IIc+IIa", "III")
    }
)
_LIGHTS: Final = spellings(
    {
        "WL": "wli, wle, white, white light, white light imaging",
        "NBI": "narrow band, narrow band imaging",
        "BLI": "blue light imaging, blue laser imaging",
        "LCI": "linked colour imaging",
        "FICE": "",
    }
)
_CLASSES: Final = one_of({histology.value: histology.value for histology in Histology})
_HISTOLOGY: Final = re.compile(
    r"(final|confirmed|polyp)?(histo|histopatho|patho)log(y|ie|ia|ic|ical)(result|diagnosis|type)?"
)
_IDS: Final = ("case_id", "patient_id", "lesion_id", "dataset")
_DITTO: Final = re.compile(
    r"""["'”″„〃↑^]+|-+ ?(["”„]|//|''|,,) ?-+|"""
    r"ditto|dito|idem|same|(same )?as above|s\. ?o\.|同上|상동",
    re.IGNORECASE,
)
_ZERO: Final = Question(
    "patient-0",
    "Some rows have the patient id 0, which is also what a formula gives for a blank. Is it one?",
    {"id": "There is a patient 0", "unknown": "The patient is not known"},
)
_SIZE: Final = re.compile(r"(.*?)\s*(mm|cm)?", re.IGNORECASE | re.DOTALL)
_SIZE_RANGE: Final = re.compile(r"[<>≤≥]|[\d.,]+ ?[-–~] ?\d")


def field_of(header: str) -> str | None:
    """The field that a header names, however it is written."""
    key = header_key(header)
    return _FIELDS.get(key) or ("histology" if _HISTOLOGY.fullmatch(key) else None)


def columns(table: Table, mapping: Mapping[str, str] | None = None) -> dict[str, str]:
    """Each header and the field it is taken for, or `KEEP`."""
    return dict(zip(table.columns, meanings(table, field_of, FIELDS, mapping or {}), strict=True))


def read(
    table: Table,
    mapping: Mapping[str, str] | None = None,
    *,
    where: Callable[[int], str] = "row {}".format,
    answers: ImportAnswers | None = None,
) -> CaseFile:
    """The cases of a table. `mapping` gives the field of headers that are not understood.

    `where` turns a row's number into the words that messages use for it. With `answers`, blank
    patient ids under filled ones are asked about.
    """
    fields = meanings(table, field_of, FIELDS, mapping or {})
    if not {"image", "case_id"} & set(fields):
        raise UnclearColumns(
            f"{table.name} has no column called image. Rename the one that names the image "
            f"files, map it, or leave the table out. Its columns are: {some(table.columns, 30)}.",
            columns(table, mapping),
        )
    if answers:
        # Without a class beside it, a misread histology is an unknown word, and is asked about.
        # A misread "false" would be a reason to exclude its case.
        spelt = (*_IDS, "excluded", *(["histology"] if "histology_class" in fields else []))
        confirm_letters(table.name, table.code_page, table.cells(fields, *spelt), answers)
    if answers and "patient_id" in fields:
        table = _with_patients(table, fields, answers)
    kept = _kept_columns(table, fields)

    def others(row: Row, whose: str) -> dict[str, str]:
        return {
            name: row.cells[i] for i, name in kept.items() if row.cells[i] and fields[i] == whose
        }

    date = date_reader(table.cells(fields, "exam_date"))
    patient_id, lesion_id = (
        _id_reader(table.cells(fields, name)) for name in ("patient_id", "lesion_id")
    )
    in_mm, in_cm = _size(table, "mm"), _size(table, "cm")
    location, morphology, light = map(_usual, (LOCATIONS, _MORPHOLOGIES, _LIGHTS))
    cases, problems = [], []
    for row in table.rows:
        cells = Cells(table, row, fields, where(row.number))
        case = CaseRecord(
            cells.where,
            cells.value("image", str) or "",
            box=cells.box(),
            case_id=cells.value("case_id", _identifier),
            dataset=cells.value("dataset", str),
            patient_id=cells.value("patient_id", patient_id),
            lesion_id=cells.value("lesion_id", lesion_id),
            histology=cells.value("histology", str),
            histology_class=cells.value("histology_class", _CLASSES),
            size_mm=cells.value("size_mm", in_mm) or cells.value("size_cm", in_cm),
            location=cells.value("location", location),
            morphology=cells.value("morphology", morphology),
            light=cells.value("light", light),
            exam_date=cells.value("exam_date", date),
            excluded=cells.value("excluded", reason),
            extra=others(row, KEEP),
            lesion_extra=others(row, OF_LESION),
            patient_extra=others(row, OF_PATIENT),
        )
        if problem := cells.problem:
            problems.append(problem)
        else:
            cases.append(case)
    return CaseFile(tuple(cases), tuple(problems))


def _with_patients(table: Table, fields: list[str], answers: ImportAnswers) -> Table:
    """Fill each blank or ditto patient id from the row above, if the user says so."""
    at, subject = fields.index("patient_id"), "image" if "image" in fields else "case_id"

    def with_ids(cells: list[str]) -> Table:
        rows = zip(table.rows, cells, strict=True)
        changed = (Row(r.number, (*r.cells[:at], cell, *r.cells[at + 1 :])) for r, cell in rows)
        return replace(table, rows=tuple(changed))

    typed = table.cells(fields, "patient_id")
    if "0" in typed and "1" not in typed and answers.to(_ZERO) == "unknown":
        typed = ["NA" if cell == "0" else cell for cell in typed]
    stated = ["" if _DITTO.fullmatch(cell) else cell for cell in typed]
    filled, blanks, above, dataset = [], [], "", ""
    for row, cell in zip(table.rows, stated, strict=True):
        here = row.cells[fields.index("dataset")] if "dataset" in fields else ""
        if here and here != dataset:  # A patient is in one dataset.
            above, dataset = "", here
        if above and row.cells[fields.index(subject)] and not cell:
            blanks.append(row.number)
        filled.append(above := cell or above)
    # Somebody who writes an id again on the next row does not leave it out to mean "the same".
    repeats = sum(a == b != "" for a, b in pairwise(stated)) if stated == typed else 0
    exported = all(PSEUDONYM.fullmatch(cell) or is_missing(cell) for cell in stated)
    if not blanks or repeats > len(blanks) or exported:
        return with_ids(stated)
    blank = "blank or a ditto" if any(map(_DITTO.fullmatch, typed)) else "blank"
    question = Question(
        "blank-patient",
        f"In {table.name}, the patient id is {blank} under a filled one in "
        f"{'rows' if blanks[1:] else 'row'} {some(blanks, 5)}. What does a blank mean?",
        {"above": "The same patient as the row above", "unknown": "The patient is not known"},
    )
    return with_ids(filled if answers.to(question) == "above" else stated)


def _kept_columns(table: Table, fields: list[str]) -> dict[int, str]:
    """The other columns by position, each under a name of its own."""
    seen: Counter[str] = Counter()
    kept = {}
    for i, name in enumerate(table.columns):
        if fields[i] in (KEEP, OF_LESION, OF_PATIENT) and header_key(name) != header_key(
            BY_MEETING
        ):
            seen[name] += 1
            kept[i] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    return kept


def _identifier(cell: str) -> str:
    # Excel shortens a long id to 1.23457E+11, which would make one patient of many.
    if re.fullmatch(r"\d([.,]\d+)?E\+\d+|\d[.,]\d+e\+\d+", cell):
        raise ValueError("was rounded by a spreadsheet: format that column as text")
    return cell


def _id_reader(column: list[str]) -> Callable[[str], str]:
    """pandas writes 12 as 12.0 in a column that has a blank, which would make two of one id."""
    if all(is_missing(cell) or re.fullmatch(r"\d+\.0", cell) for cell in column):
        return lambda cell: cell.removesuffix(".0")
    return _identifier


def _usual(words: Mapping[str, str]) -> Callable[[str], str]:
    """A parser that gives a known word its usual spelling, and keeps any other as typed."""
    return cache(lambda cell: words.get(header_key(cell), cell))


def _size(table: Table, unit: str) -> Callable[[str], float | None]:
    def parse(cell: str) -> float | None:
        if _SIZE_RANGE.match(cell):
            raise ValueError(f"is a range: write one size, or map the column to {KEEP}")
        match = _SIZE.fullmatch(cell)
        if not match or (number := table.number(match[1])) is None:
            return None
        size = round(number * 10, 9) if (match[2] or unit).lower() == "cm" else number
        if not 0 < size <= LARGEST_MM:
            raise ValueError(f"is not above 0 and at most {LARGEST_MM} mm")
        return size

    return parse
