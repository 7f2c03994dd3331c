"""Taking an erased patient's id out of what people have written about other cases."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from niceai import ids
from niceai.store.tables import (
    AuditValue,
    Case,
    Consensus,
    Feedback,
    Guidance,
    Lesion,
    LockedCase,
    Patient,
    Read,
)

_WRITTEN = (
    *(Case.excluded, Read.comment, Read.cannot_assess, Consensus.reason, Feedback.comment),
    *(LockedCase.values, Guidance.texts),
    *(AuditValue.before, AuditValue.after, Case.extra, Lesion.extra, Patient.extra),
)
_TERMS = (Lesion.histology, Lesion.location, Lesion.morphology)
"""Free text too, but mostly a short term, such as TA, that a patient's initials can spell."""


def remove(session: Session, patient_ids: Collection[str]) -> None:
    """Once the patient has gone, an export would no longer know to withhold their id."""
    anywhere = ids.PatientIds(patient_ids)
    # Among named values, such as a date or a weight, a short id is more likely a coincidence.
    unmistakable = ids.PatientIds(p for p in patient_ids if len(p) >= ids.SHORTEST_UNMISTAKABLE)

    def cleaned(value: Any, known: ids.PatientIds) -> Any:
        if isinstance(value, dict):
            return {
                name: cleaned(
                    each, known if name in ("patient_id", "reason", "comment") else unmistakable
                )
                for name, each in value.items()
            }
        if isinstance(value, list):
            return [cleaned(each, known) for each in value]
        return known.removed_from(value) if isinstance(value, str) else value

    searched = dict.fromkeys(_WRITTEN, anywhere) | dict.fromkeys(_TERMS, unmistakable)
    for column, known in searched.items() if patient_ids else ():
        keys = list(column.class_.__table__.primary_key)
        rows = session.connection().execute(select(column, *keys).where(column.is_not(None)))
        for value, *row_key in rows.all():
            if (new := cleaned(value, known)) != value:
                which = (key == part for key, part in zip(keys, row_key, strict=True))
                session.execute(update(column.class_).where(*which).values({column: new}))
