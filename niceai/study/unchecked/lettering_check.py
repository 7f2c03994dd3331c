"""Searching stored images for lettering, and painting out what is found."""

from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from threading import Lock
from typing import Any, Final

from sqlalchemy import ColumnElement, Select, exists, func, select, update
from sqlalchemy.orm import Session

from niceai.batches import usable_cores
from niceai.box import Box
from niceai.errors import UserError
from niceai.imaging.clip import Clip
from niceai.imaging.layout import covered, joined, missed_lines, touches
from niceai.progress import Progress
from niceai.store.tables import Case, Dataset, Image
from niceai.study.actor import SYSTEM
from niceai.study.unchecked import clean_copies, dataset_rows
from niceai.study.unchecked.clean_copies import CleanCopy
from niceai.study.workspace import Study

_BATCH: Final = 48
_NEIGHBOURS: Final = 200
"""A frame's layout is learnt from this many of its size and dataset, imported nearest to it."""
_LAYOUT_FRAMES: Final = 10
"""Enough to learn a layout from."""
_UNCHECKED: Final = Image.lettering.is_(None)
_OUT_OF_TURN: Final = Lock()
"""A server searches one image at a time, however many browsers ask for it."""


@dataclass(frozen=True)
class Lettering:
    """What the check found on one image: places, never text. `Cleaning` has what is painted."""

    lines: tuple[Box, ...] = ()
    suspects: tuple[Box, ...] = ()
    """Too doubtful to paint."""
    tissue: tuple[Box, ...] = ()
    """Painted by mistake, a coordinator said, and so never painted again."""
    reviewed: bool = False
    """A coordinator has settled its doubts."""

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any] | None) -> "Lettering":
        stored = stored or {}
        lines, suspects, tissue = (
            tuple(Box(*box) for box in stored.get(name, ()))
            for name in ("lines", "suspects", "tissue")
        )
        return cls(lines, suspects, tissue, stored.get("reviewed", False))

    def stored(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value}


@dataclass(frozen=True)
class _Searched:
    copy: CleanCopy
    found: Lettering
    recoloured: bool


def check(study: Study, dataset_ids: Collection[int] | None, progress: Progress) -> list[int]:
    """Check what is unchecked, in these datasets or in all, a batch at a time, so it resumes.

    Gives the ids of images whose original cannot be read. Those stay unchecked.
    """
    chosen = [] if dataset_ids is None else [Case.dataset_id.in_(dataset_ids)]
    waiting = select(Image.id).where(_UNCHECKED, exists().where(Case.image_id == Image.id, *chosen))
    # The background run may be at work too. Starting from the other end, the two meet.
    order = Image.id.asc() if dataset_ids is None else Image.id.desc()
    unreadable: set[int] = set()
    done = 0
    with ThreadPoolExecutor(usable_cores()) as pool:
        while True:
            with study.read() as session:
                left = [n for n in session.scalars(waiting.order_by(order)) if n not in unreadable]
            if not left:
                return sorted(unreadable)
            copies = clean_copies.copies(study, left[:_BATCH])
            searched, total = {}, done + len(left)
            for image_id, result in zip(copies, pool.map(_search, copies.values()), strict=True):
                progress("Checking the images for lettering", done / total)
                done += 1
                if result:
                    searched[image_id] = result
                else:
                    unreadable.add(image_id)
            _record(study, searched)


def check_now(study: Study, *cases: ColumnElement[bool]) -> None:
    """Check these cases' images out of turn, for somebody who is about to see them.

    Call it outside any transaction. Once they are checked it costs one query.
    """
    waiting = select(Case.dataset_id, Image).join(Image).where(_UNCHECKED, *cases)
    with study.read() as session:
        if not session.execute(waiting.limit(1)).first():
            return
    with _OUT_OF_TURN:
        with study.read() as session:
            ids = set()
            for dataset_id, image in session.execute(waiting).all():
                ids |= {image.id, *_rest_of_layout(session, dataset_id, image)}
        searched = {n: _search(copy) for n, copy in clean_copies.copies(study, ids).items()}
        _record(study, {image_id: result for image_id, result in searched.items() if result})


def checked_copy(study: Study, image: Image) -> CleanCopy:
    """The clean copy of a row that was read after `check_now`."""
    if image.lettering is None:
        raise UserError(
            "This image could not be checked for lettering, so it is not shown. It may be missing "
            "from the workspace, or damaged. Tell the coordinator."
        )
    return clean_copies.copy_of(study, image)


