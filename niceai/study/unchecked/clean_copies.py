"""Clean copies of stored images. The study keeps an original and how to clean it.

Pixels are made on demand, which is quicker than reading a lossless copy would be. What browsers
get is kept in the cache. A clip's copy gives one frame wherever a picture is asked for.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final

import numpy as np
import PIL.Image
from filelock import FileLock
from sqlalchemy import ColumnElement, select

from niceai.box import Box
from niceai.errors import UserError
from niceai.imaging.clip import Clip
from niceai.imaging.decode import BadImage, Pixels, decode_noting_correction, encode
from niceai.store import files
from niceai.store.tables import Case, Image
from niceai.study.workspace import Study

if TYPE_CHECKING:
    from niceai.imaging.video import Video

THUMBNAIL_SIDE: Final = 360

_IDS_A_QUERY: Final = 10_000


@dataclass(frozen=True)
class Cleaning:
    """How a clean copy is made from its original. It never depends on a case's box."""

    cut: bool = True
    """Black out all that lies outside the field of view."""
    areas: tuple[Box, ...] = ()
    """Blacked out on this image alone."""
    layout_areas: tuple[Box, ...] = ()
    """Blacked out on every image of this size in the dataset, those imported later included."""
    lettering: tuple[Box, ...] = ()
    """Painted out by the check for lettering."""
    recoloured: bool = False
    """The file's header misstates its colours. It gives the corrected copy a key of its own."""

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> "Cleaning":
        areas, layout_areas, lettering = (
            tuple(Box(*box) for box in stored.get(name, ()))
            for name in ("areas", "layout_areas", "lettering")
        )
        cut, recoloured = stored.get("cut", False), stored.get("recoloured", False)
        return cls(cut, areas, layout_areas, lettering, recoloured)

    def stored(self) -> dict[str, Any]:
        """A check that changes no pixel changes nothing here, and so leaves the key as it is."""
        checked = {"lettering": self.lettering, "recoloured": self.recoloured}
        stored = {"cut": self.cut, "areas": self.areas, "layout_areas": self.layout_areas}
        return stored | {name: value for name, value in checked.items() if value}

    def key(self, sha256: str, clip: Clip | None = None) -> str:
        """Names the clean copy of this original, without giving away which original it is."""
        kept = [clip.first, clip.last, clip.poster] if clip else []
        return hashlib.sha256(json.dumps([sha256, self.stored(), *kept]).encode()).hexdigest()

    def apply(self, pixels: Pixels, clip: Clip | None = None) -> Pixels:
        """The clean copy of a still, or of one frame of this clip."""
        from niceai.imaging.clean import clean  # SciPy, which a warm cache never needs.

        surround = clip.surround if clip and self.cut else ()
        areas = self.areas + self.layout_areas + self.lettering + surround
        return clean(pixels, cut=self.cut and not clip, black_out=areas)


