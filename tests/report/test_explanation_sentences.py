"""The sentences and cards claim nothing that the numbers do not."""

import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from niceai import nice
from niceai.model.answer import Answer
from niceai.model.explanation import Explanation, Fidelity, ScoreBreakdown
from niceai.model.places import Patches
from niceai.report.explanation import panels
from niceai.report.explanation.sentences import answer_text, fidelity_text, sentences
from niceai.stats.estimate import Estimate
from niceai.study.explaining.case import ReaderGrades, Readings

ABOVE = {"glrlm_RunPercentage": True, "glcm_Idm": True, "colour_saturation_mean": False}
FOUR = nice.DIAGNOSTIC_CATEGORIES


def explanation(score, steps=(0, 0, 0), grades=(2, 4, 3, 2.5), fidelity=(0.7, 0.8, 0.75, 0.9)):
    prediction = SimpleNamespace(
        diagnosis="adenoma" if score > 0.4 else "hyperplastic",
        scores=dict(zip(FOUR, grades, strict=True)),
        patches=Patches(None, np.array([0.02, -0.03, 0.01, -0.01]), None),
        unfamiliar=False,
    )
    shares = [Estimate(value, 40, reason="the AI gave one score") for value in fidelity]
    return Explanation(
        prediction=prediction,
        cut_off=0.4,
        overall=ScoreBreakdown(score, 0.4, pd.Series(steps, list(ABOVE))),
        categories={},
        fidelity=Fidelity(dict(zip(FOUR, shares, strict=True)), "C"),
        uncertainty={},
        percentiles=None,
        above_borderline=pd.Series(ABOVE),
        deep_baselines={},
        deep_terms=None,
    )


def test_the_nice_reading_leads_then_the_places_then_the_reasons_for_and_against():
    assert sentences(explanation(0.52, [0.2, -0.05, -0.04])) == [
        "The AI reads the surface as NICE Type 2 (oval, tubular or branched white structures), "
        "and the vessels as leaning to Type 1.",
        "Places 1 and 2 speak most for adenoma, and place 3 for hyperplastic.",
        "Measured features for adenoma: its texture coarseness (a finer texture).",
        "Against it: its colour (a greyer colour).",
    ]


def test_a_reason_for_the_call_comes_before_a_stronger_one_against_it():
    shown = explanation(0.35, [0.09, 0, -0.02])
    said = sentences(shown)
    assert said[1].endswith("for adenoma, but no place is shown to cause this call.")
    assert said[2] == "Measured features for hyperplastic: its colour (a greyer colour)."
    assert said[3].startswith("Against it: its texture coarseness")
    assert said[4] == "The call rests mostly on what they do not capture."
    assert shown.numbered_places == {1: 1, 2: 3, 3: 0}
    assert not re.search(r"\d\.\d", " ".join(said))


@pytest.mark.parametrize(("type1", "type2", "said"), [(4, 2, True), (3, 2.5, False), (2, 4, False)])
def test_a_colour_score_that_points_the_other_way_is_said_not_to_count(type1, type2, said):
    shown = explanation(0.52)
    shown.prediction.scores |= dict(zip(nice.CATEGORIES[4:], (type1, type2), strict=True))
    assert sentences(shown)[0].endswith("favours Type 1, but never counts.") == said


def test_steps_that_round_to_nothing_are_no_reasons():
    said = sentences(explanation(0.402, [0.001, 0, -0.002]))
    assert said[2:] == ["No measured feature speaks for adenoma."]


@pytest.mark.parametrize("lowest", [0.49, -0.3, None])
def test_features_that_do_not_follow_the_model_give_no_reason_and_no_waterfall(lowest):
    shown = explanation(0.6, [0.2, 0, 0], fidelity=(0.9, lowest, 0.9, 0.9))
    assert len(sentences(shown)) == 2
    drawn = panels.waterfall(shown)
    assert "do not explain this model here" in drawn and "why-bar" not in drawn


def test_the_fidelity_says_where_it_was_measured():
    assert fidelity_text(explanation(0.6)) == (
        "They account for 70% or more of how each score varies in dataset C (40 cases)."
    )


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        (Answer("hyperplastic", 0.25, ("Unsure.",)), "Low confidence · probability 75%"),
        (Answer("adenoma", 0.999), "High confidence · probability over 99%"),
        (Answer(problem="No polyp."), "No polyp."),
    ],
)
def test_the_probability_is_that_of_the_call_beside_it(answer, text):
    assert answer_text(answer) == (answer.diagnosis or "no answer", text)


def test_readers_say_only_what_they_entered():
    def card(*stated):
        grades = dict(zip(FOUR, (3, 2, 3, 2), strict=True))
        readers = tuple(ReaderGrades("", 1, grades, diagnosis) for diagnosis in stated)
        return panels.readers_card(Readings(readers, grades))

    assert card(None, None).answer == "grades favour Type 1"
    assert "say" not in card(None, None).detail
    assert card("adenoma", "adenoma", None).detail.endswith("3 favour Type 1 · 2 say adenoma")