def _rest_of_layout(session: Session, dataset_id: int, image: Image) -> list[int]:
    """The stills to check with this one, so that a line that is missed on it goes all the same."""
    if image.clip:
        return []
    alike = clean_copies.of_size(dataset_id, image.width, image.height)
    some = select(Image.id, _UNCHECKED).where(alike, Image.clip.is_(None))
    some = some.order_by(_UNCHECKED, func.abs(Image.id - image.id)).limit(_LAYOUT_FRAMES)
    return [image_id for image_id, unchecked in session.execute(some) if unchecked]


def mark_as_drawn(study: Study) -> None:
    """For a study whose frames niceAI drew itself, and which therefore name nobody."""
    with study.write() as session:
        session.execute(update(Image).where(_UNCHECKED).values(lettering=Lettering().stored()))


def _search(copy: CleanCopy) -> _Searched | None:
    from niceai.imaging.clean import clean
    from niceai.imaging.lettering import find_lettering

    try:
        if copy.clip:
            return _Searched(copy, _search_clip(copy, copy.clip), False)
        original, recoloured = copy.decoded()
    except UserError:
        return None
    found = find_lettering(original, clean(original, cut=copy.cleaning.cut))
    return _Searched(copy, Lettering(found.lines, found.suspects), recoloured)


def _search_clip(copy: CleanCopy, clip: Clip) -> Lettering:
    from niceai.imaging.clip_lettering import find_in_clip

    with copy.video() as video:
        found = find_in_clip(video, clip, cut=copy.cleaning.cut)
    return Lettering(found.lines, found.suspects)


def _record(study: Study, searched: Mapping[int, _Searched]) -> None:
    with study.write() as session:
        fresh = {
            image.id: image
            for image in session.scalars(select(Image).where(Image.id.in_(searched), _UNCHECKED))
            # Somebody may have undone the cut in the meantime.
            if image.clean_key == searched[image.id].copy.key
        }
        for image in fresh.values():
            result = searched[image.id]
            image.lettering = result.found.stored()
            old = result.copy.cleaning
            new = tuple(line for line in result.found.lines if not covered(line, old.lettering))
            changed = replace(old, lettering=old.lettering + new, recoloured=result.recoloured)
            clean_copies.change(study, image, changed)
            _flag_polyps(session, image, new)
        session.flush()
        layouts = select(Case.dataset_id, Image.width, Image.height, func.min(Image.id)).join(Image)
        layouts = layouts.where(Image.id.in_(fresh))
        for dataset_id, width, height, near in session.execute(
            layouts.group_by(Case.dataset_id, Image.width, Image.height)
        ).all():
            alike = clean_copies.of_size(dataset_id, width, height)
            _paint_layout(study, session, session.scalars(_nearest(alike, near)).all(), fresh)


def _flag_polyps(session: Session, image: Image, painted: Collection[Box]) -> None:
    """New paint on a polyp withdraws approval, which puts the image before a coordinator."""
    if painted:
        for case in session.scalars(select(Case).filter_by(image_id=image.id)).all():
            if case.box and any(map(case.box.overlap, painted)):
                dataset = session.get_one(Dataset, case.dataset_id)
                dataset_rows.set_approved(session, SYSTEM, dataset, False)


def _nearest(alike: ColumnElement[bool], image_id: int) -> Select[Image]:
    checked = select(Image).where(alike, ~_UNCHECKED)
    return checked.order_by(func.abs(Image.id - image_id), Image.id).limit(_NEIGHBOURS)


def _paint_layout(
    study: Study, session: Session, images: Collection[Image], fresh: Collection[int]
) -> None:
    """An image checked earlier gains only whole lines: any change makes its predictions stale."""
    found = [Lettering.from_stored(image.lettering) for image in images]
    missed = missed_lines([each.lines for each in found], [each.suspects for each in found])
    for image, lettering, places in zip(images, found, missed, strict=True):
        old = clean_copies.Cleaning.from_stored(image.cleaning)
        settled = lettering.tissue if image.id in fresh else lettering.tissue + old.lettering
        if new := tuple(place for place in places if not touches(place, settled)):
            clean_copies.change(study, image, replace(old, lettering=joined(old.lettering + new)))
            image.lettering = replace(lettering, reviewed=False).stored()
            _flag_polyps(session, image, new)
