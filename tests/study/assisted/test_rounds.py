import json

import pytest
from sqlalchemy import delete, func, select, update
from typer.testing import CliRunner

from niceai.analysis.keys import Arm
from niceai.box import Box
from niceai.cli import app
from niceai.errors import UserError
from niceai.report import rounds as wording
from niceai.report.verdicts.rounds import verdict
from niceai.store.tables import Case, Lesion, Model, PredictionRow, Read, RoundCase, Trial
from niceai.study import access, blindness, datasets, images
from niceai.study.access import HeldBack
from niceai.study.actor import SYSTEM, NotAllowed
from niceai.study.assisted import outcome, rounds, trials
from niceai.study.assisted.trials import TrialAnswer
from niceai.study.blinding import Material, Phase
from niceai.study.explaining import case as explaining
from niceai.study.modelling import models
from niceai.study.unchecked import user_rows
from tests import builders

ADENOMA, HYPERPLASTIC = TrialAnswer("adenoma", True), TrialAnswer("hyperplastic", False)
PAIR = ["reader-1", "reader-2"]


@pytest.fixture
def study(trained):
    return trained


@pytest.fixture
def people(study):
    with study.read() as session:
        names = ("coordinator", "guest", *PAIR, "reader-3")
        return {name: user_rows.as_actor(user_rows.named(session, name)) for name in names}


def change(study, statement):
    with study.write() as session:
        session.execute(statement)


def turn(study, reader):
    return trials.standing(study, reader).turn


def test_the_ai_comes_only_after_the_first_answer_and_neither_answer_changes(study, people):
    reader = people["reader-1"]
    rounds.start(study, SYSTEM, "C", PAIR, cases=2)
    first = turn(study, reader)
    assert first.advice is None
    with pytest.raises(UserError, match="not the one you are at"):
        trials.answer_finally(study, reader, first.alias, ADENOMA)

    for _ in range(2):
        trials.answer_first(study, reader, first.alias, HYPERPLASTIC)
    with pytest.raises(UserError, match="that answer stands"):
        trials.answer_first(study, reader, first.alias, ADENOMA)
    advice = turn(study, reader).advice
    assert advice.first == HYPERPLASTIC
    assert turn(study, people["reader-2"]).advice is None

    trials.answer_finally(study, reader, first.alias, ADENOMA)
    with pytest.raises(UserError, match="that answer stands"):
        trials.answer_finally(study, reader, first.alias, HYPERPLASTIC)
    following = turn(study, reader)
    assert (following.alias != first.alias, following.advice) == (True, None)
    trials.answer_first(study, reader, following.alias, ADENOMA)
    assert turn(study, reader).advice.with_reasons != advice.with_reasons

    builders.change(study, Case.alias == first.alias, case_id="Smith_John_1")
    kept = outcome.answers(study, SYSTEM).iloc[0]
    assert kept["case_id"] == first.alias
    assert (kept["before"], kept["before_confident"]) == ("hyperplastic", False)
    assert (kept["after"], kept["after_confident"]) == ("adenoma", True)
    assert outcome.outcome(study, SYSTEM).unfinished == 1
    with study.read() as session:
        assert session.scalar(select(func.count()).select_from(Read)) == 3 * (40 + 24)


def test_participants_are_blind_elsewhere_until_the_end(study, people):
    coordinator = people["coordinator"]
    number = rounds.start(study, coordinator, "C", ["reader-1", "coordinator"])
    for person in (people["reader-1"], coordinator):
        alias = turn(study, person).alias
        trials.answer_first(study, person, alias, ADENOMA)
        for look in (explaining.explained, explaining.compared, images.of_case):
            with pytest.raises(HeldBack, match="assisted-reading round"):
                look(study, person, alias)
    with pytest.raises(HeldBack):
        outcome.outcome(study, coordinator, number)
    with pytest.raises(HeldBack):
        outcome.answers(study, coordinator, number)
    with pytest.raises(NotAllowed):
        access.reveal(study, coordinator, "C", Material.HISTOLOGY)

    rounds.end(study, coordinator, number)
    assert explaining.compared(study, coordinator, alias).histology
    with pytest.raises(UserError, match="not saved"):
        trials.answer_finally(study, coordinator, alias, ADENOMA)
    assert turn(study, coordinator) is None


def test_only_the_unexposed_take_part(study, people):
    builders.set_phase(study, "C", "adjudicating")
    builders.assign(study, "C", people["reader-2"])
    access.require(study, people["reader-2"], "C", Material.READS)
    number = rounds.start(study, people["coordinator"], "C", PAIR)
    rounds.progress(study, people["coordinator"], number)
    trials.answer_first(study, people["reader-1"], turn(study, people["reader-1"]).alias, ADENOMA)
    rounds.end(study, SYSTEM, number)

    barred = {name: why for name, why in rounds.candidates(study, SYSTEM, "C").items() if why}
    assert barred == {"reader-1": "has had sight of its AI output"}
    with pytest.raises(UserError, match="reader-1 has had sight"):
        rounds.start(study, SYSTEM, "C", PAIR)
    datasets.set_phase(study, SYSTEM, "C", Phase.OPEN)
    assert [name for name, why in rounds.candidates(study, SYSTEM, "C").items() if why] == [
        "reader-1"
    ]


