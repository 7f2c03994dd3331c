"""What the logistic-regression study measures and finds."""

from datetime import datetime
from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from niceai.store.tables.base import Base, belongs_to, now


class CropFeatures(Base):
    """The 2D feature families of one case."""

    __tablename__ = "crop_features"

    case_pk: Mapped[int] = belongs_to("cases", primary_key=True)
    measured_on: Mapped[str]
    """The clean copy, the box and the version of the definitions."""
    vector: Mapped[bytes]
    """Little-endian doubles."""


class LogisticRun(Base):
    """Totals only: nothing here is about one case."""

    __tablename__ = "logistic_runs"

    id: Mapped[int] = mapped_column(primary_key=True)
    source: Mapped[dict[str, Any]]
    protocol: Mapped[str]
    grid: Mapped[str | None]
    notes: Mapped[Any] = mapped_column(default=list)
    findings: Mapped[dict[str, Any] | None]
    """As far as the run has got."""
    finished: Mapped[bool] = mapped_column(default=False)
    contest: Mapped[dict[str, Any] | None]
    """The last comparison of two models on the same source."""
    started_at: Mapped[datetime] = mapped_column(default=now)
