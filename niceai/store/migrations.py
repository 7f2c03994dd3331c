"""Bring a database to the format that this version of niceAI writes."""

from collections.abc import Callable

from sqlalchemy import Connection, inspect

from niceai.errors import UserError
from niceai.paths import MIGRATIONS
from niceai.store.database import Database


def known_revisions() -> list[str]:
    """Oldest first. Read from the file names, since importing Alembic slows every start."""
    return sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))


def revision(connection: Connection) -> str | None:
    """None for an empty database."""
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def require_known(found: str | None) -> None:
    known = known_revisions()
    if found is not None and found not in known:
        raise UserError(
            f"This study was saved by a newer niceAI (format {found}; this one reads up to "
            f"{known[-1]}). Upgrade niceAI to open it. Nothing was changed."
        )


def upgrade(
    database: Database, target: str = "head", then: Callable[[Connection], None] | None = None
) -> None:
    """In one transaction with `then`, so a killed process leaves the old format whole."""
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with database.connect() as connection:
        if database.is_sqlite:
            # SQLite alters a table by copying and dropping it, which would cascade.
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        database.take_turn(connection)
        config.attributes["connection"] = connection
        try:
            command.upgrade(config, target)
            if then:
                then(connection)
            connection.commit()
        finally:
            connection.invalidate()
