"""A model's results on a dataset: the primary analysis, and today's where that differs."""

from dataclasses import dataclass, replace

from niceai.analysis import alike
from niceai.analysis.cut_offs import CutOff
from niceai.analysis.evaluation import Evaluation
from niceai.analysis.evidence import Evidence, Scope
from niceai.analysis.lock import Lock, PrimaryFigures, Sight, Standing
from niceai.analysis.readers import REFERENCE, Reader
from niceai.analysis.sample import Performance
from niceai.errors import UserError
from niceai.stats.accuracy import MEASURES
from niceai.stats.estimate import Estimate
from niceai.study import access, datasets
from niceai.study.actor import Actor
from niceai.study.blinding import DatasetAccess
from niceai.study.evaluation import locks
from niceai.study.memo import memo
from niceai.study.modelling import models
from niceai.study.modelling.models import StoredModel
from niceai.study.unchecked import evidence, lock_rows, user_rows
from niceai.study.unchecked.evidence import NEEDS as NEEDS
from niceai.study.unchecked.evidence import Gathered
from niceai.study.workspace import Study


@dataclass(frozen=True)
class Analyses:
    primary: Evaluation
    post_hoc: Evaluation | None
    """On today's cases, model and settings. None where that is the primary analysis, or where
    it cannot be made, as when the model has been deleted."""


def testable(study: Study, user: Actor) -> list[DatasetAccess]:
    """The datasets that the user knows of and that are only tested on."""
    return [permit for permit in datasets.listed(study, user) if datasets.is_test(permit)]


def subject(
    study: Study, user: Actor, dataset: str, model: str | None
) -> tuple[StoredModel, DatasetAccess]:
    """Return the model and the dataset that `evaluate` would take, or raise its refusal."""
    return models.get_model(study, user, model), _permit(study, user, dataset)


def check(study: Study, user: Actor, dataset: str, model: str | None) -> None:
    """Raise what `evaluate` would raise. It shows no result, and so locks nothing."""
    evidence.gather(study, dataset, subject(study, user, dataset, model)[0])


def evaluate(study: Study, user: Actor, dataset: str, model: str | None = None) -> Evaluation:
    """Return how the model of this name, or else the active one, does on a dataset's lesions today.

    The first call locks a test dataset. `scope.analysis` says whether this is still that analysis.
    """
    stored, permit = subject(study, user, dataset, model)
    locks.note_sight(study, user, dataset, stored, Sight.EVALUATION)
    today = evidence.gather(study, dataset, stored)
    if (lock := locks.state(study, user, dataset)) is None:
        return _evaluation(today.scope, _as_seen_by(study, permit, today))
    locked = lock_rows.load(study, dataset)
    if (
        today.scope.model == locked.scope.model
        and alike.same(today.evidence, locked.evidence)
        and alike.same_cells(today.imported, locked.imported)
    ):
        marked = alike.with_later_comparators_marked(today.evidence, locked.evidence)
        return _primary(study, permit, replace(today, evidence=marked), lock)
    first = _primary(study, permit, locked, lock)
    brief = PrimaryFigures(
        first.scope.model, **_figures(first.overall), neoplasia=_figures(first.neoplasia)
    )
    scope = replace(today.scope, analysis=Standing.POST_HOC, lock=lock, primary=brief)
    return _evaluation(scope, _as_seen_by(study, permit, today))


def primary(study: Study, user: Actor, dataset: str) -> Evaluation:
    """Return the analysis that was locked, less any erased patient. With no lock, `evaluate`."""
    if not locks.is_locked(study, user, dataset):
        return evaluate(study, user, dataset)
    permit = _permit(study, user, dataset)
    lock = locks.state(study, user, dataset)
    return _primary(study, permit, lock_rows.load(study, dataset), lock)


def analyses(study: Study, user: Actor, dataset: str) -> Analyses:
    """Return both. Comparators that were added later go with the primary one, marked post hoc."""
    try:
        today = evaluate(study, user, dataset)
    except UserError:
        if not locks.is_locked(study, user, dataset):
            raise
        return Analyses(primary(study, user, dataset), None)
    if today.scope.post_hoc:
        return Analyses(primary(study, user, dataset), today)
    return Analyses(today, None)


def _permit(study: Study, user: Actor, dataset: str) -> DatasetAccess:
    permit = access.require_one(study, user, dataset, *NEEDS)
    datasets.refuse_practice([permit])
    return permit


def _primary(study: Study, permit: DatasetAccess, found: Gathered, lock: Lock | None) -> Evaluation:
    scope = replace(found.scope, analysis=Standing.PRIMARY, lock=lock)
    return _evaluation(scope, _as_seen_by(study, permit, found))


@memo
def _evaluation(scope: Scope, shown: Evidence) -> Evaluation:
    return Evaluation(scope, shown)


def _figures(performance: Performance) -> dict[str, Estimate]:
    every = performance.flat()
    return {measure: every[measure] for measure in ("auroc", *MEASURES)}


def _as_seen_by(study: Study, permit: DatasetAccess, found: Gathered) -> Evidence:
    """Without readers' names for a guest, or cut-offs from a dataset that is held back."""
    hidden = None
    try:
        access.require(study, permit.user, found.tuned_on, *models.FROM_B)
    except access.HeldBack as held:
        hidden = CutOff(None, f"dataset {', '.join(held.datasets)} is held back")
    with study.read() as session:
        real, shown = (
            user_rows.reader_labels(session, hide_names=hide)
            for hide in (False, permit.hides_names)
        )
    names = {real[key].name: shown[key].name for key in real}

    def seen(reader: Reader) -> Reader:
        name = reader.name if reader.number == REFERENCE else names[reader.name]
        return replace(reader, name=name, tuned=hidden or reader.tuned)

    whole = found.evidence
    return replace(
        whole,
        parts={key: hidden or cut_off for key, cut_off in whole.parts.items()},
        comparators=tuple(
            replace(each, cut_off=hidden) if hidden and each.key == "area" else each
            for each in whole.comparators
        ),
        readers=tuple(map(seen, whole.readers)),
        diagnosers=tuple(map(seen, whole.diagnosers)),
    )
