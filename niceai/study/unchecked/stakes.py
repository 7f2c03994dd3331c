"""The unfinished work on a dataset that needs particular people to stay blind."""

from collections.abc import Callable, Collection, Mapping

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from niceai.store.included import is_included
from niceai.store.tables import Assignment, Blindfold, Case, Consensus, Read, Task, User
from niceai.study.actor import Role
from niceai.study.blinding import DatasetAccess, Material, Phase, Stake
from niceai.study.reading import work
from niceai.study.unchecked import exposures
from niceai.study.workspace import Study

People = Mapping[Stake, list[str]]
"""Names, under the work that needs them blind."""


def at_risk(
    study: Study, permit: DatasetAccess, user_ids: Collection[int], materials: Collection[Material]
) -> People:
    """Those of these users who are still blind for some work, and would not be on seeing this."""
    return _involved(
        study, permit, user_ids, lambda stake, seen: stake.is_spoiled_by(materials, after=seen)
    )


def lost(study: Study, permit: DatasetAccess, user_ids: Collection[int]) -> People:
    """Those of these users whom some work needs blind, and who no longer are."""
    return _involved(study, permit, user_ids, Stake.is_lost)


def awaits_decisions(session: Session, dataset_id: int) -> bool:
    """Whether a case that several have read has had no decision yet."""
    decided = select(Consensus.case_pk).where(Consensus.outcome != "deferred")
    waiting = (
        select(Read.case_pk)
        .join(Case)
        .where(Case.dataset_id == dataset_id, is_included(), Case.id.not_in(decided))
        .where(Read.kind == work.PRIMARY, Read.blind)
        .group_by(Read.case_pk)
        .having(func.count(Read.user_id.distinct()) > 1)
    )
    return session.scalar(waiting.limit(1)) is not None


def _involved(
    study: Study,
    permit: DatasetAccess,
    user_ids: Collection[int],
    applies: Callable[[Stake, frozenset[Material]], bool],
) -> People:
    """Of the users in each kind of unfinished work, those whose exposure it `applies` to."""
    with study.read() as session:
        seen = {each: exposures.of_user(session, each, permit.dataset_id) for each in user_ids}
    finders = {Stake.READING: _still_reading, Stake.MEETING: _panel, Stake.ROUND: _in_round}
    found = {}
    for stake, its_people in finders.items():
        affected = {each for each in seen if applies(stake, seen[each])}
        if affected and (involved := affected & its_people(study, permit)):
            query = select(User.name).where(User.id.in_(involved)).order_by(User.key)
            with study.read() as session:
                found[stake] = list(session.scalars(query))
    if Stake.MEETING in found and not _meeting_is_unfinished(study, permit):
        del found[Stake.MEETING]
    return found


def _still_reading(study: Study, permit: DatasetAccess) -> set[int]:
    works = work.assigned(study, permit.dataset_id)
    with study.read() as session:
        return {
            each.user_id
            for each in works
            if permit.phase is Phase.READING
            or session.scalar(each.tasks(Task.id).where(~each.is_done()).limit(1))
        }


def _panel(study: Study, permit: DatasetAccess) -> set[int]:
    """Its readers, those at its last decision and, until it is open, whoever might chair it."""
    last = select(Consensus.present).join(Case).where(Case.dataset_id == permit.dataset_id)
    with study.read() as session:
        people = set(session.scalar(last.order_by(Consensus.id.desc()).limit(1)) or ())
        people.update(session.scalars(_readers(permit)))
        if permit.phase is not Phase.OPEN:
            people.update(session.scalars(select(User.id).filter_by(role=Role.COORDINATOR.value)))
    return people


def _in_round(study: Study, permit: DatasetAccess) -> set[int]:
    query = select(Blindfold.user_id).filter_by(dataset_id=permit.dataset_id)
    with study.read() as session:
        return set(session.scalars(query))


def _readers(permit: DatasetAccess) -> Select[int]:
    return select(Assignment.user_id).filter_by(dataset_id=permit.dataset_id)


def _meeting_is_unfinished(study: Study, permit: DatasetAccess) -> bool:
    with study.read() as session:
        if permit.phase in (Phase.SETUP, Phase.READING):
            graders = _readers(permit).filter_by(
                shared=False, boxes_only=False, diagnosis_only=False
            )
            return len(session.scalars(graders).all()) > 1
        if not awaits_decisions(session, permit.dataset_id):
            return False
        from niceai.study.unchecked import agenda_rows  # Late: it needs pandas.

        return agenda_rows.left_to_decide(session, permit.dataset_id) > 0
