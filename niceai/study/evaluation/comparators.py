"""Training the comparators on a model's own training cases, and keeping their scores."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import delete, insert, select

from niceai.analysis import lesions
from niceai.analysis.cut_offs import CutOff, Tuning
from niceai.analysis.evidence import Comparator
from niceai.errors import UserError
from niceai.extras import has_ai
from niceai.model.classical import CLASSIFIERS, NEIGHBOURS
from niceai.model.comparators import LABELS, NETWORKS, classical_scores
from niceai.model.features import RADIOMICS
from niceai.progress import Progress, part, silent
from niceai.store import queries, tables
from niceai.store.tables import Case, ComparatorScore, TrainedComparator
from niceai.study import access, cases
from niceai.study.actor import SYSTEM, Actor, require_coordinator
from niceai.study.blinding import Material
from niceai.study.modelling import models, predictions
from niceai.study.modelling.models import StoredModel
from niceai.study.unchecked import audit, model_inputs
from niceai.study.workspace import Study

JOB = "comparators"
QUICK_CASES = 2000
"""With no more training cases than this, the classical classifiers are fitted in seconds."""

_SETS = {"all": list(LABELS), "classical": list(CLASSIFIERS)}


@dataclass(frozen=True)
class _Cases:
    training: pd.DataFrame
    tested: pd.DataFrame
    features: pd.DataFrame
    seed: int


@dataclass(frozen=True)
class _Trained:
    scores: pd.Series
    held_out: pd.Series
    """Its scores for the training cases of B that it was not fitted on."""
    training: str


def train(
    study: Study,
    user: Actor,
    names: Sequence[str],
    *,
    model: str | None = None,
    max_epochs: int | None = None,
    weights: Path | None = None,
    progress: Progress = silent,
) -> None:
    """Train these comparators, and score every test case that the model has scored.

    A network that was trained before is only scored again, and a stopped one resumes.
    """
    require_coordinator(user, "train the comparators")
    names = [name for asked in names for name in _SETS.get(asked, [asked])]
    if unknown := [name for name in names if name not in LABELS]:
        known = ", ".join([*_SETS, *LABELS])
        raise UserError(f"There is no comparator {unknown[0]}. Choose from: {known}.")
    if max_epochs is not None and max_epochs < 0:
        raise UserError(f"The cap on epochs is {max_epochs}; it must be 0 or more.")
    stored = models.get_model(study, user, model)
    inputs = _cases(study, stored, part(progress, 0, 0.1))
    quickest_first = sorted(dict.fromkeys(names), key=NETWORKS.__contains__)
    ends = np.cumsum([0, *(20 if name in NETWORKS else 1 for name in quickest_first)])
    for name, start, end in zip(quickest_first, ends, ends[1:], strict=False):
        own = _named(part(progress, *(0.1 + 0.9 * np.array([start, end]) / ends[-1])), name)
        own("starting", 0)
        if name in NETWORKS:
            from niceai.study.evaluation import networks  # Only these need torch.

            found = networks.scores(
                study,
                stored,
                name,
                inputs.training,
                inputs.tested,
                seed=inputs.seed,
                max_epochs=max_epochs,
                weights=weights,
                progress=own,
            )
            trained = _Trained(*found)
        else:
            trained = _classical(name, inputs)
        _keep(study, user, stored, name, trained, inputs)


def add_quick_ones(
    study: Study, user: Actor, *, model: str | None = None, progress: Progress = silent
) -> None:
    """Fit the classical classifiers where they lack a score, if that takes only seconds."""
    require_coordinator(user, "train the comparators")
    if not has_ai() or not models.listed(study, user):  # They need A's features to be measured.
        return
    stored = models.get_model(study, user, model)
    taught = models.training_cases(study, SYSTEM, stored)
    if len(taught) > QUICK_CASES or _learnt_from_unreviewed(study, stored):
        return
    query = select(TrainedComparator.name, ComparatorScore.case_pk, ComparatorScore.source)
    with study.read() as session:
        stored_scores = set(
            map(tuple, session.execute(query.join(TrainedComparator).filter_by(model_id=stored.id)))
        )
    current = sources(_current(study, stored).query("not fitted_on")).items()
    due = {
        name
        for pk, made in current
        for name in CLASSIFIERS
        if (name, pk, made) not in stored_scores
    }
    training = _training(study, stored)
    if due and training["adenoma"].nunique() == 2 and len(training) >= NEIGHBOURS:
        train(study, user, sorted(due), model=stored.name, progress=progress)


def kept(
    study: Study, user: Actor, model: StoredModel, views: pd.DataFrame
) -> tuple[list[Comparator], pd.DataFrame]:
    """Return the comparators that have scored any of these rows of the case table, and the scores.

    A comparator must see what the AI saw, so one stale view leaves its whole lesion unscored.
    """
    access.require(study, user, views["dataset"].unique(), Material.AI)
    found, scores, current = [], {}, sources(views)
    query = select(ComparatorScore.case_pk, ComparatorScore.score, ComparatorScore.source)
    with study.read() as session:
        rows = session.scalars(select(TrainedComparator).filter_by(model_id=model.id))
        for row in sorted(rows, key=lambda row: list(LABELS).index(row.name)):
            own = queries.frame(session, query.filter_by(comparator_id=row.id))
            own = own.set_index("case_pk").reindex(views.index)
            fresh = (own["source"] == current).groupby(views["lesion_pk"]).transform("all")
            if fresh.any():
                scores[row.name] = own["score"].astype(float).where(fresh)
                reason = "no training case was held out" if row.cut_off is None else None
                found.append(
                    Comparator(
                        row.name, LABELS[row.name], row.training, CutOff(row.cut_off, reason)
                    )
                )
    return found, pd.DataFrame(scores, views.index)


def sources(rows: pd.DataFrame) -> pd.Series:
    """What a score was made from, for rows of the case table that the model has scored."""
    boxes = rows[cases.SCORED_BOX].astype(int).to_numpy().tolist()
    keys = [f"{key} {box}" for key, box in zip(rows["scored_key"], boxes, strict=True)]
    return pd.Series(keys, rows.index, dtype=object)


def _named(progress: Progress, name: str) -> Progress:
    return lambda step, done: progress(f"{LABELS[name]}: {step.lower()}", float(done))


def _training(study: Study, model: StoredModel) -> pd.DataFrame:
    """The model's own cases, where they are still in A or B and have two-class histology."""
    rows = model_inputs.for_fitting(study)
    own = rows.index.isin(models.training_cases(study, SYSTEM, model).index)
    return rows[own & rows["adenoma"].notna()]


