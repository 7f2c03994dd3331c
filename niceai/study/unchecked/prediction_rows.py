"""Predictions as they go into the database, and as they come out in the case table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import safetensors.numpy
from sqlalchemy import ColumnElement, Integer, cast, delete, exists, func, insert, select
from sqlalchemy.orm import Session

from niceai import nice
from niceai.box import BOX_COLUMNS, Box
from niceai.errors import UserError
from niceai.imaging.crop import SIDE
from niceai.model import answer
from niceai.model.features import INTERPRETABLE
from niceai.model.fitted import FORMULA, FittedModel
from niceai.model.limits import OTHER_LIGHT
from niceai.model.places import Patches
from niceai.model.prediction import Prediction
from niceai.model.track import Track
from niceai.store import groups, queries, tables
from niceai.store.tables import Case, ModelCase, PredictionDetail, PredictionRow
from niceai.study.cases.columns import MODEL_BOX, SCORED_BOX
from niceai.study.unchecked.model_files import StoredModel
from niceai.study.workspace import Study

COLUMNS = (
    *(*nice.CATEGORIES, "score", "probability", "head_probability", "diagnosis"),
    *("high_confidence", "warnings", "problem", "answer", "possibly_serrated", "unchecked"),
)
"""What an export gives of a prediction."""
UNLIKE_SHARE, LEAST_TO_JUDGE = 0.25, 10
"""A dataset is unlike the training images when over this share of at least so many cases is."""

_NUMBERS = (*nice.CATEGORIES, "score", "head_probability", "serrated_probability")
_STORED = (*_NUMBERS, "unfamiliar", "warnings", "problem")


@dataclass(frozen=True)
class CaseResult:
    """What is to be stored for one case: a prediction, or the reason that there is none."""

    case_pk: int
    clean_key: str
    box: Box | None
    result: Prediction | str
    followed_from: str | None = None
    """Of a clip: its `starts`."""


def starts(cases: pd.DataFrame) -> pd.Series:
    """For the clips among these rows of the case table, what the polyp is followed from."""
    given = cases.loc[cases["is_clip"], [*MODEL_BOX, "model_frame"]].fillna(-1).astype(int)
    return pd.Series(list(map(str, given.to_numpy().tolist())), given.index, object)


def of_cases(
    session: Session, model: StoredModel, cases: pd.DataFrame, among: ColumnElement[bool]
) -> pd.DataFrame:
    """The case table's columns for one model, for its rows `cases`, which `among` selects.

    They are the `COLUMNS`, of which `answer.decide_all` gives the answer's, and:

    - `serrated_probability` and `unfamiliar`, as in `Prediction`.
    - `answered`: the model has been given the case, whether or not that ended in scores.
    - `cases.SCORED_BOX` and `scored_key`: the box and the clean image that it was given.
    - `scored_frame`: of a clip, the frame that is explained, which `SCORED_BOX` is on.
    - `stale`: what it was given has changed since.
    - `fitted_on`: it learnt from this case, or from its patient, lesion or image.
    """
    given = [
        getattr(PredictionRow, edge).label(name)
        for edge, name in zip(BOX_COLUMNS, SCORED_BOX, strict=True)
    ]
    query = (
        select(PredictionRow.case_pk, *(getattr(PredictionRow, name) for name in _STORED), *given)
        .add_columns(PredictionRow.clean_key.label("scored_key"), PredictionRow.followed_from)
        .add_columns(PredictionRow.frame.label("scored_frame"))
        .join(Case)
        .where(PredictionRow.model_id == model.id, among, queries.is_included())
    )
    rows = queries.frame(session, query).astype({"case_pk": int}).set_index("case_pk")
    rows = rows.reindex(cases.index).astype(
        dict.fromkeys([*_NUMBERS, *SCORED_BOX, "scored_frame"], float)
    )
    rows["unfamiliar"] = rows["unfamiliar"].eq(True)
    rows["warnings"] = rows["warnings"].astype(object).fillna("")
    # Judged here rather than when scoring, so that a corrected light takes effect at once.
    if model.lights:
        unlike = cases["light"].notna() & ~cases["light"].isin(model.lights) & rows["score"].notna()
        rows.loc[unlike, "warnings"] = [
            f"{OTHER_LIGHT}\n{rest}".strip() for rest in rows.loc[unlike, "warnings"]
        ]
    in_unlike = cases["dataset_id"].isin(_unlike_datasets(session, model, cases["dataset_id"]))
    rows["unchecked"] = model.unchecked or np.where(in_unlike, answer.UNLIKE_DATASET, "")
    rows = answer.decide_all(model.fitted, rows)
    answered = rows["scored_key"].notna()
    moved = (rows[SCORED_BOX].fillna(-1).to_numpy() != cases[MODEL_BOX].fillna(-1).to_numpy()).any(
        axis=1
    )
    clips = cases["is_clip"].to_numpy()
    moved[clips] = rows.pop("followed_from")[clips].to_numpy(object) != starts(cases).to_numpy()
    return rows.assign(
        answered=answered,
        stale=answered & (moved | (rows["scored_key"] != cases["clean_key"])),
        fitted_on=_fitted_on(session, model, cases, among),
    )


def _fitted_on(
    session: Session, model: StoredModel, cases: pd.DataFrame, among: ColumnElement[bool]
) -> pd.Series:
    learnt = exists().where(ModelCase.model_id == model.id, ModelCase.case_pk == Case.id)
    if not session.scalar(select(Case.id).where(among, ~learnt).limit(1)):
        return pd.Series(True, cases.index)
    return groups.related(cases, groups.identities(session, groups.linked_to(among), learnt))


def _unlike_datasets(session: Session, model: StoredModel, among: pd.Series) -> list[int]:
    """Views in a light that the model never saw are marked one by one, and so do not count."""
    unfamiliar = func.sum(cast(PredictionRow.unfamiliar, Integer))
    query = (
        select(Case.dataset_id, func.count(), unfamiliar)
        .join(PredictionRow)
        .where(PredictionRow.model_id == model.id, PredictionRow.score.is_not(None))
        .where(Case.dataset_id.in_(among.unique().tolist()), queries.is_included())
        .group_by(Case.dataset_id)
    )
    if model.lights:
        query = query.where(Case.light.is_(None) | Case.light.in_(model.lights))
    return [
        dataset_id
        for dataset_id, scored, unlike in session.execute(query)
        if scored >= LEAST_TO_JUDGE and unlike > UNLIKE_SHARE * scored
    ]


def without_places(session: Session, model: StoredModel) -> list[int]:
    """The cases that niceAI 0.2 scored."""
    query = select(PredictionDetail.case_pk).filter_by(model_id=model.id, patches=None)
    return list(session.scalars(query))


def store(study: Study, model: StoredModel, batch: Sequence[CaseResult]) -> None:
    packed = {each.case_pk: _pack(model, each) for each in batch}
    with study.write() as session:
        if session.get(tables.Model, model.id) is None:
            raise UserError(f"Model {model.name} was deleted while it was scoring.")
        # A patient may have been erased while their case was being scored.
        present = session.scalars(select(Case.id).where(Case.id.in_(packed))).all()
        for part, table in enumerate((PredictionRow, PredictionDetail)):
            old = delete(table).filter_by(model_id=model.id)
            session.execute(old.where(table.__table__.c.case_pk.in_(present)))
            if rows := [packed[case_pk][part] for case_pk in present if packed[case_pk][part]]:
                session.execute(insert(table), rows)


def _pack(model: StoredModel, case: CaseResult) -> tuple[dict[str, Any], dict[str, Any]]:
    key = {"model_id": model.id, "case_pk": case.case_pk}
    row: dict[str, Any] = key | {"clean_key": case.clean_key, "followed_from": case.followed_from}
    row |= case.box._asdict() if case.box else {}
    result = case.result
    if isinstance(result, str):
        return row | {"problem": result}, {}
    row |= result.scores | {
        **result.box._asdict(),
        "frame": result.frame,
        "score": result.score,
        "head_probability": result.head_probability,
        "serrated_probability": result.serrated_probability,
        "unfamiliar": result.unfamiliar,
        "warnings": "\n".join(result.warnings),
        "problem": result.answer.problem,
    }
    maps: dict[str, np.ndarray] = {
        "score": result.score_map.astype(np.float16),
        "mask": np.packbits(result.mask),
    }
    return row, key | {
        "features": result.features.to_numpy("<f8").tobytes(),
        "deep": result.deep.astype("<f4").tobytes(),
        "maps": safetensors.numpy.save(maps),
        "patches": result.patches and safetensors.numpy.save(vars(result.patches)),
        "track": result.track and result.track.stored(),
    }


def unpack_patches(stored: bytes) -> Patches:
    return Patches(**safetensors.numpy.load(stored))


def unpack(model: FittedModel, row: dict[str, Any], detail: PredictionDetail) -> Prediction:
    """From a row of the case table."""
    maps = safetensors.numpy.load(detail.maps)
    if "score" not in maps:  # niceAI 0.2 kept each NICE score's distance from its average.
        average = model.adenoma_score.baseline[0] - model.even_odds
        maps["score"] = average + sum(weight * maps[name] for name, weight in FORMULA.items())
    problem, serrated = (
        None if pd.isna(row[name]) else row[name] for name in ("problem", "serrated_probability")
    )
    warnings = tuple(row["warnings"].splitlines())
    return Prediction(
        box=Box(*(int(row[name]) for name in SCORED_BOX)),
        scores={name: row[name] for name in model.categories},
        score=row["score"],
        answer=answer.decide(
            model,
            row["score"],
            problem=problem,
            warnings=warnings,
            serrated_probability=serrated,
            unchecked=row["unchecked"],
        ),
        head_probability=row["head_probability"],
        serrated_probability=serrated,
        warnings=warnings,
        unfamiliar=row["unfamiliar"],
        features=pd.Series(np.frombuffer(detail.features, "<f8"), list(INTERPRETABLE)),
        deep=np.frombuffer(detail.deep, "<f4"),
        score_map=maps["score"].astype(np.float32),
        mask=np.unpackbits(maps["mask"], count=SIDE * SIDE).reshape(SIDE, SIDE).astype(bool),
        patches=unpack_patches(detail.patches) if detail.patches else None,
        track=Track.from_stored(detail.track) if detail.track else None,
    )
