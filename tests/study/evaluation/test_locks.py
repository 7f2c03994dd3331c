import json

import pytest
from sqlalchemy import select

from niceai.analysis.lock import ChangeKind, Sight
from niceai.box import Box
from niceai.errors import NothingYet, UserError
from niceai.report import account
from niceai.report import lock as wording
from niceai.store.tables import Case, Image, Job, LockedCase, now
from niceai.study import access, accounts, blindness, datasets, settings
from niceai.study.actor import SYSTEM, NotAllowed, Role
from niceai.study.blinding import Material
from niceai.study.casework import deleting, details, erasing, excluding, moving
from niceai.study.evaluation import cohort, comparators, evaluating, locks, mistakes, reasons
from niceai.study.explaining import case as explaining
from niceai.study.explaining import caselist, overview, uploads
from niceai.study.exporting import exports
from niceai.study.exporting.selection import Request
from niceai.study.meeting.verdict import verdict
from niceai.study.modelling import models, predictions, scoring
from niceai.study.reporting import contents
from niceai.study.unchecked import clean_copies
from tests import builders
from tests.study.evaluation.changes import case, change, person


def alias(study, name):
    return case(study, name).alias


def figures(evaluation):
    return {key: value for key, value in evaluation.to_dict().items() if key != "lock"}


def test_the_primary_analysis_survives_all_that_is_done_later(trained, tmp_path):
    change(trained, "C-000", histology="hyperplastic", histology_class="hyperplastic")
    change(trained, "C-002", histology="serrated", histology_class="serrated", size_mm=4)
    first = evaluating.evaluate(trained, SYSTEM, "C")
    described = cohort.cohort(trained, SYSTEM, ["C"]).to_dict()
    assert (first.scope.analysis, first.scope.lock.pre_specified) == ("primary", True)

    excluding.exclude(trained, SYSTEM, [alias(trained, "C-000")], "Blurred, says patient-67001")
    details.correct(trained, SYSTEM, alias(trained, "C-001"), histology="adenoma")
    details.correct(trained, SYSTEM, alias(trained, "C-003"), box=Box(5, 5, 60, 60))
    for name in ("C-004", "B-000", "B-002"):
        builders.add_read(trained, case(trained, name), person(trained, "reader-1"), [5, 1] * 3)
    excluding.exclude(trained, SYSTEM, [alias(trained, "B-001")], "Only for B's eyes")
    settings.change(trained, SYSTEM, serrated_as="hyperplastic", title="Another title")
    profile = {"role": Role.READER, "years_experience": None, "level": accounts.Level.MODEL}
    accounts.update(trained, SYSTEM, "reader-1", **profile)
    builders.set_phase(trained, "C", "setup")
    moving.move_cases(trained, SYSTEM, {alias(trained, "C-005"): "D"}, "by hand")
    later = evaluating.evaluate(trained, SYSTEM, "C")
    assert later.scope.post_hoc
    assert later.accuracy != first.accuracy == later.scope.primary.accuracy
    assert account.conclusion(later).startswith("Post hoc: model default-1")
    assert set(later.to_frame()["analysis"]) == {"post hoc"}
    shown = (explaining.compared(trained, SYSTEM, alias(trained, n)) for n in ("C-001", "C-008"))
    assert [each.explained.post_hoc for each in shown] == [True, False]
    assert "C-000" in mistakes.listed(trained, SYSTEM, first)["name"].tolist()
    assert mistakes.crops(trained, SYSTEM, "C", [alias(trained, "C-000")])
    models.delete(trained, SYSTEM, "default-1")

    found = evaluating.analyses(trained, SYSTEM, "C")
    assert found.post_hoc is None
    assert figures(found.primary) == figures(first)
    assert cohort.cohort(trained, SYSTEM, ["C"], as_locked=True).to_dict() == described
    assert locks.inputs(trained, SYSTEM, "C").settings.serrated_as is None
    lock = found.primary.scope.lock
    assert [wording.what(each) for each in lock.changes] == [
        "1 case excluded",
        "1 case corrected (histology from hyperplastic to adenoma)",
        "1 case corrected (box)",
        "1 training case changed",
        "Settings changed (serrated_as: hyperplastic)",
        "Reader's level changed (from not stated to model)",
        "1 case moved out",
        "Model deleted (default-1)",
    ]
    assert lock.changes[0].reason.startswith("Blurred")
    assert lock.changes[0].cases == ("C-000",)
    said = json.dumps(found.primary.to_dict())
    assert "patient-67001" not in said
    assert "B's eyes" not in said


