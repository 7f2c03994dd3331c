from datetime import date

import numpy as np
import pytest

from niceai.errors import UserError
from niceai.store.tables import Image
from niceai.study import access, blindness
from niceai.study.actor import SYSTEM, NotAllowed, Role
from niceai.study.blinding import Material
from niceai.study.casework import browsing, moving, splitting
from niceai.study.modelling import leaks
from niceai.study.reading import assignments
from tests import builders

HALVES = [("B", 1), ("C", 1)]


def move(study, alias, dataset):
    plan = splitting.with_their_patients(study, SYSTEM, [alias], dataset)
    return splitting.carry_out(study, SYSTEM, plan)


def placed(study):
    table = browsing.browse(study, SYSTEM, access.permits(study, SYSTEM))
    return dict(zip(table["case_id"], table["dataset"], strict=True))


def test_a_random_split_is_balanced_keeps_patients_whole_and_waits_to_be_carried_out(study):
    for number in range(16):
        histology = "adenoma" if number < 12 else "hyperplastic"
        builders.add_case(
            study, "New", case_id=str(number), patient_id=str(number // 2), histology=histology
        )
    plan = splitting.at_random(study, SYSTEM, ["New"], HALVES, seed=3)
    assert plan.summary.to_numpy().tolist() == [["B", 4, 8, 8, 6, 2], ["C", 4, 8, 8, 6, 2]]
    assert set(placed(study).values()) == {"New"}

    assert splitting.carry_out(study, SYSTEM, plan) == 16
    now = placed(study)
    assert all(now[str(number)] == now[str(number + 1)] for number in range(0, 16, 2))


def test_a_lesion_or_an_image_links_cases_but_every_patients_lesion_1_does_not(study):
    pixels = np.full((96, 128, 3), 90, np.uint8)
    first = builders.add_case(study, "New", case_id="a", patient_id="p", lesion_id="1")
    builders.add_case(study, "New", case_id="b", patient_id="p", pixels=pixels)
    builders.add_case(study, "New", case_id="c", lesion_id="x", pixels=pixels)
    builders.add_case(study, "B", case_id="d", lesion_id="x")
    builders.add_case(study, "New", case_id="e", patient_id="q", lesion_id="1")
    assert move(study, first.alias, "c") == 4
    assert placed(study) == {"a": "C", "b": "C", "c": "C", "d": "C", "e": "New"}


def test_by_date_a_patient_goes_with_their_first_examination(study):
    for case_id, patient, day in (
        ("early", "p", date(2024, 6, 30)),
        ("returned", "p", date(2024, 9, 1)),
        ("undated", "p", None),
        ("on the day", "q", date(2024, 7, 1)),
        ("never dated", "r", None),
    ):
        builders.add_case(study, "New", case_id=case_id, patient_id=patient, exam_date=day)
    plan = splitting.by_date(study, SYSTEM, ["New"], "B", [("C", date(2024, 7, 1))])
    splitting.carry_out(study, SYSTEM, plan)
    assert placed(study) == {
        **dict.fromkeys(["early", "returned", "undated"], "B"),
        "on the day": "C",
        "never dated": "New",
    }
    assert [note[-4:] for note in plan.notes] == [": 1.", ": 1."]


def test_a_blind_coordinator_splits_without_seeing_histology(study, coordinator):
    builders.add_case(study, "New", patient_id="p")
    builders.add_case(study, "A", patient_id="p")
    plan = splitting.at_random(study, coordinator, ["New"], HALVES)
    assert list(plan.summary) == ["dataset", "patients", "lesions", "cases"]
    assert list(plan.moves.values()) == ["A"]
    assert "join their patient in a dataset that you did not choose" in plan.notes[0]
    assert not access.permits(study, coordinator)["New"].exposed


def test_exposures_follow_a_case_and_unreviewed_images_withdraw_approval(study, coordinator):
    case = builders.add_case(study, "New")
    builders.set_phase(study, "C", "setup", approved=True)
    access.reveal(study, coordinator, "New", Material.HISTOLOGY)
    move(study, case.alias, "C")
    permit = access.permits(study, coordinator)["C"]
    assert (permit.exposed, permit.approved) == ({Material.HISTOLOGY}, False)


def test_a_dataset_is_approved_when_all_that_it_holds_was(study):
    seen = [builders.add_case(study, "Seen").alias for _ in range(3)]
    unseen = builders.add_case(study, "Unseen").alias
    builders.add_case(study, "C")
    builders.set_phase(study, "Seen", "setup", approved=True)
    moving.move_cases(study, SYSTEM, dict(zip([*seen, unseen], "ABCB", strict=True)), "by hand")
    assert [access.permits(study, SYSTEM)[name].approved for name in "ABC"] == [True, False, False]


@pytest.mark.parametrize("started", ["New", "C"])
def test_nothing_moves_once_reading_has_started(study, started):
    builders.add_case(study, "New", case_id="a")
    plan = splitting.at_random(study, SYSTEM, ["New"], [("C", 1)])
    builders.set_phase(study, started, "reading")
    with pytest.raises(UserError, match=f"rules out {started}"):
        splitting.carry_out(study, SYSTEM, plan)
    assert placed(study) == {"a": "New"}


def test_bad_requests(study, readers):
    builders.add_case(study, "New")
    for shares in ([], [("B", 0)], [("B", float("nan"))], [("B", 1), ("b", 1)], [(" ", 1)]):
        with pytest.raises(UserError):
            splitting.at_random(study, SYSTEM, ["New"], shares)
    day = date(2024, 1, 1)
    with pytest.raises(UserError, match="None of these cases has a date"):
        splitting.by_date(study, SYSTEM, ["New"], "B", [("C", day)])
    with pytest.raises(UserError, match="later than the last"):
        splitting.by_date(study, SYSTEM, ["New"], "A", [("B", day), ("C", day)])
    with pytest.raises(NotAllowed):
        splitting.at_random(study, readers[0], ["New"], HALVES)


def test_one_frame_without_a_patient_does_not_make_twelve_patients_one(study):
    numbered = [
        builders.add_case(study, "New", patient_id=f"P{patient}", lesion_id=lesion)
        for patient in range(12)
        for lesion in "12"
    ]
    builders.add_case(study, "New", lesion_id="1")
    plan = splitting.at_random(study, SYSTEM, ["New"], HALVES)
    assert sorted(plan.summary["patients"]) == [6, 7]
    assert "Not kept together" in plan.notes[-1]
    assert move(study, numbered[0].alias, "C") == 2


def frames_of_a_video(study, count, seed):
    bits = np.random.default_rng(seed).random(128) < 0.5
    for number in range(count):
        case = builders.add_case(study, "New", case_id=f"{seed} {number}")
        # Each is like the next, and the last no longer like the first.
        looks = np.packbits(bits ^ (np.arange(128) < 20 * number)).tobytes().hex()
        with study.write() as session:
            session.get_one(Image, case.image_id).fingerprint = looks


@pytest.mark.parametrize("seed", range(3))
def test_look_alike_frames_stay_together_and_are_named(study, seed):
    for video in range(4):
        frames_of_a_video(study, 4, video)
    plan = splitting.at_random(study, SYSTEM, ["New"], HALVES, seed=seed)
    splitting.carry_out(study, SYSTEM, plan)
    assert len({(name[0], dataset) for name, dataset in placed(study).items()}) == 4
    assert any(note.startswith("Kept together, as their images look alike") for note in plan.notes)
    moving.move_cases(study, SYSTEM, {min(plan.moves): "D"}, "by hand")
    moving.move_cases(study, SYSTEM, dict.fromkeys(sorted(plan.moves)[1:], "B"), "by hand")
    with pytest.raises(UserError, match="because their images look alike"):
        leaks.check(study, SYSTEM)


def test_a_study_that_is_all_alike_can_still_be_split_and_says_so(study):
    frames_of_a_video(study, 6, 0)
    plan = splitting.at_random(study, SYSTEM, ["New"], HALVES)
    assert plan.summary["cases"].all()
    assert any(note.startswith("Not kept together") for note in plan.notes)


def test_later_cases_stay_put_if_their_patients_dataset_has_started(study):
    builders.add_case(study, "A", patient_id="0012345678")
    builders.add_case(study, "New", case_id="later", patient_id="12345678")
    builders.set_phase(study, "A", "reading")
    plan = splitting.at_random(study, SYSTEM, ["New"], HALVES)
    assert not plan.moves
    assert "can take no more: later (New)" in plan.notes[0]


def test_a_move_names_the_reading_that_it_would_spoil(study, readers):
    seen = builders.add_case(study, "New")
    builders.add_case(study, "C")
    builders.set_phase(study, "New", "open")
    access.require(study, readers[0], "New", Material.HISTOLOGY)
    assignments.assign(study, SYSTEM, "C", [reader.name for reader in readers])
    for dataset in ("New", "C"):
        builders.set_phase(study, dataset, "setup")
    plan = splitting.with_their_patients(study, SYSTEM, [seen.alias], "C")
    said = " ".join(splitting.would_spoil(study, SYSTEM, plan))
    assert "reader-1" in said and "reader-2" not in said


def test_somebody_who_is_kept_blind_to_cases_stays_so_when_they_move(study, readers):
    case = builders.add_case(study, "New")
    blindness.keep_blind(study, SYSTEM, "New", [readers[0].name])
    move(study, case.alias, "C")
    builders.set_phase(study, "C", "open")
    seeing = [access.permits(study, each)["C"].allows(Material.HISTOLOGY) for each in readers]
    assert seeing == [False, True, True]


def test_a_preview_sizes_up_each_test_dataset_and_tells_no_histology_that_is_held_back(study):
    for number in range(12):
        histology = "adenoma" if number < 10 else "hyperplastic"
        builders.add_case(study, "New", patient_id=str(number), histology=histology)
    builders.add_case(study, "C", patient_id="there already", histology="serrated")
    (reach,) = splitting.at_random(study, SYSTEM, ["New"], HALVES).reach
    assert (reach.dataset, reach.lesions, reach.neoplastic, reach.hyperplastic) == ("C", 7, 6, 1)

    blind = builders.add_user(study, "fellow", Role.COORDINATOR)
    (reach,) = splitting.at_random(study, blind, ["New"], HALVES).reach
    assert (reach.counted, reach.neoplastic, reach.hyperplastic) == (False, 4, 3)


def test_a_plan_takes_a_small_letter_for_the_training_dataset(study):
    case = builders.add_case(study, "New")
    plan = splitting.with_their_patients(study, SYSTEM, [case.alias], "b")
    assert (plan.moves, plan.reach) == ({case.alias: "B"}, ())
