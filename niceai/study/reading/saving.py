"""Saving reads. A browser sends each until it has a receipt, so sending twice adds nothing."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from niceai.box import Box
from niceai.errors import UserError
from niceai.imaging.clip import Clip
from niceai.store.tables import Exposure, Read, Task, now
from niceai.study import outbox
from niceai.study.actor import Actor
from niceai.study.reading import answers, stamps, tasks
from niceai.study.reading.answers import GradeRow, ReaderAnswer
from niceai.study.reading.stamps import Showing
from niceai.study.reading.tasks import OpenTask
from niceai.study.reading.work import PRIMARY, REPEAT
from niceai.study.unchecked import audit
from niceai.study.workspace import Study

OVERTAKEN = "You saved this case in another tab or on another computer meanwhile."


class Entry(BaseModel):
    """One press of Enter. Without an answer, the case is left for later."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    key: str = Field(pattern=r"^[0-9a-f]{32}$")
    token: str
    answer: ReaderAnswer | None = None
    seconds: float | None = Field(default=None, ge=0)
    follows: int = Field(default=0, ge=0)
    """The revision that the reader had before them."""
    follows_key: str | None = None
    """The key of that revision, if the same browser made it."""
    age: float = Field(default=0, ge=0)
    """Seconds since it was entered, by the browser's clock."""
    stamp: str = ""
    """As it came with the case. Without one, the age is not believed."""
    guidance: int | None = Field(default=None, ge=0)
    """The version that was on the screen, which may since have been replaced."""


@dataclass(frozen=True)
class Receipt:
    revision: int = 0
    reference: dict[str, Any] | None = None
    refusal: str | None = None
    stored: dict[str, Any] | None = None
    """With a refusal: the newer read, which the reader had not seen."""


def receive(study: Study, user: Actor, entries: list[Any]) -> list[Receipt]:
    """Save entries as a browser sent them. One that is refused does not hold up the rest."""
    return outbox.receipts(
        entries, Entry, partial(save, study, user), lambda why: Receipt(refusal=why)
    )


def save(study: Study, user: Actor, entry: Entry) -> Receipt:
    """The read is on disk when this returns."""
    with study.write() as session:
        stored = session.scalar(select(Read).filter_by(submission=entry.key))
        if stored is not None and stored.user_id != user.id:
            raise UserError("This read is another reader's.")
        try:
            task = tasks.find(study, user, entry.token)
        except UserError:
            if stored is None:
                raise
            return Receipt(stored.revision)  # Saved before the lock; only the receipt was lost.
        if entry.answer is None:
            task.row.skipped = True
            return Receipt()
        if stored is None:
            last = task.last_read(session)
            if last and not _follows(entry, last):
                return Receipt(last.revision, refusal=OVERTAKEN, stored=answers.answer_of(last))
            stored = _store(session, user, task, entry, entry.answer)
        if reference := task.reference(session):
            tasks.record_reference_shown(session, user, task)
        return Receipt(stored.revision, reference)


def _follows(entry: Entry, last: Read) -> bool:
    # Two computers can each have made a revision 2, so the number alone is not enough.
    return entry.follows == last.revision and entry.follows_key in (None, last.submission)


def _store(
    session: Session, user: Actor, task: OpenTask, entry: Entry, answer: ReaderAnswer
) -> Read:
    # A read answers what the reader was asked, even if a setting has changed since.
    showing = stamps.check(session, entry.token, entry.stamp, task.form)
    then, today = showing.rows, [row.name for row in task.form.rows]
    rows = tuple(
        row
        for row in answers.every_row(task.work.criteria)
        if (row.name in then and row.name in today)
        or (row.name in then + today and row.name in answer.choices)
    )
    needs_box = task.form.takes_box and not (showing.gives_box and task.case.given_box)
    size = (task.image.width, task.image.height)
    answers.require_complete(answer, rows, size, needs_box=needs_box)
    if task.row.kind == REPEAT and task.last_read(session, PRIMARY) is None:
        _swap_with_primary(session, task.row)
    last = task.last_read(session)
    # What this form does not ask stays as it was: drawing a box must not wipe imported grades.
    choices = answers.choices_of(last) if last else {}
    choices |= {row.name: answer.choices[row.name] for row in rows if row.name in answer.choices}
    entered_at = _entered_at(entry, showing, last)
    exposed_at = session.scalar(
        select(func.min(Exposure.at)).filter_by(user_id=user.id, dataset_id=task.case.dataset_id)
    )
    box, frame = (None, None) if needs_box or not last else (last.box, last.frame)
    if answer.box:
        box, frame = Box(*answer.box), _frame(task, answer)
    read = Read(
        case_pk=task.case.id,
        user_id=user.id,
        kind=task.row.kind,
        blind=(exposed_at is None or entered_at < exposed_at) and (last is None or last.blind),
        revision=last.revision + 1 if last else 1,
        submission=entry.key,
        box=box,
        frame=frame,
        cannot_assess=answer.cannot_assess,
        suspect_type3=answer.suspect_type3,
        suspect_serrated=answer.suspect_serrated,
        comment=answer.comment or None,
        seconds=entry.seconds,
        entered_at=entered_at,
        guidance=_guidance(entry, task, last, rows),
        **({} if answer.cannot_assess else answers.as_columns(choices)),
    )
    session.add(read)
    audit.record(
        session,
        user,
        "read revised" if last else "read saved",
        dataset_id=task.case.dataset_id,
        case_pk=task.case.id,
        before=last and answers.answer_of(last),
        after=answers.answer_of(read) | {"kind": read.kind, "blind": read.blind},
    )
    return read


def _frame(task: OpenTask, answer: ReaderAnswer) -> int | None:
    """Without one named, a box on a clip is on the frame that came as its image."""
    if (clip := Clip.from_stored(task.image.clip)) is None:
        return None
    if answer.frame is not None and answer.frame not in clip.kept:
        raise UserError("The clip has been trimmed, and no longer has that frame. Box another.")
    return task.case.frame if answer.frame is None else answer.frame


def _guidance(
    entry: Entry, task: OpenTask, last: Read | None, rows: tuple[GradeRow, ...]
) -> int | None:
    if not rows:  # A box alone leaves the grades as they were given.
        return last.guidance if last else None
    latest = task.work.criteria.guidance.version
    return (latest if entry.guidance is None else min(entry.guidance, latest)) or None


def _entered_at(entry: Entry, showing: Showing, last: Read | None) -> datetime:
    """As the browser says, but not before the case was sent, or before the read that it revises."""
    earliest = max(showing.at, last.entered_at) if last else showing.at
    arrived = now()
    longest_wait = max(0, (arrived - earliest).total_seconds())
    return arrived - timedelta(seconds=min(entry.age, longest_wait))


def _swap_with_primary(session: Session, repeat: Task) -> None:
    """The first showing was skipped, so this one is the first opinion and that one the repeat."""
    pair = update(Task).filter_by(user_id=repeat.user_id, case_pk=repeat.case_pk, kind=PRIMARY)
    session.execute(pair.values(kind=REPEAT))
    repeat.kind = PRIMARY
