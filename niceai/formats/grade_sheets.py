"""The reads in a file, from every sheet that holds any."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from niceai.errors import UserError, some
from niceai.formats import grade_table
from niceai.formats.cells import KEEP
from niceai.formats.questions import ImportAnswers, Question
from niceai.formats.records import GradeRecord, Problem
from niceai.formats.tables import Table, confirm_letters, wanted
from niceai.nice import CATEGORIES
from niceai.own_questions import OwnQuestion

DIAGNOSED = Question(
    "diagnosed",
    "Some diagnoses come without grades. What were they made from?",
    {"images": "The stored images", "procedure": "The polyp itself, during the procedure"},
    "images",
)


@dataclass(frozen=True)
class GradeContents:
    reads: tuple[GradeRecord, ...]
    problems: tuple[Problem, ...]
    notes: tuple[str, ...]
    columns: Mapping[str, str]
    """The headers, and the field that each was taken for."""


def read(
    sheets: list[Table],
    mapping: Mapping[str, str],
    reader: str | None,
    answers: ImportAnswers,
    questions: Sequence[OwnQuestion] = (),
    is_user: Callable[[str], object] = lambda _: False,
) -> GradeContents:
    """`reader` is whose the grades are where a sheet does not say."""

    def ungraded() -> str:
        return "procedure" if answers.to(DIAGNOSED) == "procedure" else "diagnosis"

    graded = [sheet for sheet in sheets if grade_table.holds_reads(sheet, mapping, questions)]
    likeliest = max(sheets, key=lambda sheet: sum(map(grade_table.is_known, sheet.columns)))
    tables = wanted(graded, answers) if graded else [likeliest]
    reads: list[GradeRecord] = []
    problems: list[Problem] = []
    columns: dict[str, str] = {}
    remarks: list[str] = []
    used: set[str] = set()
    for table in tables:
        columns |= (own := grade_table.columns(table, mapping, questions))
        whose = reader
        nameless = "reader" not in own.values() and {*CATEGORIES, "diagnosis"} & set(own.values())
        if graded[1:] and nameless and reader is None:
            text = (
                f"The sheets {some(sheet.sheet for sheet in graded)} do not say who graded. If it "
                "was one reader, give their name."
            )
            answers.to(Question("sheet-titles", text, {"readers": "Each title is a reader's name"}))
            whose = table.sheet
        where = partial("{}row {}".format, f"sheet {table.sheet}, " if graded[1:] else "")
        file = grade_table.read(
            table,
            mapping,
            reader=whose,
            where=where,
            questions=questions,
            ungraded=ungraded,
            not_readers=partial(_not_readers, table, answers, is_user),
        )
        spelt = [read.reader for read in file.reads if read.reader != reader]
        spelt += table.cells([own.get(h, KEEP) for h in table.columns], "case_id", "cannot_assess")
        confirm_letters(table.name, table.code_page, spelt, answers)
        reads += file.reads
        problems += file.problems
        remarks += file.notes
        used |= file.used
    if not reads and not problems:
        raise UserError(f"There are no grades or diagnoses in {sheets[0].file}.")
    unused = [header for header in columns if columns[header] == KEEP and header not in used]
    passed = [sheet.sheet for sheet in sheets if sheet.key not in {table.key for table in tables}]
    notes = (
        *sheets[0].notes,
        *remarks,
        *([f"Sheets left out: {some(passed)}."] if passed else []),
        *([f"Columns left out: {some(unused)}."] if unused else []),
        *(
            f"The study has no question {header}. To keep its answers, add it and import again."
            for header in unused
            if header.startswith("q_")
        ),
    )
    return GradeContents(tuple(reads), tuple(problems), notes, columns)


def _not_readers(
    table: Table, answers: ImportAnswers, is_user: Callable[[str], object], doubtful: list[str]
) -> list[str]:
    """Those of the `doubtful` names that the user says are no readers. Each is one more answer."""
    found: list[str] = []
    while new := [name for name in doubtful if name not in found and not is_user(name)]:
        key = f"not-a-reader{f'-{len(found) + 1}' if found else ''}"
        text = (
            f"{table.name} would add the readers {some(new, 30)}. The histology, a consensus or an "
            "AI would change every figure if it counted as one. Is any of these not a reader?"
        )
        choices = {"none": "They are all readers"} | {name: f"Leave out {name}" for name in new}
        answer = answers.to(Question(f"{key}:{table.sheet}" if table.sheet else key, text, choices))
        if answer == "none":
            break
        found.append(answer)
    return found
