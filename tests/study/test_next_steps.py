from niceai.store.tables import Model
from niceai.study import datasets, next_steps
from niceai.study.actor import SYSTEM
from niceai.study.blinding import Phase
from niceai.study.casework import moving
from niceai.study.next_steps import Step
from niceai.study.reading import assignments
from tests import builders


def steps(study, user):
    return {each.permit.name: list(each.steps) for each in next_steps.standings(study, user)}


def test_a_coordinator_is_led_from_an_empty_study_to_its_evaluation(study, coordinator):
    def pressing():
        step, permit = next_steps.most_pressing(next_steps.standings(study, coordinator))
        return step, permit and permit.name

    assert pressing() == (Step.IMPORT, None)
    cases = {name: builders.add_case(study, "Unassigned") for name in "ABC"}
    assert pressing() == (Step.REVIEW_IMAGES, "Unassigned")
    datasets.approve(study, SYSTEM, "Unassigned")
    assert pressing() == (Step.SHARE_OUT, "Unassigned")
    moving.move_cases(study, SYSTEM, {c.alias: name for name, c in cases.items()}, "by hand")
    assert pressing() == (Step.ADD_READERS, "B")
    readers = [builders.add_user(study, name) for name in ("reader-1", "reader-2")]
    for name in "BC":
        assert pressing() == (Step.ASSIGN_READERS, name)
        assignments.assign(study, SYSTEM, name, [reader.name for reader in readers])
    for name in "BC":
        for reader in readers:
            assert pressing() == (Step.FOLLOW, name)
            builders.add_read(study, cases[name], reader)
        assert pressing() == (Step.LOCK, name)
        datasets.set_phase(study, SYSTEM, name, Phase.ADJUDICATING)
        assert pressing() == (Step.SETTLE, name)
        builders.add_consensus(study, cases[name])
    assert pressing() == (Step.TRAIN, "B")
    with study.write() as session:
        session.add(Model(name="m", folder="m", network="n", digests={}, active=True))
    for name in "ABC":
        assert pressing() == (Step.OPEN, name)
        datasets.set_phase(study, SYSTEM, name, Phase.OPEN)
    assert pressing() == (Step.EVALUATE, "C")


def test_readers_are_sent_to_practise_and_not_to_an_ai_that_is_not_there(study, readers, guest):
    *_, to_practise = (builders.add_case(study, name) for name in ("C", "D", "Practice"))
    assignments.assign(study, SYSTEM, "D", ["reader-1"])
    datasets.set_practice(study, SYSTEM, "Practice", True)
    for name in ("C", "Practice"):
        datasets.set_phase(study, SYSTEM, name, Phase.OPEN)
    assert steps(study, readers[0])["Practice"] == []
    builders.add_consensus(study, to_practise)
    agreement = [Step.SEE_AGREEMENT]
    assert steps(study, readers[0]) == {
        "C": agreement,
        "D": [Step.GRADE],
        "Practice": [Step.PRACTISE],
    }
    assert steps(study, guest) == {"C": agreement, "Practice": agreement}


def test_a_coordinator_who_reads_is_not_sent_to_images_that_are_held_back(study, coordinator):
    builders.add_case(study, "C")
    builders.assign(study, "C", coordinator)
    [standing] = next_steps.standings(study, coordinator)
    assert standing.steps and Step.REVIEW_IMAGES not in standing.steps
