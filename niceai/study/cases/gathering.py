"""Putting the case table together."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import pandas as pd
from sqlalchemy import ColumnElement, Text, cast, or_, select
from sqlalchemy.orm import Session

from niceai import ids
from niceai.analysis import truth
from niceai.box import BOX_COLUMNS, median_on_frame
from niceai.nice import CATEGORIES
from niceai.store import groups, queries
from niceai.store.included import in_counted_light, is_included
from niceai.store.tables import Case, Dataset, Image, Lesion, Patient
from niceai.study import access, settings
from niceai.study.actor import Actor
from niceai.study.blinding import DatasetAccess, Material
from niceai.study.cases.columns import MODEL_BOX, REFERENCE, columns_of
from niceai.study.cases.naming import shown_name
from niceai.study.unchecked.unboxed import WHICH_POLYP
from niceai.study.workspace import Study

if TYPE_CHECKING:
    from niceai.study.unchecked.model_files import StoredModel

_GRADES_AND_BOX = (*CATEGORIES, *BOX_COLUMNS, "frame")
_TYPED = ("histology", "location", "morphology")
_MAY_HOLD_AN_ID = re.compile(r"(\d\W?){3}")


def table(
    study: Study,
    user: Actor,
    datasets: str | Iterable[str],
    *materials: Material,
    if_allowed: Collection[Material] = (),
    model: StoredModel | None = None,
    with_excluded: bool = False,
    case_pk: int | None = None,
    reads: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """One row for each case of these datasets, indexed by `case_pk`; see `columns.COLUMNS`.

    Rows come in the order of import, which can follow the diagnosis: sort by `name` to show them.

    Args:
        materials: What the user is about to see. Each adds its columns and is recorded as seen;
            with `CASE_IDS`, `name` is the id. Raises `HeldBack` if one is not allowed.
        if_allowed: The same, but a dataset that holds one back has its columns empty.
        model: Adds this model's answers, which needs `Material.AI`.
        with_excluded: Also the excluded cases. They have no reference grades and no answers.
        case_pk: Only this case.
        reads: `counted_reads` of these datasets, from a caller that has them already.
    """
    asked = {*materials, *([Material.AI] if model else [])} - {Material.PROGRESS}
    # Even the columns that always come tell more than counts do.
    needed = {Material.PROGRESS, *(asked or [Material.IMAGES])}
    permits = access.require(study, user, datasets, *needed)
    seeing = dict.fromkeys(needed, permits)
    granted = {permit: access.grant(study, permit, *if_allowed) for permit in permits}
    for material in set(if_allowed) - needed:
        if some := [permit for permit in permits if material in granted[permit]]:
            seeing[material] = some

    chosen, dataset_ids = settings.get(study), [permit.dataset_id for permit in permits]
    among = queries.among(dataset_ids, case_pk)
    with study.read() as session:
        cases = _stored(session, among, seeing.get(Material.CASE_IDS, []), chosen.lights)
        cases["truth"] = truth.two_class(cases["histology_class"], chosen.two_class)
        if Material.HISTOLOGY in seeing:
            cases = _without_patient_ids(session, cases, permits)
        if model or Material.READS in seeing:
            if reads is None:
                every = queries.reads(session, dataset_ids, case_pk=case_pk, only=_GRADES_AND_BOX)
                reads = queries.last_blind(every)
            decided = queries.consensus(session, dataset_ids, blind_only=True, case_pk=case_pk)
            cases = cases.join(_from_readers(cases[cases["included"]], decided, reads))
        shown = cases[columns_of(*(material for material in Material if material in seeing))]
        if model:
            from niceai.study.unchecked import prediction_rows  # Late: it loads the model.

            shown = shown.join(prediction_rows.of_cases(session, model, cases, among))

    if model and Material.HISTOLOGY in needed:
        shown["mistake"] = truth.is_mistake(shown, shown["diagnosis"])
    for material, some in seeing.items():
        if len(some) < len(permits):
            allowed = shown["dataset_id"].isin(permit.dataset_id for permit in some)
            shown = shown.assign(**{c: shown[c].where(allowed) for c in columns_of(material)})
    return shown if with_excluded else shown[shown["included"]].copy()


def counted_reads(
    study: Study,
    user: Actor,
    datasets: str | Iterable[str],
    *,
    case_pk: int | None = None,
    more: Sequence[str] = (),
) -> pd.DataFrame:
    """Each reader's last blind read of each included case: grades, box, and `more` of `Read`."""
    permits = access.require(study, user, datasets, Material.READS)
    dataset_ids, only = [permit.dataset_id for permit in permits], (*_GRADES_AND_BOX, *more)
    with study.read() as session:
        return queries.last_blind(queries.reads(session, dataset_ids, case_pk=case_pk, only=only))


def other_columns(study: Study, user: Actor, datasets: str | Iterable[str]) -> pd.DataFrame:
    """The other imported columns of each case, its lesion and its patient, as text by `case_pk`.

    A case without any has no row. They can hold anything, so they need leave to see identifiers.
    They are apart from `table` because a study chooses their names.
    """
    permits = access.require(study, user, datasets, Material.IDENTIFIERS)
    # As text, since most are alike and need reading only once.
    extras = [cast(extra, Text) for extra in (Patient.extra, Lesion.extra, Case.extra)]
    query = (
        select(Case.id, *extras)
        .join(Case.lesion)
        .outerjoin(Lesion.patient)
        .where(Case.dataset_id.in_(permit.dataset_id for permit in permits))
        .where(or_(*(extra != "{}" for extra in extras)))
        .order_by(Case.id)
    )
    with study.read() as session:
        rows: Sequence[Any] = session.connection().execute(query).all()
    read = cache(json.loads)
    merged = [read(row[1] or "{}") | read(row[2]) | read(row[3]) for row in rows]
    return pd.DataFrame(merged, pd.Index([row[0] for row in rows], int, name="case_pk"))


