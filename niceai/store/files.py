"""Files that are whole or absent, and where each lies in a workspace."""

import hashlib
import os
import tempfile
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Literal

from filelock import BaseFileLock, FileLock, Timeout

from niceai.errors import UserError

PARTIAL = ".partial"
SQLITE_FILE = "study.sqlite"


@contextmanager
def replacing(path: Path, *, durable: bool = True, prefix: str = ".") -> Iterator[IO[bytes]]:
    """A file, readable by its owner only, that takes its name once it is complete.

    Until then its name starts with `prefix`, by which what a killed process left can be found.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, name = tempfile.mkstemp(PARTIAL, prefix, path.parent)
    try:
        with os.fdopen(handle, "w+b") as file:
            yield file
            file.flush()
            if durable:
                os.fsync(handle)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
    if durable:
        sync(path.parent)


def sync(path: Path) -> None:
    """Wait until a file's bytes, or the names in a folder, are on disk."""
    if os.name == "posix" or not path.is_dir():
        handle = os.open(path, os.O_RDONLY if os.name == "posix" else os.O_RDWR)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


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

    def listed(self) -> set[str]:
        """The name of every file here. For many images, this is quicker than asking for each."""
        return {name for _, _, names in os.walk(self.folder, followlinks=True) for name in names}

    def put(self, data: bytes) -> str:
        """Store these bytes, mending a stored copy that has been altered. `sync` must follow."""
        sha256 = hashlib.sha256(data).hexdigest()
        path = self.path(sha256)
        if not path.exists() or digest(path) != sha256:
            write(path, data, durable=False)
        return sha256

    def sync(self, sha256s: Collection[str]) -> None:
        """Wait until these are on disk. That is several times quicker for many at once."""
        folders = {self.path(sha256).parent for sha256 in sha256s}
        above = [self.folder, self.folder.parent] if folders else []
        # The threads mostly wait for the disk, which serves several waits with one flush.
        with ThreadPoolExecutor(8) as pool:
            paths = [*map(self.path, sha256s), *folders, *above]
            for start in range(0, len(paths), 1000):
                list(pool.map(sync, paths[start : start + 1000]))

    def remove_all_but(self, sha256s: Collection[str]) -> None:
        """Delete every other file, half-written ones too. No import may be running."""
        for path in self.folder.glob("*/*"):
            if path.name not in sha256s:
                path.unlink(missing_ok=True)


class WorkspaceFolder:
    """The parts of a workspace's folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.originals = Originals(self.folder / "images")
        self.models = self.folder / "models"
        self.cache = self.folder / "cache"
        """What can be made again. It is not backed up, and erasing a patient empties it."""
        self.backups = self.folder / "backups"
        self.restoring = self.folder / "restoring"

    def network(self, digest: str) -> Path:
        """The file of a network's weights, which models can share."""
        return self.models / "networks" / f"{digest}.safetensors"

    def new_backup(self, what: str) -> Path:
        return self.backups / f"{datetime.now(UTC):%Y-%m-%d-%H%M%S}-{what}.zip"

    def lock(self, work: Literal["importing", "backup"]) -> BaseFileLock:
        """Held, across processes, while that work has files on disk that no row names yet."""
        return FileLock(self.folder / f".{work}.lock")

    @contextmanager
    def while_idle(self, *works: Literal["importing", "backup"]) -> Iterator[None]:
        """Keep these from starting, or raise `UserError` if one is running."""
        with ExitStack() as held:
            for work in works:
                try:
                    held.enter_context(self.lock(work).acquire(timeout=0))
                except Timeout:
                    running = {"importing": "An import", "backup": "A backup"}[work]
                    raise UserError(f"{running} is running. Try again when it ends.") from None
            yield
