"""Recording a consensus. Each decision is a new revision; no read is touched."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from niceai.box import Box, median_on_frame
from niceai.errors import UserError
from niceai.nice import CATEGORIES, LABELS
from niceai.store.queries import framed_boxes_by_case
from niceai.store.tables import Case, Consensus, Image, Revote, User
from niceai.study import access, questions, settings
from niceai.study.actor import Actor
from niceai.study.blinding import DatasetAccess
from niceai.study.disputes import median_grades
from niceai.study.meeting.agenda import (
    DECIDED,
    DecisionState,
    agenda,
    is_withheld,
    reads_of,
    shown_outcome,
)
from niceai.study.meeting.attendance import Panel, convene, recording
from niceai.study.meeting.choices import asked_of, checked_choices, middle_of, split
from niceai.study.unchecked import agenda_rows, audit, clean_copies
from niceai.study.workspace import Study

MAX_REASON = 1000
TOLERANCES = (0, 1, 2)


class Conflict(UserError):
    """Somebody else decided the case while this decision was being made."""


@dataclass(frozen=True)
class Decision:
    outcome: DecisionState = DecisionState.AGREED
    grades: Mapping[str, int] = field(default_factory=dict)
    box: Box | None = None
    reason: str = ""
    answers: Mapping[str, str] = field(default_factory=dict)
    """To the study's own questions, by key."""
    frame: int | None = None
    """In a clip, the one that the box is on."""

    @property
    def choices(self) -> dict[str, int | str]:
        return {**self.grades, **self.answers}

    @classmethod
    def stored(cls, row: Consensus) -> "Decision":
        grades = {category: grade for category, grade in row.grades.items() if grade}
        outcome = DecisionState(row.outcome)
        return cls(outcome, grades, row.box, row.reason or "", row.answers or {}, row.frame)

    @classmethod
    def shown(cls, row: Consensus, permit: DatasetAccess) -> "Decision":
        """As much of it as a panel may be told."""
        if is_withheld(permit, row.blind):
            return cls(shown_outcome(permit, row.outcome, row.blind))
        return cls.stored(row)

    def text(self) -> str:
        grades = " ".join(str(self.grades.get(category, "–")) for category in CATEGORIES)
        return grades if self.grades else str(self.outcome)


def decide(
    study: Study,
    user: Actor,
    alias: str,
    decision: Decision,
    *,
    present: Collection[str],
    after: int = 0,
    as_blind: bool = False,
    as_quorate: bool = False,
) -> Decision:
    """Agree, exclude or defer a case. `after` is the revision that the recorder saw, or 0.

    Raises `Conflict` if there is a later one. With `as_blind`, a panel that is no longer blind is
    refused, and with `as_quorate` one that has lost its quorum. One decision that one panel sends
    twice is recorded once. Returns it as it is stored.
    """
    with study.write() as session:
        permit, case_pk = access.require_case(study, user, alias)
        permit = recording(study, user, permit.name)
        decision = _checked(study, user, session, session.get_one(Case, case_pk), decision)
        revisions = select(Consensus).filter_by(case_pk=case_pk).order_by(Consensus.revision.desc())
        last = session.scalar(revisions.limit(1))
        panel = convene(session, permit, present, settings.get(study).quorum, as_blind=as_blind)
        if last and _is_resent(last, user, panel, decision):
            return decision
        if as_quorate and not panel.quorate:
            raise UserError(
                "Not saved: the meeting has lost its quorum. Wait for a reader to come back, or "
                "go on and record one adjudicator's decision."
            )
        revotes = set(session.scalars(select(Revote.state).filter_by(case_pk=case_pk)))
        if "open" in revotes:
            raise UserError("Not saved: a re-vote on this case is under way.")
        if after != (last.revision if last else 0):
            raise Conflict(_overtaken(session, permit, last))
        # A blind panel's decision is the first that counts, not a revision of one that did not.
        revises = last and last.outcome in DECIDED and (last.blind or not panel.blind)
        # Nor does a quorum owe a reason for making its own what an adjudicator had decided.
        confirms = last and panel.quorate and not last.quorate
        if revises and not confirms and not decision.reason:
            raise UserError("Give a reason for revising the decision.")
        _record(session, permit, panel, case_pk, decision, last, revoted="shown" in revotes)
        return decision