def test_a_round_that_cannot_work_is_refused_and_leaves_nothing(study, people):
    for dataset, readers, message in [
        ("B", PAIR, "needs a test dataset"),
        ("C", ["reader-1", "Reader-1"], "at least 2 readers"),
        ("C", ["reader-1", "guest"], "guest is a guest"),
        ("C", ["reader-1", "reader-9"], "no user reader-9"),
    ]:
        with pytest.raises(UserError, match=message):
            rounds.start(study, SYSTEM, dataset, readers)
    with pytest.raises(NotAllowed):
        rounds.start(study, people["reader-1"], "C", PAIR)
    assert not rounds.listed(study, SYSTEM)
    assert not access.permits(study, people["reader-1"])["C"].blindfolded

    number = rounds.start(study, SYSTEM, "C", PAIR)
    with pytest.raises(UserError, match="Round 1 is running"):
        rounds.start(study, SYSTEM, "C", ["reader-3", "coordinator"])
    with pytest.raises(UserError, match="not saved"):
        trials.answer_first(
            study, people["reader-3"], turn(study, people["reader-1"]).alias, ADENOMA
        )
    rounds.end(study, SYSTEM, number)
    builders.add_case(study, "C")
    with pytest.raises(UserError, match="unscored or stale"):
        rounds.start(study, SYSTEM, "C", PAIR)


def test_a_lesion_comes_once_and_unusable_cases_not_at_all(study):
    def set_case(case_id, **values):
        builders.change(study, Case.case_id == case_id, **values)

    set_case("C-000", patient_id="twice", lesion_id="1")
    set_case("C-002", patient_id="twice", lesion_id="1")
    set_case("C-003", histology_class="serrated")
    set_case("C-004", excluded="blurred")
    set_case("C-005", patient_id=f"patient-{1000 * ord('B')}")
    number = rounds.start(study, SYSTEM, "C", PAIR)
    assert rounds.progress(study, SYSTEM, number)["cases"].tolist() == [20, 20]


def test_the_round_keeps_its_model_and_drops_a_case_whose_advice_changed(study, people):
    reader = people["reader-1"]
    number = rounds.start(study, SYSTEM, "C", PAIR, cases=4)
    with pytest.raises(UserError, match="End it first"):
        models.delete(study, SYSTEM, "default-1")
    change(study, update(Model).values(active=False))
    first = turn(study, reader)
    with study.read() as session:
        case = session.scalar(select(Case).filter_by(alias=first.alias))
    builders.add_consensus(study, case, box=Box(1, 1, 50, 50))
    trials.answer_first(study, reader, first.alias, ADENOMA)
    shown = turn(study, reader)
    assert (shown.advice.ai.model.name, shown.advice.ai.stale) == ("default-1", False)
    assert shown.picture.box == first.picture.box

    change(study, update(PredictionRow).filter_by(case_pk=case.id).values(score=0.123))
    second = turn(study, reader).alias
    assert second != first.alias
    change(study, delete(Case).filter_by(alias=second))
    assert turn(study, reader).alias not in (first.alias, second)
    assert rounds.progress(study, SYSTEM, number)["cases"].tolist() == [2, 2]


