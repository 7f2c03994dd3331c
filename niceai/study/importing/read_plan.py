"""Deciding what imported reads would add to the study, and adding them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Final

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from niceai.box import BOX_COLUMNS
from niceai.errors import UserError
from niceai.formats.records import GradeRecord, Problem
from niceai.nice import CATEGORIES
from niceai.store.tables import Read, User
from niceai.study import accounts, names
from niceai.study.actor import SYSTEM, Actor, Role
from niceai.study.blinding import DatasetAccess, Phase
from niceai.study.importing.outcome import Action, PlannedRow
from niceai.study.importing.rows import stands_for
from niceai.study.importing.upload import Scan
from niceai.study.reading.work import DIAGNOSIS, PRIMARY
from niceai.study.unchecked import audit
from niceai.study.workspace import Study

_AS_STATED: Final = (
    *("blind", "cannot_assess", "suspect_type3", "suspect_serrated", "diagnosis"),
    *("high_confidence", "comment"),
)
_COMPARED: Final = (*CATEGORIES, *BOX_COLUMNS, "frame", *_AS_STATED, "answers")


@dataclass(frozen=True)
class ReadTarget:
    """The case of a read. `key` is its row id, or stands for one that this import will add."""

    key: int | str
    dataset: str
    image: Scan


@dataclass
class ReadPlan:
    lines: list[PlannedRow] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    new: list[tuple[ReadTarget, str, dict[str, Any]]] = field(default_factory=list)
    """The case, the reader's `names.key` and the `Read` columns of each read to add."""
    new_readers: dict[str, str] = field(default_factory=dict)
    compared: set[str] = field(default_factory=set)
    """Datasets where a row differs from a stored read, which tells something of that read."""


def plan_reads(
    session: Session,
    reads: Iterable[tuple[ReadTarget, GradeRecord]],
    permits: Mapping[str, DatasetAccess],
) -> ReadPlan:
    """A read that differs from the reader's last one becomes a new revision."""
    plan = ReadPlan()
    users = {user.key: user for user in session.scalars(select(User))}
    histories: dict[tuple[ReadTarget, str, str], list[_Row]] = defaultdict(list)
    for target, record in reads:
        try:
            key, values = _reader_key(record.reader, users), _values(record, target.image)
        except ValueError as error:
            plan.problems.append(Problem(record.where, str(error)))
        else:
            histories[target, key, record.kind].append(_Row(record, values))
    stored = _stored_histories(session) if histories else {}
    for (target, reader, kind), rows in histories.items():
        old = stored.get((target.key, reader, kind), [])
        for row in rows if old else ():
            _unmask(row, old)
            _keep_the_rest(row, old[-1])
        revisions = _revisions(plan, target, rows)
        graded = stored.get((target.key, reader, PRIMARY)) if kind == DIAGNOSIS else None
        if old or not (graded and _settled_by(graded[-1], plan, target, revisions)):
            _plan_history(plan, target, reader, revisions, old, permits)
        if reader not in users:
            plan.new_readers.setdefault(reader, names.tidy(rows[0].record.reader, "reader"))
    used = {reader for _, reader, _ in plan.new}
    plan.new_readers = {key: name for key, name in plan.new_readers.items() if key in used}
    return plan


def add_reads(
    study: Study,
    user: Actor,
    plan: ReadPlan,
    dataset_ids: Mapping[str, int],
    new_cases: Mapping[str, int],
) -> None:
    """`new_cases` gives the row id for each `ReadTarget.key` that stood for one."""
    if not plan.new:
        return
    with study.write() as session:
        for name in plan.new_readers.values():
            level = names.level_in(name)
            accounts.add(
                study, user, name, Role.READER, level=accounts.Level(level) if level else None
            )
        ids = dict(session.execute(select(User.key, User.id)).all())
        rows = [
            values | {"user_id": ids[reader], "case_pk": new_cases.get(str(case.key), case.key)}
            for case, reader, values in plan.new
        ]
        session.connection().execute(insert(Read), rows)
        for name, count in Counter(case.dataset for case, _, _ in plan.new).items():
            after = {"reads": count}
            audit.record(session, user, "reads imported", dataset_id=dataset_ids[name], after=after)


@dataclass(frozen=True)
class _Row:
    record: GradeRecord
    values: dict[str, Any]

    @property
    def content(self) -> tuple[Any, ...]:
        return tuple(self.values[name] for name in _COMPARED)

    def line(self, target: ReadTarget, action: Action, why: str = "") -> PlannedRow:
        return PlannedRow(self.record.where, action, target.dataset, why)


@dataclass(frozen=True)
class _StoredRead:
    revision: int
    source: str
    submitted: bool
    """Sent from this study's grading screen. An import can call a read "typed" too."""
    content: tuple[Any, ...]

    @property
    def values(self) -> dict[str, Any]:
        return dict(zip(_COMPARED, self.content, strict=True))


def _reader_key(reader: str, users: Mapping[str, User]) -> str:
    try:
        key = names.key(names.tidy(reader, "reader"))
    except UserError as error:
        raise ValueError(str(error).removesuffix(".").replace("A reader", "a reader")) from error
    if key == SYSTEM.name or (key in users and users[key].role == Role.GUEST):
        raise ValueError(f"{reader} is a guest or the system, and cannot be a reader")
    return key


def _values(record: GradeRecord, image: Scan) -> dict[str, Any]:
    box = record.box and image.place(record.box)
    return {
        **{category: record.grades.get(category) for category in CATEGORIES},
        **dict(zip(BOX_COLUMNS, box or [None] * 4, strict=True)),
        "frame": image.frame_named(record.frame, trimmed=True) if box else None,
        **{name: getattr(record, name) for name in (*_AS_STATED, "kind", "source", "seconds")},
        "answers": {key: answer for key, answer in record.answers.items() if answer} or None,
    }


