"""Moving a model to another workspace, as one zip that holds no crop and no row about a case."""

import zlib
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipFile

from niceai.errors import UserError
from niceai.model import storage
from niceai.model.finder.card import FinderCard
from niceai.model.recipes import is_known
from niceai.store import files
from niceai.study import access
from niceai.study.actor import Actor, require_coordinator
from niceai.study.finding import finders
from niceai.study.modelling import models
from niceai.study.modelling.models import StoredModel
from niceai.study.unchecked import audit, finder_files, model_files
from niceai.study.workspace import Study

NETWORK = "network.safetensors"
FINDER_CARD, FINDER, FINDER_NETWORK = "finder.json", "finder.safetensors", f"finder-{NETWORK}"
"""A polyp finder, if there is one. Its network comes along only where it is not the model's."""
MOST_BYTES = 500_000_000
"""Unpacked. The largest network of any recipe takes a fifth of this."""


def export_model(study: Study, user: Actor, model: StoredModel, file: IO[bytes]) -> None:
    may_export(study, user, model)
    contents = {name: model.read(name) for name in storage.FILES}
    contents[NETWORK] = model_files.read_network(study.network(model.network))
    if finder := finders.current(study, user, model):
        contents[FINDER_CARD] = finder.card.to_json()
        contents[FINDER] = model_files.read_network(finder.heads)
        if finder.network.stem != model.network:
            contents[FINDER_NETWORK] = model_files.read_network(finder.network)
    with ZipFile(file, "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    with study.write() as session:
        audit.record(session, user, "model exported", after=model.name)


def export_to(study: Study, user: Actor, model: StoredModel, path: Path) -> None:
    if path.exists():
        raise UserError(f"{path} exists already. Choose another name.")
    with files.replacing(path) as file:
        export_model(study, user, model, file)


def may_export(study: Study, user: Actor, model: StoredModel) -> None:
    """The card and the curves go with it, so it obeys the phases of both A and B."""
    require_coordinator(user, "export a model")
    access.require(study, user, model_files.drawn_on(study, model, "B"), *models.FROM_B)
    access.require(study, user, model_files.drawn_on(study, model, "A"), *models.FROM_A)


def import_model(study: Study, user: Actor, file: Path | IO[bytes]) -> StoredModel:
    """It becomes the active model. Nothing is kept unless all of it loads and runs."""
    require_coordinator(user, "import a model")
    contents = _unzip(file)
    card = storage.read_card(contents[storage.DESCRIPTION])
    # A second copy would not know which of this study's cases it was fitted on.
    for known in models.listed(study, user):
        description = known.folder / storage.DESCRIPTION
        if description.is_file() and description.read_bytes() == contents[storage.DESCRIPTION]:
            raise UserError(f"This model is here already, as {known.name}.")
    recipe = card.recipe
    if not is_known(recipe):
        raise UserError("The model was made with a recipe that this version of niceAI lacks.")
    fitted = storage.read_model(card, contents[storage.ARRAYS])
    storage.read_diagnostics(contents[storage.DIAGNOSTICS])

    from niceai.model.network import Network  # torch

    weights = contents.pop(NETWORK)
    if Network(recipe, weights).channels != len(fitted.head.centre):
        raise storage.Unreadable
    own = {name: contents[name] for name in storage.FILES}
    if FINDER not in contents:
        return model_files.add(study, user, own, model_files.put_network(study, weights))

    from niceai.model.finder.finding import Backbone, Finder

    finder_card = FinderCard.from_json(contents.get(FINDER_CARD, b""))
    heads, under = contents[FINDER], contents.get(FINDER_NETWORK, weights)
    Finder(Backbone(under), heads)
    with study.write():
        model = model_files.add(study, user, own, model_files.put_network(study, weights))
        finder_files.add(study, user, heads, under, finder_card, model_id=model.id)
    return model


def _unzip(file: Path | IO[bytes]) -> dict[str, bytes]:
    try:
        with ZipFile(file) as archive:
            optional = {FINDER_CARD, FINDER, FINDER_NETWORK} & set(archive.namelist())
            names = (*storage.FILES, NETWORK, *optional)
            if sum(archive.getinfo(name).file_size for name in names) > MOST_BYTES:
                raise UserError(f"The model is larger than the limit of {MOST_BYTES // 10**6} MB.")
            return {name: archive.read(name) for name in names}
    except (BadZipFile, KeyError, zlib.error, EOFError, RuntimeError) as error:
        raise UserError(
            "This file is damaged, or is not a model from `niceai model export`."
        ) from error
