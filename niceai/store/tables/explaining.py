"""Presentations, and what clinicians thought of the explanations."""

from datetime import datetime
from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from niceai.store.tables.base import Base, belongs_to, now


class Presentation(Base):
    __tablename__ = "presentations"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)


class Slide(Base):
    __tablename__ = "slides"

    presentation_id: Mapped[int] = belongs_to("presentations", primary_key=True)
    case_pk: Mapped[int] = belongs_to("cases", primary_key=True, index=True)
    position: Mapped[int]


class Feedback(Base):
    """One user's latest opinion of one model's explanation of one case."""

    __tablename__ = "feedback"

    case_pk: Mapped[int] = belongs_to("cases", primary_key=True)
    user_id: Mapped[int] = belongs_to("users", primary_key=True)
    model: Mapped[str] = mapped_column(primary_key=True)
    convincing: Mapped[bool]
    comment: Mapped[str]
    features: Mapped[Any]
    """The names of the features that the explanation gave as its reasons at the time."""
    created_at: Mapped[datetime] = mapped_column(default=now)