def _learnt_from_unreviewed(study: Study, model: StoredModel) -> bool:
    counts = models.card(study, SYSTEM, model).data.values()
    return any("proposed" in (each.boxes or ()) for each in counts)


def _cases(study: Study, model: StoredModel, progress: Progress) -> _Cases:
    if _learnt_from_unreviewed(study, model):
        raise UserError(
            f"Model {model.name} learnt from boxes that nobody had reviewed, which the comparators "
            "do not get. For a fair comparison, review them or leave them out, and train again."
        )
    training = _training(study, model)
    if training["adenoma"].nunique() < 2:
        raise UserError(
            f"The comparators learn from the cases that model {model.name} was trained on, and "
            "this study does not hold them. Train a model here to compare it."
        )
    from niceai.study.modelling import scoring  # Late: showing results needs no AI part.

    for name in training["dataset"].unique():
        scoring.predict(study, SYSTEM, name, model=model, progress=progress)
    current = _current(study, model)
    names = current["dataset"].unique()
    features = pd.concat([predictions.feature_table(study, SYSTEM, name, model) for name in names])
    return _Cases(
        training[training.index.isin(current.index)],
        current[~current["fitted_on"]],
        features[list(RADIOMICS)],
        models.card(study, SYSTEM, model).seed,
    )


def _current(study: Study, model: StoredModel) -> pd.DataFrame:
    """The rows of the case table whose prediction holds, practice sets apart."""
    names = [name for name, permit in access.permits(study, SYSTEM).items() if not permit.practice]
    rows = cases.table(study, SYSTEM, names, Material.READS, model=model)
    return rows[rows["score"].notna() & ~rows["stale"]]


def _classical(name: str, inputs: _Cases) -> _Trained:
    training = inputs.training
    scores, held_out = classical_scores(
        name,
        inputs.features.loc[training.index].to_numpy(),
        training["adenoma"].to_numpy(bool),
        pd.factorize(training["group"], sort=True)[0],
        (training["dataset"] == "B").to_numpy(),
        inputs.features.loc[inputs.tested.index].to_numpy(),
        seed=inputs.seed,
    )
    datasets = " and ".join(sorted(training["dataset"].unique()))
    said = f"radiomics of {len(training):,} cases of {datasets}"
    return _Trained(
        pd.Series(scores, inputs.tested.index), pd.Series(held_out, training.index), said
    )


def _keep(
    study: Study, user: Actor, model: StoredModel, name: str, trained: _Trained, inputs: _Cases
) -> None:
    source, views = sources(inputs.tested), inputs.training
    held_out = pd.DataFrame({"truth": views["adenoma"], name: trained.held_out})
    cut_off = Tuning(lesions.mean_of_views(held_out, views)).cut_off(name).value
    with study.write() as session:
        if session.get(tables.Model, model.id) is None:
            shutil.rmtree(model.folder, ignore_errors=True)
            raise UserError(f"Model {model.name} was deleted while its comparators trained.")
        session.execute(delete(TrainedComparator).filter_by(model_id=model.id, name=name))
        row = TrainedComparator(
            model_id=model.id, name=name, training=trained.training, cut_off=cut_off
        )
        session.add(row)
        session.flush()
        # A patient may have been erased while their case was being scored.
        present = set(session.scalars(select(Case.id)))
        rows: list[dict[str, Any]] = [
            {"comparator_id": row.id, "case_pk": pk, "score": score, "source": source[pk]}
            for pk, score in trained.scores.items()
            if pk in present
        ]
        if rows:
            session.execute(insert(ComparatorScore), rows)
        audit.record(session, user, "comparator trained", after={"model": model.name, "name": name})
