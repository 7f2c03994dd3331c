"""A dataset's scored cases, and the ways to narrow them down."""

from enum import StrEnum
from functools import partial

import pandas as pd

from niceai import nice
from niceai.errors import UserError
from niceai.store import queries
from niceai.study import access, settings
from niceai.study.actor import Actor
from niceai.study.cases import shown_ids
from niceai.study.explaining import cut_offs
from niceai.study.explaining.case import COMPARED
from niceai.study.modelling import models, predictions
from niceai.study.workspace import Study

SIDES = {0: nice.Histology.HYPERPLASTIC.value, 1: nice.Histology.ADENOMA.value}


class Only(StrEnum):
    ALL = "All cases"
    WRONG = "The AI was wrong"
    OTHER_CALL = "Its call differs from the readers'"
    FAR_SCORE = "A score is over one grade off"
    UNSURE = "The AI was unsure"


def scored(study: Study, user: Actor, dataset: str) -> pd.DataFrame:
    """By `case_pk`, in order of case id. It stays inside `study`: `listed` is for pages.

    The categories hold the AI's scores, and `reference_<category>` the reference grades.
    `ai_as_readers` is the AI's call under the rule that gave `readers`.
    """
    view = access.require_one(study, user, dataset, *COMPARED)
    table = predictions.prediction_table(study, user, dataset)
    table = table[table["score"].notna()]
    with study.read() as session:
        cases = queries.cases(session, [view.dataset_id])
        grades = queries.reference_grades(session, [view.dataset_id])
    cases["case_id"] = shown_ids([view], cases)
    table = cases[["alias", "case_id", "histology_class", "group"]].join(table, how="inner")
    if table.empty:
        raise UserError(
            f"The model has scored no case of dataset {dataset} yet. A coordinator does that on "
            "the Model page, or with `niceai predict`."
        )
    grades = grades.reindex(table.index)
    four = list(nice.DIAGNOSTIC_CATEGORIES)
    table = table.assign(
        side=table["histology_class"].map(settings.get(study).two_class).map(SIDES),
        reference_score=nice.adenoma_score(grades),
        largest_gap=(table[four] - grades[four]).abs().max(axis=1),
    )
    rule = cut_offs.of_readers(study, user, models.active_model(study, user))
    call = partial(nice.grade_diagnosis, cut_off=rule.reference)
    table["readers"] = table["reference_score"].map(call)
    table["ai_as_readers"] = table["score"].map(call) if rule.untuned else table["diagnosis"]
    return table.join(grades.add_prefix("reference_")).sort_values("case_id")


def listed(study: Study, user: Actor, dataset: str, only: Only = Only.ALL) -> pd.DataFrame:
    """By alias: each case's calls, as the AI, the readers and the histology have them."""
    table = scored(study, user, dataset)
    table = table[keeps(table, only)]
    shown = {
        "case_id": "Case",
        "diagnosis": "AI",
        "readers": "Readers",
        "histology_class": "Histology",
        "probability": "Probability of adenoma",
        "high_confidence": "High confidence",
        "largest_gap": "Largest gap in grades",
        "stale": "Stale",
    }
    if (table["ai_as_readers"] != table["diagnosis"]).any():
        shown["ai_as_readers"] = "AI at the readers' cut-off"
    return table.set_index("alias")[list(shown)].rename(columns=shown)


def keeps(table: pd.DataFrame, only: Only) -> pd.Series:
    """Which rows of `scored` pass. Without histology or grades a case cannot be wrong or off."""
    decided = table["readers"].isin(SIDES.values())
    return {
        Only.ALL: table["score"].notna(),
        Only.WRONG: table["side"].notna() & (table["diagnosis"] != table["side"]),
        Only.OTHER_CALL: decided & (table["ai_as_readers"] != table["readers"]),
        Only.FAR_SCORE: table["largest_gap"] > 1,
        Only.UNSURE: ~table["high_confidence"].astype(bool),
    }[only]
