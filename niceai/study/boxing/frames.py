"""Everything that the boxing screen is told: aliases, clean images and proposals."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import PIL.Image
from joblib import Parallel, delayed
from sqlalchemy import func, select

from niceai.errors import UserError
from niceai.store.tables import BoxReview, Case, Image, Proposal
from niceai.study.actor import Actor
from niceai.study.reading import answers, dealing, order, work
from niceai.study.unchecked import clean_copies, lettering_check, unboxed
from niceai.study.workspace import Study

MOST_PICTURES = 50
PICTURE_SIDE = 640

ScoredBoxes = list[list[float]]
"""Each as x, y, width, height and confidence, the surest first."""


@dataclass(frozen=True)
class FrameToBox:
    alias: str
    size: tuple[int, int]
    polyps: ScoredBoxes | None
    """None until the finder has looked at it."""
    sure: bool


@dataclass(frozen=True)
class BoxingQueue:
    frames: list[FrameToBox]
    done: int
    """The dataset's frames that have been boxed on this screen, by anybody."""
    other_datasets: list[str]
    """Where the user has other reading to do."""
    smallest_box: int = answers.SMALLEST_BOX


def due(study: Study, user: Actor, dataset: str | None) -> str | None:
    """A dataset in which frames are assigned to the user for boxing; this one, if it is named."""
    own = unboxed.assignments_of(study, user)
    dealing.catch_up(study, list(own.values()))
    with study.read() as session:
        for name, each in own.items():
            waiting = unboxed.waiting(each.dataset_id, each)
            if dataset in (None, name) and session.scalar(waiting.limit(1)):
                return name
    return None


def queue(study: Study, user: Actor, dataset: str) -> BoxingQueue:
    """The frames that wait for the user, in an order of their own, so that two seldom meet."""
    dataset_id, own = unboxed.require(study, user, dataset)
    dealing.catch_up(study, [own] if own else [])
    query = (
        select(Case.alias, Image.width, Image.height, Proposal.polyps, Proposal.sure)
        .join_from(Case, Image)
        .outerjoin(Proposal)
        .where(Case.id.in_(unboxed.waiting(dataset_id, own).correlate(None)))
    )
    done = select(func.count()).join_from(BoxReview, Case).where(Case.dataset_id == dataset_id)
    with study.read() as session:
        frames = {
            alias: FrameToBox(alias, (width, height), polyps, bool(sure))
            for alias, width, height, polyps, sure in session.connection().execute(query)
        }
        return BoxingQueue(
            [frames[alias] for alias in order.seeded(user.name, frames)],
            session.execute(done.where(BoxReview.outcome != unboxed.ADDED)).scalar_one(),
            [each.dataset for each in work.open_to(study, user) if each.dataset != dataset],
        )


def candidates(
    study: Study, user: Actor, dataset: str, aliases: Sequence[str]
) -> dict[str, ScoredBoxes]:
    """By alias, the boxes from which a click on each frame is answered."""
    images = _images(study, user, dataset, aliases)
    with study.read() as session:
        found = {alias: session.get(Proposal, row.id) for alias, row in images.items()}
        return {alias: row.polyps + row.candidates for alias, row in found.items() if row}


def image(study: Study, user: Actor, dataset: str, alias: str) -> bytes:
    """The clean copy, as a JPEG."""
    if not (found := _images(study, user, dataset, [alias])):
        raise UserError(f"This frame is no longer in dataset {dataset}. It may have been erased.")
    return lettering_check.checked_copy(study, found[alias]).jpeg()


def pictures(study: Study, user: Actor, dataset: str, aliases: Sequence[str]) -> dict[str, bytes]:
    """Small JPEGs for a sheet, by alias. A frame that is gone or cannot be read has none."""
    rows = _images(study, user, dataset, aliases)
    found = {alias: row for alias, row in rows.items() if row.lettering is not None}
    copies = [clean_copies.copy_of(study, row) for row in found.values()]
    made = Parallel(-1, prefer="threads")(delayed(_small)(copy) for copy in copies)
    return {alias: jpeg for alias, jpeg in zip(found, made, strict=True) if jpeg}


def _small(copy: clean_copies.CleanCopy) -> bytes | None:
    try:
        picture = PIL.Image.open(io.BytesIO(copy.jpeg()))
    except UserError:
        return None  # The frame then comes by itself, with the reason.
    picture.thumbnail((PICTURE_SIDE, PICTURE_SIDE), reducing_gap=1.0)
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=80)
    return file.getvalue()


def _images(study: Study, user: Actor, dataset: str, aliases: Sequence[str]) -> dict[str, Image]:
    if len(aliases) > MOST_PICTURES:
        raise UserError(f"A sheet holds {MOST_PICTURES} frames at most.")
    dataset_id, _ = unboxed.require(study, user, dataset)
    chosen = (Case.dataset_id == dataset_id) & Case.alias.in_(list(filter(str.isalnum, aliases)))
    lettering_check.check_now(study, chosen)
    with study.read() as session:
        return dict(session.execute(select(Case.alias, Image).join(Image).where(chosen)).all())
