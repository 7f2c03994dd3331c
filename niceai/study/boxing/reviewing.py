"""Saving what a person made of some frames, and taking that back.

A browser sends each save until it has a receipt, so sending twice adds nothing. Of two people who
box one frame, the first counts.
"""

from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from niceai.box import SAME_POLYP_IOU, Box
from niceai.errors import UserError
from niceai.store.tables import BoxReview, Case, Consensus, Image, Lesion, LockedCase, Read
from niceai.study import outbox
from niceai.study.actor import Actor
from niceai.study.reading.answers import SMALLEST_BOX
from niceai.study.unchecked import audit, unboxed
from niceai.study.unchecked.unboxed import ADDED, BOXED, NO_POLYP, WHICH_POLYP
from niceai.study.workspace import Study

MOST_POLYPS = 20

_Pixel = Annotated[int, Field(ge=0, le=100_000)]
_Key = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
_Name = Annotated[str, Field(pattern=r"^[^\x00]+$")]


class _Sent(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class ReviewedBox(_Sent):
    box: tuple[_Pixel, _Pixel, _Pixel, _Pixel]
    drawn: bool
    """By hand. Otherwise it is the finder's: proposed, or given for a click."""


class BoxedFrame(_Sent):
    alias: _Name
    polyps: list[ReviewedBox] = Field(max_length=MOST_POLYPS)
    """Empty where there is none."""
    shown: list[tuple[_Pixel, _Pixel, _Pixel, _Pixel, float]] = Field(default=[], max_length=100)
    """The proposals that were on the screen, with their confidence."""


class BoxingSave(_Sent):
    """One press of Enter, for a frame or a sheet; or the undoing of one."""

    key: _Key
    dataset: _Name
    frames: list[BoxedFrame] = Field(max_length=100)
    undoes: _Key | None = None
    """The key of the save to take back. `frames` are then as that save had them."""


@dataclass(frozen=True)
class BoxingReceipt:
    overtaken: int = 0
    """Frames left as they are, because somebody has boxed, changed or erased them meanwhile."""
    refusal: str | None = None


def receive(study: Study, user: Actor, saves: list[Any]) -> list[BoxingReceipt]:
    """Take saves as a browser sent them. One that is refused does not hold up the rest."""
    return outbox.receipts(
        saves, BoxingSave, partial(save, study, user), lambda why: BoxingReceipt(refusal=why)
    )


def save(study: Study, user: Actor, sent: BoxingSave) -> BoxingReceipt:
    """The boxes are on disk when this returns.

    A further polyp becomes a case and a lesion of its own, without histology. The frame's first
    case is then excluded until a coordinator says which polyp it is: see `which_polyp`.
    """
    frames = {frame.alias: frame for frame in sent.frames}
    with study.write() as session:
        own = select(BoxReview).filter_by(user_id=user.id)
        if stored := session.scalars(own.filter_by(submission=sent.key)).all():
            return BoxingReceipt(len(frames) - sum(each.outcome != ADDED for each in stored))
        dataset_id, _ = unboxed.require(study, user, sent.dataset)
        named = select(Case).where(Case.dataset_id == dataset_id, Case.alias.in_(frames))
        if sent.undoes:
            made = named.join(BoxReview).filter_by(user_id=user.id, submission=sent.undoes)
            cases = session.scalars(made).all()
            kept = [not _undo(session, user, c, frames[c.alias], sent.undoes) for c in cases]
            return BoxingReceipt(sum(kept))
        cases = session.scalars(named.where(unboxed.wants_a_box())).all()
        for case in cases:
            _store(session, user, case, frames[case.alias], sent.key)
        return BoxingReceipt(len(frames) - len(cases))


def _store(session: Session, user: Actor, case: Case, frame: BoxedFrame, key: str) -> None:
    _check(session.get_one(Image, case.image_id), [Box(*each.box) for each in frame.polyps])
    proposed = {each[:4] for each in frame.shown}
    review = {"user_id": user.id, "submission": key}
    outcome = BOXED if frame.polyps else NO_POLYP
    session.add(BoxReview(case_pk=case.id, outcome=outcome, shown=frame.shown, **review))
    if not frame.polyps:
        audit.record(session, user, "no polyp seen", dataset_id=case.dataset_id, case_pk=case.id)
    for place, polyp in enumerate(frame.polyps):
        boxed = case
        if place:
            boxed = unboxed.another_lesion(session, case)
            session.add(BoxReview(case_pk=boxed.id, outcome=ADDED, **review))
            case.excluded = WHICH_POLYP
        boxed.box = Box(*polyp.box)
        boxed.box_origin = "drawn" if polyp.drawn and polyp.box not in proposed else "accepted"
        # So that importing the table again, still without boxes, leaves these alone.
        boxed.corrected = sorted({*boxed.corrected, "box"})
        action = "polyp added" if place else f"box {boxed.box_origin}"
        where = {"dataset_id": case.dataset_id, "case_pk": boxed.id}
        audit.record(session, user, action, **where, after={"box": polyp.box})
    if case.excluded:
        case.corrected = sorted({*case.corrected, "excluded"})


def _check(image: Image, boxes: list[Box]) -> None:
    for box in boxes:
        if not box.fits(image.width, image.height) or min(box[2:]) < SMALLEST_BOX:
            raise UserError(f"A box must lie on the image, and span {SMALLEST_BOX} pixels.")
    if any(one.iou(other) > SAME_POLYP_IOU for one, other in combinations(boxes, 2)):
        raise UserError("Two boxes of one frame are on the same polyp.")


def _undo(session: Session, user: Actor, case: Case, frame: BoxedFrame, key: str) -> bool:
    """False, with nothing changed, if anybody has worked on the frame's cases since."""
    on_frame = select(Case).filter_by(image_id=case.image_id).where(Case.id != case.id)
    others = session.scalars(on_frame.order_by(Case.id)).all()
    of_save = select(BoxReview.case_pk).filter_by(submission=key, outcome=ADDED)
    added = [each for each in others if each.id in set(session.scalars(of_save))]
    pks = [each.id for each in added]
    as_saved = [each.box for each in (case, *added) if each.box] == [p.box for p in frame.polyps]
    if (
        not as_saved
        or (added and case.excluded != WHICH_POLYP)
        or any(other.box and other not in added for other in others)
        or any(each.corrected != ["box"] or each.lesion.histology for each in added)
        or any(
            session.scalar(select(table.case_pk).where(table.case_pk.in_(pks)).limit(1))
            for table in (Read, Consensus, LockedCase)
        )
    ):
        return False
    where = {"dataset_id": case.dataset_id, "case_pk": case.id}
    audit.record(session, user, "boxing undone", **where, before=[p.box for p in frame.polyps])
    session.execute(delete(BoxReview).filter_by(case_pk=case.id))
    lesion_pks = [each.lesion_pk for each in added]
    session.execute(delete(Case).where(Case.id.in_(pks)))
    session.execute(delete(Lesion).where(Lesion.id.in_(lesion_pks)))
    case.box, case.box_origin = None, "imported"
    case.corrected = sorted(set(case.corrected) - {"box", *(["excluded"] if added else [])})
    if added:
        case.excluded = None
    return True
