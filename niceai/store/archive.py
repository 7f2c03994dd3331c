"""A backup is one zip file: the database as SQLite, the original images and the models."""

import glob
import hashlib
import json
import shutil
import tempfile
import zlib
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from sqlalchemy import inspect, text

from niceai.errors import UserError
from niceai.progress import Progress, silent
from niceai.store import files, migrations, transfer
from niceai.store.database import Database
from niceai.store.files import SQLITE_FILE, WorkspaceFolder


def pack(
    database: Database, layout: WorkspaceFolder, file: Path, progress: Progress = silent
) -> list[str]:
    """Write a backup, and read it back. Gives a line for each fault of the workspace.

    A file that is missing or altered does not stop it, since the rest is still worth having.
    """
    progress("Copying the database", 0.0)
    faults = [f"The database is damaged: {fault}." for fault in database.faults()]
    layout.cache.mkdir(exist_ok=True)
    with (
        tempfile.TemporaryDirectory(dir=layout.cache) as scratch,
        files.replacing(file, prefix=f".{file.name}.") as stream,
    ):
        snapshot = transfer.sqlite_file(Path(scratch, SQLITE_FILE))
        transfer.copy(database, snapshot)
        expected = _digests(snapshot, layout)
        snapshot.engine.dispose()
        # Files are stored before the rows that name them, so the snapshot's are all there.
        models = [p for p in layout.models.rglob("*") if p.is_file() and p.suffix != files.PARTIAL]
        paths = list(dict.fromkeys([*expected, *models]))
        with ZipFile(stream, "w", strict_timestamps=False) as archive:
            archive.write(Path(scratch, SQLITE_FILE), SQLITE_FILE, ZIP_DEFLATED, compresslevel=1)
            for number, path in enumerate(paths):
                progress("Copying images and models", 0.9 * number / len(paths))
                name = path.relative_to(layout.folder).as_posix()
                try:
                    content = path.read_bytes()
                except FileNotFoundError:
                    faults += [f"{name} is missing."] if path in expected else []
                    continue
                if path in expected and hashlib.sha256(content).hexdigest() != expected[path]:
                    faults.append(f"{name} is altered.")
                archive.writestr(name, content)
        progress("Checking what was written", 0.9)
        stream.flush()
        with ZipFile(stream) as written:
            if damaged := written.testzip():
                raise UserError(f"No backup was kept: {damaged} did not read back as written.")
    return faults


def remove_half_written(file: Path) -> None:
    """Delete what a killed `pack` left of this backup."""
    for path in file.parent.glob(f".{glob.escape(file.name)}.*{files.PARTIAL}"):
        path.unlink(missing_ok=True)


def is_backup(file: Path) -> bool:
    """Whether this is a zip file with a study in it."""
    try:
        with ZipFile(file) as archive:
            return SQLITE_FILE in archive.namelist()
    except (BadZipFile, OSError):
        return False


def _digests(snapshot: Database, layout: WorkspaceFolder) -> dict[Path, str]:
    """The SHA-256 that each file should have. In plain SQL, as the format may be an older one."""
    with snapshot.read() as session:
        images = session.scalars(text("SELECT sha256 FROM images"))
        expected = {layout.originals.path(sha256): sha256 for sha256 in images}
        for folder, network, digests in session.execute(
            text("SELECT folder, network, digests FROM models")
        ):
            expected[layout.network(network)] = network
            expected |= {layout.models / folder / n: d for n, d in json.loads(digests).items()}
        if inspect(session.connection()).has_table("finders"):
            for pair in session.execute(text("SELECT heads, network FROM finders")):
                expected |= {layout.network(digest): digest for digest in pair}
    return expected


def unpack(
    file: Path, database: Database, layout: WorkspaceFolder, progress: Progress = silent
) -> None:
    """Into an empty database, which is filled last, so that a restart can run this again."""
    try:
        with ZipFile(file) as archive:
            if SQLITE_FILE not in archive.namelist():
                raise UserError(f"{file} is not a niceAI backup.")
            shutil.rmtree(layout.restoring, ignore_errors=True)
            saved = transfer.sqlite_file(Path(archive.extract(SQLITE_FILE, layout.restoring)))
            with saved.read() as session:
                migrations.require_known(migrations.revision(session.connection()))
            _unpack_files(archive, layout, progress)
    except (BadZipFile, zlib.error) as error:
        raise UserError(f"{file} is damaged, or not a niceAI backup: {error}") from error
    progress("Restoring the database", 1.0)
    transfer.copy(saved, database)
    saved.engine.dispose()
    shutil.rmtree(layout.restoring)


def _unpack_files(archive: ZipFile, layout: WorkspaceFolder, progress: Progress) -> None:
    members = [m for m in archive.infolist() if m.filename != SQLITE_FILE and not m.is_dir()]
    for number, member in enumerate(members):
        progress("Restoring images and models", number / len(members))
        path = (layout.folder / member.filename).resolve()
        if not {layout.originals.folder, layout.models}.intersection(path.parents):
            raise UserError(f"No niceAI backup holds a file such as {member.filename}.")
        with archive.open(member) as source, files.replacing(path) as target:
            shutil.copyfileobj(source, target)