def _stored_histories(session: Session) -> dict[tuple[int | str, str, str], list[_StoredRead]]:
    query = select(Read.case_pk, User.key, Read.kind, Read.revision, Read.source).join(User)
    query = query.add_columns(Read.submission.is_not(None))
    query = query.add_columns(*(getattr(Read, name) for name in _COMPARED)).order_by(Read.revision)
    histories: dict[tuple[int | str, str, str], list[_StoredRead]] = defaultdict(list)
    rows: Iterable[Sequence[Any]] = session.connection().execute(query)
    for case_pk, reader, kind, revision, source, submitted, *content in rows:
        # A table's cells lose the spaces around them.
        trimmed = (value.strip() or None if isinstance(value, str) else value for value in content)
        read = _StoredRead(revision, source, bool(submitted), tuple(trimmed))
        histories[case_pk, reader, kind].append(read)
    return histories


def _unmask(row: _Row, old: list[_StoredRead]) -> None:
    """The study's own export is no revision, although it has withheld a comment."""
    likeliest = sorted(old, key=lambda r: (r.revision != row.record.revision, -r.revision))
    for name in ("comment", "cannot_assess"):
        texts = (read.content[_COMPARED.index(name)] for read in likeliest)
        row.values[name] = next(
            (t for t in texts if stands_for(row.values[name], t)), row.values[name]
        )


def _keep_the_rest(row: _Row, last: _StoredRead) -> None:
    """A row without grades adds to a read and wipes nothing, and no row wipes unmentioned answers.

    A numbered revision, as an export has it, is the whole read.
    """
    record, before = row.record, last.values
    if record.revision is not None or record.cannot_assess:
        return
    kept = {k: v for k, v in (before["answers"] or {}).items() if k not in record.answers}
    if not record.grades and any(before[category] for category in CATEGORIES):
        kept = before["answers"] or {}
        blind = record.blind and before["blind"]
        given = {name: value for name, value in row.values.items() if value is not None}
        flags = {name: True for name in ("suspect_type3", "suspect_serrated") if before[name]}
        row.values.update(before | {"answers": None} | given | flags | {"blind": blind})
    row.values["answers"] = kept | (row.values["answers"] or {}) or None


def _settled_by(graded: _StoredRead, plan: ReadPlan, target: ReadTarget, rows: list[_Row]) -> bool:
    """Whether these diagnoses meet one that came with the reader's grades, which then stands."""
    if graded.values["diagnosis"] is None or rows[0].record.revision is not None:
        return False
    row = rows[0]
    said = {name: row.values[name] for name in ("diagnosis", "high_confidence")}
    if all(value in (None, graded.values[name]) for name, value in said.items()):
        plan.lines.append(row.line(target, Action.KEEP))
    else:
        plan.compared.add(target.dataset)
        cause = "the reader gave another diagnosis or confidence with their grades, and that stands"
        plan.problems.append(Problem(row.record.where, cause))
    return True


def _revisions(plan: ReadPlan, target: ReadTarget, rows: list[_Row]) -> list[_Row]:
    """One reader's rows for a case, oldest first. Several need a revision column to order them."""
    revisions: dict[int, _Row] = {}
    for row in rows:
        first = revisions.setdefault(row.record.revision or 0, row)
        if first.content != row.content:
            cause = f"{first.record.where} gives this reader another read of this case"
            plan.problems.append(Problem(row.record.where, cause))
        elif first is not row:
            plan.lines.append(row.line(target, Action.SKIP, "the same as an earlier row"))
    return [revisions[number] for number in sorted(revisions)]


def _plan_history(
    plan: ReadPlan,
    target: ReadTarget,
    reader: str,
    rows: list[_Row],
    old: list[_StoredRead],
    permits: Mapping[str, DatasetAccess],
) -> None:
    held = _already_held(rows, old)
    plan.lines += [row.line(target, Action.KEEP) for row in rows[:held]]
    if old and rows[held:]:
        plan.compared.add(target.dataset)
        permit = permits.get(target.dataset)
        if (
            old[-1].source == "typed"
            and permit
            and permit.phase in (Phase.ADJUDICATING, Phase.OPEN)
        ):
            cause = (
                f"it would revise a read given here, and dataset {permit.name} is {permit.phase}"
            )
            plan.problems += [Problem(row.record.where, cause) for row in rows[held:]]
            return
    for revision, row in enumerate(rows[held:], old[-1].revision + 1 if old else 1):
        action, why = (Action.CHANGE, f"revision {revision}") if old else (Action.ADD, "")
        plan.lines.append(row.line(target, action, why))
        plan.new.append((target, reader, row.values | {"revision": revision}))


def _already_held(rows: list[_Row], old: list[_StoredRead]) -> int:
    """How many of the first rows the study has: under their own numbers, or as its last reads.

    The last imported reads count too, or an old file would undo what the reader revised since.
    """
    numbered = {read.revision: read.content for read in old}
    if all(numbered.get(row.record.revision or 0) == row.content for row in rows):
        return len(rows)
    theirs, sources = [row.content for row in rows], {row.record.source for row in rows}
    ours = [read.content for read in old]
    imported = [read.content for read in old if not read.submitted and read.source in sources]
    return next((n for n in range(len(rows), 0, -1) if theirs[:n] in (ours[-n:], imported[-n:])), 0)
