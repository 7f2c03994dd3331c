import json

import numpy as np
import pandas as pd
import pytest
import safetensors.torch
import torch
from sklearn.metrics import roc_auc_score
from sqlalchemy import delete, select, update

from benchmarks.scoring_reference import Straightforward
from niceai.errors import UserError
from niceai.model import weights
from niceai.model.features import COLOUR, RADIOMICS
from niceai.model.recipes import DEFAULT
from niceai.nice import CATEGORIES, adenoma_score
from niceai.store.tables import Case, Lesion, Read
from niceai.study import cases
from niceai.study.actor import SYSTEM, NotAllowed
from niceai.study.blinding import Material
from niceai.study.modelling import extraction, models, predictions, scoring, training
from niceai.study.unchecked import model_inputs, prediction_rows
from tests import builders, postgres
from tests.trained import populate, train


def scored(study, dataset="C"):
    scoring.predict(study, SYSTEM, dataset)
    return builders.answers(study, dataset)[[*prediction_rows.COLUMNS, "fitted_on"]]


def of(dataset):
    return select(Case.id).where(Case.case_id.startswith(f"{dataset}-"))


def test_the_model_learns_and_says_what_from(trained):
    model = models.active_model(trained, SYSTEM)
    card = models.card(trained, SYSTEM, model)
    assert (
        card.data["A"].text()
        == "30 cases of 30 lesions of 30 patients; 15 adenoma, 15 hyperplastic"
    )
    assert (card.data["B"].graded, card.recipe, card.notes) == (40, DEFAULT, ())
    truth = cases.table(trained, SYSTEM, ["C"], *Material)
    table = builders.answers(trained, "C")
    assert card.spearman["surface_type2"].value > 0.7
    assert roc_auc_score(truth["truth"], table["score"]) > 0.85
    assert ((table["diagnosis"] == "adenoma") == (truth["truth"] == 1)).mean() > 0.75
    assert {path.suffix for path in trained.models.glob("*/*")} == {".json", ".safetensors"}


@postgres.not_again
def test_the_test_sets_labels_change_no_prediction(trained):
    before = scored(trained)
    builders.change(trained, Case.id.in_(of("C")), histology_class="cancer")
    with trained.write() as session:
        session.execute(update(Read).where(Read.case_pk.in_(of("C"))).values(surface_type2=1))
    assert train(trained).name == "default-2"
    pd.testing.assert_frame_equal(scored(trained), before, check_exact=True)


@postgres.not_again
def test_shuffled_labels_bring_the_test_auroc_down_to_chance(trained, monkeypatch):
    truth, rows = (
        cases.table(trained, SYSTEM, ["C"], *Material)["truth"],
        training.trainable(trained, SYSTEM),
    )
    deep, labels, aurocs = (
        predictions.deep_table(trained, SYSTEM, "C"),
        ["adenoma", *CATEGORIES],
        [],
    )
    monkeypatch.setattr(training, "trainable", lambda *_, **__: rows)
    for seed in range(5):
        shuffled = rows.groupby("dataset")[labels].sample(frac=1, random_state=seed)
        rows[labels] = shuffled.to_numpy()
        scores = train(trained).fitted.regressions(deep.to_numpy())
        aurocs.append(roc_auc_score(truth, adenoma_score(pd.DataFrame(scores, columns=CATEGORIES))))
    assert np.mean(aurocs) == pytest.approx(0.5, abs=0.2)


def test_a_new_grade_refits_without_the_network_or_the_radiomics(trained, monkeypatch):
    before, old = scored(trained), models.active_model(trained, SYSTEM)
    assert not models.is_outdated(trained, SYSTEM, old)
    with trained.write() as session:
        first = session.scalar(of("B"))
        session.execute(update(Read).filter_by(case_pk=first).values(vessel_type2=1))
    assert models.is_outdated(trained, SYSTEM, old)
    for costly in ("network", "measure"):
        monkeypatch.setattr(extraction, costly, None)
    assert not models.is_outdated(trained, SYSTEM, train(trained))
    after = scored(trained)
    assert (after["vessel_type2"] != before["vessel_type2"]).any()
    pd.testing.assert_series_equal(after["surface_type1"], before["surface_type1"])


@postgres.not_again
def test_the_published_recipe_equals_the_straightforward_pipeline(trained):
    model = train(trained, "published", max_epochs=1)
    card, diagnostics = (
        models.card(trained, SYSTEM, model),
        models.diagnostics(trained, SYSTEM, model),
    )
    assert "1 of at most 1 epochs" in card.network
    assert diagnostics.curves["epoch"].tolist() == [0, 1]
    used = np.count_nonzero(model.fitted.regressions.weights, axis=0)
    assert diagnostics.counts.groupby("category", sort=False)["selected"].sum().tolist() == list(
        used
    )
    assert set(diagnostics.counts["deep"]) <= set(diagnostics.correlations["deep"])

    scoring.predict(trained, SYSTEM, "C")
    network = trained.network(model.network).read_bytes()
    reference = Straightforward(model.fitted, network)
    for subject in model_inputs.subjects(
        trained, cases.table(trained, SYSTEM, ["C"], *Material)[:4]
    ):
        found = predictions.case_prediction(trained, SYSTEM, subject.case_pk).prediction
        scores, mask, features = reference(subject.crop())
        np.testing.assert_allclose(list(found.scores.values()), scores, atol=1e-3)
        assert (found.mask != mask).mean() < 0.002
        gaps = np.abs(found.features[[*RADIOMICS, *COLOUR]] / features - 1)
        assert np.median(gaps) < 1e-3