def test_reads_that_turn_out_not_to_have_been_blind_are_a_change_since_the_lock(trained):
    before = now()
    builders.add_read(trained, case(trained, "C-004"), person(trained, "reader-1"), [5, 1] * 3)
    first = evaluating.evaluate(trained, SYSTEM, "C")
    blindness.record_seen(trained, SYSTEM, "C", ["reader-1"], [Material.HISTOLOGY], before)
    found = evaluating.analyses(trained, SYSTEM, "C")
    assert figures(found.primary) == figures(first) != figures(found.post_hoc)
    (marked,) = found.primary.scope.lock.changes
    assert (wording.what(marked), marked.cases) == (
        "1 case with work that was not blind",
        ("C-004",),
    )


def test_an_erased_patient_leaves_the_primary_analysis_which_stays_primary(trained):
    evaluating.evaluate(trained, SYSTEM, "C")
    gone = case(trained, "C-004")
    excluding.exclude(trained, SYSTEM, [gone.alias], "Their secret")
    excluding.include(trained, SYSTEM, [gone.alias])
    erasing.erase(trained, SYSTEM, alias=gone.alias)
    today, locked = (f(trained, SYSTEM, "C") for f in (evaluating.evaluate, evaluating.primary))

    assert today.scope.analysis == "primary"
    assert figures(today) == figures(locked)
    assert (locked.auroc.n, locked.scope.cases, locked.scope.lock.erased) == (23, 23, 1)
    assert [each.kind for each in locked.scope.lock.changes] == [ChangeKind.ERASURE]
    with trained.read() as session:
        assert gone.alias not in json.dumps(session.scalars(select(LockedCase.values)).all())


WAYS = [
    (Sight.EVALUATION, lambda s, u: evaluating.primary(s, u, "C")),
    (Sight.CASE, lambda s, u: explaining.compared(s, u, alias(s, "C-000"))),
    (Sight.CASE, lambda s, u: caselist.listed(s, u, "C", caselist.Only.WRONG)),
    (Sight.OVERVIEW, lambda s, u: overview.overview(s, u, "C")),
    (Sight.MEETING, lambda s, u: verdict(s, u, alias(s, "C-000"))),
    (Sight.EXPORT, lambda s, u: exports.prepare(s, u, "predictions", Request(("C",)))),
]


@pytest.mark.parametrize(("way", "look"), WAYS)
def test_any_first_sight_locks(trained, way, look):
    look(trained, person(trained, "coordinator"))
    lock = locks.state(trained, SYSTEM, "C")
    assert (lock.way, lock.by, lock.pre_specified) == (way, "coordinator", True)


def test_work_that_shows_no_result_locks_nothing(trained):
    model = models.active_model(trained, SYSTEM)
    predictions.needing_attention(trained, SYSTEM, "C", model)
    evaluating.check(trained, SYSTEM, "C", None)
    overview.overview(trained, SYSTEM, "B")
    exports.prepare(trained, SYSTEM, "cases", Request(("C",)))
    assert not any(locks.is_locked(trained, SYSTEM, name) for name in "BC")


def test_a_lock_is_whole_whoever_takes_it_and_shown_as_each_may_see_it(trained):
    builders.set_phase(trained, "B", "reading")
    guest = evaluating.evaluate(trained, person(trained, "guest"), "C")
    whole = evaluating.primary(trained, SYSTEM, "C")
    assert [each.name for each in guest.evidence.readers][1] == "Reader 1"
    assert [each.name for each in whole.evidence.readers][1] == "reader-1"
    assert guest.evidence.readers[1].tuned.reason == "dataset B is held back"
    assert whole.evidence.readers[1].tuned.value is not None


def test_a_blind_coordinator_can_lock_once_and_stays_blind(trained):
    builders.set_phase(trained, "C", "reading")
    coordinator = person(trained, "coordinator")
    with pytest.raises(NotAllowed):
        locks.lock(trained, person(trained, "reader-1"), "C")
    lock = locks.lock(trained, coordinator, "C")
    assert "before any result had been shown" in wording.how_locked(lock)
    excluding.exclude(trained, SYSTEM, [alias(trained, "C-000")], "It is an adenoma")
    assert locks.state(trained, coordinator, "C").changes == ()
    assert not access.permits(trained, coordinator)["C"].exposed
    for dataset, why in (("C", "locked already"), ("B", "not a test dataset")):
        with pytest.raises(UserError, match=why):
            locks.lock(trained, coordinator, dataset)
    with pytest.raises(UserError, match="locked analysis"):
        datasets.set_practice(trained, SYSTEM, "C", True)


