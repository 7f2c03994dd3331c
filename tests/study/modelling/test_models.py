import json
from io import BytesIO
from itertools import chain
from zipfile import ZipFile

import numpy as np
import pytest
import safetensors.numpy

from niceai.errors import UserError
from niceai.model import weights
from niceai.report import model_card
from niceai.study import access, cases
from niceai.study.actor import SYSTEM, NotAllowed, Role
from niceai.study.blinding import Material
from niceai.study.modelling import comparing, exchange, models, scoring
from niceai.study.unchecked import model_inputs
from tests import builders
from tests.trained import train


def exported(study):
    exchange.export_model(study, SYSTEM, models.active_model(study, SYSTEM), file := BytesIO())
    with ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(contents):
    with ZipFile(file := BytesIO(), "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return file


def test_an_exported_model_scores_the_same_in_an_empty_workspace(trained, study, monkeypatch):
    monkeypatch.setattr(weights, "_from_hub", None)
    model = exchange.import_model(study, SYSTEM, zipped(exported(trained)))
    assert model.imported
    assert models.card(study, SYSTEM, model).data["B"].cases == 40
    (subject,) = model_inputs.subjects(trained, cases.table(trained, SYSTEM, ["C"], *Material)[:1])
    builders.add_case(study, pixels=subject.copy.pixels(), box=subject.box)
    scoring.predict(study, SYSTEM)
    here, there = (builders.answers(s, "C").iloc[0] for s in (study, trained))
    assert here["probability"] == pytest.approx(there["probability"], abs=1e-4)
    assert not here["fitted_on"]


def test_an_export_holds_nothing_of_any_case(trained):
    contents, rows = exported(trained), cases.table(trained, SYSTEM, ["A", "B", "C"], *Material)
    text = (contents["model.json"] + contents["workings.json"]).decode()
    names = rows[["name", "alias", "patient_id", "file_name", "sha256"]].to_numpy().ravel()
    assert not [name for name in names if name in text]
    shapes = [
        array.shape for array in safetensors.numpy.load(contents["model.safetensors"]).values()
    ]
    assert not {30, 40, 70} & {size for shape in shapes for size in shape}


def test_a_bad_file_is_refused_and_nothing_is_kept(trained, study):
    good = exported(trained)
    arrays = safetensors.numpy.load(good["model.safetensors"])
    description = good["model.json"].decode()
    bad = [
        {"network.safetensors": good["network.safetensors"][:1000]},
        {"model.safetensors": safetensors.numpy.save(arrays | {"head.weights": np.ones((3, 1))})},
        {"model.safetensors": safetensors.numpy.save(arrays | {"limits.axes": np.ones(3)})},
        {"model.json": json.dumps(json.loads(description) | {"format": 3})},
        {"model.json": description.replace('"backbone": "', '"backbone": "another_')},
        {"workings.json": "[]"},
        {"workings.json": good["workings.json"].replace(b"glcm_Id", b"<b>")},
    ]
    for file in chain([BytesIO(b"text"), zipped({})], (zipped(good | part) for part in bad)):
        with pytest.raises(UserError, match=r"damaged|lacks"):
            exchange.import_model(study, SYSTEM, file)
    assert not study.models.exists()


def test_models_are_compared_switched_and_deleted(trained):
    second = train(trained, seed=1)
    overview = comparing.overview(trained, SYSTEM)
    assert overview[["model", "active", "seed"]].to_numpy().tolist() == [
        ["default-2", True, 1],
        ["default-1", False, 0],
    ]
    cards = model_card.side_by_side(
        {m.name: models.card(trained, SYSTEM, m) for m in models.listed(trained, SYSTEM)}
    )
    assert cards.loc["Seed"].tolist() == ["1", "0"]
    assert builders.answers(trained, "C").empty

    with pytest.raises(UserError, match="Switch to another first"):
        models.delete(trained, SYSTEM, "default-2")
    models.activate(trained, SYSTEM, "default-1")
    assert len(builders.answers(trained, "C")) == 24
    models.delete(trained, SYSTEM, "default-2")
    assert not second.folder.exists()
    assert models.damaged_files(trained, SYSTEM) == []
    models.delete(trained, SYSTEM, "default-1")
    assert not [path for path in trained.models.rglob("*") if path.is_file()]
    assert not list((trained.cache / "features").iterdir())


def test_missing_and_altered_files_are_found(trained):
    model = models.active_model(trained, SYSTEM)
    trained.network(model.network).unlink()
    (model.folder / "model.json").unlink()
    (model.folder / "model.json").write_text("{}")
    found = models.damaged_files(trained, SYSTEM)
    assert [line.split()[-1] for line in found] == ["missing.", "altered."]
    with pytest.raises(UserError, match="damaged"):
        scoring.predict(trained, SYSTEM)


@pytest.mark.parametrize("part", ["arrays", "network"])
def test_a_model_that_still_loads_but_was_altered_neither_scores_nor_leaves(trained, part):
    model = models.active_model(trained, SYSTEM)
    network = trained.network(model.network)
    file = network if part == "network" else model.folder / "model.safetensors"
    content = file.read_bytes()
    file.unlink()
    file.write_bytes(content[:-4096] + bytes(4096))
    builders.add_case(trained, "D")
    for use in (lambda: scoring.predict(trained, SYSTEM, "D"), lambda: exported(trained)):
        with pytest.raises(UserError, match="has been altered"):
            use()


def test_a_models_figures_obey_the_phases_of_a_and_b(trained):
    user = builders.add_user(trained, "coordinator-2", Role.COORDINATOR)
    model = models.active_model(trained, user)
    builders.set_phase(trained, "A", "setup")
    assert list(models.card(trained, user, model).data) == ["B"]
    for held in (models.curves, exchange.may_export):
        with pytest.raises(access.HeldBack, match="dataset A"):
            held(trained, user, model)
    blind = builders.add_user(trained, "coordinator-3", Role.COORDINATOR)
    builders.set_phase(trained, "B", "reading")
    for held in (models.card, models.diagnostics, models.training_cases):
        with pytest.raises(access.HeldBack, match="dataset B"):
            held(trained, blind, model)


def test_a_reader_changes_no_model(trained):
    reader = builders.add_user(trained, "reader-4")
    for change in (models.activate, models.delete, exchange.import_model):
        with pytest.raises(NotAllowed):
            change(trained, reader, "default-1")


def test_a_comparators_weights_that_were_cut_short_are_found(trained):
    file = models.active_model(trained, SYSTEM).folder / models.COMPARATORS / "vit-0.safetensors"
    file.parent.mkdir()
    file.write_bytes(whole := safetensors.numpy.save({"weight": np.ones(9)}))
    assert models.damaged_files(trained, SYSTEM) == []
    file.write_bytes(whole[:-1])
    (found,) = models.damaged_files(trained, SYSTEM)
    assert "vit-0.safetensors is damaged" in found
