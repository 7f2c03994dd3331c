"""A workspace is one study: a folder with the database, the images and the models."""

import os
from contextlib import AbstractContextManager
from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError, DatabaseError
from sqlalchemy.orm import Session

from niceai.errors import UserError
from niceai.store import archive, migrations
from niceai.store.broadcast import Broadcast
from niceai.store.database import Database
from niceai.store.database import DatabaseUnavailable as DatabaseUnavailable
from niceai.store.files import SQLITE_FILE, WorkspaceFolder
from niceai.store.privacy import is_private as is_private
from niceai.store.privacy import keep_private
from niceai.store.tables import Backup

DATABASE_SETTING = "database-url"


class Study(WorkspaceFolder):
    def __init__(self, folder: Path) -> None:
        """Touches nothing on disk: use `open_study`."""
        super().__init__(folder)
        self.database = Database(_database_url(self.folder))
        self.broadcast = Broadcast(self.database)

    def read(self) -> AbstractContextManager[Session]:
        return self.database.read()

    def write(self) -> AbstractContextManager[Session]:
        return self.database.write()

    def close(self) -> None:
        self.broadcast.close()
        self.database.engine.dispose()


def default_folder() -> Path:
    return Path(os.environ.get("NICEAI_WORKSPACE") or "workspace")


def open_study(folder: Path, *, create: bool = True) -> Study:
    """Open a workspace, and upgrade it after a backup if it is in an older format.

    With `create`, an empty or missing folder gets a new study.
    """
    study = Study(folder)
    found = stored_format(study)
    if found is None:
        if study.restoring.exists():
            raise UserError(f"A restore into {folder} did not finish. Run it again.")
        if any(
            any(part.glob("*")) for part in (study.originals.folder, study.models, study.backups)
        ):
            raise UserError(
                f"The database of {folder} is missing or empty, although its other files are "
                "there. Put the database back, or run `niceai restore` with the last backup."
            )
        if not create:
            raise UserError(
                f"There is no study in {folder.resolve()}. Name its folder with --workspace, or "
                "start one with `niceai serve` or `niceai import cases`."
            )
    make_private(folder)
    migrations.require_known(found)
    if found != migrations.known_revisions()[-1]:
        saved = [] if found is None else [_back_up(study, found)]
        migrations.upgrade(study.database)
        with study.write() as session:
            session.add_all(saved)
    return study


def _back_up(study: Study, stored: str) -> Backup:
    file = study.new_backup(f"format-{stored}")
    with study.lock("backup"):
        faults = archive.pack(study.database, study, file)
    return Backup(path=str(file), state="faulty" if faults else "whole")


def stored_format(study: Study) -> str | None:
    """None where there is no study yet."""
    file = study.folder / SQLITE_FILE
    # Connecting would make the file, and drop a log that may be all that is left of it.
    if study.database.is_sqlite and not (file.is_file() and file.stat().st_size):
        return None
    try:
        with study.read() as session:
            return migrations.revision(session.connection())
    except DatabaseError as error:
        raise UserError(
            f"The database of {study.folder} is damaged ({error.orig}). Restore a backup."
        ) from error


def make_private(folder: Path) -> None:
    """Make the folder if need be, for its owner alone. Somebody's own folder is left as it is."""
    if folder.is_file():
        raise UserError(f"{folder} is a file, not a workspace folder.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    names = {path.name for path in folder.iterdir() if not path.name.startswith(".")}
    ours = {"lost+found", "images", "models", "cache", "backups", "restoring"}
    if names - ours and not any(name.startswith((SQLITE_FILE, DATABASE_SETTING)) for name in names):
        raise UserError(f"{folder} holds other files and no study. Choose a new or empty folder.")
    keep_private(folder)


def _database_url(folder: Path) -> URL:
    # A file in the workspace, not a variable: another workspace must never reach this database.
    setting = folder / DATABASE_SETTING
    if not setting.exists():
        return URL.create("sqlite", database=str(folder / SQLITE_FILE))
    example = f"{setting} must hold one line such as postgresql://user:password@host/database."
    try:
        url = make_url(setting.read_text("utf-8-sig").strip())
    except (ArgumentError, ValueError) as error:
        raise UserError(example) from error
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise UserError(example)
    return url.set(drivername="postgresql+psycopg")
