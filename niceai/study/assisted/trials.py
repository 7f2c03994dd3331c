"""A reader's turn at a case: an answer, then the AI, then a second answer.

The AI's output is worked out only for a trial whose first answer the database already holds.
"""

from dataclasses import dataclass, replace
from math import isclose
from typing import Any, Final

from sqlalchemy import Select, func, select

from niceai.errors import UserError
from niceai.model.prediction import Prediction
from niceai.nice import Histology
from niceai.store.tables import Case, Image, Round, RoundCase, Trial, now
from niceai.study.actor import SYSTEM, Actor, NotAllowed
from niceai.study.assisted.rounds import still_counts
from niceai.study.blinding import Material
from niceai.study.explaining.case import Explained, Picture, explained
from niceai.study.modelling import models, predictions
from niceai.study.unchecked import audit, clean_copies, exposures, lettering_check
from niceai.study.workspace import Study

DIAGNOSES: Final = (Histology.HYPERPLASTIC.value, Histology.ADENOMA.value)


@dataclass(frozen=True)
class TrialAnswer:
    diagnosis: str
    high_confidence: bool

    def __post_init__(self) -> None:
        if self.diagnosis not in DIAGNOSES:
            raise UserError("Choose hyperplastic or adenoma.")


@dataclass(frozen=True)
class Advice:
    first: TrialAnswer
    ai: Explained
    with_reasons: bool


@dataclass(frozen=True)
class Turn:
    alias: str
    picture: Picture
    advice: Advice | None
    """None until the first answer is on disk."""
    clip: clean_copies.CleanCopy | None = None
    """Of a clip, which the AI has seen whole, and so must the reader."""


@dataclass(frozen=True)
class RoundProgress:
    done: int
    cases: int
    turn: Turn | None
    """None when the reader has finished, or is in no round."""


def is_waiting(study: Study, user: Actor, alias: str) -> bool:
    """Whether this is still the case that the reader is at, in a round that is still running."""
    with study.read() as session:
        return bool(session.scalar(_waiting(user, Case.alias)) == alias)


def cut_short(study: Study, user: Actor) -> tuple[int, int] | None:
    """If the reader's latest round ended before they finished: its number, and cases finished."""
    query = (
        select(Round.id, Round.ended_at, func.count(), func.count(Trial.after))
        .select_from(Trial)
        .join(RoundCase)
        .join(Round)
        .join(Case, Case.id == RoundCase.case_pk)
        .where(Trial.user_id == user.id, still_counts())
        .group_by(Round.id)
        .order_by(Round.id.desc())
    )
    with study.read() as session:
        number, ended_at, cases, done = session.execute(query).first() or (0, None, 0, 0)
    return (number, done) if ended_at and done < cases else None


def standing(study: Study, user: Actor) -> RoundProgress:
    """Where the reader is, over all the rounds that they are in."""
    while True:
        next_up = _waiting(user, Case.id).correlate(None).scalar_subquery()
        lettering_check.check_now(study, Case.id == next_up)
        with study.read() as session:
            cases, done = session.execute(_own(user, func.count(), func.count(Trial.after))).one()
            found = session.execute(_waiting(user, Trial, RoundCase, Round, Case)).first()
            if found is None:
                return RoundProgress(done, cases, None)
            trial, frozen, its_round, case = found
            copy = lettering_check.checked_copy(study, session.get_one(Image, case.image_id))
        model = models.get_model(study, SYSTEM, its_round.model)
        prediction = predictions.case_prediction(study, SYSTEM, case.id, model).prediction
        if prediction is not None and _unchanged(prediction, frozen):
            break
        _withdraw(study, its_round, frozen)
    advice = None
    if trial.before is not None:
        first = TrialAnswer(trial.before, bool(trial.before_confident))
        # A round keeps to the box that it began with, so a newer one does not make this stale.
        ai = replace(explained(study, SYSTEM, case.alias, model), stale=False)
        advice = Advice(first, ai, trial.explained)
    picture = _unaided_picture(copy, prediction)
    return RoundProgress(
        done, cases, Turn(case.alias, picture, advice, copy if copy.clip else None)
    )


