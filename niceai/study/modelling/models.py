"""The study's models: listing, describing, switching and deleting them."""

import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
from safetensors import SafetensorError, safe_open
from sqlalchemy import exists, select, update

from niceai import nice
from niceai.errors import NothingYet, UserError, some
from niceai.model.card import ModelCard
from niceai.model.fitted import TrainingDiagnostics
from niceai.store import files, queries
from niceai.store.tables import FinderRow, Model, ModelCase, Round
from niceai.study import access, settings
from niceai.study.actor import Actor, require_coordinator
from niceai.study.blinding import Material
from niceai.study.unchecked import audit, finder_files, model_files, model_inputs
from niceai.study.unchecked.model_files import StoredModel as StoredModel
from niceai.study.workspace import Study

FROM_B = (Material.READS, Material.HISTOLOGY, Material.AI)
"""What a model's figures tell of the cases that its regressions were fitted on."""
FROM_A = (Material.HISTOLOGY,)
COMPARATORS = "comparators"
"""The folder, inside a model's, of its comparators' weights."""


class NoModel(NothingYet):
    """There is no model to use yet."""


def listed(study: Study, user: Actor) -> list[StoredModel]:
    """Newest first. A name tells nothing of any dataset, so every user may have them."""
    with study.read() as session:
        return [
            model_files.stored(study, row)
            for row in session.scalars(select(Model).order_by(-Model.id))
        ]


def active_model(study: Study, user: Actor) -> StoredModel:
    for model in listed(study, user):
        if model.active:
            return model
    if settings.get(study).synthetic:
        raise NoModel(
            "The demo has no model: it trains one when it can get the pretrained weights. Run "
            "`niceai demo` again with a connection, or with --weights FOLDER."
        )
    raise NoModel(
        "There is no model yet. Train one on the Model page or with niceai train, or import one."
        if user.is_coordinator
        else "There is no model yet. A coordinator trains one once dataset B has been graded."
    )


def get_model(study: Study, user: Actor, name: str | None) -> StoredModel:
    """By name; without one, the active model."""
    if name is None:
        return active_model(study, user)
    known = {model.name: model for model in listed(study, user)}
    if name not in known:
        raise UserError(f"There is no model {name}. The models are: {some(known) or 'none'}.")
    return known[name]


def card(study: Study, user: Actor, model: StoredModel) -> ModelCard:
    """It obeys B's phase. A's counts are left out while A is held back."""
    whole = model_files.load(model)[0]
    if _require_data(study, user, model):
        return whole
    return replace(whole, data={name: n for name, n in whole.data.items() if name != "A"})


def diagnostics(study: Study, user: Actor, model: StoredModel) -> TrainingDiagnostics:
    """It obeys B's phase. The curves are left out while A is held back."""
    sees_a = _require_data(study, user, model)
    whole = model_files.load_diagnostics(model)
    return whole if sees_a else replace(whole, curves=whole.curves[:0])


def curves(study: Study, user: Actor, model: StoredModel) -> pd.DataFrame:
    access.require(study, user, model_files.drawn_on(study, model, "A"), *FROM_A)
    return model_files.load_diagnostics(model).curves


def training_cases(
    study: Study, user: Actor, model: StoredModel, role: str | None = None
) -> pd.DataFrame:
    """By `case_pk`: `dataset` (A or B, as it was used), and B's out-of-fold scores.

    With a `role`, only the cases that were used as that.
    """
    access.require(study, user, model_files.drawn_on(study, model, "B"), Material.AI)
    scores = [getattr(ModelCase, name) for name in (*nice.CATEGORIES, "score")]
    query = select(ModelCase.case_pk, ModelCase.role.label("dataset"), *scores)
    if role is not None:
        query = query.filter_by(role=role)
    with study.read() as session:
        rows = queries.frame(session, query.filter_by(model_id=model.id))
    return rows.astype({"score": float}).set_index("case_pk").sort_index()


def is_outdated(study: Study, user: Actor, model: StoredModel) -> bool:
    """Whether its graded dataset's grades, boxes, images or histology have changed since."""
    require_coordinator(user, "see this")
    with study.read() as session:
        then = session.scalar(select(Model.fitted_to).filter_by(id=model.id))
    return then is not None and then != model_inputs.fingerprint_of(study, model.graded_dataset)


def activate(study: Study, user: Actor, name: str) -> None:
    require_coordinator(user, "switch models")
    with study.write() as session:
        model = get_model(study, user, name)
        session.execute(update(Model).values(active=Model.id == model.id))
        audit.record(session, user, "model switched", after=name)


def delete(study: Study, user: Actor, name: str) -> None:
    """With its predictions, and its network and cached features unless another model has them."""
    require_coordinator(user, "delete a model")
    with study.write() as session:
        model = get_model(study, user, name)
        if model.active and len(listed(study, user)) > 1:
            raise UserError(f"{name} is the active model. Switch to another first.")
        if session.scalar(select(exists().where(Round.model == name, Round.ended_at.is_(None)))):
            raise UserError(f"An assisted-reading round is using {name}. End it first.")
        its_finder = select(FinderRow.heads, FinderRow.network).filter_by(model_id=model.id)
        networks = [model.network, *(session.execute(its_finder).first() or ())]
        session.delete(session.get_one(Model, model.id))
        audit.record(session, user, "model deleted", before=name)
    shutil.rmtree(model.folder, ignore_errors=True)
    model_files.remove_unused_networks(study, networks)


def damaged_files(study: Study, user: Actor) -> list[str]:
    """A sentence for each model file that is missing, altered or damaged."""
    require_coordinator(user, "check the models")
    with study.read() as session:
        rows = session.scalars(select(Model).order_by(Model.id)).all()
        expected = [
            (row.name, path, digest)
            for row in rows
            for path, digest in (
                (study.network(row.network), row.network),
                *((study.models / row.folder / name, d) for name, d in row.digests.items()),
            )
        ]
        finders = [finder_files.stored(study, row) for row in session.scalars(select(FinderRow))]
    expected += [(f.name, path, path.stem) for f in finders for path in (f.heads, f.network)]
    found = {path: files.digest(path) for _, path, _ in expected if path.is_file()}
    return [
        f"Model {name}: {path.relative_to(study.folder)} is "
        f"{'altered' if path in found else 'missing'}."
        for name, path, digest in expected
        if found.get(path) != digest
    ] + [
        f"Model {row.name}: {path.relative_to(study.folder)} is damaged. Delete it, and train "
        "that comparator again."
        for row in rows
        for path in sorted((study.models / row.folder / COMPARATORS).glob("*.safetensors"))
        if not _opens(path)
    ]


def _require_data(study: Study, user: Actor, model: StoredModel) -> bool:
    """Raises unless the user may see figures from B. True if they may see A's too."""
    access.require(study, user, model_files.drawn_on(study, model, "B"), *FROM_B)
    permits = access.permits(study, user)
    return all(
        access.grant(study, permits[name], *FROM_A)
        for name in model_files.drawn_on(study, model, "A")
    )


def _opens(weights: Path) -> bool:
    """A comparator has no recorded digest, so only its header and its length can be checked."""
    try:
        with safe_open(weights, "np"):
            return True
    except (SafetensorError, OSError):
        return False
