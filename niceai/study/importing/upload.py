"""Files on their way in: checking every image, and storing the originals."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Final, TypeVar

from filelock import FileLock
from sqlalchemy import select

from niceai.errors import UserError
from niceai.formats.bundle import Bundle
from niceai.imaging.decode import BadImage, check_file_size, inspect
from niceai.imaging.duplicates import fingerprint
from niceai.progress import Progress
from niceai.store import files
from niceai.store.tables import Image
from niceai.study.workspace import Study

T = TypeVar("T")

_BATCH: Final = 128
_THREADS: Final = min(os.cpu_count() or 1, 8)


@dataclass(frozen=True, slots=True)
class Scan:
    """An image file that decoded. Only these few facts are kept, never its pixels."""

    sha256: str
    width: int
    height: int
    orientation: int = 1
    fingerprint: str | None = None
    patient_id: str | None = None


class Upload:
    """Remembers what it has checked, so a preview and the import after it decode an image once."""

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.scans: dict[str, Scan | str] = {}
        """By file: the facts, or why it is no image, in words that follow its name."""

    @classmethod
    def of_path(cls, path: Path) -> "Upload":
        """For the command line: a table here may name any file on this machine."""
        return cls(Bundle.of_path(path))

    @classmethod
    def of_files(cls, contents: Mapping[str, bytes]) -> "Upload":
        """For the browser: nothing outside these files can be reached."""
        return cls(Bundle.of_files(contents))

    def scan(self, names: Iterable[str], progress: Progress) -> None:
        new = [name for name in dict.fromkeys(names) if name not in self.scans]
        scans = _in_threads(self._scan, new, "Checking the images", progress)
        self.scans.update(zip(new, scans, strict=True))

    def _scan(self, name: str) -> Scan | str:
        try:
            check_file_size(self.bundle.size(name), name)
            content = self.bundle.read(name)
            seen = inspect(content, name)
        except BadImage as error:
            return error.reason
        except OSError as error:
            return f"cannot be read ({error.strerror})"
        sha256 = hashlib.sha256(content).hexdigest()
        looks = fingerprint(seen.glimpse)
        return Scan(sha256, seen.width, seen.height, seen.orientation, looks, seen.patient_id)


@contextmanager
def storing(
    study: Study, upload: Upload, names: Mapping[str, str], progress: Progress
) -> Iterator[None]:
    """Put these files, given by their SHA-256, on disk before the block that records them.

    One import stores at a time. It lists its files first, so those that never get a row are
    removed again: at once after an error, and by the next import after a kill.
    """

    def store(sha256: str) -> None:
        content = upload.bundle.read(names[sha256])
        if hashlib.sha256(content).hexdigest() != sha256:
            raise UserError(f"{names[sha256]} changed during the import. Nothing was imported.")
        study.originals.put(content)

    journal = study.folder / ".importing"
    with FileLock(study.folder / ".importing.lock"):
        _remove_unrecorded(study, journal)
        try:
            files.write(journal, "\n".join(names).encode())
            for _ in _in_threads(store, list(names), "Storing them", progress):
                pass
            study.originals.sync(names)
            yield
        except OSError as error:
            raise UserError(f"Nothing was imported: {error.strerror}.") from error
        finally:
            _remove_unrecorded(study, journal)


def _remove_unrecorded(study: Study, journal: Path) -> None:
    if not journal.exists():
        return
    with study.read() as session:
        strays = set(journal.read_text().split()) - set(session.scalars(select(Image.sha256)))
    for path in map(study.originals.path, strays):
        path.unlink(missing_ok=True)
    for folder in {study.originals.path(sha256).parent for sha256 in strays}:
        for path in folder.glob(f"*{files.PARTIAL}"):
            path.unlink(missing_ok=True)
    journal.unlink()


def _in_threads(
    work: Callable[[str], T], items: Sequence[str], step: str, progress: Progress
) -> Iterator[T]:
    """In order, and a batch at a time: memory stays level, and `progress` can cancel."""
    with ThreadPoolExecutor(_THREADS) as pool:
        for start in range(0, len(items), _BATCH):
            progress(step, start / len(items))
            yield from pool.map(work, items[start : start + _BATCH])
