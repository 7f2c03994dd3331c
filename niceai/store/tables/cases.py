"""Datasets, images and cases."""

from datetime import date, datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from niceai.store.tables.base import Base, HasBox, new_alias, now


class Dataset(Base):
    __tablename__ = "datasets"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    phase: Mapped[str] = mapped_column(default="setup")
    approved: Mapped[bool] = mapped_column(default=False)
    """A coordinator has looked at its clean images, so guests and exports may have them."""
    practice: Mapped[bool] = mapped_column(default=False)


class Image(Base):
    __tablename__ = "images"

    id: Mapped[int] = mapped_column(primary_key=True)
    sha256: Mapped[str] = mapped_column(unique=True)
    """Of the untouched original, which the image store keeps under this name."""
    alias: Mapped[str] = mapped_column(unique=True, default=new_alias)
    width: Mapped[int]
    height: Mapped[int]
    cleaning: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """How the clean copy is made from the original."""
    clean_key: Mapped[str]
    """Changes whenever the clean copy does."""
    fingerprint: Mapped[str | None]
    """A perceptual hash, for finding near-identical images."""


class Case(HasBox, Base):
    """One polyp in one image. The box is the imported one."""

    __tablename__ = "cases"
    # The audit log points at row ids, so an erased case's id is never given out again.
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    case_id: Mapped[str] = mapped_column(unique=True)
    """As imported, so it may give the diagnosis away."""
    alias: Mapped[str] = mapped_column(unique=True, default=new_alias)
    dataset_id: Mapped[int] = mapped_column(ForeignKey("datasets.id"), index=True)
    image_id: Mapped[int] = mapped_column(ForeignKey("images.id"), index=True)
    file_name: Mapped[str]
    patient_id: Mapped[str | None] = mapped_column(index=True)
    lesion_id: Mapped[str | None]
    histology: Mapped[str | None]
    """As typed."""
    histology_class: Mapped[str] = mapped_column(default="unknown")
    size_mm: Mapped[float | None]
    location: Mapped[str | None]
    morphology: Mapped[str | None]
    light: Mapped[str | None]
    exam_date: Mapped[date | None]
    extra: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """The table's other columns, which may hold anything."""
    excluded: Mapped[str | None]
    """The coordinator's reason for leaving the case out."""
    created_at: Mapped[datetime] = mapped_column(default=now)