def accept_together(
    study: Study, user: Actor, dataset: str, *, tolerance: int, present: Collection[str]
) -> int:
    """Agree at the median every undecided case within `tolerance` grades; return how many."""
    if tolerance not in TOLERANCES:
        raise UserError(f"The tolerance is {tolerance} grades; it must be 0, 1 or 2.")
    permit = recording(study, user, dataset)
    close = set(agenda(study, user, dataset).within(tolerance))
    with study.read() as session:
        reads = agenda_rows.blind_reads(session, permit.dataset_id)
        aliases = select(Case.id, Case.alias).filter_by(dataset_id=permit.dataset_id)
        chosen = [pk for pk, alias in session.execute(aliases.order_by(Case.id)) if alias in close]
    medians, boxes = median_grades(reads).loc[chosen].to_dict("index"), framed_boxes_by_case(reads)
    own, answered = questions.listed(study, user), reads.dropna(subset="answers")
    answers = answered.groupby("case_pk")["answers"].agg(list)
    with study.write() as session:
        permit = recording(study, user, dataset)
        panel = convene(session, permit, present, settings.get(study).quorum)
        taken = set(session.scalars(select(Consensus.case_pk)))
        fresh = [case_pk for case_pk in medians if case_pk not in taken]
        for case_pk in fresh:
            grades = {name: int(grade) for name, grade in medians[case_pk].items() if grade > 0}
            box, frame = median_on_frame(boxes.get(case_pk, [])) or (None, None)
            _, middle = split(middle_of(answers.get(case_pk, []), own))
            decision = Decision(DecisionState.AGREED, grades, box, answers=middle, frame=frame)
            _record(session, permit, panel, case_pk, decision, None, tolerance)
    return len(fresh)


def _is_resent(last: Consensus, user: Actor, panel: Panel, decision: Decision) -> bool:
    same_people = (
        last.user_id == user.id
        and Panel(last.present, last.blind, last.quorum, last.quorate) == panel
    )
    return same_people and Decision.stored(last) == decision


def _checked(
    study: Study, user: Actor, session: Session, case: Case, decision: Decision
) -> Decision:
    """The decision as it will be stored."""
    reason = " ".join(decision.reason.replace("\0", " ").split())
    if len(reason) > MAX_REASON:
        raise UserError(f"The reason has {len(reason)} characters; the limit is {MAX_REASON}.")
    if case.excluded is not None:
        raise UserError("A coordinator has excluded this case.")
    if decision.outcome not in (
        DecisionState.AGREED,
        DecisionState.EXCLUDED,
        DecisionState.DEFERRED,
    ):
        raise UserError("A case can be agreed, excluded or deferred.")
    if decision.outcome == DecisionState.EXCLUDED and not reason:
        raise UserError("Give a reason for excluding the case.")
    if decision.outcome != DecisionState.AGREED:
        return Decision(decision.outcome, reason=reason)

    reads = reads_of(session, case)
    # Where nobody graded, as in a boxes-only dataset, a box alone is a consensus.
    every = {key: LABELS[key] for key in CATEGORIES if decision.grades or not decision.box}
    needed = asked_of(reads, questions.listed(study, user)) or every
    if strays := [key for key in decision.grades if key not in CATEGORIES]:
        raise UserError(f"{strays[0]} is not a NICE category.")
    checked_choices(study, user, decision.choices, needed)
    if decision.box is None and any(read.box for read in reads):
        raise UserError("Choose a box, or draw one.")
    image = session.get_one(Image, case.image_id)
    if decision.box and not decision.box.fits(image.width, image.height):
        raise UserError("The box is not on the image.")
    clip = clean_copies.copy_of(study, image).clip
    frame = decision.frame if clip and decision.box else None
    if clip and decision.box and frame not in clip.kept:
        raise UserError("The box is not on a frame of the clip. Choose another, or draw one.")
    return replace(decision, reason=reason, frame=frame)


def _overtaken(session: Session, permit: DatasetAccess, last: Consensus | None) -> str:
    if last is None:
        return "Not saved: the decision that you meant to revise is gone."
    by = session.get_one(User, last.user_id).name if last.user_id else "The command line"
    return (
        f"Not saved: {by} decided this case meanwhile ({Decision.shown(last, permit).text()}). "
        "Save again to revise that decision, or move on to keep it."
    )


def _record(
    session: Session,
    permit: DatasetAccess,
    panel: Panel,
    case_pk: int,
    decision: Decision,
    last: Consensus | None,
    tolerance: int | None = None,
    *,
    revoted: bool = False,
) -> None:
    row = Consensus(
        case_pk=case_pk,
        revision=last.revision + 1 if last else 1,
        outcome=str(decision.outcome),
        blind=panel.blind,
        reason=decision.reason or None,
        tolerance=tolerance,
        present=panel.ids,
        quorum=panel.quorum,
        quorate=panel.quorate,
        revoted=revoted,
        user_id=permit.user.id,
        answers=dict(decision.answers) or None,
        frame=decision.frame,
        box=decision.box,
        **decision.grades,
    )
    session.add(row)
    audit.record(
        session,
        permit.user,
        f"{'consensus' if panel.quorate else 'adjudication'} {'revised' if last else 'recorded'}",
        dataset_id=permit.dataset_id,
        case_pk=case_pk,
        before=last and asdict(Decision.stored(last)),
        after=asdict(decision)
        | {"present": panel.ids, "blind": panel.blind, "quorate": panel.quorate},
    )
