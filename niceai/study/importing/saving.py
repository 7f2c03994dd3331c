"""Writing a plan's cases, the new ones a batch at a time."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Final

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from niceai.box import BOX_COLUMNS, Box
from niceai.store.filing import LESION_FACTS, Register
from niceai.store.tables import Case, Image, Lesion
from niceai.store.tables.base import new_alias
from niceai.study.actor import Actor
from niceai.study.casework import moving
from niceai.study.images import Cleaning
from niceai.study.importing.belonging import EXTRA, LesionPlan
from niceai.study.importing.case_plan import OF_THE_CASE, CasePlan
from niceai.study.importing.outcome import Action
from niceai.study.importing.rows import RowPlan
from niceai.study.unchecked import audit, dataset_rows
from niceai.study.workspace import Study

_BATCH: Final = 1000


def save_cases(study: Study, user: Actor, plan: CasePlan) -> tuple[dict[str, int], dict[str, int]]:
    """Give the row ids of the datasets by name, and of the new cases by `RowPlan.key`."""
    added = [row for row in plan.rows if row.action is Action.ADD]
    changed = [row for row in plan.rows if row.action is Action.CHANGE]
    with study.write() as session:
        named = sorted({row.dataset for row in plan.rows})
        datasets = {name: dataset_rows.ensure(session, user, name) for name in named}
        dataset_ids = {name: dataset.id for name, dataset in datasets.items()}
        if moves := {r.stored.alias: r.dataset for r in changed if r.stored and r.moves}:
            moving.move_cases(study, user, moves, method="import")
        register = Register(session)
        lesions = {}
        with session.no_autoflush:
            for each in plan.lesions:
                if any(row.action is not Action.KEEP for row in each.rows):
                    lesion = _file(register, each)
                    lesions.update({row.key: lesion for row in each.rows})
        session.flush()
        for row in changed:
            _change(session, user, row, lesions[row.key])
        new_cases = _add(session, added, dataset_ids, lesions) if added else {}
        register.finish()
        for name, count in Counter(row.dataset for row in added).items():
            dataset_rows.set_approved(session, user, datasets[name], False)
            after = {"cases": count}
            audit.record(session, user, "cases imported", dataset_id=dataset_ids[name], after=after)
        if plan.readmitted:
            audit.record(session, user, "withdrawal overridden", after={"rows": plan.readmitted})
    return dataset_ids, new_cases


def _file(register: Register, plan: LesionPlan) -> Lesion:
    """The lesion and its patient, as the plan has them."""
    if plan.stored:
        lesion = register.session.get_one(Lesion, plan.stored.pk)
    else:
        lesion = register.lesion(plan.patient.patient_id if plan.patient else None, plan.lesion_id)
    for name in LESION_FACTS:
        setattr(
            lesion, name, plan.values.get(name, "unknown" if name == "histology_class" else None)
        )
    lesion.extra = {n.removeprefix(EXTRA): v for n, v in plan.values.items() if n.startswith(EXTRA)}
    if plan.patient and lesion.patient:
        lesion.patient.extra = lesion.patient.extra | plan.patient.extra
    return lesion


def _change(session: Session, user: Actor, row: RowPlan, lesion: Lesion) -> None:
    case = session.get_one(Case, row.key)
    case.lesion, case.extra = lesion, case.extra | row.extra
    made = [each for each in row.differences if not each.kept]
    names = {each.name for each in made}
    for name in names.intersection(OF_THE_CASE):
        setattr(case, name, row.stated[name])
    if "box" in names:
        case.box_origin = row.box_origin
    if "case_id" in names:
        case.id_tells_patient = False  # Until `Register.finish` has looked at the new one.
    # What an import has overwritten is no longer a correction made by hand.
    case.corrected = [name for name in case.corrected if name not in names]
    if shared := names.intersection(LESION_FACTS):
        for view in session.scalars(select(Case).filter_by(lesion_pk=lesion.id)):
            view.corrected = [name for name in view.corrected if name not in shared]
    if logged := [each for each in made if each.name != "dataset"]:
        before, after = (
            _logged({d.name: getattr(d, side) for d in logged}) for side in ("old", "new")
        )
        where = {"dataset_id": case.dataset_id, "case_pk": case.id}
        audit.record(session, user, "case corrected", **where, before=before, after=after)


def _logged(values: Mapping[str, Any]) -> dict[str, Any]:
    """The audit log has the other columns together, under `extra`."""
    extra = {n.removeprefix(EXTRA): value for n, value in values.items() if n.startswith(EXTRA)}
    usual = {name: value for name, value in values.items() if not name.startswith(EXTRA)}
    return usual | ({"extra": extra} if extra else {})


def _add(
    session: Session,
    rows: Sequence[RowPlan],
    dataset_ids: Mapping[str, int],
    lesions: Mapping[int | str, Lesion],
) -> dict[str, int]:
    image_ids: dict[str, int] = {}
    layouts: dict[tuple[int, int, int], tuple[Box, ...]] = {}
    query = select(Case.dataset_id, Image.id, Image.sha256, Image.width, Image.height)
    for image in session.execute(query.add_columns(Image.cleaning).join(Image)):
        image_ids[image.sha256] = image.id
        if areas := Cleaning.from_stored(image.cleaning).layout_areas:
            layouts[image.dataset_id, image.width, image.height] = areas
    case_pks = {}
    for start in range(0, len(rows), _BATCH):
        batch = rows[start : start + _BATCH]
        images = {}
        for row in (row for row in batch if row.image.sha256 not in image_ids):
            layout = (dataset_ids[row.dataset], *row.image.size)
            images[row.image.sha256] = _image_row(row, layouts.get(layout, ()))
        if images:
            added = insert(Image).returning(Image.sha256, Image.id)
            image_ids.update(session.connection().execute(added, list(images.values())).all())
        cases = {
            str(r.key): _case_row(
                r, dataset_ids[r.dataset], image_ids[r.image.sha256], lesions[r.key]
            )
            for r in batch
        }
        named = insert(Case).returning(Case.alias, Case.id)
        pks = dict(session.connection().execute(named, list(cases.values())).all())
        case_pks.update({key: pks[case["alias"]] for key, case in cases.items()})
    return case_pks


def _image_row(row: RowPlan, layout_areas: tuple[Box, ...]) -> dict[str, Any]:
    image = row.image
    clip = image.clip and replace(image.clip, poster=row.stated.get("frame", image.clip.poster))
    cleaning = Cleaning(layout_areas=layout_areas)
    return {
        "sha256": image.sha256,
        "width": image.width,
        "height": image.height,
        "fingerprint": image.fingerprint,
        "cleaning": cleaning.stored(),
        "clean_key": cleaning.key(image.sha256, clip),
        "clip": clip and clip.stored(),
    }


def _case_row(row: RowPlan, dataset_id: int, image_id: int, lesion: Lesion) -> dict[str, Any]:
    alias = new_alias()
    return {
        **{name: row.stated.get(name) for name in ("light", "exam_date", "excluded")},
        **dict(zip(BOX_COLUMNS, row.stated.get("box") or [None] * 4, strict=True)),
        "frame": row.image.clip and row.stated.get("frame", row.image.clip.poster),
        "box_origin": row.box_origin,
        "extra": row.extra,
        "alias": alias,
        "case_id": row.stated.get("case_id", alias),
        "dataset_id": dataset_id,
        "image_id": image_id,
        "lesion_pk": lesion.id,
        "file_name": row.file_name,
    }
