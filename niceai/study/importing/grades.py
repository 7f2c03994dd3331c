"""Importing a table of reads: grades, diagnoses, answers to the study's questions, or all three."""

import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from sqlalchemy.orm import Session

from niceai import ids
from niceai.errors import UserError
from niceai.formats import grade_sheets, grade_table
from niceai.formats.bundle import tidy_path
from niceai.formats.questions import ImportAnswers
from niceai.formats.records import GradeRecord, Problem
from niceai.formats.tables import Table, read_tables
from niceai.study import access, questions, settings
from niceai.study.actor import Actor, require_coordinator
from niceai.study.blinding import Material
from niceai.study.importing import remembered
from niceai.study.importing.outcome import BadRows, ImportOutcome, in_file_order
from niceai.study.importing.read_plan import ReadPlan, ReadTarget, add_reads, plan_reads
from niceai.study.importing.remembered import Said
from niceai.study.importing.stored import Stored, StoredCase
from niceai.study.reading.work import PROCEDURE
from niceai.study.unchecked import user_rows
from niceai.study.workspace import Study


@dataclass(frozen=True)
class GradeOptions:
    columns: Mapping[str, str] = field(default_factory=dict)
    """The field of each header that is not understood."""
    reader: str | None = None
    """Whose grades they are, where the table does not say."""
    skip_bad: bool = False
    answers: Mapping[str, str] = field(default_factory=dict)
    """The choice for each `Question`, by its key."""
    in_procedure: bool = False
    """Every row is a diagnosis that was made during the procedure."""


def import_grades(
    study: Study,
    user: Actor,
    source: Path | bytes,
    name: str | None = None,
    options: GradeOptions | None = None,
    *,
    dry_run: bool = False,
) -> ImportOutcome:
    """Add the table's reads, or with `dry_run` only say what that would do.

    Raises `BadRows` unless bad rows are skipped. The outcome shows no grade, so exposes nobody.
    """
    require_coordinator(user, "import grades")
    options = options or GradeOptions()
    asked = questions.listed(study, user, with_retired=True)

    def tables(said: Said, answers: ImportAnswers | None = None) -> list[Table]:
        def known(cell: str) -> bool:
            return cell in said.columns or grade_table.is_known(cell)

        return read_tables(
            source, name, known=known, answers=answers or ImportAnswers(said.answers)
        )

    with study.read() as session:
        memories = remembered.memories(session, "grades")
    earlier = remembered.recall(memories, tables)
    said = earlier.under(Said(options.columns, options.answers))
    sheets = tables(said, answers := ImportAnswers(said.answers))
    if options.in_procedure:
        answers.given = {**answers.given, grade_sheets.DIAGNOSED.key: PROCEDURE}
    with study.read() as session:
        is_user = partial(user_rows.find, session)
        contents = grade_sheets.read(sheets, said.columns, options.reader, answers, asked, is_user)
    if options.in_procedure and any(read.kind != PROCEDURE for read in contents.reads):
        raise UserError(
            "Calls made during the procedure are diagnoses alone, and this table has other reads. "
            "Mark the calls in a column in_procedure instead."
        )
    with study.read() if dry_run else study.write() as session:
        plan = _plan(study, user, session, contents.reads)
        outcome = ImportOutcome(
            reads=plan.lines,
            problems=in_file_order([*contents.problems, *plan.problems]),
            notes=[*contents.notes, *earlier.still_in(said).notes],
            new_readers=list(plan.new_readers.values()),
            columns=contents.columns,
            questions=answers.settled(),
        )
        check_blinding(study, user, plan)
        if not dry_run:
            if outcome.problems and not options.skip_bad:
                raise BadRows(outcome)
            permits = access.permits(study, user)
            add_reads(study, user, plan, {name: p.dataset_id for name, p in permits.items()}, {})
            remembered.remember(session, "grades", said, contents.columns, [sheets[0].file])
    return outcome


def check_blinding(study: Study, user: Actor, plan: ReadPlan) -> None:
    """That a row differs from a stored read tells of that read. A reader imports none at all."""
    permits = access.permits(study, user)
    theirs = {line.dataset for line in plan.lines if line.dataset in permits}
    theirs = {name for name in theirs if not permits[name].may_ask}
    access.require(study, user, sorted(plan.compared | theirs), Material.READS)


def _plan(study: Study, user: Actor, session: Session, reads: tuple[GradeRecord, ...]) -> ReadPlan:
    stored = Stored(session)
    if not stored.cases:
        raise UserError("The study has no cases yet. Import the cases first, then their grades.")
    by_file: dict[str, list[StoredCase]] = defaultdict(list)
    if any(record.image and not record.case_id for record in reads):
        for case in stored.cases:
            name = posixpath.basename(case.file_name)
            for key in {case.file_name, name, posixpath.splitext(name)[0]}:
                by_file[key].append(case)
    found, problems, lights = [], [], settings.get(study).lights
    for record in reads:
        try:
            if record.lesion_id and not (record.case_id or record.image):
                case = _counted_view(_lesion_of(record, stored), stored, lights)
            else:
                case = _case_of(record, stored, by_file)
            if record.kind == PROCEDURE:  # It was made from the polyp, and from none of its views.
                case = _counted_view(case, stored, lights)
        except LookupError as error:
            problems.append(Problem(record.where, str(error)))
        else:
            found.append((ReadTarget(case.pk, case.dataset, case.image), record))
    plan = plan_reads(session, found, access.permits(study, user))
    plan.problems += problems
    return plan


def _lesion_of(record: GradeRecord, stored: Stored) -> StoredCase:
    """The first view of the lesion that a record names."""
    name, patient = record.lesion_id or "", stored.patient(record.patient_id or "")
    if record.patient_id:
        if lesion := patient and stored.lesion(patient, name):
            return stored.views[lesion.pk][0]
        raise LookupError(f"that patient has no lesion {name} here")
    namesakes = stored.lesions_called.get(ids.key(name), [])
    if len(namesakes) > 1:
        raise LookupError(f"{len(namesakes)} lesions are called {name}: give a patient_id too")
    if case := stored.views[namesakes[0].pk][0] if namesakes else stored.by_id.get(name):
        return case
    raise LookupError(f"there is no lesion {name}")


def _counted_view(case: StoredCase, stored: Stored, lights: Collection[str]) -> StoredCase:
    """The view of its lesion that readers grade, or failing that the case itself."""
    views = (
        v for v in stored.views[case.lesion.pk] if v.dataset == case.dataset and not v.excluded
    )
    return min(views, key=lambda v: (v.light not in lights, v.pk), default=case)


def _case_of(
    record: GradeRecord, stored: Stored, by_file: Mapping[str, list[StoredCase]]
) -> StoredCase:
    if record.case_id:
        if case := stored.by_id.get(unicodedata.normalize("NFC", record.case_id)):
            return case
        hint = ". A spreadsheet may have dropped its leading zeros"
        padded = (record.case_id.zfill(width) for width in range(2, 13))
        lost = any(case_id in stored.by_id for case_id in padded)
        raise LookupError(f"there is no case {record.case_id}{hint if lost else ''}")
    parts = tidy_path(record.image or "").split("/")
    endings = ("/".join(parts[start:]) for start in range(len(parts)))
    path, cases = next(((p, by_file[p]) for p in endings if p in by_file), ("", []))
    # A file of that name in another folder is another image.
    cases = [case for case in cases if len(parts) == 1 or case.file_name == path]
    if len(cases) != 1:
        many = f"{len(cases)} cases have the image {record.image}: give a case_id"
        raise LookupError(many if cases else f"no case has the image {record.image}")
    return cases[0]
