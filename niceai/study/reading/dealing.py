"""Gives readers their tasks, also for cases that joined a dataset after they were assigned."""

import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Select, exists, func, insert, select, update
from sqlalchemy.orm import Session

from niceai.store.tables import Assignment, Case, Read, Task, User
from niceai.study import settings
from niceai.study.reading import order
from niceai.study.reading.work import PRIMARY, REPEAT, Work, assigned
from niceai.study.workspace import Study


def catch_up(study: Study, works: Sequence[Work], *, level: bool = False) -> None:
    """Deal whatever these works lack. Mostly that is nothing, and then nothing is written.

    `level` also evens out what is left of shared work, for when the readers have changed.
    """
    for work in works:
        if not work.shared:
            with study.read() as session:
                behind = session.execute(_undealt(work).limit(1)).first() is not None
            if behind:
                with study.write() as session:
                    cases = dict(session.execute(_undealt(work)).all())
                    _deal(session, work, cases, settings.get(study).repeat_share)
    for dataset_id in {work.dataset_id for work in works if work.shared}:
        with study.read() as session:
            behind = level or _unevenly_held(session, _sharing(session, dataset_id))
        if behind:
            with study.write() as session:
                _share(session, _sharing(session, dataset_id), level)


def _undealt(work: Work) -> Select[Any]:
    dealt = exists().where(
        Task.user_id == work.user_id, Task.case_pk == Case.id, Task.dealt_as == work.kinds[0]
    )
    return select(Case.alias, Case.id).where(work.covers(), ~dealt)


def _deal(session: Session, work: Work, cases: Mapping[str, int], repeat_share: float) -> None:
    """Put cases, given as alias to row id, at the end of the reader's queue."""
    if not cases:
        return
    aliases = order.seeded(session.get_one(User, work.user_id).key, cases)
    if REPEAT in work.kinds:
        # A case whose read was imported is done already, and is not worth a repeat.
        read = set(
            session.scalars(
                select(Read.case_pk).filter_by(user_id=work.user_id).where(work.answers())
            )
        )
        unread = [alias for alias in aliases if cases[alias] not in read]
        aliases = [alias for alias in aliases if cases[alias] in read]
        aliases += order.with_repeats(unread, repeat_share)
    last = session.scalar(select(func.max(Task.position)).filter_by(user_id=work.user_id)) or 0
    seen = set()
    rows = []
    for position, alias in enumerate(aliases, last + 1):
        kind = REPEAT if alias in seen else work.kinds[0]
        seen.add(alias)
        rows.append(
            {
                "token": secrets.token_hex(8),
                "user_id": work.user_id,
                "case_pk": cases[alias],
                "dealt_as": kind,
                "kind": kind,
                "position": position,
            }
        )
    session.execute(insert(Task), rows)


def _sharing(session: Session, dataset_id: int) -> list[Work]:
    return [work for work in assigned(session, dataset_id) if work.shared]


def _to_share(sharing: Sequence[Work], *columns: Any) -> Select[Any]:
    """A query on the cases that are still to be done."""
    work = sharing[0]
    # A withdrawn reader's work stands, but one who reads everything does so on top of the sharing.
    whole = select(Assignment.user_id).filter_by(dataset_id=work.dataset_id, shared=False)
    done = exists().where(
        Read.case_pk == Case.id, Read.kind == PRIMARY, Read.user_id.not_in(whole), work.answers()
    )
    return select(*columns).select_from(Case).where(work.covers(), ~done)


def _unevenly_held(session: Session, sharing: Sequence[Work]) -> bool:
    if not sharing:
        return False
    holders = (
        select(func.count())
        .where(
            Task.case_pk == Case.id,
            Task.user_id.in_([work.user_id for work in sharing]),
            Task.dealt_as == PRIMARY,
            ~Task.handed_on,
        )
        .scalar_subquery()
    )
    return session.scalar(_to_share(sharing, Case.id).where(holders != 1).limit(1)) is not None


def _share(session: Session, sharing: Sequence[Work], level: bool) -> None:
    if not sharing:
        return
    readers = [work.user_id for work in sharing]
    cases = dict(session.execute(_to_share(sharing, Case.alias, Case.id)).all())
    tasks = session.execute(
        select(Case.alias, Task.id, Task.user_id, Task.handed_on)
        .join_from(Task, Case)
        .where(sharing[0].covers(), Task.user_id.in_(readers), Task.dealt_as == PRIMARY)
        .order_by(Task.id)
    ).all()
    holders = {task.alias: task.user_id for task in tasks if not task.handed_on}
    dealt = order.share_out({alias: holders.get(alias) for alias in cases}, readers, level=level)
    changes = [
        {"id": task.id, "handed_on": handed_on}
        for task in tasks
        if (handed_on := dealt.get(task.alias) != task.user_id) != task.handed_on
    ]
    if changes:
        session.execute(update(Task), changes)
    existing = {(task.alias, task.user_id) for task in tasks}
    new: dict[int, dict[str, int]] = defaultdict(dict)
    for alias, reader in dealt.items():
        if (alias, reader) not in existing:
            new[reader][alias] = cases[alias]
    for work in sharing:
        _deal(session, work, new[work.user_id], repeat_share=0)
