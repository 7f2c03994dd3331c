"""Stored predictions. Reading them needs no torch."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import InstrumentedAttribute

from niceai.errors import UserError
from niceai.model.features import INTERPRETABLE
from niceai.model.places import Patches
from niceai.model.prediction import Prediction
from niceai.store import queries
from niceai.store.tables import Case, Dataset, PredictionDetail, PredictionRow
from niceai.study import access, cases
from niceai.study.actor import Actor
from niceai.study.blinding import Material
from niceai.study.modelling import models
from niceai.study.modelling.models import StoredModel
from niceai.study.unchecked import prediction_rows
from niceai.study.unchecked.prediction_rows import CaseResult as CaseResult
from niceai.study.workspace import Study

SCORE_THEM = "Score them on the Model page, or with `niceai predict`."


@dataclass(frozen=True)
class StoredPrediction:
    prediction: Prediction | None
    problem: str | None
    """Why there is no prediction."""
    stale: bool
    """The case's box or clean copy has changed since."""
    fitted_on: bool
    """The model was fitted on this case, or on its patient, lesion or image."""


def feature_table(
    study: Study, user: Actor, dataset: str, model: StoredModel | None = None
) -> pd.DataFrame:
    """The interpretable features of each case that has scores, stale or not, by `case_pk`."""
    index, values = _vectors(study, user, dataset, model, PredictionDetail.features, "<f8")
    return pd.DataFrame(values.reshape(-1, len(INTERPRETABLE)), index, list(INTERPRETABLE))


def deep_table(
    study: Study, user: Actor, dataset: str, model: StoredModel | None = None
) -> pd.DataFrame:
    """The deep features of each case that has scores, by `case_pk`."""
    model = model or models.active_model(study, user)
    index, values = _vectors(study, user, dataset, model, PredictionDetail.deep, "<f4")
    return pd.DataFrame(values.reshape(-1, len(model.fitted.regressions.centre)), index)


def patches_by_case(
    study: Study, user: Actor, dataset: str, model: StoredModel
) -> dict[int, Patches]:
    """Of each case that has them, by `case_pk`."""
    rows = _details(study, user, dataset, model, PredictionDetail.patches)
    return {case_pk: prediction_rows.unpack_patches(stored) for case_pk, stored in rows}


def case_prediction(
    study: Study, user: Actor, case_pk: int, model: StoredModel | None = None
) -> StoredPrediction:
    with study.read() as session:
        dataset = session.scalar(select(Dataset.name).join(Case).where(Case.id == case_pk))
    if dataset is None:
        raise UserError("There is no such case. It may have been erased.")
    access.require_one(study, user, dataset, Material.AI)
    model = model or models.active_model(study, user)
    return of_row(
        study, user, model, cases.table(study, user, dataset, model=model, case_pk=case_pk)
    )


def of_row(study: Study, user: Actor, model: StoredModel, found: pd.DataFrame) -> StoredPrediction:
    """For a caller that has the case table of this one case, with this model's columns."""
    if not found["answered"].any():
        problem = f"Model {model.name} has not scored it, or it has been excluded."
        return StoredPrediction(None, problem, stale=False, fitted_on=False)
    row = found.to_dict("records")[0]
    access.require_one(study, user, row["dataset"], Material.AI)
    with study.read() as session:
        detail = session.get(PredictionDetail, (model.id, int(found.index[0])))
    return StoredPrediction(
        prediction=prediction_rows.unpack(model.fitted, row, detail) if detail else None,
        problem=None if detail else row["problem"],
        stale=row["stale"],
        fitted_on=row["fitted_on"],
    )


def coverage(study: Study, user: Actor, model: StoredModel) -> pd.DataFrame:
    """How many cases of each dataset it has answered for. Counts tell nothing of a case."""
    permits = access.permits(study, user).values()
    names = {
        permit.dataset_id: permit.name for permit in permits if permit.allows(Material.PROGRESS)
    }
    query = (
        select(
            Case.dataset_id,
            func.count(),
            func.count(PredictionRow.score),
            func.count(PredictionRow.problem),
            func.count() - func.count(PredictionRow.case_pk),
        )
        .outerjoin(
            PredictionRow, (PredictionRow.case_pk == Case.id) & (PredictionRow.model_id == model.id)
        )
        .where(queries.is_included(), Case.dataset_id.in_(names))
        .group_by(Case.dataset_id)
    )
    with study.read() as session:
        rows = sorted((names[pk], *counts) for pk, *counts in session.execute(query))
    return pd.DataFrame(rows, columns=["dataset", "cases", "scored", "no_answer", "waiting"])


def needing_attention(study: Study, user: Actor, dataset: str, model: StoredModel) -> pd.DataFrame:
    """`case` and `remark` for the cases that have no answer, stale scores, or a warning."""
    rows = cases.table(study, user, dataset, model=model, if_allowed=[Material.CASE_IDS])
    remark = rows["problem"].astype(object).fillna(rows["warnings"].str.replace("\n", " "))
    remark = remark.mask(rows["stale"], "Stale: its box or its image has changed since.")
    found = pd.DataFrame(
        {"case": rows["name"], "remark": remark.where(rows["answered"], "Not scored yet.")}
    )
    return found[found["remark"] != ""].sort_values(["remark", "case"], ignore_index=True)


def _included(dataset_id: int) -> ColumnElement[bool]:
    return (Case.dataset_id == dataset_id) & queries.is_included()


def _vectors(
    study: Study,
    user: Actor,
    dataset: str,
    model: StoredModel | None,
    column: InstrumentedAttribute[bytes],
    dtype: str,
) -> tuple[pd.Index, np.ndarray]:
    rows = _details(study, user, dataset, model or models.active_model(study, user), column)
    index = pd.Index([row[0] for row in rows], int, name="case_pk")
    return index, np.frombuffer(b"".join(row[1] for row in rows), dtype)


def _details(
    study: Study, user: Actor, dataset: str, model: StoredModel, column: InstrumentedAttribute[Any]
) -> list[tuple[int, bytes]]:
    permit = access.require_one(study, user, dataset, Material.AI)
    # Not a join, with which SQLite reads every dataset's arrays before it asks whose they are.
    own = PredictionDetail.case_pk.in_(select(Case.id).where(_included(permit.dataset_id)))
    query = (
        select(PredictionDetail.case_pk, column)
        .where(PredictionDetail.model_id == model.id, own, column.is_not(None))
        .order_by(PredictionDetail.case_pk)
    )
    with study.read() as session:
        return [(case_pk, stored) for case_pk, stored in session.execute(query)]
