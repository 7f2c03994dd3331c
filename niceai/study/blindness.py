"""Who is still blind to a dataset, and what a coordinator can do about it."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Select, select, update
from sqlalchemy.orm import Session

from niceai.errors import UserError, counted
from niceai.store.tables import (
    Blindfold,
    Case,
    Consensus,
    Exposure,
    KeptBlind,
    Read,
    Revote,
    User,
    now,
)
from niceai.study import access
from niceai.study.actor import Actor, require_coordinator
from niceai.study.blinding import TELLING, UNBLINDING, DatasetAccess, Material
from niceai.study.unchecked import audit, exposures, user_rows
from niceai.study.workspace import Study

_WORK = {Read: "read", Consensus: "decision", Revote: "re-vote"}


@dataclass(frozen=True)
class PersonsSight:
    """What one person has seen of one dataset."""

    name: str
    kept_blind: bool
    in_round: bool
    seen: tuple[Material, ...]
    since: datetime | None
    """Their first exposure."""


def listed(study: Study, user: Actor, dataset: str) -> list[PersonsSight]:
    """Every account that is not disabled, by name."""
    which = {"dataset_id": _managed(study, user, dataset).dataset_id}
    with study.read() as session:
        kept = set(session.scalars(select(KeptBlind.user_id).filter_by(**which)))
        in_round = set(session.scalars(select(Blindfold.user_id).filter_by(**which)))
        rows = session.scalars(select(Exposure).filter_by(**which)).all()
        people = session.scalars(select(User).where(~User.disabled).order_by(User.key)).all()
    found = []
    for person in people:
        own = {row.material: row.at for row in rows if row.user_id == person.id}
        seen = tuple(material for material in Material if material in own)
        since = min(own.values(), default=None)
        found.append(
            PersonsSight(person.name, person.id in kept, person.id in in_round, seen, since)
        )
    return found


def keep_blind(
    study: Study, user: Actor, dataset: str, names: Iterable[str], kept: bool = True
) -> None:
    """Keep the dataset from these people even once it is open, or with `kept=False` stop that."""
    with study.write() as session:
        dataset_id = _managed(study, user, dataset).dataset_id
        for person in dict.fromkeys(user_rows.named(session, name) for name in names):
            row = session.get(KeptBlind, (dataset_id, person.id))
            if kept == (row is not None):
                continue
            if kept:
                session.add(KeptBlind(dataset_id=dataset_id, user_id=person.id))
            else:
                session.delete(row)
            action = "kept blind" if kept else "no longer kept blind"
            audit.record(session, user, action, dataset_id=dataset_id, after={"user": person.id})


def record_seen(
    study: Study,
    user: Actor,
    dataset: str,
    names: Iterable[str],
    materials: Collection[Material],
    since: datetime | None = None,
) -> None:
    """Record that these people saw this elsewhere, such as on another's screen, then or just now.

    It cannot be undone. Show `work_lost` and `spoiling.by_exposure` first.
    """
    if not UNBLINDING.intersection(materials):
        raise UserError("Say what was seen. Images and counts leave a person blind.")
    if since and since > now():
        raise UserError(f"That time is still to come: it is now {now():%Y-%m-%d %H:%M} in UTC.")
    with study.write() as session:
        dataset_id = _managed(study, user, dataset).dataset_id
        people = [user_rows.named(session, name).id for name in names]
        exposures.expose(session, user, people, dataset_id, materials)
        if since is None:
            return
        later = update(Exposure).filter_by(dataset_id=dataset_id).where(Exposure.at > since)
        later = later.where(Exposure.user_id.in_(people), Exposure.material.in_(materials))
        session.execute(later.values(at=since))
        told = {"users": people, "saw": sorted(materials), "since": since.isoformat()}
        audit.record(session, user, "exposure backdated", dataset_id=dataset_id, after=told)
        done = _done_since(session, dataset_id, people, materials, since)
        for row in done:
            row.blind = False
        for case_pk in sorted({row.case_pk for row in done}):
            audit.record(
                session,
                user,
                "case with work that was not blind",
                dataset_id=dataset_id,
                case_pk=case_pk,
            )


def work_lost(
    study: Study,
    user: Actor,
    dataset: str,
    names: Iterable[str],
    materials: Collection[Material],
    since: datetime | None,
) -> str:
    """What `record_seen` would do to the work that is saved already, as a sentence."""
    dataset_id = _managed(study, user, dataset).dataset_id
    if since is None:
        return "It counts from now, so saved work stays blind. If it was earlier, say when."
    with study.read() as session:
        people = [user_rows.named(session, name).id for name in names]
        done = Counter(map(type, _done_since(session, dataset_id, people, materials, since)))
    lost = ", ".join(counted(done[kind], name) for kind, name in _WORK.items() if done[kind])
    when = f"{since.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
    if not lost:
        return f"It counts from {when}, and spoils nothing that was saved since."
    return f"It counts from {when}. No longer blind, and left out of the statistics: {lost}."


def _done_since(
    session: Session,
    dataset_id: int,
    people: Collection[int],
    materials: Collection[Material],
    since: datetime,
) -> list[Read | Consensus | Revote]:
    """Their work that passed for blind. Nobody knows when an imported read was made."""
    here = select(Case.id).filter_by(dataset_id=dataset_id)
    reads = select(Read).filter_by(blind=True, source="typed").where(Read.case_pk.in_(here))
    found: list[Read | Consensus | Revote] = [
        *session.scalars(reads.where(Read.user_id.in_(people), Read.entered_at >= since))
    ]
    if TELLING.intersection(materials):
        for table, who in ((Consensus, Consensus.present), (Revote, Revote.voters)):
            held: Select[Any, Any] = select(table, who).where(table.blind, table.case_pk.in_(here))
            rows = session.execute(held.where(table.created_at >= since))
            found += [row for row, ids in rows if not set(ids).isdisjoint(people)]
    return found


def _managed(study: Study, user: Actor, dataset: str) -> DatasetAccess:
    require_coordinator(user, "manage who is blind")
    return access.require_one(study, user, dataset, Material.PROGRESS)
