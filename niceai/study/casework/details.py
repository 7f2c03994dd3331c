"""One case's details: showing and correcting them, and adding a polyp to its image."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from niceai import ids
from niceai.box import SAME_POLYP_IOU, Box
from niceai.errors import UserError, some
from niceai.formats import case_table
from niceai.formats.annotations import as_table
from niceai.nice import Histology, histology_class
from niceai.store.filing import LESION_FACTS, Register
from niceai.store.included import is_included
from niceai.store.tables import Case, Dataset, Image, Lesion
from niceai.study import access, cases
from niceai.study.actor import Actor, require_coordinator
from niceai.study.blinding import DatasetAccess, Material
from niceai.study.casework.browsing import DETAILS
from niceai.study.datasets import UNASSIGNED
from niceai.study.unchecked import audit, unboxed
from niceai.study.workspace import Study

_AS_CELLS = ("size_mm", "location", "morphology", "light", "exam_date")
CORRECTABLE = {
    "case_id": Material.CASE_IDS,
    "histology": Material.HISTOLOGY,
    "histology_class": Material.HISTOLOGY,
    "size_mm": Material.HISTOLOGY,
    "location": Material.HISTOLOGY,
    "morphology": Material.HISTOLOGY,
    "light": Material.IMAGES,
    "box": Material.IMAGES,
    "patient_id": Material.IDENTIFIERS,
    "lesion_id": Material.IDENTIFIERS,
    "exam_date": Material.IDENTIFIERS,
}
"""Each detail, and what somebody must be allowed to see in order to change it."""


@dataclass(frozen=True)
class CaseDetails:
    """One case, as far as the user may see it."""

    alias: str
    dataset: str
    permit: DatasetAccess = field(compare=False)
    details: Mapping[str, Any]
    """The `CORRECTABLE` ones that are not held back."""
    as_imported: Mapping[str, str]
    """The file's name, and the table's other columns."""
    neighbours: Sequence[Box]
    """The other polyps on its image."""
    other_views: int
    """How many other cases show its lesion, and so share its histology, size and site."""
    included: bool
    exclusion: str | None


def sheet(study: Study, user: Actor, alias: str) -> CaseDetails:
    """Everything about one case that the user may see."""
    require_coordinator(user, "correct a case")
    permit, case_pk = access.require_case(study, user, alias, Material.IMAGES)
    shown = access.grant(study, permit, Material.IMAGES, *DETAILS)
    row = cases.table(study, user, permit.name, *shown, with_excluded=True, case_pk=case_pk).iloc[0]
    with study.read() as session:
        case = session.get_one(Case, case_pk)
        lesion, stored = case.lesion, _stored(case) | {"case_id": row["name"]}
        others = select(Case).where(Case.image_id == case.image_id, Case.id != case_pk)
        others = others.where(Case.frame == case.frame)
        extra = (lesion.patient.extra if lesion.patient else {}) | lesion.extra | case.extra
        return CaseDetails(
            alias,
            permit.name,
            permit,
            {name: stored[name] for name, needs in CORRECTABLE.items() if needs in shown},
            {"file": case.file_name, **extra} if Material.IDENTIFIERS in shown else {},
            [other.box for other in session.scalars(others) if other.box],
            len(_views(session, lesion)) - 1,
            bool(row["included"]),
            row["excluded"] if Material.HISTOLOGY in shown and case.excluded else None,
        )


def correct(study: Study, user: Actor, alias: str, /, **changes: Any) -> list[str]:
    """Change some of the `CORRECTABLE` details, and say which differed. None clears one.

    Histology, size, location, morphology and the patient change for every view of the lesion. A
    new lesion id takes this view alone to that lesion. A histology word that niceAI does not know
    needs its `histology_class` too.
    """
    require_coordinator(user, "correct a case")
    with study.write() as session:
        needed = {Material.IMAGES, *(CORRECTABLE[name] for name in changes)}
        case = session.get_one(Case, access.require_case(study, user, alias, *needed)[1])
        stored = _stored(case)
        after = {k: v for k, v in _checked(session, case, changes).items() if v != stored[k]}
        if not after:
            return []
        shared = {k: v for k, v in after.items() if k in (*LESION_FACTS, "patient_id")}
        others = [] if "lesion_id" in after or not shared else _views(session, case.lesion)
        changing = dict.fromkeys(others, shared) | {case: after}
        register = Register(session)
        if after.keys() & {"patient_id", "lesion_id"}:
            _check_filing(study, user, register, list(changing), stored | after)
        for view, details in changing.items():
            access.require_case(study, user, view.alias, *needed)
            register.change(view, details)
            if "box" in details:
                view.box_origin = "drawn"
            view.corrected = sorted({*view.corrected, *details})
            where = {"dataset_id": view.dataset_id, "case_pk": view.id}
            before = {name: stored[name] for name in details}
            audit.record(session, user, "case corrected", **where, before=before, after=details)
        register.finish(ids_changed=bool(after.keys() & {"case_id", "patient_id"}))
    return list(after)


def add_polyp(study: Study, user: Actor, alias: str, box: Box, /, **details: Any) -> str:
    """Make a new case of another polyp on this case's image, and give its alias."""
    require_coordinator(user, "add a case")
    with study.write() as session:
        permit, case_pk = access.require_case(study, user, alias, Material.IMAGES)
        first = session.get_one(Case, case_pk)
        for other in session.scalars(select(Case).filter_by(image_id=first.image_id)):
            if other.box is None:
                raise UserError(
                    f"Give case {other.alias} its box first. Where an image holds several polyps, "
                    "their boxes tell readers which one is meant."
                )
            if other.frame == first.frame and other.box.iou(box) > SAME_POLYP_IOU:
                raise UserError(f"That box is on the polyp of case {other.alias}.")
        case = unboxed.another_lesion(session, first)
        audit.record(session, user, "polyp added", dataset_id=permit.dataset_id, case_pk=case.id)
        correct(study, user, case.alias, box=box, **details)
    return case.alias


