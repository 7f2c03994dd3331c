"""A private second vote on one case. Votes are kept apart from the independent reads."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import select

from niceai.errors import UserError, some
from niceai.store.tables import Case, Consensus, Revote, Vote
from niceai.study import access, questions
from niceai.study.actor import Actor
from niceai.study.blinding import Phase
from niceai.study.meeting.agenda import reads_of
from niceai.study.meeting.attendance import is_unblinded, readers_among, recording
from niceai.study.meeting.choices import Choices, asked_of, checked_choices
from niceai.study.meeting.room import MeetingRoom, chaired, room
from niceai.study.unchecked import audit, user_rows
from niceai.study.workspace import Study

FEWEST_VOTES = 2


def call_revote(study: Study, user: Actor, alias: str, tab: str) -> None:
    """Ask the dataset's readers who are present to grade the case again, each in private.

    Until the dataset is open, there is none while somebody present knows the diagnosis.
    """
    with study.write() as session:
        permit, case_pk = access.require_case(study, user, alias)
        sitting = chaired(study, user, permit.name, tab)
        if sitting.revote:
            raise UserError("A re-vote is under way. Finish it or cancel it first.")
        reads = reads_of(session, session.get_one(Case, case_pk))
        if not asked_of(reads, questions.listed(study, user)):
            raise UserError("Nobody graded this case, so there is nothing to vote on.")
        present = [user_rows.named(session, name).id for name in sitting.present]
        voters, blind = (
            sorted(readers_among(session, permit, present)),
            permit.phase is not Phase.OPEN,
        )
        if blind:
            _require_blind(sitting)
        if len(voters) < FEWEST_VOTES:
            raise UserError(
                f"A re-vote takes {FEWEST_VOTES} of the dataset's readers. "
                "Each votes in a browser of their own, after pressing Join the meeting."
            )
        revisions = select(Consensus.revision).filter_by(case_pk=case_pk)
        after = max(session.scalars(revisions), default=0)
        session.add(
            Revote(case_pk=case_pk, after=after, blind=blind, voters=voters, user_id=user.id)
        )
        about: dict[str, Any] = {"dataset_id": permit.dataset_id, "case_pk": case_pk}
        audit.record(session, user, "re-vote called", **about, after={"readers": voters})


def vote(study: Study, user: Actor, dataset: str, revote_id: int, choices: Choices) -> None:
    """Cast the user's vote, or change it. The last one to come in shows them all."""
    with study.write() as session:
        permit = recording(study, user, dataset)
        revote = _open(study, user, dataset, revote_id)
        if user.id is None or user.id not in revote.voters:
            raise UserError("You were not among the readers present when this re-vote was called.")
        if revote.blind and is_unblinded(session, permit, user.id):
            raise UserError("You have seen what tells the diagnosis, so your vote cannot count.")
        if revote.blind and (sitting := room(study, user, dataset)):
            _require_blind(sitting)
        reads = reads_of(session, session.get_one(Case, revote.case_pk))
        asked = asked_of(reads, questions.listed(study, user))
        checked = checked_choices(study, user, choices, asked)
        session.merge(Vote(revote_id=revote.id, user_id=user.id, choices=checked))
        # Without the vote itself, which a coordinator could read there before the others are in.
        about: dict[str, Any] = {"dataset_id": permit.dataset_id, "case_pk": revote.case_pk}
        audit.record(session, user, "vote cast", **about)
        if len(_votes(study, revote)) == len(revote.voters):
            _show(study, user, permit.dataset_id, revote)


def show_votes(study: Study, user: Actor, dataset: str, revote_id: int, tab: str) -> None:
    """Go on without those who have not voted. The minutes name them."""
    with study.write():
        chaired(study, user, dataset, tab)
        revote = _open(study, user, dataset, revote_id)
        if len(_votes(study, revote)) < FEWEST_VOTES:
            raise UserError(
                f"It takes {FEWEST_VOTES} votes to show them. Wait for more, or cancel the re-vote."
            )
        _show(study, user, recording(study, user, dataset).dataset_id, revote)


def cancel_revote(study: Study, user: Actor, dataset: str, revote_id: int, tab: str) -> None:
    """Its votes are deleted, and nobody has seen them."""
    with study.write() as session:
        chaired(study, user, dataset, tab)
        revote = _open(study, user, dataset, revote_id)
        revote.state = "cancelled"
        for each in session.scalars(select(Vote).filter_by(revote_id=revote.id)).all():
            session.delete(each)
        about: dict[str, Any] = {"dataset_id": recording(study, user, dataset).dataset_id}
        audit.record(session, user, "re-vote cancelled", **about, case_pk=revote.case_pk)


def _require_blind(sitting: MeetingRoom) -> None:
    """The votes start the decision, so nobody who could sway them may know the answer."""
    if sitting.unblinded:
        raise UserError(
            f"Nobody can vote blind with {some(sitting.unblinded)} present, having seen what tells "
            "the diagnosis. They can leave, or the chair can take them out of the meeting."
        )


def _open(study: Study, user: Actor, dataset: str, revote_id: int) -> Revote:
    sitting = room(study, user, dataset)
    if sitting is None or sitting.revote is None or sitting.revote.id != revote_id:
        raise UserError("That re-vote is over.")
    with study.read() as session:
        return session.get_one(Revote, revote_id)


def _votes(study: Study, revote: Revote) -> Mapping[int, Choices]:
    with study.read() as session:
        cast = session.scalars(select(Vote).filter_by(revote_id=revote.id))
        return {each.user_id: each.choices for each in cast}


def _show(study: Study, user: Actor, dataset_id: int, revote: Revote) -> None:
    with study.write() as session:
        revote.state = "shown"
        votes = [{"user": who, **choices} for who, choices in _votes(study, revote).items()]
        about: dict[str, Any] = {"dataset_id": dataset_id, "case_pk": revote.case_pk}
        audit.record(session, user, "votes shown", **about, after={"votes": votes})