def _unaided_picture(copy: clean_copies.CleanCopy, prediction: Prediction) -> Picture:
    """Of a clip, not its best frame: that is chosen for agreeing with the AI's call."""
    frame, box = None, prediction.box
    if copy.clip and prediction.track:
        poster = copy.clip.poster
        in_view = {number: each for number, each in prediction.track.path if each}
        frame = min(in_view, key=lambda number: abs(number - poster))
        box = in_view[frame]
    return Picture(copy.at(frame).jpeg(), (copy.width, copy.height), box)


def answer_first(study: Study, user: Actor, alias: str, answer: TrialAnswer) -> None:
    """Commit the unaided answer. It cannot be changed, and from here on the reader is exposed."""
    _answer(study, user, alias, "before", answer)


def answer_finally(study: Study, user: Actor, alias: str, answer: TrialAnswer) -> None:
    """The answer after seeing the AI."""
    _answer(study, user, alias, "after", answer)


def _answer(study: Study, user: Actor, alias: str, stage: str, answer: TrialAnswer) -> None:
    """The same answer again adds nothing, so a resent click is harmless."""
    with study.write() as session:
        found = session.execute(_own(user, Trial, Case).where(Case.alias == alias)).first()
        if found is None:
            raise UserError("That answer was not saved: the round has ended or lost this case.")
        trial, case = found
        given = (getattr(trial, stage), getattr(trial, f"{stage}_confident"))
        if given == (answer.diagnosis, answer.high_confidence):
            return
        if given[0] is not None:
            raise UserError("You have answered this already, and that answer stands.")
        in_turn = session.scalar(_waiting(user, Trial.id)) == trial.id
        if not in_turn or (stage == "after" and trial.before is None):
            raise UserError("That answer was not saved, because it is not the one you are at.")
        setattr(trial, stage, answer.diagnosis)
        setattr(trial, f"{stage}_confident", answer.high_confidence)
        setattr(trial, f"{stage}_at", now())
        exposures.expose(session, user, [trial.user_id], case.dataset_id, [Material.AI])
        action = f"assisted answer saved, {stage} the AI"
        audit.record(session, user, action, dataset_id=case.dataset_id, case_pk=case.id)


def _own(user: Actor, *columns: Any) -> Select[*tuple[Any, ...]]:
    """Over the user's trials in running rounds, but for unanswered ones that have left."""
    if user.is_guest:
        raise NotAllowed("A guest cannot take part in a round.")
    return (
        select(*columns)
        .select_from(Trial)
        .join(RoundCase)
        .join(Round)
        .join(Case, Case.id == RoundCase.case_pk)
        .where(Trial.user_id == user.id, Round.ended_at.is_(None), still_counts())
    )


def _waiting(user: Actor, *columns: Any) -> Select[*tuple[Any, ...]]:
    unanswered = _own(user, *columns).where(Trial.after.is_(None))
    return unanswered.order_by(Round.id, Trial.position).limit(1)


def _unchanged(prediction: Prediction, frozen: RoundCase) -> bool:
    same_call = (prediction.diagnosis, prediction.high_confidence) == (
        frozen.diagnosis,
        frozen.high_confidence,
    )
    return same_call and isclose(prediction.probability or 0, frozen.probability, abs_tol=1e-4)


def _withdraw(study: Study, its_round: Round, frozen: RoundCase) -> None:
    """The case was scored again, so later readers would get other advice than earlier ones."""
    with study.write() as session:
        if (row := session.get(RoundCase, frozen.id)) and not row.withdrawn:
            row.withdrawn = True
            where = {"dataset_id": its_round.dataset_id, "case_pk": frozen.case_pk}
            audit.record(session, SYSTEM, "case withdrawn from round", **where)
