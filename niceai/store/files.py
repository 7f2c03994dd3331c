"""Files that are whole or absent, and where each lies in a workspace."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

PARTIAL = ".partial"
SQLITE_FILE = "study.sqlite"


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[IO[bytes]]:
    """A file, readable by its owner only, that takes its name once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, name = tempfile.mkstemp(PARTIAL, ".", path.parent)
    try:
        with os.fdopen(handle, "w+b") as file:
            yield file
            file.flush()
            if durable:
                os.fsync(handle)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
    if durable and os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def write(path: Path, data: bytes, *, durable: bool = True) -> None:
    with replacing(path, durable=durable) as file:
        file.write(data)


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Originals:
    """Images as they came, each under the SHA-256 of its bytes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, sha256: str) -> Path:
        return self.folder / sha256[:2] / sha256

    def put(self, data: bytes) -> str:
        """Store these bytes, mending a stored copy that has been altered."""
        sha256 = hashlib.sha256(data).hexdigest()
        path = self.path(sha256)
        if not path.exists() or digest(path) != sha256:
            write(path, data)
        return sha256


class Layout:
    """The parts of a workspace's folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.originals = Originals(self.folder / "images")
        self.models = self.folder / "models"
        self.cache = self.folder / "cache"
        """What can be made again. It is not backed up, and erasing a patient empties it."""
        self.backups = self.folder / "backups"
        self.restoring = self.folder / "restoring"

    def new_backup(self, what: str) -> Path:
        return self.backups / f"{datetime.now(UTC):%Y-%m-%d-%H%M%S}-{what}.zip"
