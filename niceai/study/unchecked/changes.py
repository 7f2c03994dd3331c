"""What has been done since a dataset was locked, as the audit log tells it."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Row, or_, select
from sqlalchemy.orm import Session

from niceai import ids
from niceai.analysis.lock import Change, ChangeKind
from niceai.store.tables import (
    AnalysisLock,
    AuditEvent,
    AuditValue,
    Case,
    Dataset,
    LockedCase,
    Patient,
    Read,
    User,
)
from niceai.study.actor import SYSTEM, Actor
from niceai.study.datasets import TRAINING
from niceai.study.unchecked import audit

REASON_GIVEN = "reason given"
CROSS_VALIDATED = "cross-validated"
USER_CHANGED = "user changed"
SETTINGS = ("serrated_as", "cancer_as", "counted_light", "all_polyps")
"""Those that an evaluation depends on."""

_OF_THE_STUDY = {
    **{
        f"model {done}": ChangeKind.MODEL
        for done in ("trained", "adapted", "imported", "switched", "checked", "deleted")
    },
    "comparator trained": ChangeKind.COMPARATOR,
    "settings changed": ChangeKind.SETTINGS,
}
_OF_A_DATASET = {
    "case excluded": ChangeKind.EXCLUSION,
    "case erased": ChangeKind.ERASURE,
    CROSS_VALIDATED: ChangeKind.CROSS_VALIDATION,
    **dict.fromkeys(
        ("cases imported", "polyp added", "case moved", "case brought back", "case deleted"),
        ChangeKind.CASES,
    ),
    **dict.fromkeys(
        ("reads imported", "read saved", "read revised", "consensus recorded", "consensus revised"),
        ChangeKind.READS,
    ),
    **dict.fromkeys(
        ("adjudication recorded", "adjudication revised", "case with work that was not blind"),
        ChangeKind.READS,
    ),
    **dict.fromkeys(
        ("areas blacked out", "black-out undone", "tissue restored", "cut made", "cut undone"),
        ChangeKind.CORRECTION,
    ),
}
_HARMLESS = (
    *("sheet downloaded", "explanation rated", "assisted answer", "case withdrawn from round"),
    *("re-vote", "vote cast", "votes shown"),
    *("doubtful images accepted", REASON_GIVEN),
)
"""How the other actions on a case start. Any that is not listed here is taken for a correction."""


def since(session: Session, lock: AnalysisLock, names: Mapping[int, str]) -> tuple[Change, ...]:
    """Oldest first. `names` are those of the cases that may be named, by `case_pk`."""
    graded = (*TRAINING, *lock.contents["tuned_on"])
    training = set(session.scalars(select(Dataset.id).where(Dataset.name.in_(graded))))
    locked = select(LockedCase.case_pk).filter_by(dataset_id=lock.dataset_id)
    events = session.execute(
        select(AuditEvent.id, AuditEvent.at, AuditEvent.action, AuditEvent.dataset_id)
        .add_columns(AuditEvent.case_pk, AuditValue.before, AuditValue.after, User.name)
        .add_columns(Case.id.label("kept"), AuditEvent.case_pk.in_(locked).label("locked"))
        .select_from(AuditEvent)
        .outerjoin(AuditValue, AuditValue.event_id == AuditEvent.id)
        .outerjoin(User, User.id == AuditEvent.user_id)
        .outerjoin(Case, Case.id == AuditEvent.case_pk)
        .where(AuditEvent.id > lock.event_id)
        .where(
            or_(
                AuditEvent.action.in_([*_OF_THE_STUDY, REASON_GIVEN, USER_CHANGED]),
                AuditEvent.dataset_id.in_([lock.dataset_id, *training]),
                (AuditEvent.action == "case moved") & AuditEvent.case_pk.in_(locked),
            )
        )
        .order_by(AuditEvent.id)
    ).all()
    readers = set(session.scalars(select(Read.user_id).where(Read.case_pk.in_(locked)).distinct()))
    alike: dict[tuple[Any, ...], list[Row[Any]]] = defaultdict(list)
    for event in events:
        of_user = event.action == USER_CHANGED
        if told := _of_level(event, readers) if of_user else _told(event, lock.dataset_id):
            alike[event.at.date(), event.name or SYSTEM.name, *told].append(event)
    given = {e.after["change"]: e for e in events if e.action == REASON_GIVEN and e.after}
    worded = given or any(key[-1] for key in alike)
    patients = ids.PatientIds(session.scalars(select(Patient.patient_id)) if worded else ())
    found = []
    for (_, by, kind, action, detail, own), same in alike.items():
        for done in _by_reason(same, given):
            first, case_pks = done[0], {event.case_pk for event in done} - {None}
            reason = own or (given[first.id].after["reason"] if first.id in given else None)
            shown = () if kind is ChangeKind.TRAINING_CASES else case_pks & names.keys()
            found.append(
                Change(
                    *(first.id, first.at.isoformat(timespec="seconds"), by, kind, action, detail),
                    len(case_pks),
                    tuple(sorted(names[case_pk] for case_pk in shown)),
                    reason and patients.removed_from(reason),
                )
            )
    return tuple(sorted(found, key=lambda change: change.number))


def _by_reason(same: list[Row[Any]], given: Mapping[int, Row[Any]]) -> list[list[Row[Any]]]:
    """A reason is for what had been done by then, and not for more of the same later that day."""
    runs: list[list[Row[Any]]] = []
    for event in same:
        explained = given.get(runs[-1][0].id) if runs else None
        if not runs or event.id in given or (explained and explained.id < event.id):
            runs.append([])
        runs[-1].append(event)
    return runs


def explain(session: Session, user: Actor, event: AuditEvent, reason: str) -> None:
    """Record the reason for the change that starts with this event."""
    where = {"dataset_id": event.dataset_id, "case_pk": event.case_pk}
    if event.case_pk and session.get(Case, event.case_pk) is None:
        where["case_pk"] = None
    audit.record(session, user, REASON_GIVEN, **where, after={"change": event.id, "reason": reason})


def _told(event: Row[Any], dataset_id: int) -> tuple[ChangeKind, str, str, str | None] | None:
    """The kind, the action, the detail and the reason; None for what changes no analysis."""
    action, after = event.action, event.after
    if kind := _OF_THE_STUDY.get(action):
        detail = _of_the_study(kind, after or event.before)
        return (kind, action, detail, None) if detail else None
    kind = _OF_A_DATASET.get(action)
    if action.startswith(_HARMLESS) or not (kind or event.case_pk):
        return None
    if event.case_pk and not event.kept and action not in ("case erased", "case deleted"):
        return None
    values = after if isinstance(after, dict) else {}
    if values.get("kind") in ("repeat", "practice", "assisted") or values.get("blind") is False:
        return None
    if event.dataset_id != dataset_id:
        if action == "case moved" and event.locked:
            return ChangeKind.CASES, "case moved out", "", None
        # Those datasets have their own blinding, so nothing is told of what was done.
        training = (ChangeKind.TRAINING_CASES, "training cases changed", "", None)
        return None if kind is ChangeKind.CROSS_VALIDATION else training
    if kind is ChangeKind.ERASURE:
        return kind, action, "", "The patient withdrew."
    if kind is ChangeKind.EXCLUSION:
        return kind, action, "", after
    if values.get("outcome") == "excluded":
        by = "by the meeting" if values.get("quorate", True) else "by one adjudicator"
        return ChangeKind.EXCLUSION, "case excluded", by, values.get("reason")
    detail = _corrected(event.before or {}, values) if action == "case corrected" else ""
    action = "case moved in" if action == "case moved" else action
    return kind or ChangeKind.CORRECTION, action, detail, values.get("reason")


def _of_level(event: Row[Any], readers: set[int]) -> tuple[ChangeKind, str, str, None] | None:
    """A level decides with whom a reader's diagnoses are pooled."""
    was, now = (each["level"] or "not stated" for each in (event.before, event.after))
    if was == now or event.after["user"] not in readers:
        return None
    return ChangeKind.READS, "reader's level changed", f"from {was} to {now}", None


def _of_the_study(kind: ChangeKind, value: Any) -> str:
    if kind is ChangeKind.SETTINGS:
        return ", ".join(f"{name}: {value[name]}" for name in SETTINGS if name in value)
    return str(value["model"] if isinstance(value, dict) else value)


def _corrected(before: Mapping[str, Any], after: Mapping[str, Any]) -> str:
    """Values can identify a patient, so only the class of histology is told."""
    details = {name: name.replace("_", " ").replace("extra", "other columns") for name in after}
    if now := after.get("histology_class"):
        del details["histology_class"]
        details["histology"] = f"histology from {before.get('histology_class', 'unknown')} to {now}"
    return ", ".join(sorted(details.values()))
