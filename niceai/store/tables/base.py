"""What all tables share."""

import secrets
from datetime import UTC, datetime
from typing import Any, ClassVar

from sqlalchemy import JSON, DateTime, Dialect, Double, ForeignKey, MetaData, Text, TypeDecorator
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from niceai.box import Box
from niceai.nice import CATEGORIES

_ALIAS_SIGNS = "23456789BCDFGHJKMNPQRSTVWXYZ"


def now() -> datetime:
    return datetime.now(UTC)


def new_alias() -> str:
    """A name that says nothing. Its first letter stops a spreadsheet reading it as a number."""
    base = len(_ALIAS_SIGNS)
    number = secrets.randbelow(base**9)
    return "P" + "".join(_ALIAS_SIGNS[number // base**place % base] for place in range(9))


def belongs_to(table: str, **options: Any) -> Any:
    """An indexed foreign key whose row goes when its owner does."""
    options.setdefault("index", not options.get("primary_key", False))
    return mapped_column(ForeignKey(f"{table}.id", ondelete="CASCADE"), **options)


class UtcTime(TypeDecorator[datetime]):
    """SQLite keeps no time zone, so both databases hold UTC without one."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class StorableText(TypeDecorator[str]):
    """PostgreSQL takes no NUL, and neither database half an emoji; a read must not fail on one."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "").encode(errors="replace").decode()


class Base(DeclarativeBase):
    # Migrations can only alter a constraint that has the same name on both databases.
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(column_0_label)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ck": "ck_%(table_name)s_%(constraint_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: StorableText,
        float: Double,
        datetime: UtcTime,
        Any: JSON(none_as_null=True),
        dict[str, Any]: JSON(none_as_null=True),
    }


class HasBox:
    x: Mapped[int | None]
    y: Mapped[int | None]
    width: Mapped[int | None]
    height: Mapped[int | None]

    @property
    def box(self) -> Box | None:
        if self.x is None or self.y is None or self.width is None or self.height is None:
            return None
        return Box(self.x, self.y, self.width, self.height)

    @box.setter
    def box(self, box: Box | None) -> None:
        self.x, self.y, self.width, self.height = box or (None, None, None, None)


class HasGrades:
    surface_type1: Mapped[int | None]
    surface_type2: Mapped[int | None]
    vessel_type1: Mapped[int | None]
    vessel_type2: Mapped[int | None]
    color_type1: Mapped[int | None]
    color_type2: Mapped[int | None]

    @property
    def grades(self) -> dict[str, int | None]:
        return {category: getattr(self, category) for category in CATEGORIES}
