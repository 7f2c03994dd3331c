import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from sqlalchemy import delete, select, update

from niceai import nice
from niceai.analysis.keys import CaseLeftOut
from niceai.box import Box
from niceai.errors import UserError
from niceai.report import account
from niceai.report import evaluation as wording
from niceai.stats.roc import youden_cutoff
from niceai.store import queries
from niceai.store.tables import ModelCase, PredictionRow, Read
from niceai.study import access, settings
from niceai.study.actor import SYSTEM
from niceai.study.evaluation import comparators, locks, mistakes
from niceai.study.evaluation.evaluating import evaluate
from niceai.study.modelling import models, predictions
from tests import builders
from tests.study.evaluation.changes import case, change, person


def grades(study, dataset):
    permit = access.require_one(study, SYSTEM, dataset)
    with study.read() as session:
        return builders.answers(study, dataset)["histology"] == "adenoma", queries.reads(
            session, [permit.dataset_id]
        )


def test_figures_match_scikit_learn_and_scipy(trained):
    for name in ("C-000", "C-003", "C-006"):  # Or every figure could be 1.
        other = "hyperplastic" if case(trained, name).lesion.histology == "adenoma" else "adenoma"
        change(trained, name, histology=other, histology_class=other)
    evaluation = evaluate(trained, SYSTEM, "C")
    ai = builders.answers(trained, "C")
    truth, reads = grades(trained, "C")
    mean = reads.groupby("case_pk")[list(nice.CATEGORIES)].mean()
    surface = ai["surface_type2"] - ai["surface_type1"]

    assert evaluation.overall.auroc.value == pytest.approx(
        metrics.roc_auc_score(truth, ai["score"])
    )
    assert evaluation.parts["surface"].auroc.value == pytest.approx(
        metrics.roc_auc_score(truth, surface)
    )
    right = (ai["diagnosis"] == "adenoma") == truth
    assert evaluation.overall.calls.accuracy.value == pytest.approx(right.mean())
    confident = evaluation.answers["high_confidence"].performance.calls.accuracy
    assert confident.value == pytest.approx(right[ai["high_confidence"]].mean())
    rho = [stats.spearmanr(ai[c], mean[c]).statistic for c in nice.DIAGNOSTIC_CATEGORIES]
    assert evaluation.spearman.estimate.value == pytest.approx(np.mean(rho))
    second = reads[reads["reader"] == "reader-2"].set_index("case_pk")["vessel_type1"]
    _, tau = evaluation.correlations(evaluation.evidence.readers[2])
    assert (tau.reader, tau.measure) == ("reader-2", "kendall")
    expected = stats.kendalltau(ai["vessel_type1"], second).statistic
    assert tau.categories["vessel_type1"].value == pytest.approx(expected)
    fitted = models.active_model(trained, SYSTEM).fitted
    explained = fitted.explained(predictions.feature_table(trained, SYSTEM, "C"))
    for category, fidelity in evaluation.fidelity.items():
        assert fidelity.value == pytest.approx(metrics.r2_score(ai[category], explained[category]))
    area = evaluation.comparisons[-1].performance.auroc.value
    assert area == pytest.approx(metrics.roc_auc_score(truth, ai["width"] * ai["height"]))
    wrong = mistakes.listed(trained, SYSTEM, evaluate(trained, SYSTEM, "C"))
    assert len(wrong) == (~right).sum() > 0


def test_every_cut_off_comes_from_b_and_owes_nothing_to_c(trained):
    def cut_offs():
        evidence = evaluate(trained, SYSTEM, "C").evidence
        others = evidence.parts | {each.key: each.cut_off for each in evidence.comparators}
        return others | {reader.name: reader.tuned.value for reader in evidence.readers}

    before = cut_offs()
    truth, reads = grades(trained, "B")
    own = nice.adenoma_score(reads[reads["reader"] == "reader-3"].set_index("case_pk"))
    assert before["reader-3"] == pytest.approx(youden_cutoff(truth, own))
    for number in range(12):
        change(trained, f"C-{number:03}", histology_class="hyperplastic")
        builders.add_read(
            trained,
            row := case(trained, f"C-{number:03}"),
            person(trained, "reader-3"),
            box=row.box,
        )
    assert cut_offs() == before


def test_stale_unscored_failed_and_fitted_on_cases_are_listed_and_not_counted(trained):
    builders.add_consensus(trained, case(trained, "C-000"), box=Box(5, 5, 90, 90))
    change(trained, "C-001", patient_id=case(trained, "B-000").lesion.patient_id)
    change(trained, "B-001", dataset_id=case(trained, "C-000").dataset_id)
    change(trained, "C-002", excluded="blurred")
    builders.add_case(trained, "C")
    with trained.write() as session:
        row = session.scalar(select(PredictionRow).filter_by(case_pk=case(trained, "C-003").id))
        row.score, row.problem = None, "It has no texture."

    found = evaluate(trained, SYSTEM, "C")
    assert found.scope.left_out == {
        CaseLeftOut.BY_COORDINATOR: 1,
        CaseLeftOut.FITTED_ON: 2,
        CaseLeftOut.STALE: 1,
        CaseLeftOut.UNSCORED: 1,
        CaseLeftOut.FAILED: 1,
    }
    assert (found.scope.cases, found.overall.auroc.n) == (26, 20)
    assert found.spearman.estimate.n == 20
    assert "1 changed after scoring" in account.not_counted(found.scope)


