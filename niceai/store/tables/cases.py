"""Datasets, images and clips, and cases."""

from datetime import date, datetime
from typing import Any

from sqlalchemy import ForeignKey, Index, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from niceai.box import Box
from niceai.store.tables.base import Base, HasBox, new_alias, now
from niceai.store.tables.patients import Lesion

_UNCHECKED = text("lettering IS NULL")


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
    __table_args__ = (
        Index("ix_images_unchecked", "id", sqlite_where=_UNCHECKED, postgresql_where=_UNCHECKED),
    )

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
    lettering: Mapped[dict[str, Any] | None]
    """What the check for lettering found, without any text that it read. None until it has run."""
    clip: Mapped[dict[str, Any] | None]
    """A clip's number of frames, its rate and the part that is kept. None for a still."""


class Case(HasBox, Base):
    """One view of one lesion: an image, its light and the box that came with it."""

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
    lesion_pk: Mapped[int] = mapped_column(ForeignKey("lesions.id"), index=True)
    lesion: Mapped[Lesion] = relationship()
    id_tells_patient: Mapped[bool] = mapped_column(default=False)
    """`case_id` may hold a patient's id or name, so it is shown only with patient ids."""
    box_origin: Mapped[str] = mapped_column(default="imported")
    """imported, drawn, or accepted: the polyp finder's, and confirmed by somebody."""
    frame: Mapped[int | None]
    """In a clip, the frame that the box is on."""
    light: Mapped[str | None]
    exam_date: Mapped[date | None]
    extra: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """Other imported columns that are neither the lesion's nor the patient's."""
    corrected: Mapped[Any] = mapped_column(default=list)
    """The names of the details that somebody set by hand, its lesion's and patient's included."""
    excluded: Mapped[str | None]
    """The coordinator's reason for leaving the case out."""
    created_at: Mapped[datetime] = mapped_column(default=now)

    @property
    def given_box(self) -> Box | None:
        """The box, if readers may be given it: never one of the polyp finder's."""
        return None if self.box_origin == "accepted" else self.box
