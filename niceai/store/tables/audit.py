"""The audit log. Triggers keep its events append-only; the values they point to can be erased."""

from datetime import datetime
from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from niceai.store.tables.base import Base, belongs_to, now


class AuditEvent(Base):
    """Holds opaque ids only, and no foreign keys, so that it outlives what it names."""

    __tablename__ = "audit_events"

    id: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[datetime] = mapped_column(default=now)
    user_id: Mapped[int | None]
    """None for the command line and background work."""
    action: Mapped[str] = mapped_column(index=True)
    dataset_id: Mapped[int | None]
    case_pk: Mapped[int | None] = mapped_column(index=True)


class AuditValue(Base):
    __tablename__ = "audit_values"

    event_id: Mapped[int] = belongs_to("audit_events", primary_key=True)
    case_pk: Mapped[int | None] = belongs_to("cases")
    before: Mapped[Any] = mapped_column(nullable=True)
    after: Mapped[Any] = mapped_column(nullable=True)