def test_a_dataset_with_nothing_to_count_says_why(trained):
    with pytest.raises(UserError, match=r"The model was fitted on 40"):
        evaluate(trained, SYSTEM, "B")
    builders.add_case(trained, "D")
    with pytest.raises(UserError, match=r"Not scored yet.*: 1\..*niceai predict"):
        evaluate(trained, SYSTEM, "D")
    builders.set_phase(trained, "Empty", "open")
    with pytest.raises(UserError, match="Dataset Empty has no case to evaluate"):
        evaluate(trained, SYSTEM, "Empty")


def test_a_setting_places_serrated_lesions(trained):
    change(trained, "C-001", histology_class="serrated")
    out = evaluate(trained, SYSTEM, "C")
    assert (out.scope.outside_two_classes, out.scope.counted_as, out.overall.auroc.n) == (
        {"serrated": 1},
        {},
        23,
    )
    assert out.spearman.estimate.n == 24
    settings.change(trained, SYSTEM, serrated_as="adenoma")
    placed = evaluate(trained, SYSTEM, "C")
    assert (placed.scope.outside_two_classes, placed.scope.counted_as) == (
        {},
        {"serrated": "adenoma"},
    )
    calls = placed.overall.calls
    assert (calls.sensitivity.n, calls.serrated_or_cancer) == (13, 1)


def test_only_blind_reads_count_and_a_stated_diagnosis_is_kept_apart(trained):
    first, second = (case(trained, name) for name in ("C-000", "C-002"))
    late = builders.add_user(trained, "reader-4")
    builders.add_read(trained, first, late, box=first.box, blind=False)
    reader = person(trained, "reader-1")
    builders.add_read(trained, first, reader, box=first.box, diagnosis="adenoma")
    builders.add_read(trained, second, reader, box=second.box, diagnosis="serrated")
    evaluation = evaluate(trained, SYSTEM, "C")
    assert "reader-4" not in {match.reader for match in evaluation.matches}
    (own,) = evaluation.own_diagnoses
    assert (own.reader, own.calls.tp, own.calls.indeterminate) == ("reader-1", 1, 1)


def test_a_reader_keeps_their_own_grades_whatever_accounts_came_before(trained):
    late = builders.add_user(trained, "reader-4")
    for name in ("C-000", "C-001"):
        builders.add_read(trained, row := case(trained, name), late, box=row.box)
    matches = evaluate(trained, SYSTEM, "C").matches
    assert [(m.reader, m.number, m.auroc.n) for m in matches[-2:]] == [("reader-4", 4, 2)] * 2
    assert matches[-2].cut_off.reason == "too few graded training lesions"


def test_without_grades_or_dataset_b_the_rest_still_shows(trained):
    with trained.write() as session:
        session.execute(delete(Read))
        session.execute(delete(ModelCase))
    evaluation = evaluate(trained, SYSTEM, "C")
    assert (evaluation.spearman, evaluation.matches, evaluation.overall.auroc.n) == (None, [], 24)
    assert evaluation.parts["surface"].calls is None
    assert "B is not in this study" in wording.diagnosis(evaluation).words().to_csv()
    assert wording.everything(evaluation)


@pytest.mark.parametrize("phase", ["setup", "reading", "adjudicating"])
def test_nobody_sees_it_before_the_dataset_is_open(trained, phase):
    shown = evaluate(trained, SYSTEM, "C")
    builders.set_phase(trained, "C", phase)
    builders.assign(trained, "C", person(trained, "reader-1"))
    for name in ("reader-1", "reader-2", "guest", "coordinator"):
        user = person(trained, name)
        with pytest.raises(access.HeldBack):
            evaluate(trained, user, "C")
        with pytest.raises(access.HeldBack):
            mistakes.listed(trained, user, shown)
        with pytest.raises(access.HeldBack):
            mistakes.crops(trained, user, "C", [case(trained, "C-000").alias])


def test_cut_offs_from_b_are_held_back_with_b(trained):
    builders.set_phase(trained, "B", "reading")
    reader = person(trained, "reader-1")
    tuned, formula = evaluate(trained, reader, "C").matches[:2]
    assert (tuned.calls, tuned.cut_off.reason) == (None, "dataset B is held back")
    assert formula.calls.accuracy.n == 24
    assert not access.permits(trained, reader)["B"].exposed


