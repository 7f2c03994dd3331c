"""Storing models, and loading them again."""

import hashlib
import secrets
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter
from pathlib import Path
from threading import Lock

import pandas as pd
from cachetools import LRUCache, cached
from sqlalchemy import Select, insert, select, union, update
from sqlalchemy.orm import Session

from niceai.errors import UserError
from niceai.model import answer, storage
from niceai.model.card import ModelCard
from niceai.model.fitted import FittedModel, TrainingDiagnostics
from niceai.store import files
from niceai.store.tables import Case, Dataset, FinderRow, Model, ModelCase
from niceai.study.actor import Actor
from niceai.study.unchecked import audit
from niceai.study.workspace import Study


@dataclass(frozen=True)
class StoredModel:
    id: int
    name: str
    folder: Path
    network: str
    active: bool
    imported: bool
    created_at: datetime
    digests: tuple[tuple[str, str], ...]
    """The name and the SHA-256 of each file in its folder."""
    adapted_from: str | None
    checked: bool
    """It is imported, and has passed its check on this study's histology."""

    @property
    def fitted(self) -> FittedModel:
        return load(self)[1]

    @property
    def lights(self) -> tuple[str, ...]:
        return load(self)[0].lights

    @property
    def graded_dataset(self) -> str:
        """The name of the dataset whose grades it was fitted to, if it was fitted here."""
        return (not self.imported and load(self)[0].adapted_on) or "B"

    @property
    def label(self) -> str:
        """Its name, with whatever a viewer has to know of where it came from."""
        card = load(self)[0]
        marks = {
            "imported": self.imported or card.adapted_import,
            "adapted": self.adapted_from,
            "trained on synthetic images": card.synthetic,
        }
        said = ", ".join(mark for mark, applies in marks.items() if applies)
        return f"{self.name} ({said})" if said else self.name

    @property
    def unchecked(self) -> str:
        """Why its record may not hold for any of this study's images. Empty if it does."""
        return answer.IMPORTED if self.imported and not self.checked else ""

    def read(self, name: str) -> bytes:
        """One of the files in its folder."""
        return read_file(self.folder / name, dict(self.digests)[name])


def add(
    study: Study,
    user: Actor,
    contents: Mapping[str, bytes],
    network: str,
    *,
    fitted_to: str | None = None,
    cases: pd.DataFrame | None = None,
    adapted_from: str | None = None,
) -> StoredModel:
    """Store a model and make it the active one. `cases` has `ModelCase`'s columns, by `case_pk`."""
    recipe, folder = storage.read_card(contents[storage.DESCRIPTION]).recipe, secrets.token_hex(8)
    for name, content in contents.items():
        files.write(study.models / folder / name, content)
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}
    with study.write() as session:
        session.execute(update(Model).values(active=False))
        row = Model(name=folder, folder=folder, network=network, digests=digests, active=True)
        session.add(row)
        session.flush()
        row.name, row.fitted_to = f"{recipe.name}-{row.id}", fitted_to
        row.adapted_from = adapted_from
        if cases is not None:
            if not set(cases.index) <= set(session.scalars(select(Case.id))):
                shutil.rmtree(study.models / folder)
                raise UserError("A patient was erased during training. Train again.")
            rows = cases.assign(model_id=row.id).reset_index().astype(object)
            session.execute(insert(ModelCase), rows.where(rows.notna(), None).to_dict("records"))
        how = "imported" if cases is None else "adapted" if adapted_from else "trained"
        audit.record(session, user, f"model {how}", after=row.name)
        return stored(study, row)


def drawn_on(study: Study, model: StoredModel, role: str) -> list[str]:
    """The datasets that now hold the cases that it used as A, or as B."""
    used = select(Case.dataset_id).join(ModelCase).filter_by(model_id=model.id, role=role)
    with study.read() as session:
        return list(session.scalars(select(Dataset.name).where(Dataset.id.in_(used))))


def fitted_on(session: Session, case_pks: Select[int] | list[int]) -> list[str]:
    """The names of the models that were fitted on any of these cases."""
    used = select(ModelCase.model_id).where(ModelCase.case_pk.in_(case_pks))
    return list(session.scalars(select(Model.name).where(Model.id.in_(used)).order_by(Model.id)))


def put_network(study: Study, content: bytes) -> str:
    digest = hashlib.sha256(content).hexdigest()
    files.write(study.network(digest), content)
    return digest


def remove_unused_networks(study: Study, digests: Iterable[str]) -> None:
    """Those that no model or finder names any longer, with their cached features."""
    named = union(*map(select, (Model.network, FinderRow.network, FinderRow.heads)))
    with study.read() as session:
        unused = set(digests) - set(session.scalars(named))
    for digest in unused:
        study.network(digest).unlink(missing_ok=True)
        shutil.rmtree(feature_cache(study, digest), ignore_errors=True)


def feature_cache(study: Study, network: str) -> Path:
    return study.cache / "features" / network[:24]


def stored(study: Study, row: Model) -> StoredModel:
    return StoredModel(
        id=row.id,
        name=row.name,
        folder=study.models / row.folder,
        network=row.network,
        active=row.active,
        imported=row.fitted_to is None,
        created_at=row.created_at,
        digests=tuple(row.digests.items()),
        adapted_from=row.adapted_from,
        checked=row.checked,
    )


def read_file(path: Path, digest: str) -> bytes:
    """Refuses a file that is not what was stored, since it could give other scores unnoticed."""
    advice = "Run `niceai check`, then restore a backup or train again."
    try:
        content = path.read_bytes()
    except FileNotFoundError as error:
        raise UserError(f"A file of the model is missing. {advice}") from error
    if hashlib.sha256(content).hexdigest() != digest:
        raise UserError(f"A file of the model is damaged or has been altered. {advice}")
    return content


def read_network(file: Path) -> bytes:
    """A network's file is named for its digest."""
    return read_file(file, file.stem)


@cached(LRUCache(8), key=attrgetter("folder"), lock=Lock())
def load(model: StoredModel) -> tuple[ModelCard, FittedModel]:
    """A model's folder is written once, so what was read from it stays true."""
    card = storage.read_card(model.read(storage.DESCRIPTION))
    return card, storage.read_model(card, model.read(storage.ARRAYS))


@cached(LRUCache(2), key=attrgetter("folder"), lock=Lock())
def load_diagnostics(model: StoredModel) -> TrainingDiagnostics:
    return storage.read_diagnostics(model.read(storage.DIAGNOSTICS))