def test_a_locked_case_is_not_deleted_and_does_not_start_afresh_in_another_dataset(trained):
    unread = builders.add_case(trained, "C", case_id="unread")
    evaluating.evaluate(trained, SYSTEM, "C")
    builders.set_phase(trained, "C", "setup")
    with pytest.raises(UserError, match="locked analysis"):
        deleting.delete(trained, SYSTEM, [unread.alias])
    moves = {alias(trained, f"C-00{number}"): "D" for number in range(8)}
    moving.move_cases(trained, SYSTEM, moves, "the easy ones")
    fresh = evaluating.evaluate(trained, SYSTEM, "D")
    assert not fresh.scope.lock.pre_specified
    assert "Results of 8 cases had been open to view" in wording.standing(fresh.scope)
    assert account.conclusion(fresh).startswith("Not pre-specified")
    both = cohort.cohort(trained, SYSTEM, ["C", "D"], as_locked=True)
    assert both.lesions == {"C": 25, "D": 8}
    assert list(contents.gather(trained, SYSTEM, ["D"]).unreported) == ["C"]

    again = builders.add_case(trained, "E")
    builders.change(trained, Case.id == again.id, image_id=case(trained, "C-010").image_id)
    scoring.predict(trained, SYSTEM, "E")
    assert not locks.lock(trained, SYSTEM, "E").pre_specified


def test_a_test_image_that_was_tried_as_a_file_has_been_seen(trained):
    with trained.read() as session:
        image = session.get_one(Image, case(trained, "C-000").image_id)
    content = clean_copies.copy_of(trained, image).original.read_bytes()
    for _ in range(2):
        assert not uploads.note_tried(trained, person(trained, "guest"), content)
    (sight,) = locks.lock(trained, SYSTEM, "C").earlier_sights
    assert (sight.way, sight.cases) == (Sight.TRIED, 1)


def test_answers_seen_before_the_histology_leave_the_lock_for_later(trained):
    in_c = Case.case_id.startswith("C-")
    builders.change(trained, in_c, histology=None, histology_class="unknown")
    overview.overview(trained, SYSTEM, "C")
    assert not locks.is_locked(trained, SYSTEM, "C")
    builders.change(trained, in_c, histology="adenoma", histology_class="adenoma")
    (sight,) = evaluating.evaluate(trained, SYSTEM, "C").scope.lock.earlier_sights
    assert (sight.way, sight.cases) == (Sight.OVERVIEW, 24)


def test_half_a_scoring_run_is_not_locked(trained):
    builders.add_case(trained, "C")
    with trained.write() as session:
        session.add(Job(kind="model", work="", options={}))
    with pytest.raises(NothingYet, match="still being scored"):
        evaluating.evaluate(trained, SYSTEM, "C")
    with pytest.raises(UserError, match="not scored yet"):
        locks.lock(trained, SYSTEM, "C")
    assert not locks.is_locked(trained, SYSTEM, "C")


def test_a_later_comparator_is_post_hoc_by_itself(trained):
    locks.lock(trained, SYSTEM, "C")
    comparators.train(trained, SYSTEM, ["logistic_regression"])
    today = evaluating.evaluate(trained, SYSTEM, "C")
    assert today.scope.analysis == "primary"
    assert today.evidence.comparators[0].name.endswith("(post hoc)")
    assert len(evaluating.primary(trained, SYSTEM, "C").evidence.comparators) == 2


def test_a_reason_is_given_once_and_only_for_what_was_done_by_then(trained):
    locks.lock(trained, SYSTEM, "C")
    details.correct(trained, SYSTEM, alias(trained, "C-001"), histology="adenoma")
    (first,) = reasons.lacking(locks.state(trained, SYSTEM, "C"))
    reasons.give(trained, SYSTEM, "C", first.number, "The pathologist looked again")
    with pytest.raises(UserError, match="lacks a reason"):
        reasons.give(trained, SYSTEM, "C", first.number, "A better story")
    details.correct(trained, SYSTEM, alias(trained, "C-003"), histology="adenoma")
    with reasons.giving(trained, SYSTEM, "case corrected", "A typing slip"):
        details.correct(trained, SYSTEM, alias(trained, "C-005"), histology="adenoma")
    table = wording.changes(locks.state(trained, SYSTEM, "C"), with_cases=True).cells
    assert dict(zip(table["Cases"], table["Reason"], strict=True)) == {
        "C-001": "The pathologist looked again",
        "C-003": wording.NO_REASON,
        "C-005": "A typing slip",
    }
    exported = exports.prepare(trained, SYSTEM, "predictions").frame()
    assert exported.groupby("dataset")["post_hoc"].all().to_dict() == {
        "A": False,
        "B": False,
        "C": True,
    }