def test_the_outcome_of_readers_who_follow_only_an_explained_ai(study, tmp_path):
    """Everyone first says adenoma. The AI is wrong on four adenomas and right on the other 20."""
    ids = select(Case.id).where(Case.case_id.in_(["C-000", "C-002", "C-004", "C-006"]))
    truth = (
        select(Lesion.histology_class)
        .join(Case)
        .where(Case.id == PredictionRow.case_pk)
        .scalar_subquery()
    )
    adenomas = update(PredictionRow).where(truth == "adenoma")
    change(study, update(PredictionRow).values(score=0.1))
    change(study, adenomas.values(score=0.9))
    change(
        study,
        update(PredictionRow).where(PredictionRow.case_pk.in_(ids)).values(score=0.1),
    )

    def cli(*words):
        options = ["--workspace", str(study.folder), "round", *words]
        return CliRunner().invoke(app, options, catch_exceptions=False).stdout

    assert "Round 1 has started" in cli("start", "C", *PAIR)
    assert "Nobody has finished" in cli("result")
    advice = select(RoundCase.diagnosis).where(RoundCase.id == Trial.round_case_id)
    change(study, update(Trial).values(before="adenoma", after="adenoma"))
    change(study, update(Trial).where(Trial.explained).values(after=advice.scalar_subquery()))

    found = outcome.outcome(study, SYSTEM)
    plain, explained = found.arms[Arm.PLAIN], found.arms[Arm.EXPLAINED]
    assert (plain.before.value, plain.after.value, plain.misled.value) == (0.5, 0.5, 0)
    assert (explained.before.value, explained.after.value) == (0.5, 20 / 24)
    assert (explained.misled.value, explained.misled.n, explained.corrected.n) == (1, 4, 12)
    assert found.explanation_adds.value == pytest.approx(8 / 24)
    assert found.readers["reader-1"][Arm.BOTH].change.value == pytest.approx(4 / 24)
    assert found.ai_accuracy.value == 20 / 24
    tidy = found.to_frame().query("part == 'arm' and arm == 'explained' and measure == 'after'")
    assert tidy[["estimate", "n"]].to_numpy().tolist() == [[20 / 24, 24]]
    assert "out of a right answer 4 of 8 times" in verdict(found)[2]

    assert "from 50.0% to 66.7%, a change of +16.7 points" in cli("result", "1")
    assert json.loads(cli("list", "--json"))[0]["readers"][0]["done"] == 24
    assert "48 rows" in cli("export", "--out", str(tmp_path / "answers.csv"))
    cli("end", "1")
    change(study, update(Case).filter_by(case_id="C-001").values(excluded="wrong histology"))
    ended = json.loads(cli("result", "--json"))
    assert (ended["left_out"], ended["arms"]["Both arms"]["before"]["n"]) == (2, 46)
    assert ended["round"]["ended_at"]

    change(
        study,
        update(Case)
        .filter_by(case_id="C-003")
        .values(dataset_id=access.permits(study, SYSTEM)["B"].dataset_id),
    )
    moved = outcome.outcome(study, SYSTEM)
    assert (moved.left_out, moved.arms[Arm.BOTH].before.n) == (4, 44)
    exported = outcome.answers(study, SYSTEM)
    assert (len(exported), exported["histology_class"].isna().sum()) == (48, 2)


def test_starting_names_the_unfinished_meeting_that_it_would_spoil(study, people):
    builders.set_phase(study, "C", "adjudicating")
    builders.assign(study, "C", people["reader-1"], people["reader-3"])
    with study.read() as session:
        disputed = session.scalar(select(Case).filter_by(case_id="C-000"))
    builders.add_read(study, disputed, people["reader-1"], (5, 1, 5, 1, 5, 1), box=disputed.box)
    command = ["--workspace", str(study.folder), "round", "start", "C", *PAIR]
    with pytest.raises(UserError, match=r"(?s)meeting.*--yes") as refusal:
        CliRunner().invoke(app, command, catch_exceptions=False)
    assert ("reader-1" in str(refusal.value), "reader-2" in str(refusal.value)) == (True, False)
    assert not rounds.listed(study, SYSTEM)
    assert CliRunner().invoke(app, [*command, "--yes"]).exit_code == 0


def test_a_reader_learns_of_an_early_end_and_an_unblinded_one_is_named(study, people):
    reader = people["reader-1"]
    number = rounds.start(study, SYSTEM, "C", PAIR, cases=3)
    for name in PAIR:
        alias = turn(study, people[name]).alias
        trials.answer_first(study, people[name], alias, ADENOMA)
        if name == "reader-2":
            blindness.record_seen(study, SYSTEM, "C", PAIR, [Material.HISTOLOGY])
        trials.answer_finally(study, people[name], alias, ADENOMA)
    found = outcome.outcome(study, SYSTEM)
    assert found.unblinded == ["reader-2"]
    assert next(wording.cautions(found)).startswith("Not blind: reader-2 answered")

    alias = turn(study, reader).alias
    assert (trials.is_waiting(study, reader, alias), trials.cut_short(study, reader)) == (
        True,
        None,
    )
    rounds.end(study, SYSTEM, number)
    assert not trials.is_waiting(study, reader, alias)
    assert trials.cut_short(study, reader) == (number, 1)
    assert trials.cut_short(study, people["reader-3"]) is None


def test_the_outcome_says_that_its_model_was_imported_and_outlives_it(study, people):
    change(study, update(Model).values(fitted_to=None))
    reader, number = people["reader-1"], rounds.start(study, SYSTEM, "C", PAIR, cases=2)
    alias = turn(study, reader).alias
    trials.answer_first(study, reader, alias, ADENOMA)
    trials.answer_finally(study, reader, alias, ADENOMA)
    rounds.end(study, SYSTEM, number)
    name = models.active_model(study, SYSTEM).name
    assert f"model {name} (imported" in " ".join(wording.remarks(outcome.outcome(study, SYSTEM)))
    models.delete(study, SYSTEM, name)
    assert f"model {name}: " in " ".join(wording.remarks(outcome.outcome(study, SYSTEM)))
