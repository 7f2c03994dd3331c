"""The rows that a panel settles for a case: NICE's grades, and the study's own questions."""

from collections.abc import Collection, Mapping, Sequence
from statistics import median

from niceai.errors import UserError
from niceai.nice import CATEGORIES, GRADES, LABELS
from niceai.own_questions import OwnQuestion
from niceai.store.tables import Read
from niceai.study import questions
from niceai.study.actor import Actor
from niceai.study.disputes import towards_uncertain
from niceai.study.reading.answers import choices_of
from niceai.study.workspace import Study

Choices = Mapping[str, int | str]
"""Grades by NICE category, and answers by question."""


def asked_of(reads: Collection[Read], own: Sequence[OwnQuestion]) -> dict[str, str]:
    """The label of each row that one of these reads has filled, by its key."""
    filled = {key for read in reads for key in choices_of(read)}
    labels = {key: LABELS[key] for key in CATEGORIES} | {each.key: each.label for each in own}
    return {key: label for key, label in labels.items() if key in filled}


def middle_of(given: Collection[Choices], own: Sequence[OwnQuestion]) -> dict[str, int | str]:
    """Each row's median. A question on which the answers are level has none."""
    middle: dict[str, int | str] = {}
    for category in CATEGORIES:
        if grades := [int(each[category]) for each in given if category in each]:
            middle[category] = int(towards_uncertain(median(grades)))
    for question in own:
        if answer := question.middle(str(e[question.key]) for e in given if question.key in e):
            middle[question.key] = answer
    return middle


def split(choices: Choices) -> tuple[dict[str, int], dict[str, str]]:
    """As grades, and answers to the study's questions."""
    return (
        {key: int(choices[key]) for key in CATEGORIES if key in choices},
        {key: str(value) for key, value in choices.items() if key not in CATEGORIES},
    )


def checked_choices(
    study: Study, user: Actor, given: Choices, needed: Mapping[str, str]
) -> dict[str, int | str]:
    """These choices, once each is known to be possible and none of the `needed` is missing."""
    for key, grade in given.items():
        if key in CATEGORIES and (type(grade) is not int or grade not in GRADES):
            raise UserError(f"{LABELS[key]}: {grade} is not a grade of 1 to 5.")
    questions.checked(study, user, {k: value for k, value in given.items() if k not in CATEGORIES})
    if missing := [key for key in needed if key not in given]:
        what = "A grade" if missing[0] in CATEGORIES else "An answer"
        raise UserError(f"{what} is missing: {needed[missing[0]]}.")
    return dict(given)
