"""Assisted-reading rounds. Their answers are kept apart from the NICE reads."""

from datetime import datetime

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from niceai.store.tables.base import Base, belongs_to, now


class Round(Base):
    __tablename__ = "rounds"

    id: Mapped[int] = mapped_column(primary_key=True)
    dataset_id: Mapped[int] = belongs_to("datasets")
    model: Mapped[str]
    """The name of the model that it keeps to, whichever becomes active later."""
    started_at: Mapped[datetime] = mapped_column(default=now)
    ended_at: Mapped[datetime | None]


class RoundCase(Base):
    """What the AI said when the round began."""

    __tablename__ = "round_cases"
    __table_args__ = (UniqueConstraint("round_id", "case_pk"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    round_id: Mapped[int] = belongs_to("rounds")
    case_pk: Mapped[int] = belongs_to("cases")
    diagnosis: Mapped[str]
    probability: Mapped[float]
    high_confidence: Mapped[bool]
    withdrawn: Mapped[bool] = mapped_column(default=False)
    """The AI's answer has changed since, so nobody else is shown the case."""


class Trial(Base):
    """One reader's turn at one case. Each of its two answers is written once."""

    __tablename__ = "trials"
    __table_args__ = (UniqueConstraint("round_case_id", "user_id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    round_case_id: Mapped[int] = belongs_to("round_cases")
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), index=True)
    position: Mapped[int]
    explained: Mapped[bool]
    before: Mapped[str | None]
    before_confident: Mapped[bool | None]
    before_at: Mapped[datetime | None]
    after: Mapped[str | None]
    after_confident: Mapped[bool | None]
    after_at: Mapped[datetime | None]
