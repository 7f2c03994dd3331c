"""The opening sentences are true for the data, and say when those are too few."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import niceai
from niceai.analysis.rounds import of_answers
from niceai.report.verdicts import agreement, model, rounds
from niceai.stats.estimate import Estimate
from niceai.study import accounts
from niceai.study import agreement as study_agreement
from niceai.study.accounts import Level
from niceai.study.actor import SYSTEM, Role
from niceai.study.modelling import models
from tests import builders

GRADES = np.random.default_rng(0).integers(1, 6, (2, 400))


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (GRADES[0], GRADES[0], "is almost perfect: weighted kappa 1.00"),
        (GRADES[0], np.r_[GRADES[0, :200], GRADES[1, 200:]], "is moderate"),
        (GRADES[0], GRADES[1], "not shown to beat chance"),
        (GRADES[0], [3] * 400, "not shown to beat chance"),
        (GRADES[0, :8], GRADES[0, :8], "too few to judge"),
        ([3] * 30, [3] * 30, "cannot be measured on 30 items"),
    ],
)
def test_a_kappa_gets_its_word_only_with_enough_data(first, second, expected):
    found = niceai.agreement(pd.DataFrame({"a": first, "b": second}), scale=range(1, 6))
    assert expected in agreement.of_table(found)[0]


@pytest.mark.parametrize(("patients", "word"), [(9, ""), (10, "substantial")])
def test_many_cases_of_a_few_patients_are_too_few(patients, word):
    assert agreement.strength(Estimate(0.7, 90, 0.65, 0.75, patients)) == word


def test_agreement_prefers_the_readers_own_diagnoses(study, readers):
    def said():
        return agreement.verdict(*study_agreement.on_grades_and_diagnoses(study, SYSTEM, "C"))

    case = builders.add_case(study)
    builders.add_read(study, case, readers[0])
    assert said()[0].startswith("No case has blind grades or a diagnosis from two readers")
    builders.add_read(study, case, readers[1])
    assert "the diagnosis that their grades favour" in said()[1]
    for reader in readers:
        builders.add_read(study, case, reader, None, kind="diagnosis", diagnosis="adenoma")
    assert "the 2 readers on the NICE grades" in said()[0]
    assert "the 3 readers on their own diagnosis" in said()[1]
    for reader in readers[:2]:
        accounts.update(
            study, SYSTEM, reader.name, role=Role.READER, years_experience=None, level=Level.MODEL
        )
    assert "the 2 model readers (software, not people) on the NICE grades" in said()[0]
    assert "the 3 readers (2 of them software, not people) on their own" in said()[1]


@pytest.mark.parametrize(
    ("lesions", "gained", "lost", "expected"),
    [
        (200, 40, 0, "The AI helped"),
        (200, 0, 40, "The AI did harm"),
        (400, 4, 4, "The AI made little or no difference"),
        (10, 2, 1, "This round cannot tell whether the AI helps"),
    ],
)
def test_a_round_tells_no_effect_from_too_few_answers(lesions, gained, lost, expected):
    place = np.arange(lesions)
    wrong = {"before": place < gained, "after": place >= lesions - lost}
    one = pd.DataFrame(
        {when: np.where(marked, "hyperplastic", "adenoma") for when, marked in wrong.items()}
    ).assign(case_pk=place, group=place, truth=1, included=True, ai="adenoma", arm="plain")
    answers = pd.concat([one.assign(reader=name) for name in "abc"], ignore_index=True)
    said = rounds.verdict(of_answers(None, answers, dict.fromkeys("abc", 1), []))
    assert said[0].startswith(expected) and len(said) == 3


def test_a_models_training_figures_are_not_passed_off_as_a_test(trained):
    card = models.card(trained, SYSTEM, models.active_model(trained, SYSTEM))
    first, _, last = model.verdict(card, "m")
    assert card.auroc.text(".2f") in first and "test dataset" in last
    few = replace(card, auroc=Estimate(0.9, 12, 0.6, 1))
    assert "another study's 12 training lesions" in model.verdict(few, "m", imported=True)[0]
    assert "too few to say" in model.verdict(few, "m")[0]
