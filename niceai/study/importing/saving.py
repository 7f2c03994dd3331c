"""Writing a plan's cases, in a few statements however many there are."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from niceai.box import BOX_COLUMNS
from niceai.nice import Histology
from niceai.store.tables import Case, Image
from niceai.store.tables.base import new_alias
from niceai.study import audit, datasets
from niceai.study.actor import Actor
from niceai.study.casework import splitting
from niceai.study.images import Cleaning
from niceai.study.importing.case_plan import DETAILS, Step
from niceai.study.importing.outcome import Action
from niceai.study.workspace import Study


def save_cases(
    study: Study, user: Actor, steps: Sequence[Step]
) -> tuple[dict[str, int], dict[str, int]]:
    """Give the row ids of the datasets by name, and of the new cases by `Step.key`."""
    added = [step for step in steps if step.action is Action.ADD]
    changed = [step for step in steps if step.action is Action.CHANGE]
    with study.write() as session:
        rows = {n: datasets.ensure(session, user, n) for n in sorted({s.dataset for s in steps})}
        dataset_ids = {name: row.id for name, row in rows.items()}
        if moves := {s.stored.alias: s.dataset for s in changed if s.stored and s.moves}:
            splitting.move_cases(study, user, moves, method="import")
        for step in changed:
            _change(session, user, step)
        new_cases = _add(session, added, dataset_ids) if added else {}
        for name, count in Counter(step.dataset for step in added).items():
            datasets.set_approved(session, user, rows[name], False)
            after = {"cases": count}
            audit.record(session, user, "cases imported", dataset_id=dataset_ids[name], after=after)
    return dataset_ids, new_cases


def _change(session: Session, user: Actor, step: Step) -> None:
    if step.stored and step.values:
        case = session.get_one(Case, step.stored.pk)
        before = {name: getattr(case, name) for name in step.values}
        for name, value in step.values.items():
            setattr(case, name, value)
        where = {"dataset_id": case.dataset_id, "case_pk": case.id}
        audit.record(session, user, "case corrected", **where, before=before, after=step.values)


def _add(session: Session, steps: Sequence[Step], dataset_ids: Mapping[str, int]) -> dict[str, int]:
    image_ids = _add_images(session, steps, dataset_ids)
    aliases = {step.key: new_alias() for step in steps}
    rows = []
    for step in steps:
        values: dict[str, Any] = dict.fromkeys(DETAILS) | step.values
        box = values.pop("box", None) or [None] * 4
        rows.append(
            {"histology_class": Histology.UNKNOWN.value, "extra": {}}
            | values
            | dict(zip(BOX_COLUMNS, box, strict=True))
            | {
                "alias": aliases[step.key],
                "case_id": step.record.case_id or aliases[step.key],
                "dataset_id": dataset_ids[step.dataset],
                "image_id": image_ids[step.image.sha256],
                "file_name": step.file_name,
            }
        )
    session.connection().execute(insert(Case), rows)
    pks = dict(session.execute(select(Case.alias, Case.id)).all())
    return {str(key): pks[alias] for key, alias in aliases.items()}


def _add_images(
    session: Session, steps: Sequence[Step], dataset_ids: Mapping[str, int]
) -> dict[str, int]:
    """Give the row id of every image by its SHA-256."""
    known, layouts = set(), {}
    query = select(Case.dataset_id, Image.sha256, Image.width, Image.height, Image.cleaning)
    for dataset_id, sha256, width, height, stored in session.execute(query.join(Image)):
        known.add(sha256)
        if areas := Cleaning.from_stored(stored).layout_areas:
            layouts[dataset_id, width, height] = areas
    rows = {}
    for step in steps:
        image = step.image
        if image.sha256 not in known:
            layout = (dataset_ids[step.dataset], image.width, image.height)
            cleaning = Cleaning(layout_areas=layouts.get(layout, ()))
            rows[image.sha256] = {
                "sha256": image.sha256,
                "width": image.width,
                "height": image.height,
                "fingerprint": image.fingerprint,
                "cleaning": cleaning.stored(),
                "clean_key": cleaning.key(image.sha256),
            }
    if rows:
        session.connection().execute(insert(Image), list(rows.values()))
    return dict(session.execute(select(Image.sha256, Image.id)).all())