@dataclass(frozen=True)
class CleanCopy:
    """One image's clean copy. Its methods touch no database, so any thread may call them."""

    key: str
    """Changes whenever the pixels do."""
    width: int
    height: int
    cleaning: Cleaning
    original: Path
    cache: Path
    clip: Clip | None = None
    frame: int | None = None
    """Of a clip, the one that `pixels` and the pictures made from them show."""

    def at(self, frame: int | None) -> "CleanCopy":
        """The same copy, showing another frame. A still has no other."""
        if self.clip is None or frame is None:
            return self
        if frame not in self.clip.kept:
            raise UserError(f"The clip has no frame {frame}. It may have been trimmed away.")
        return replace(self, frame=frame)

    def pixels(self) -> Pixels:
        """Exact: whatever is not blacked out has the original's values."""
        return self.cleaning.apply(self.decoded()[0], self.clip)

    def decoded(self) -> tuple[Pixels, bool]:
        """The original's pixels, names and all, and whether its header misstates its colours."""
        if self.frame is not None:
            with self.video() as video:
                return video.frame(self.frame), False
        with _reading_original():
            size = (self.width, self.height)
            return decode_noting_correction(self.original.read_bytes(), "An image", size)

    @contextmanager
    def video(self) -> Iterator["Video"]:
        """The original of a clip, names and all."""
        from niceai.imaging.video import Video  # Late: it loads the video decoder.

        with _reading_original():
            yield Video.open(self.original.read_bytes(), "A clip")

    def play(self, numbers: Sequence[int]) -> Iterator[tuple[int, Pixels]]:
        """The `pixels` of these frames of a clip, which must be in order."""
        with self.video() as video:
            for number, pixels in video.play(numbers):
                yield number, self.cleaning.apply(pixels, self.clip)

    @property
    def version(self) -> str:
        """Enough of the key for an address."""
        return self.key[:12]

    def for_player(self, address: str) -> dict[str, Any] | None:
        """What a browser needs to play the `mp4` that is served there; None for a still."""
        if self.clip is None:
            return None
        part = {"first": self.clip.first, "last": self.clip.last, "rate": self.clip.rate}
        return {"url": f"{address}?copy={self.version}", "poster": self.frame, **part}

    def mp4(self) -> Path:
        """A file of the part of a clip that is kept, with no sound and no metadata."""
        if self.clip is None:
            raise UserError("This image is not a clip.")
        path = self._path("clip.mp4")
        if not path.exists():
            from niceai.imaging.clip_files import encode_clip

            # A browser asks for several ranges at once.
            with FileLock(self._path("clip.lock")):
                if not path.exists():
                    frames = (pixels for _, pixels in self.play(self.clip.kept))
                    files.write(path, encode_clip(frames, self.clip.rate))
                    # Encoding takes long enough for the clip to be erased meanwhile.
                    if not self.original.exists():
                        path.unlink()
                        raise UserError("There is no such clip. It may have been erased.")
        return path

    def image(self) -> PIL.Image.Image:
        """`pixels` for Pillow."""
        return PIL.Image.fromarray(self.pixels())

    def png(self) -> bytes:
        """Exact, for exports."""
        return encode(self.pixels(), "png")

    def jpeg(self) -> bytes:
        """Full size and with no visible loss, for browsers."""
        return self._cached("full", lambda: encode(self.pixels()))

    def thumbnail(self) -> bytes:
        """A JPEG of at most `THUMBNAIL_SIDE` a side."""

        def make() -> bytes:
            image = self.image()
            image.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE), reducing_gap=1.0)
            return encode(np.asarray(image), quality=85)

        return self._cached("small", make)

    def forget(self) -> None:
        """Remove what is cached: a copy that was replaced may still show a name."""
        for path in self._path("").parent.glob(f"{self.key}-*"):
            # Windows keeps a clip that is being played. Nothing names it from here on.
            with suppress(FileNotFoundError, PermissionError):
                path.unlink()

    def _path(self, ending: str) -> Path:
        return self.cache / self.key[:2] / f"{self.key}-{ending}"

    def _cached(self, size: str, make: Callable[[], bytes]) -> bytes:
        path = self._path(f"{size}.jpg" if self.frame is None else f"{size}-{self.frame}.jpg")
        # It is written without waiting for the disk, so a power cut can leave it short.
        with suppress(FileNotFoundError):
            if (content := path.read_bytes()).endswith(b"\xff\xd9"):
                return content
        content = make()
        # A full disk must not keep the image from a reader.
        with suppress(OSError):
            files.write(path, content, durable=False)
        return content


@contextmanager
def _reading_original() -> Iterator[None]:
    try:
        yield
    except (OSError, BadImage) as error:
        raise UserError(
            "An image is missing from the workspace, or damaged. `niceai check` lists such "
            "images, and importing them again brings them back."
        ) from error


def copies(study: Study, image_ids: Iterable[int]) -> dict[int, CleanCopy]:
    """By `image_id`."""
    ids = sorted({int(image_id) for image_id in image_ids})
    with study.read() as session:
        return {
            image.id: copy_of(study, image)
            for start in range(0, len(ids), _IDS_A_QUERY)
            for image in session.scalars(
                select(Image).where(Image.id.in_(ids[start : start + _IDS_A_QUERY]))
            )
        }


def copy_of(study: Study, image: Image) -> CleanCopy:
    """Of a row in hand."""
    clip = Clip.from_stored(image.clip)
    return CleanCopy(
        image.clean_key,
        image.width,
        image.height,
        Cleaning.from_stored(image.cleaning),
        study.originals.path(image.sha256),
        study.cache / "images",
        clip,
        clip.poster if clip else None,
    )


def change(study: Study, image: Image, cleaning: Cleaning) -> bool:
    """Give a row in a write another cleaning, and drop its cached copies. True if it differs."""
    old = copy_of(study, image)
    if cleaning != old.cleaning:
        image.cleaning, image.clean_key = cleaning.stored(), cleaning.key(image.sha256, old.clip)
        old.forget()
    return cleaning != old.cleaning


def of_size(dataset_id: int, width: int, height: int) -> ColumnElement[bool]:
    """For a query on `Image`: those of one size in a dataset."""
    theirs = select(Case.image_id).filter_by(dataset_id=dataset_id).correlate(None)
    return (Image.width == width) & (Image.height == height) & Image.id.in_(theirs)
