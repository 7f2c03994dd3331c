"""Gathering a round's answers."""

from dataclasses import replace

import pandas as pd
from sqlalchemy import select

from niceai.analysis.keys import PUBLISHED, Arm
from niceai.analysis.lock import Sight
from niceai.analysis.rounds import RoundOutcome, RoundSummary, of_answers
from niceai.errors import UserError
from niceai.store import queries
from niceai.store.tables import Exposure, Round, RoundCase, Trial, User
from niceai.study import access, cases
from niceai.study.actor import Actor
from niceai.study.assisted import rounds
from niceai.study.blinding import TELLING, Material
from niceai.study.evaluation import locks
from niceai.study.modelling import models
from niceai.study.unchecked import chosen_cases, user_rows
from niceai.study.workspace import Study


def answers(study: Study, user: Actor, number: int | None = None) -> pd.DataFrame:
    """Every answer of a round (by default the latest), one row per reader and case."""
    summary = rounds.get(study, user, number)
    access.require(study, user, summary.dataset, Material.HISTOLOGY, Material.AI, Material.CASE_IDS)
    table = _answers(study, user, summary, Material.CASE_IDS)
    return table.drop(columns=["case_pk", "group", "truth"]).assign(arm=table["arm"].map(PUBLISHED))


def outcome(study: Study, user: Actor, number: int | None = None) -> RoundOutcome:
    """What a round (by default the latest) has found so far."""
    summary = rounds.get(study, user, number)
    access.require(study, user, summary.dataset, Material.HISTOLOGY, Material.AI)
    with study.read() as session:
        labels = user_rows.reader_labels(session, hide_names=False).values()
        unblinded = session.scalars(
            select(User.name)
            .join(Trial)
            .join(RoundCase)
            .join(Round)
            .join(
                Exposure, (Exposure.user_id == User.id) & (Exposure.dataset_id == Round.dataset_id)
            )
            .where(Round.id == summary.number, Exposure.at < Trial.after_at)
            .where(Exposure.material.in_(TELLING - {Material.AI}))
            .distinct()
        ).all()
    numbers = {label.name: label.number for label in labels}
    found = of_answers(summary, _answers(study, user, summary), numbers, sorted(unblinded))
    return replace(found, model_label=_model_label(study, user, summary))


def _model_label(study: Study, user: Actor, summary: RoundSummary) -> str:
    """A round outlives its model."""
    try:
        return models.get_model(study, user, summary.model).label
    except UserError:
        return ""


def _answers(
    study: Study, user: Actor, summary: RoundSummary, *materials: Material
) -> pd.DataFrame:
    model = next((m for m in models.listed(study, user) if m.name == summary.model), None)
    locks.note_sight(study, user, summary.dataset, model, Sight.ROUND)
    query = (
        select(User.name.label("reader"), RoundCase.case_pk)
        .add_columns(Trial.explained.label("arm"))
        .add_columns(Trial.before, Trial.before_confident, Trial.before_at)
        .add_columns(RoundCase.diagnosis.label("ai"), RoundCase.probability.label("ai_probability"))
        .add_columns(RoundCase.high_confidence.label("ai_confident"))
        .add_columns(Trial.after, Trial.after_confident, Trial.after_at)
        .select_from(Trial)
        .join(User)
        .join(RoundCase)
        .where(RoundCase.round_id == summary.number, Trial.before.is_not(None))
        .order_by(User.key, Trial.position)
    )
    with study.read() as session:
        table = queries.frame(session, query)
    rows = cases.table(
        study, user, summary.dataset, Material.HISTOLOGY, *materials, with_excluded=True
    )
    table["arm"] = table["arm"].map({False: Arm.PLAIN, True: Arm.EXPLAINED})
    telling = rows["alias"].isin(chosen_cases.with_telling_ids(study))
    rows["case_id"] = rows["name"].mask(telling, rows["alias"])
    columns = rows[["case_id", "histology_class", "included", "group", "truth"]]
    table = table.astype({"case_pk": int}).join(columns, on="case_pk")
    # A case that has moved to another dataset keeps its answers, but is under that one's blinding.
    return table.assign(included=table["included"].eq(True))
