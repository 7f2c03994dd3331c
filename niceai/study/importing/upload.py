"""Files on their way in, each image checked once."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Final, TypeVar

from niceai.batches import usable_cores
from niceai.box import Box
from niceai.formats import case_files
from niceai.formats.bundle import Bundle
from niceai.formats.case_files import CaseContents
from niceai.formats.questions import ImportAnswers
from niceai.formats.records import StatedBox
from niceai.imaging.clip import Clip
from niceai.imaging.decode import BadImage, SeveralPictures, check_file_size
from niceai.imaging.inspecting import inspect_any
from niceai.progress import Progress

T = TypeVar("T")

_BATCH: Final = 128


@dataclass(frozen=True, slots=True)
class Scan:
    """An image file that decoded. Only these few facts are kept, never its pixels."""

    sha256: str
    width: int
    height: int
    orientation: int = 1
    fingerprint: str | None = None
    patient_id: str | None = None
    stretch: tuple[float, float] = (1, 1)
    """How much wider and higher it was made, to give it square pixels."""
    clip: Clip | None = None

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    def frame_named(self, cell: str | None, *, trimmed: bool) -> int | None:
        """The frame of a clip that a row's box is on. Raises ValueError for one that will not do.

        With `trimmed`, the row counts from the start of the part that is kept, as exports do.
        """
        if self.clip is None:
            return None
        if not cell:
            raise ValueError("its box is on a clip, so a column called frame must say where")
        number, start = cell.removesuffix(".0"), self.clip.first if trimmed else 0
        if not (number.isdecimal() and len(number) < 10 and start + int(number) in self.clip.kept):
            kept = f"{self.clip.first - start} to {self.clip.last - start}"
            raise ValueError(f'the frame "{cell}" is not one of the clip\'s, which are {kept}')
        return start + int(number)

    def place(self, stated: StatedBox) -> Box:
        """A file's box on the image as it is shown. Raises ValueError if it is not on it."""
        across, down = (1, 1) if stated.image_size == self.size else self.stretch
        box = stated.on(round(self.width / across), round(self.height / down), self.orientation)
        return Box.from_corners(box.x * across, box.y * down, box.right * across, box.bottom * down)


@dataclass(frozen=True)
class SplitFile:
    """A file that holds several. Each is imported in its place, under one of `names`."""

    sha256: str
    names: tuple[str, ...]
    note: str


class Upload:
    """Remembers what it has checked, so a preview and the import after it decode an image once."""

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.scans: dict[str, Scan | SplitFile | str] = {}
        """By file: the facts, or why it is no image, in words that follow its name."""
        self._pictures: dict[str, bytes] = {}
        self._read: tuple[object, CaseContents, ImportAnswers] | None = None

    @classmethod
    def of_path(cls, path: Path) -> "Upload":
        """For the command line: a table here may name any file on this machine."""
        return cls(Bundle.of_path(path))

    @classmethod
    def of_files(cls, contents: Mapping[str, bytes]) -> "Upload":
        """For the browser: nothing outside these files can be reached."""
        return cls(Bundle.of_files(contents))

    def contents(self, columns: Mapping[str, str], answers: ImportAnswers) -> CaseContents:
        """The cases. They are read again only when something else is said of them."""
        said = (dict(columns), dict(answers.given))
        if not self._read or self._read[0] != said:
            own = ImportAnswers(answers.given)
            self._read = said, case_files.read(self.bundle, columns, own), own
        answers.asked.update(self._read[2].asked)
        return self._read[1]

    def scan(self, names: Iterable[str], progress: Progress) -> None:
        new = [name for name in dict.fromkeys(names) if name not in self.scans]
        scans = in_threads(self._scan, new, "Checking the images", progress)
        self.scans.update(zip(new, scans, strict=True))

    def notes(self, names: Iterable[str]) -> list[str]:
        """What became of the files with several pictures. Their names may tell the diagnosis."""
        several = [(n, s) for n in set(names) if isinstance(s := self.scans[n], SplitFile)]
        return sorted({each.note.replace(name, "A file") for name, each in several})[:5]

    def original(self, name: str) -> bytes:
        return self._pictures.get(name) or self.bundle.read(name)

    def _scan(self, name: str) -> Scan | SplitFile | str:
        try:
            check_file_size(self.bundle.size(name), name)
            content = self.bundle.read(name)
            try:
                return _scan(content, name)
            except SeveralPictures:
                return self._split(content, name)
        except BadImage as error:
            return error.reason
        except OSError as error:
            return f"cannot be read ({error.strerror})"

    def _split(self, content: bytes, name: str) -> SplitFile:
        from niceai.imaging.stills import stills  # Late: it loads the video decoder.

        found = stills(content, name)
        self._pictures.update(found.pictures)
        for each, png in found.pictures.items():
            self.scans[each] = replace(_scan(png, each), patient_id=found.patient_id)
        return SplitFile(hashlib.sha256(content).hexdigest(), tuple(found.pictures), found.note)


def _scan(content: bytes, name: str) -> Scan:
    seen = inspect_any(content, name)
    sha256, looks = hashlib.sha256(content).hexdigest(), seen.fingerprint
    size = seen.width, seen.height
    return Scan(sha256, *size, seen.orientation, looks, seen.patient_id, seen.stretch, seen.clip)


def in_threads(
    work: Callable[[str], T], items: Sequence[str], step: str, progress: Progress
) -> Iterator[T]:
    """In order, and a batch at a time: memory stays level, and `progress` can cancel."""
    with ThreadPoolExecutor(usable_cores()) as pool:
        for start in range(0, len(items), _BATCH):
            progress(step, start / len(items))
            yield from pool.map(work, items[start : start + _BATCH])
