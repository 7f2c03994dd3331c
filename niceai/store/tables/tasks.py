"""Each reader's queue."""

from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from niceai.store.tables.base import Base, belongs_to


class Task(Base):
    """One showing of a case to a reader. It follows the case from dataset to dataset."""

    __tablename__ = "tasks"
    __table_args__ = (UniqueConstraint("user_id", "case_pk", "dealt_as"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    token: Mapped[str] = mapped_column(unique=True)
    """All that the browser knows the case by. A repeat has another, and so has every reader."""
    user_id: Mapped[int] = belongs_to("users", index=False)
    case_pk: Mapped[int] = belongs_to("cases")
    dealt_as: Mapped[str]
    kind: Mapped[str]
    """The kind of read it gives: as dealt, unless a case's repeat was answered first."""
    position: Mapped[int]
    """A repeat has that of the task that it follows."""
    skipped: Mapped[bool] = mapped_column(default=False)
    handed_on: Mapped[bool] = mapped_column(default=False)
    """Shared out to somebody else since. It stays, because a read of it may be on its way."""
