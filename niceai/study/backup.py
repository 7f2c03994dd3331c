"""A backup is one zip file: the database as SQLite, the original images and the models."""

import shutil
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from sqlalchemy import text

from niceai.errors import UserError
from niceai.paths import MIGRATIONS
from niceai.progress import Progress, silent
from niceai.store import files, migrations, transfer
from niceai.store.tables import Backup, now
from niceai.study import access, audit
from niceai.study.actor import Actor, require_coordinator
from niceai.study.blinding import EVERYTHING
from niceai.study.workspace import RESTORING, SQLITE_FILE, Study, make_private, stored_format

FOLDER = "backups"


def save(study: Study, user: Actor, file: Path, *, progress: Progress = silent) -> int:
    """Returns how many images were missing from the workspace."""
    _require_everything(study, user)
    if file.exists():
        raise UserError(f"{file} exists already. Choose another name.")
    missing = _write(study, file, progress)
    with study.write() as session:
        session.add(Backup(path=str(file.resolve())))
        audit.record(session, user, "backup made")
    return missing


def save_in_workspace(study: Study, user: Actor, *, progress: Progress = silent) -> None:
    """The job behind the button. It shows nothing, so a blinded coordinator can start it."""
    if missing := save(study, user, _dated(study, "backup"), progress=progress):
        raise UserError(f"Saved without {missing} missing images. Run `niceai check`.")


def before_migration(study: Study, found: str, folder: Path) -> None:
    _write(study, _dated(study, f"format-{found}"), silent, folder)


def kept(study: Study, user: Actor) -> dict[str, int]:
    """The backups inside the workspace, newest first, with their sizes in bytes."""
    require_coordinator(user, "list the backups")
    paths = sorted((study.folder / FOLDER).glob("*.zip"), reverse=True)
    return {path.name: path.stat().st_size for path in paths}


def may_take(study: Study, user: Actor, name: str) -> None:
    """Raises as `take` would, and records nothing."""
    if name not in kept(study, user):
        raise UserError(f"There is no backup {name}.")
    if held := [v for v in access.views(study, user).values() if not v.allows(*EVERYTHING)]:
        raise access.HeldBack(held, sorted(EVERYTHING))


def take(study: Study, user: Actor, name: str) -> Path:
    """A kept backup, to download."""
    may_take(study, user, name)
    _require_everything(study, user)
    with study.write() as session:
        session.add(Backup(path=f"{name}, downloaded by {user.name}"))
        audit.record(session, user, "backup downloaded", after=name)
    return study.folder / FOLDER / name


def restore(file: Path, folder: Path, *, progress: Progress = silent) -> None:
    """Into a workspace without a study. The database comes last, so a restart can run it again."""
    make_private(folder)
    study = Study(folder)
    if stored_format(study) is not None:
        raise UserError(f"{folder} holds a study already. Restore into a new --workspace.")
    staging = folder / RESTORING
    try:
        with ZipFile(file) as archive:
            if SQLITE_FILE not in archive.namelist():
                raise UserError(f"{file} is not a niceAI backup.")
            shutil.rmtree(staging, ignore_errors=True)
            saved = transfer.sqlite_file(Path(archive.extract(SQLITE_FILE, staging)))
            with saved.read() as session:
                migrations.require_known(migrations.revision(session.connection()))
            _unpack(archive, study, progress)
    except (BadZipFile, zlib.error) as error:
        raise UserError(f"{file} is damaged, or not a niceAI backup: {error}") from error
    progress("Restoring the database", 1.0)
    transfer.copy(saved, study.database)
    saved.engine.dispose()
    study.close()
    shutil.rmtree(staging)


def _require_everything(study: Study, user: Actor) -> None:
    require_coordinator(user, "take a backup")
    access.require(study, user, access.views(study, user), *EVERYTHING)


def _dated(study: Study, what: str) -> Path:
    return study.folder / FOLDER / f"{now():%Y-%m-%d-%H%M%S}-{what}.zip"


def _write(study: Study, file: Path, progress: Progress, folder: Path = MIGRATIONS) -> int:
    progress("Copying the database", 0.0)
    study.cache.mkdir(exist_ok=True)
    with (
        tempfile.TemporaryDirectory(dir=study.cache) as scratch,
        files.replacing(file) as stream,
        ZipFile(stream, "w", strict_timestamps=False) as archive,
    ):
        snapshot = transfer.sqlite_file(Path(scratch) / SQLITE_FILE)
        transfer.copy(study.database, snapshot, folder)
        with snapshot.read() as session:
            hashes = session.scalars(text("SELECT sha256 FROM images")).all()
        snapshot.engine.dispose()
        archive.write(Path(scratch) / SQLITE_FILE, SQLITE_FILE, ZIP_DEFLATED, compresslevel=1)
        # Files are stored before the rows that name them, so the snapshot's are all there.
        images = [study.originals.path(sha256) for sha256 in hashes]
        models = [p for p in study.models.rglob("*") if p.is_file() and p.suffix != files.PARTIAL]
        for number, path in enumerate(paths := images + models):
            progress("Copying images and models", number / len(paths))
            with suppress(FileNotFoundError):
                archive.write(path, path.relative_to(study.folder))
    return sum(not path.exists() for path in images)


def _unpack(archive: ZipFile, study: Study, progress: Progress) -> None:
    members = [m for m in archive.infolist() if m.filename != SQLITE_FILE and not m.is_dir()]
    for number, member in enumerate(members):
        progress("Restoring images and models", number / len(members))
        path = (study.folder / member.filename).resolve()
        if not {study.originals.folder, study.models}.intersection(path.parents):
            raise UserError(f"No niceAI backup holds a file such as {member.filename}.")
        with archive.open(member) as source, files.replacing(path) as target:
            shutil.copyfileobj(source, target)