def test_without_a_the_head_is_cross_fitted_on_b(study):
    """It also takes the whole pipeline through PostgreSQL, where the tests run on that."""
    populate(study, {"A": 3, "B": 14, "C": 2})
    builders.add_case(study, "B", box=None)
    model = train(study)
    card = models.card(study, SYSTEM, model)
    assert "cross-fitted on B" in card.network
    assert card.notes[1].endswith("or of both grades and a histology of either class: 1.")
    assert [note[:25] for note in card.notes] == [
        "Dataset A was not used: i",
        "Cases left out for lack o",
    ]
    assert scored(study)[["score", *CATEGORIES]].notna().all(axis=None)
    assert scored(study, "B")["fitted_on"].tolist() == [True] * 14 + [False]
    assert models.training_cases(study, SYSTEM, model)["score"].count() == 14
    assert predictions.coverage(study, SYSTEM, model).to_numpy().tolist() == [
        ["A", 3, 0, 0, 3],
        ["B", 15, 14, 1, 0],
        ["C", 2, 2, 0, 0],
    ]


def test_a_missing_image_stops_no_training(trained):
    for dataset in "AB":
        pixels = np.full((96, 128, 3), ord(dataset), np.uint8)
        builders.add_case(trained, dataset, pixels=pixels)
    trained.originals.path(
        cases.table(trained, SYSTEM, ["A"], *Material)["sha256"].iloc[-1]
    ).unlink()
    builders.add_case(trained, "A", histology="cancer")
    card = models.card(trained, SYSTEM, train(trained))
    assert card.notes[0].endswith("a histology of either class: 1.")
    assert card.notes[1:] == ("Cases left out as unreadable or flat: 2. Scoring lists them.",)


PIXELS = np.zeros((96, 128, 3), np.uint8)


@pytest.mark.parametrize(
    ("training_case", "test_case", "refused"),
    [
        ({"patient_id": "p1"}, {"patient_id": "P1"}, True),
        ({"patient_id": "ä1"}, {"patient_id": "Ä1"}, True),
        ({"lesion_id": "7"}, {"lesion_id": "7"}, True),
        ({"lesion_id": "7", "patient_id": "p1"}, {"lesion_id": "7"}, True),
        ({"lesion_id": "7"}, {"lesion_id": "7", "patient_id": "p2"}, True),
        ({"pixels": PIXELS, "patient_id": "p1"}, {"pixels": PIXELS, "patient_id": "p2"}, True),
        ({"lesion_id": "1", "patient_id": "p1"}, {"lesion_id": "1", "patient_id": "p2"}, False),
        ({"patient_id": "p1"}, {"patient_id": "p1", "excluded": "moved"}, False),
        ({}, {}, False),
    ],
)
def test_a_leak_is_refused_by_name(study, training_case, test_case, refused):
    builders.add_case(study, "A", case_id="learnt", **training_case)
    builders.add_case(study, "outside", case_id="tested", **test_case)
    message = r"tested \(outside\).*learnt \(A\)" if refused else "Dataset B has 0 cases"
    with pytest.raises(UserError, match=message):
        training.train(study, SYSTEM)
    assert not study.models.exists()


def test_a_blinded_coordinator_hears_of_a_leak_by_alias(study, coordinator):
    cases = [builders.add_case(study, name, patient_id="p1") for name in "BC"]
    with pytest.raises(UserError) as refusal:
        training.trainable(study, coordinator)
    assert all(c.alias in str(refusal.value) and c.case_id not in str(refusal.value) for c in cases)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (delete(Read), "Dataset B has 0 cases with blind grades"),
        (update(Read).values(blind=False), "Dataset B has 0 cases with blind grades"),
        (update(Lesion).values(histology_class="adenoma"), "needs histology"),
    ],
)
def test_training_says_what_is_missing(trained, change, message):
    with trained.write() as session:
        session.execute(change)
    with pytest.raises(UserError, match=message):
        training.train(trained, SYSTEM)
    assert len(models.listed(trained, SYSTEM)) == 1


def test_only_a_coordinator_trains_or_scores(study, readers):
    for work in (training.train, scoring.predict):
        with pytest.raises(NotAllowed):
            work(study, readers[0])


@postgres.not_again
def test_weights_come_from_a_folder_without_the_hub(trained, tmp_path, monkeypatch):
    fetched = weights.weights_file(DEFAULT.backbone)
    monkeypatch.setattr(weights, "_from_hub", None)
    file = tmp_path / "weights" / DEFAULT.backbone / "model.safetensors"
    file.parent.mkdir(parents=True)
    with pytest.raises(weights.NoWeights, match="holds no weights"):
        training.train(trained, SYSTEM, weights=tmp_path / "weights")
    for content in (b"text", safetensors.torch.save({"other": torch.ones(1)})):
        file.write_bytes(content)
        with pytest.raises(UserError, match="does not hold the weights"):
            training.train(trained, SYSTEM, weights=tmp_path / "weights")
    file.unlink()
    file.symlink_to(fetched)
    model = training.train(trained, SYSTEM, weights=tmp_path / "weights")
    assert model.network == models.get_model(trained, SYSTEM, "default-1").network
    assert str(tmp_path) not in json.dumps(models.card(trained, SYSTEM, model).facts())
