import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sqlalchemy import delete, func, select

from niceai.box import Box
from niceai.errors import UserError
from niceai.model import tuning
from niceai.model.classical import CLASSIFIERS
from niceai.model.comparators import NETWORKS, classical_scores
from niceai.model.weights import NoWeights
from niceai.progress import silent
from niceai.store.tables import ComparatorScore, ModelCase
from niceai.study.actor import SYSTEM, NotAllowed
from niceai.study.casework import erasing
from niceai.study.evaluation import comparators
from niceai.study.evaluation.evaluating import evaluate
from niceai.study.modelling import models, runs, scoring
from tests import builders, postgres
from tests.needs import skip_outside_ci
from tests.study.evaluation.changes import case, change, person
from tests.trained import train

QUICK = "logistic_regression"


def kept(study, name):
    evidence = evaluate(study, SYSTEM, "C").evidence
    (comparator,) = (each for each in evidence.comparators if each.key == name)
    return evidence.lesions[name], comparator


def test_the_test_cases_labels_change_no_score_and_no_cut_off(trained):
    comparators.train(trained, SYSTEM, [QUICK])
    scores, comparator = kept(trained, QUICK)
    assert comparator.training == "radiomics of 70 cases of A and B"
    assert roc_auc_score(np.arange(24) % 2 == 0, scores) > 0.7
    for number in range(0, 24, 2):
        change(trained, f"C-{number:03}", histology_class="hyperplastic")
    change(trained, "C-001", histology_class="adenoma")
    comparators.train(trained, SYSTEM, [QUICK])
    again, same = kept(trained, QUICK)
    assert (again.tolist(), same) == (scores.tolist(), comparator)


def test_a_training_case_that_became_a_test_case_is_not_learnt_from(trained):
    change(trained, "A-000", dataset_id=case(trained, "C-000").dataset_id)
    comparators.train(trained, SYSTEM, [QUICK])
    assert kept(trained, QUICK)[1].training == "radiomics of 69 cases of A and B"


def test_scoring_from_the_page_puts_the_quick_ones_in_the_primary_analysis(trained, monkeypatch):
    monkeypatch.setattr(comparators, "CLASSIFIERS", {QUICK: CLASSIFIERS[QUICK]})
    runs.score(trained, SYSTEM, name=models.active_model(trained, SYSTEM).name, progress=silent)
    assert QUICK not in evaluate(trained, SYSTEM, "C").scope.untrained


def test_a_score_goes_stale_with_its_box_and_away_with_its_patient(trained, monkeypatch):
    monkeypatch.setattr(comparators, "CLASSIFIERS", {QUICK: CLASSIFIERS[QUICK]})
    comparators.add_quick_ones(trained, SYSTEM)
    assert QUICK not in evaluate(trained, SYSTEM, "C").scope.untrained
    builders.add_consensus(trained, case(trained, "C-000"), box=Box(90, 60, 120, 110))
    scoring.predict(trained, SYSTEM, "C")
    found = evaluate(trained, SYSTEM, "C")
    assert QUICK in found.scope.untrained
    assert found.comparisons[0].ai_less_comparator.difference.n == 23

    comparators.add_quick_ones(trained, SYSTEM)
    assert kept(trained, QUICK)[0].count() == 24
    monkeypatch.delattr(comparators, "train")
    comparators.add_quick_ones(trained, SYSTEM)
    erasing.erase(trained, SYSTEM, alias=case(trained, "C-000").alias)
    with trained.read() as session:
        assert session.scalar(select(func.count()).select_from(ComparatorScore)) == 23


@postgres.not_again
def test_networks_are_trained_once_and_kept_as_safetensors(trained, monkeypatch):
    try:
        comparators.train(trained, SYSTEM, list(NETWORKS), max_epochs=0)
    except NoWeights as error:
        skip_outside_ci(str(error))
    for name in NETWORKS:
        scores, comparator = kept(trained, name)
        assert roc_auc_score(np.arange(24) % 2 == 0, scores) > 0.7
        assert comparator.training.startswith("images of 30 cases of A")
        assert 0 < comparator.cut_off.value < 1
    folder = models.active_model(trained, SYSTEM).folder / "comparators"
    assert [file.suffix for file in folder.iterdir()] == [".safetensors"] * 2

    monkeypatch.delattr(tuning, "tune")
    comparators.train(trained, SYSTEM, ["vit"])
    assert kept(trained, "vit")[0].tolist() == pytest.approx(scores.tolist())
    # Another model from the same cases takes the same network.
    train(trained)
    scoring.predict(trained, SYSTEM, "C")
    comparators.train(trained, SYSTEM, ["vit"], max_epochs=0)
    assert kept(trained, "vit")[0].tolist() == pytest.approx(scores.tolist())


@postgres.not_again
def test_without_a_a_network_learns_from_b_and_so_has_no_cut_off(trained):
    with trained.write() as session:
        session.execute(delete(ModelCase).filter_by(role="A"))
    try:
        comparators.train(trained, SYSTEM, ["vit"], max_epochs=0)
    except NoWeights as error:
        skip_outside_ci(str(error))
    scores, comparator = kept(trained, "vit")
    assert (scores.count(), comparator.cut_off.value) == (24, None)
    assert comparator.training.startswith("images of 40 cases of B")


def test_refusals_name_their_cause(trained):
    with pytest.raises(NotAllowed):
        comparators.train(trained, person(trained, "reader-1"), [QUICK])
    with pytest.raises(UserError, match=r"no comparator resnet\. Choose from: all, classical"):
        comparators.train(trained, SYSTEM, ["resnet"])
    with trained.write() as session:
        session.execute(delete(ModelCase))
    comparators.add_quick_ones(trained, SYSTEM)
    with pytest.raises(UserError, match="this study does not hold them"):
        comparators.train(trained, SYSTEM, [QUICK])


def test_a_cut_off_is_chosen_on_folds_that_keep_patients_whole():
    # A patient's cases are the same noise, so only a fold that split them could tell the classes.
    groups = np.repeat(np.arange(40), 6)
    features, adenoma = np.random.default_rng(0).normal(size=(40, 30))[groups], groups % 2 == 0
    in_b = np.ones(len(groups), bool)
    seen, out_of_fold = classical_scores(
        "nearest_neighbours", features, adenoma, groups, in_b, features, seed=0
    )
    assert roc_auc_score(adenoma, seen) == 1
    assert roc_auc_score(adenoma, out_of_fold) < 0.75
    _, without_b = classical_scores(QUICK, features, adenoma, groups, ~in_b, features, seed=0)
    assert np.isnan(without_b).all()