def _stored(
    session: Session,
    among: ColumnElement[bool],
    named: Sequence[DatasetAccess],
    lights: Collection[str],
) -> pd.DataFrame:
    columns = (
        *(Case.alias, shown_name(named), Case.dataset_id, Dataset.name.label("dataset")),
        *(
            Case.excluded,
            is_included().label("included"),
            in_counted_light(lights).label("counted"),
        ),
        *(Case.light, Case.x, Case.y, Case.width, Case.height, Case.file_name, Case.exam_date),
        *(Lesion.histology, Lesion.histology_class, Lesion.size_mm, Lesion.location),
        *(Lesion.morphology, Lesion.lesion_id, Patient.patient_id, Image.sha256, Image.clean_key),
        *(Image.width.label("image_width"), Image.height.label("image_height")),
        *(Image.clip.is_not(None).label("is_clip"), Case.frame, Case.box_origin),
    )
    cases = groups.identities(session, among, more=columns)
    cases = cases.astype({"included": bool, "counted": bool, "is_clip": bool, "patient_pk": float})
    # An excluded case can still be what shows that two others are of one patient.
    group_name = groups.labels(cases)
    by_whom = cases["excluded"].notna().map({True: "coordinator", False: "meeting"})
    by_whom = by_whom.mask(cases["excluded"] == WHICH_POLYP, "which_polyp")
    return cases.assign(
        box_origin=cases["box_origin"].where(cases["x"].notna()),
        group_name=group_name,
        group=pd.factorize(group_name, sort=True)[0],
        excluded_by=by_whom.mask(cases["included"]),
    )


def _without_patient_ids(
    session: Session, cases: pd.DataFrame, permits: list[DatasetAccess]
) -> pd.DataFrame:
    """What people typed can name a patient, as in "TA, in one pot with 7654321"."""
    if all(permit.allows(Material.IDENTIFIERS) for permit in permits):
        return cases
    described = (text for name in _TYPED for text in cases[name].dropna().unique())
    texts = {*cases["excluded"].dropna(), *filter(_MAY_HOLD_AN_ID.search, described)}
    if not texts:
        return cases
    known = ids.PatientIds(session.scalars(select(Patient.patient_id)))
    clean = {text: known.removed_from(text) for text in texts}
    return cases.assign(
        **{
            name: cases[name].map(lambda text: clean.get(text, text), na_action="ignore")
            for name in ("excluded", *_TYPED)
        }
    )


def _from_readers(cases: pd.DataFrame, decided: pd.DataFrame, reads: pd.DataFrame) -> pd.DataFrame:
    """The reference grades and the model's box of these cases."""
    grades, box = list(CATEGORIES), [*BOX_COLUMNS, "frame"]
    agreed = decided[(decided["outcome"] == "agreed") & decided.index.isin(cases.index)]
    quorate = agreed["quorate"].astype(bool)
    unsettled = reads[~reads["case_pk"].isin(agreed.dropna(subset=BOX_COLUMNS).index)]
    medians = {
        pk: (*median[0], median[1])
        for pk, drawn in queries.framed_boxes_by_case(unsettled).items()
        if (median := median_on_frame(drawn))
    }
    reference = _first_of(
        consensus=agreed.loc[quorate, grades].dropna(how="all"),
        adjudicator=agreed.loc[~quorate, grades].dropna(how="all"),
        mean=reads.groupby("case_pk")[grades].mean().dropna(how="all"),
    )
    boxes = _first_of(
        consensus=agreed.loc[quorate, box].dropna(subset=BOX_COLUMNS),
        adjudicator=agreed.loc[~quorate, box].dropna(subset=BOX_COLUMNS),
        readers=pd.DataFrame(list(medians.values()), list(medians), box, dtype=float),
        imported=cases[box].dropna(subset=BOX_COLUMNS),
    )
    boxes["frame"] = boxes["frame"].astype(float).fillna(cases["frame"])
    own = cases.reindex(boxes.index)
    # A meeting can settle on the case's own box.
    is_own = (boxes[list(BOX_COLUMNS)] == own[list(BOX_COLUMNS)]).all(axis=1)
    boxes["origin"] = own["box_origin"].where(is_own & (boxes["source"] != "readers"), "drawn")
    return reference.set_axis([*REFERENCE, "reference_source"], axis=1).join(
        boxes.set_axis([*MODEL_BOX, "model_frame", "box_source", "model_box_origin"], axis=1),
        how="outer",
    )


def _first_of(**sources: pd.DataFrame) -> pd.DataFrame:
    """Each case's row from the first source that has one, with that source's name."""
    rows = pd.concat([rows.assign(source=name) for name, rows in sources.items()])
    rows.index = rows.index.astype(int).rename("case_pk")
    return rows[~rows.index.duplicated()]