def test_a_guest_sees_no_names_and_no_unapproved_image(trained):
    builders.set_phase(trained, "C", "open", approved=False)
    evaluate(trained, SYSTEM, "C")  # What was remembered for another user must not come back.
    guest = person(trained, "guest")
    tables = wording.everything(evaluate(trained, guest, "C"))
    text = "".join(worded.words().to_csv() for worded in tables)
    assert "Reader 1" in text
    assert "reader-" not in text
    with pytest.raises(access.HeldBack, match="approve"):
        mistakes.crops(trained, guest, "C", [case(trained, "C-000").alias])


def test_only_a_blind_exclusion_by_the_meeting_counts_and_it_is_listed(trained):
    blind, late = (case(trained, name) for name in ("C-000", "C-001"))
    builders.add_consensus(trained, blind, None, outcome="excluded")
    builders.add_consensus(trained, blind, blind=False)
    builders.add_consensus(trained, late, None, outcome="excluded", blind=False)
    found = evaluate(trained, SYSTEM, "C")
    assert account.not_counted(found.scope) == "Cases in no figure: 1 excluded at adjudication."
    assert "23 of its 24 cases" in account.basis(found)
    assert late.lesion_pk in found.evidence.lesions.index


def join(study, lesion, **lights):
    """Make these cases, such as C_000="NBI", the views of one lesion."""
    names = [name.replace("_", "-") for name in lights]
    for name, light in zip(names, lights.values(), strict=True):
        change(study, name, patient_id=f"owner of {lesion}", lesion_id=lesion, light=light)
    return [case(study, name).id for name in names]


def test_everybody_is_judged_on_the_mean_of_a_lesions_counted_views(trained, monkeypatch):
    *counted, white = join(trained, "1", C_000="NBI", C_002="NBI", C_004="WL")
    on_b = join(trained, "2", B_000="NBI", B_002="NBI", B_004="WL")
    comparators.train(trained, SYSTEM, ["logistic_regression"])
    truth, reads = grades(trained, "B")
    locks.lock(trained, SYSTEM, "C")
    fetched, fetch = [], queries.reads
    monkeypatch.setattr(queries, "reads", lambda *a, **k: fetched.append(a[1]) or fetch(*a, **k))
    found = evaluate(trained, SYSTEM, "C")
    assert len(fetched) == 3  # C's grades and diagnoses, and those of B for the cut-offs.

    assert found.scope.left_out == {CaseLeftOut.OTHER_LIGHT: 1}
    assert (found.scope.reads_in_other_light, account.not_counted(found.scope)) == (3, "")
    assert "22 lesions of 22 patients, seen in 23 of its 24 cases" in account.basis(found)
    assert set(
        found.to_frame().query(
            "measure == 'auroc' and part in ('overall', 'reader', 'comparator')"
        )["n"]
    ) == {22}
    ai, lesion = (
        builders.answers(trained, "C"),
        found.evidence.lesions.loc[case(trained, "C-000").lesion_pk],
    )
    assert lesion["score"] == pytest.approx(ai.loc[counted, "score"].mean())
    own = grades(trained, "C")[1].query("reader == 'reader-1' and case_pk in @counted")
    assert lesion["reader 1 score"] == pytest.approx(nice.adenoma_score(own).mean())

    scores = nice.adenoma_score(reads[reads["reader"] == "reader-3"].set_index("case_pk"))
    scores[on_b[0]] = scores[on_b[:2]].mean()
    expected = youden_cutoff(truth.drop(on_b[1:]), scores.drop(on_b[1:]))
    assert found.evidence.readers[3].tuned.value == pytest.approx(expected)

    settings.change(trained, SYSTEM, counted_light="white")
    lesions = evaluate(trained, SYSTEM, "C").evidence.lesions
    assert lesions.loc[lesion.name, "score"] == pytest.approx(ai.loc[white, "score"])


def test_a_mistake_is_a_lesion_shown_by_a_view_that_gets_its_answer(trained):
    views = join(trained, "1", C_000="NBI", C_002="NBI")

    def mistake(*rows):
        with trained.write() as session:
            for case_pk, row in zip(views, rows, strict=True):
                session.execute(update(PredictionRow).filter_by(case_pk=case_pk).values(row))
        wrong = mistakes.listed(trained, SYSTEM, evaluate(trained, SYSTEM, "C"))
        return (
            wording.mistakes(wrong[wrong["case_pk"].isin(views)])[["Case", "Mistake"]]
            .to_numpy()
            .tolist()
        )

    assert mistake({"score": 1.0}, {"score": 0.4}) == []
    assert mistake({"score": 0.6}, {"score": 0.0}) == [["C-002", "Adenoma called hyperplastic"]]
    assert mistake({"problem": "No polyp."}, {"score": 1.0}) == []
    assert mistake({"score": 1.0}, {"problem": "No polyp."})[0][1] == "Adenoma with no answer"
