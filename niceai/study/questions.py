"""The study's own questions. One is added or retired, and reworded only through the guidance."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from itertools import count

from sqlalchemy import select, update

from niceai import own_questions
from niceai.errors import UserError, some
from niceai.formats import grade_table
from niceai.formats.numerals import is_missing
from niceai.formats.tables import header_key
from niceai.own_questions import PRESETS, OwnQuestion, QuestionKind
from niceai.store.tables import Assignment, Dataset, StudyQuestion
from niceai.study import names
from niceai.study.actor import Actor, require_coordinator
from niceai.study.blinding import Phase
from niceai.study.unchecked import audit, criteria
from niceai.study.workspace import Study

MOST_ASKED = 8
"""More would not be in sight together in the reading room."""


def listed(study: Study, user: Actor, *, with_retired: bool = False) -> list[OwnQuestion]:
    """Return the questions in the order they are asked, each in its current wording."""
    with study.read() as session:
        now = criteria.in_force(session)
    return [
        replace(each, wording=now.guidance.wording.get(each.key, each.wording))
        for each in now.questions
        if with_retired or not each.retired
    ]


def checked(study: Study, user: Actor, given: Mapping[str, object]) -> dict[str, str]:
    """Return these answers, by question key, once each is known to be one of its choices."""
    known = {each.key: each for each in listed(study, user, with_retired=True)}
    for key, answer in given.items():
        if key not in known:
            raise UserError(f"The study has no question {key:.40}.")
        if answer not in known[key].choices:
            raise UserError(f"{known[key].label} cannot be {answer!r:.30}.")
    return {key: str(answer) for key, answer in given.items()}


def add(study: Study, user: Actor, new: Sequence[OwnQuestion]) -> list[OwnQuestion]:
    """Ask these from now on, and return them with their keys. Earlier reads stay complete.

    A retired question that is added again comes back with its answers.
    """
    require_coordinator(user, "add a question")
    added = []
    with study.write() as session:
        for question in map(_tidy, new):
            known = criteria.questions(session)
            namesakes = [q for q in known if header_key(q.label) == header_key(question.label)]
            if not all(each.retired for each in namesakes):
                raise UserError(f"The study already asks {question.label}.")
            if sum(not each.retired for each in known) >= MOST_ASKED:
                raise UserError(f"A study can ask {MOST_ASKED} questions at a time. Retire one.")
            if same := [q for q in namesakes if replace(q, key="", retired=False) == question]:
                question = replace(question, key=same[0].key)
                session.execute(
                    update(StudyQuestion).filter_by(key=question.key).values(retired=False)
                )
            else:
                question = replace(question, key=_new_key(question.label, known))
                session.add(StudyQuestion(**asdict(question)))
            audit.record(session, user, "question added", after=asdict(question))
            added.append(question)
    return added


def add_preset(study: Study, user: Actor, name: str) -> list[OwnQuestion]:
    """Add those of a preset's questions that the study does not ask yet."""
    if (preset := PRESETS.get(name.upper())) is None:
        raise UserError(f"The presets are {some(PRESETS)}; there is no {name}.")
    with study.write():
        asked = {header_key(each.label) for each in listed(study, user)}
        if not (new := [each for each in preset if header_key(each.label) not in asked]):
            raise UserError(f"The study already asks {name.upper()}.")
        return add(study, user, new)


def retire(study: Study, user: Actor, name: str) -> OwnQuestion:
    """Stop asking the question with this key or label. Its answers stay, and are still counted."""
    require_coordinator(user, "retire a question")
    with study.write() as session:
        question = _named(listed(study, user), name, "asks")
        session.execute(update(StudyQuestion).filter_by(key=question.key).values(retired=True))
        audit.record(session, user, "question retired", before={"key": question.key})
    return question


def ask_again(study: Study, user: Actor, name: str) -> OwnQuestion:
    """Bring back the retired question with this key or label."""
    with study.write() as session:
        retired = [each for each in criteria.questions(session) if each.retired]
        return add(study, user, [_named(retired, name, "has retired")])[0]


def mid_reading(study: Study, user: Actor) -> list[str]:
    """What a coordinator should know before changing what readers are asked or told."""
    require_coordinator(user, "change what readers are asked")
    reading = select(Dataset.name).join(Assignment).where(Dataset.phase == Phase.READING)
    with study.read() as session:
        datasets = sorted(set(session.scalars(reading.where(~Assignment.boxes_only))))
    said = (
        f"Being read now: {some(datasets)}. The readers are told of the change at once. It holds "
        "from their next case, and the cases that they have finished are not asked again."
    )
    return [said] if datasets else []


def _named(among: Sequence[OwnQuestion], name: str, verb: str) -> OwnQuestion:
    for each in reversed(among):
        if header_key(name) in (header_key(each.key), header_key(each.label)):
            return each
    raise UserError(f"The study {verb} no question {name}.")


def _tidy(question: OwnQuestion) -> OwnQuestion:
    label = one_line(question.label, "A question's label", own_questions.LONGEST_LABEL)
    if not header_key(label):
        raise UserError("A question needs a label, with a letter or a digit in it.")
    if grade_table.is_known(label):
        raise UserError(f"{label} already means something in a table of reads. Use another label.")
    wording = one_line(question.wording, "A question's wording", own_questions.LONGEST_WORDING)
    choices = tuple(one_line(c, "A choice", own_questions.LONGEST_CHOICE) for c in question.choices)
    if question.kind is QuestionKind.YES_NO:
        if choices not in ((), own_questions.NO_YES):
            raise UserError(f"{label} is a yes-or-no question, so it takes no choices of its own.")
        choices = own_questions.NO_YES
    if not 2 <= len(choices) <= own_questions.MOST_CHOICES:
        raise UserError(
            f"{label} needs 2 to {own_questions.MOST_CHOICES} choices, and has {len(choices)}."
        )
    if len(set(map(names.key, choices))) < len(choices):
        raise UserError(f"{label} has the same choice twice.")
    if blank := [choice for choice in choices if is_missing(choice)]:
        raise UserError(f'A table would take the choice "{blank[0]}" for no answer. Spell it out.')
    return OwnQuestion(label, wording or label, question.kind, choices)


def one_line(text: str, what: str, longest: int) -> str:
    """The text with even spacing. `what` starts the sentence that refuses it."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if len(text) > longest or not text.isprintable():
        raise UserError(f"{what} takes up to {longest} printable characters: {text:.30}…")
    return text


def _new_key(label: str, known: Sequence[OwnQuestion]) -> str:
    stem = "q_" + "_".join(re.findall(r"[^\W_]+", label.casefold()))
    taken = {header_key(each.key) for each in known}
    keys = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
    return next(key for key in keys if header_key(key) not in taken)
