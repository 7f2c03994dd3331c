"""Copy a whole study from one database to an empty one, SQLite or PostgreSQL either way."""

from pathlib import Path

from sqlalchemy import JSON, URL, Connection, MetaData, Table, func, select, text

from niceai.errors import UserError
from niceai.store import migrations
from niceai.store.database import Database

# A copy must not let an old cookie in, nor have a meeting in session.
_LEFT_BEHIND = (
    "alembic_version",
    "sign_ins",
    "sign_in_attempts",
    "invitations",
    "meetings",
    "attendees",
)


def sqlite_file(path: Path) -> Database:
    return Database(URL.create("sqlite", database=str(path)))


def copy(source: Database, target: Database) -> None:
    """As the source was at one moment, in the format that it has, all or nothing."""
    with source.read() as session:
        origin = session.connection()
        found = migrations.revision(origin)
        if found is None:
            raise UserError("The database to copy holds no study.")
        migrations.require_known(found)
        migrations.upgrade(target, found, then=lambda new: _copy_rows(origin, new))


def _copy_rows(source: Connection, target: Connection) -> None:
    theirs = _tables(source)
    # The target has just been given a secret of its own.
    target.execute(text("DELETE FROM settings"))
    for name, table in _tables(target).items():
        rows = source.execute(select(theirs[name]), execution_options={"yield_per": 1000})
        for some in rows.mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in some])
        if "id" in table.c and table.c.id is table.autoincrement_column:
            _continue_ids(target, name, _last_id(source, theirs[name]))


def _tables(connection: Connection) -> dict[str, Table]:
    """Read from the database, since an older format has other tables than today's classes."""
    metadata = MetaData()
    metadata.reflect(connection)
    for table in metadata.tables.values():
        for column in table.c:
            if isinstance(column.type, JSON):
                column.type.none_as_null = True
    return {t.name: t for t in metadata.sorted_tables if t.name not in _LEFT_BEHIND}


def _last_id(connection: Connection, table: Table) -> int:
    """The last id given out, which may be that of an erased row."""
    given = (
        "SELECT seq FROM sqlite_sequence WHERE name = :name"
        if connection.dialect.name == "sqlite"
        else "SELECT pg_sequence_last_value(pg_get_serial_sequence(:name, 'id'))"
    )
    return max(
        connection.scalar(text(given), {"name": table.name}) or 0,
        connection.scalar(select(func.max(table.c.id))) or 0,
    )


def _continue_ids(connection: Connection, name: str, last: int) -> None:
    statements = (
        (
            "DELETE FROM sqlite_sequence WHERE name = :name",
            "INSERT INTO sqlite_sequence VALUES (:name, :last)",
        )
        if connection.dialect.name == "sqlite"
        else ("SELECT setval(pg_get_serial_sequence(:name, 'id'), :last)",)
    )
    for statement in statements if last else ():
        connection.execute(text(statement), {"name": name, "last": last})