def _stored(case: Case) -> dict[str, Any]:
    of_lesion = ("patient_id", "lesion_id", *LESION_FACTS)
    return {name: getattr(case.lesion if name in of_lesion else case, name) for name in CORRECTABLE}


def _views(session: Session, lesion: Lesion) -> list[Case]:
    return list(session.scalars(select(Case).filter_by(lesion_pk=lesion.id).order_by(Case.id)))


def _check_filing(
    study: Study, user: Actor, register: Register, moving: list[Case], wanted: Mapping[str, Any]
) -> None:
    """Refuse ids that would put one person in two datasets, or join views that disagree."""
    session, old = register.session, moving[0].lesion
    patient, lesion = register.find(wanted["patient_id"], wanted["lesion_id"])
    if lesion and lesion is not old:
        for view in (*moving, *_views(session, lesion)):
            access.require_case(study, user, view.alias, Material.HISTOLOGY)
        for name in ("histology_class", "size_mm", "location", "morphology"):
            if len({wanted[name], getattr(lesion, name)} - {None, Histology.UNKNOWN}) > 1:
                raise UserError(
                    f"Not saved: lesion {lesion.lesion_id} has the {name.replace('_', ' ')} "
                    f"{getattr(lesion, name)}, and this case has {wanted[name]}. Views of one "
                    "lesion must agree."
                )
    if patient and patient is not old.patient:
        joined = Lesion.patient_pk == patient.id
    elif lesion and lesion is not old and not patient:
        joined = Lesion.id == lesion.id
    else:
        return
    placed = select(Dataset.name).join(Case).join(Lesion).distinct()
    placed = placed.where(is_included(), ~Dataset.practice, Dataset.name != UNASSIGNED)
    ours = set(session.scalars(placed.where(Case.id.in_(view.id for view in moving))))
    if ours and (theirs := set(session.scalars(placed.where(joined)))) and ours - theirs:
        raise UserError(
            f"Not saved: that {'patient' if patient else 'lesion'} is in dataset "
            f"{some(sorted(theirs))}, and this case is in {some(sorted(ours))}. One person's cases "
            "stay in one dataset, so move this case there, or exclude it, first."
        )


def _checked(session: Session, case: Case, changes: Mapping[str, Any]) -> dict[str, Any]:
    new: dict[str, Any] = {
        name: unicodedata.normalize("NFC", value).strip() or None
        if isinstance(value, str)
        else value
        for name, value in changes.items()
    }
    if "case_id" in new:
        if new["case_id"] is None:
            raise UserError("A case needs an id.")
        taken = (Case.case_id == new["case_id"]) | (Case.alias == new["case_id"])
        if session.scalar(select(Case.id).where(taken, Case.id != case.id)):
            raise UserError(f"Another case has the id {new['case_id']}.")
    for name in new.keys() & {"patient_id", "lesion_id"}:
        if new[name] and ids.stated(new[name]) is None:
            raise UserError(f'"{new[name]}" is no id. Where none is known, leave it empty.')

    # Read as a table's cells are, so that "cecum" and "0,4 cm" mean what they do on import.
    cells = {name: new[name] for name in _AS_CELLS if name in new}
    row = case_table.read(as_table("The case", [{"case_id": case.alias, **cells}]))
    if row.problems:
        raise UserError(f"Not saved: {row.problems[0].cause}.")
    new |= {name: getattr(row.cases[0], name) for name in cells}
    if "box" in new:
        _check_box(session, case, new["box"])
    stated = new.pop("histology_class", None)
    word = new.get("histology", case.lesion.histology)
    if stated and not word and stated != Histology.UNKNOWN:
        word = new["histology"] = stated
    if stated or word != case.lesion.histology:
        new["histology_class"] = _class_of(word or "", stated)
    return new


def _check_box(session: Session, case: Case, box: Box | None) -> None:
    image = session.get_one(Image, case.image_id)
    if box is None:
        if session.scalar(select(Case.id).where(Case.image_id == image.id, Case.id != case.id)):
            raise UserError("This image holds several polyps, so each needs its box.")
    elif not box.fits(image.width, image.height):
        raise UserError(
            f"The box (x {box.x}, y {box.y}, width {box.width}, height {box.height}) is empty or "
            f"off the image, which is {image.width} × {image.height} pixels."
        )


def _class_of(word: str, stated: str | None) -> str:
    known = histology_class(word)
    if known and stated and known != stated:
        raise UserError(f'The histology "{word}" means {known}, not {stated}. Change the word.')
    if (chosen := known or stated) not in tuple(Histology):
        raise UserError(
            f'niceAI does not know the histology "{word}". Give its class too: '
            f"{', '.join(Histology)}."
        )
    return str(chosen)
