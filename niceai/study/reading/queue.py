"""Everything that a reader's browser is told: tokens, images and the reader's own work."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, case, func, select
from sqlalchemy.orm import Session

from niceai.box import Box
from niceai.errors import UserError
from niceai.store.tables import Case, Image, Read, Task, User
from niceai.study.actor import Actor
from niceai.study.reading import answers, dealing, stamps, tasks, views, work
from niceai.study.reading.answers import ReadingForm
from niceai.study.reading.work import Asks, Work
from niceai.study.unchecked import clean_copies, lettering_check
from niceai.study.workspace import Study

OPEN, SKIPPED, DONE = "o", "s", "d"


@dataclass(frozen=True)
class Offer:
    dataset: str
    asks: Asks
    unfinished: bool


@dataclass(frozen=True)
class Queue:
    outlook: str
    offers: list[Offer]
    form: ReadingForm
    chosen: Offer | None = None
    tokens: tuple[str, ...] = ()
    states: str = ""
    """One letter for each token."""
    seconds: tuple[float, ...] = ()
    """What the latest cases took."""
    latest: str | None = None
    """The case that was answered last."""


@dataclass(frozen=True)
class LesionView:
    light: str
    given_box: Box | None
    marker: tuple[float, float] | None
    """The polyp that is meant, where the image holds several."""
    clip: dict[str, Any] | None = None
    """For the player. Its poster is the view's image, and the frame of the box and the marker."""


@dataclass(frozen=True)
class Details:
    views: list[LesionView]
    """The one to grade, then the lesion's others."""
    stamp: str
    revision: int
    answer: dict[str, Any] | None
    reference: dict[str, Any] | None


def reader_key(study: Study, user: Actor) -> str:
    """Names a reader's outbox, apart from a namesake's in another study at the same address."""
    with study.read() as session:
        row = session.get_one(User, user.id)
        return hashlib.sha256(f"{row.key} {row.created_at}".encode()).hexdigest()[:16]


def outlook(study: Study, user: Actor) -> str:
    """Changes whenever the user's datasets do, or what is asked of them."""
    return _outlook(work.open_to(study, user))


def _outlook(works: Sequence[Work]) -> str:
    asked = [(w.dataset, w.asks, w.shared, w.settings.lights, answers.form_for(w)) for w in works]
    return hashlib.sha256(repr(asked).encode()).hexdigest()[:16]


def queue(study: Study, user: Actor, dataset: str | None = None) -> Queue:
    """The user's cases in this dataset; failing that, where they should carry on."""
    works = work.open_to(study, user)
    dealing.catch_up(study, works)
    with study.read() as session:
        offers = {
            each: Offer(each.dataset, each.asks, _has_task(session, each, ~each.is_done()))
            for each in works
            if _has_task(session, each)
        }
        if not offers:
            return Queue(_outlook(works), [], ReadingForm())
        latest = select(Case.dataset_id).join(Read).where(Read.user_id == user.id)
        last_worked_on = session.scalar(latest.order_by(Read.id.desc()).limit(1))
        chosen = max(
            offers,
            key=lambda each: (
                each.dataset == dataset,
                offers[each].unfinished,
                each.dataset_id == last_worked_on,
                # A newcomer starts with the practice set; anybody else is only offered it.
                (each.asks is Asks.PRACTICE) == (last_worked_on is None),
            ),
        )
        state = case((chosen.is_done(), DONE), (Task.skipped, SKIPPED), else_=OPEN)
        in_order = chosen.tasks(Task.token, state).order_by(Task.position, Task.id)
        listed = session.connection().execute(in_order).all()
        return Queue(
            _outlook(works),
            list(offers.values()),
            answers.form_for(chosen),
            offers[chosen],
            tuple(token for token, _ in listed),
            "".join(letter for _, letter in listed),
            tuple(seconds for seconds, _ in tasks.recent_reads(session, chosen)),
            _answered_last(session, chosen),
        )


def _answered_last(session: Session, of: Work) -> str | None:
    reads = select(Read).where(Read.user_id == of.user_id).order_by(Read.id.desc())
    read = session.scalar(reads.limit(1))
    if read is None:
        return None
    task = select(Task.token).filter_by(user_id=of.user_id, case_pk=read.case_pk, kind=read.kind)
    return session.scalar(task)


def _has_task(session: Session, of: Work, *conditions: ColumnElement[bool]) -> bool:
    return session.scalar(of.tasks(Task.id).where(*conditions).limit(1)) is not None


def details(study: Study, user: Actor, token: str) -> Details:
    _check_lettering(study, user, token)
    with study.read() as session:
        task = tasks.find(study, user, token)
        read = task.last_read(session)
        shown = [task.case, *views.others(session, task.case)]
        found = Details(
            [
                _view(study, session, each, task.form, f"reading/clips/{token}/{place}")
                for place, each in enumerate(shown)
            ],
            stamps.make(session, token, task.form),
            read.revision if read else 0,
            answers.answer_of(read) if read else None,
            task.reference(session),
        )
    if found.reference:
        with study.write() as session:
            tasks.record_reference_shown(session, user, task)
    return found


def _view(
    study: Study, session: Session, view: Case, form: ReadingForm, address: str
) -> LesionView:
    copy = clean_copies.copy_of(study, session.get_one(Image, view.image_id))
    clip = copy.at(view.frame).for_player(address)
    box, light = view.box, views.light_of(view)
    if (form.gives_box and view.given_box) or box is None:
        return LesionView(light, box, None, clip)
    in_image = select(func.count()).where(Case.image_id == view.image_id)
    middle = (box.x + box.width // 2, box.y + box.height // 2)
    several = session.execute(in_image).scalar_one() > 1
    return LesionView(light, None, middle if several else None, clip)


def _check_lettering(study: Study, user: Actor, token: str) -> None:
    """Of every view of the task's lesion. Browsers fetch ahead, so only a first case waits."""
    lesion = select(Case.lesion_pk).join(Task).where(Task.token == token, Task.user_id == user.id)
    if token.isalnum():
        lettering_check.check_now(study, Case.lesion_pk.in_(lesion.correlate(None)))


def image(study: Study, user: Actor, token: str, view: int = 0, frame: int | None = None) -> bytes:
    """The clean copy as a JPEG: of a clip, the poster or this frame."""
    copy = clean_copy(study, user, token, view)
    if copy.clip and frame is not None and frame not in copy.clip.kept:
        raise UserError("This clip has no such frame.")
    return copy.at(frame).jpeg()


def clean_copy(study: Study, user: Actor, token: str, view: int = 0) -> clean_copies.CleanCopy:
    """`view` is a place in the `views` of `details`."""
    _check_lettering(study, user, token)
    with study.read() as session:
        shown = tasks.find(study, user, token).case
        if view:
            others = views.others(session, shown)
            if not 0 < view <= len(others):
                raise UserError("This polyp has no such view.")
            shown = others[view - 1]
        row = session.get_one(Image, shown.image_id)
        return lettering_check.checked_copy(study, row).at(shown.frame)
