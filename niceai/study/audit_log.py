"""Searching the audit log."""

import json
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

import pandas as pd
from sqlalchemy import func, select

from niceai.store import queries
from niceai.store.tables import AuditEvent, AuditValue, Case, Dataset, User
from niceai.study import access
from niceai.study.actor import SYSTEM, Actor, require_coordinator
from niceai.study.blinding import EVERYTHING
from niceai.study.workspace import Study

HELD_BACK = "held back"
# These tell nothing of a case, so their values show in any phase.
_HARMLESS = (
    "phase changed",
    "dataset reopened",
    "exposure",
    "exposure backdated",
    "kept blind",
    "no longer kept blind",
    "reader assigned",
    "reader withdrawn",
    "meeting started",
    "meeting joined",
    "meeting left",
    "chair taken",
    "chair handed over",
    "round started",
    "round ended",
)
_PEOPLE = ("user", "present", "readers")


def actions(study: Study, user: Actor) -> list[str]:
    require_coordinator(user, "read the audit log")
    with study.read() as session:
        return sorted(session.scalars(select(AuditEvent.action).distinct()))


def search(
    study: Study,
    user: Actor,
    *,
    who: str | None = None,
    action: str | None = None,
    dataset: str | None = None,
    case: str = "",
    since: date | None = None,
    until: date | None = None,
    limit: int | None = None,
) -> pd.DataFrame:
    """Events, newest first. `case` is an alias.

    An event's case and values show only where the user may see all of its dataset, and of the
    one that the case is in now. Looking at them is an exposure like any other.
    """
    require_coordinator(user, "read the audit log")
    permits = access.permits(study, user).values()
    shown = {permit.dataset_id: permit for permit in permits if permit.allows(*EVERYTHING)}
    name = func.coalesce(User.name, SYSTEM.name)
    query = (
        select(
            AuditEvent.id.label("event"),
            AuditEvent.at.label("time"),
            name.label("user"),
            AuditEvent.action,
            Dataset.name.label("dataset"),
            Case.alias.label("case"),
            AuditValue.before,
            AuditValue.after,
            AuditEvent.dataset_id,
            Case.dataset_id.label("now_in"),
        )
        .outerjoin(User, User.id == AuditEvent.user_id)
        .outerjoin(Dataset, Dataset.id == AuditEvent.dataset_id)
        .outerjoin(Case, Case.id == AuditEvent.case_pk)
        .outerjoin(AuditValue, AuditValue.event_id == AuditEvent.id)
        .order_by(AuditEvent.id.desc())
        .limit(limit)
    )
    for column, wanted in ((name, who), (AuditEvent.action, action), (Dataset.name, dataset)):
        if wanted:
            query = query.where(column == wanted)
    if case := case.strip().upper():
        query = query.where(Case.alias == case, Case.dataset_id.in_(shown))
    if since:
        query = query.where(AuditEvent.at >= datetime.combine(since, time(), UTC))
    if until:
        query = query.where(AuditEvent.at < datetime.combine(until, time(), UTC) + timedelta(1))
    with study.read() as session:
        events = queries.frame(session, query)
        names = {row.id: row.name for row in session.scalars(select(User))}

    about = events[["dataset_id", "now_in"]]
    telling = ~events["action"].isin(_HARMLESS)
    allowed = (about.isna() | about.isin(list(shown))).all(axis=1)
    has_values = events[["case", "before", "after"]].notna().any(axis=1)
    seen = [
        dataset_id
        for dataset_id in set(about[telling & allowed & has_values].stack().dropna())
        if access.grant(study, shown[dataset_id], *EVERYTHING) == EVERYTHING
    ]
    held = telling & (about.notna() & ~about.isin(seen)).any(axis=1)
    for part in ("case", "before", "after"):
        text = events[part].astype(object).map(lambda value: _text(value, names))
        events[part] = text.mask(held & (text != ""), HELD_BACK)
    events["time"] = events["time"].map(lambda at: f"{at:%Y-%m-%d %H:%M:%S} UTC")
    return events.drop(columns=about.columns)


def _text(value: Any, names: dict[int, str]) -> str:
    if isinstance(value, dict):
        value = value | {key: _named(value[key], names) for key in _PEOPLE if key in value}
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    return "" if pd.isna(value) else str(value)


def _named(people: Any, names: dict[int, str]) -> Any:
    """An event holds a user's id, or a list of them."""
    if isinstance(people, list):
        return [_named(each, names) for each in people]
    return names.get(people, people) if isinstance(people, int) else people
