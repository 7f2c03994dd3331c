"""Getting deleted rows out of the database's own files."""

from sqlalchemy.exc import OperationalError

from niceai.store.database import Database
from niceai.store.tables import Base


def scrub(database: Database) -> bool:
    """Rewrite the database without its free space. False if something stood in the way.

    Call it outside any transaction. PostgreSQL's write-ahead log is its administrator's to clear.
    """
    try:
        with database.engine.connect() as connection:
            if database.is_sqlite:
                connection.exec_driver_sql("VACUUM")
                # Until it is cut to nothing, the log holds earlier versions of every changed page.
                return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]
            connection.execution_options(isolation_level="AUTOCOMMIT")
            for table in Base.metadata.sorted_tables:
                name = connection.dialect.identifier_preparer.format_table(table)
                # The planner's statistics keep samples of each column's values.
                connection.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {name}")
    except OperationalError:
        return False
    return True
