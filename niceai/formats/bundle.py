"""The files of an import, from a folder, a zip or an upload, and which of them a table means.

Nothing is unpacked: a zip's members are read where they lie. So a path in a zip or in an uploaded
table is only ever a key among the upload's own files, and reaches nothing else.
"""

import os
import posixpath
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from io import BytesIO
from pathlib import Path
from typing import IO, Final

from niceai.errors import UserError, some
from niceai.formats.sheets import check_bytes, decode_text, likely_encodings

MAX_FILES: Final = 1_000_000
MAX_EXPANSION: Final = 100
"""A zip may expand to this many times its size, or to `FREE_EXPANSION_BYTES` if that is more."""
FREE_EXPANSION_BYTES: Final = 2_000_000_000

_CLUTTER: Final = frozenset(
    {"__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini", "$recycle.bin", "dicomdir", "icon\r"}
)
_NAME_ENCODINGS: Final = [
    *("cp850", "cp852", "cp866", "cp737", "cp857", "cp775", "cp1252"),
    *("cp949", "cp932", "gb18030", "cp950"),
]
"""A zip need not say how its names are encoded: macOS uses UTF-8, and Windows its DOS code page."""
_ANNOTATION_FOLDERS: Final = ("annotations", "labels")


class NotFound(LookupError):
    """Its message is a clause that says which image, and why."""


@dataclass(frozen=True)
class _Member:
    size: int
    read: Callable[[], bytes]


class Bundle:
    """Files by their path inside the bundle, with forward slashes."""

    def __init__(
        self, members: Mapping[str, _Member], root: Path | None = None, chosen: str | None = None
    ) -> None:
        """Use `of_path` or `of_files`."""
        self._members = members
        self._root = root
        self.chosen = chosen
        """The one file that the user named, where the rest only lie around it."""

    @classmethod
    def of_path(cls, path: Path) -> "Bundle":
        """A folder, a zip, or one file with the folder around it. For the command line only."""
        if path.is_dir():
            return cls({}, path)
        if not path.is_file():
            raise UserError(f"There is no file or folder {path}.")
        if path.suffix.lower() == ".zip":
            return cls(_unzipped(path, path.stat().st_size, path.name))
        path = path.absolute()
        root = (
            path.parent.parent if path.parent.name.lower() in _ANNOTATION_FOLDERS else path.parent
        )
        return cls({}, root, path.relative_to(root).as_posix())

    @classmethod
    def of_files(cls, files: Mapping[str, bytes]) -> "Bundle":
        """Uploaded files by name. Each zip among them stands for what it holds."""
        members: dict[str, _Member] = {}
        zips = [name for name in files if name.lower().endswith(".zip")]
        for name, content in files.items():
            if name in zips:
                folder = f"{name[:-4]}/" if len(zips) > 1 else ""
                inside = _unzipped(BytesIO(content), len(content), name)
                new = {folder + path: member for path, member in inside.items()}
            else:
                new = {tidy_path(name): _Member(len(content), partial(bytes, content))}
            if twice := members.keys() & new.keys():
                raise UserError(f"The upload holds {some(sorted(twice))} twice.")
            members |= new
        return cls({name: member for name, member in members.items() if not _is_clutter(name)})

    @cached_property
    def names(self) -> list[str]:
        """Sorted, and without what macOS, Windows and Office leave behind."""
        if self._root is None:
            return sorted(self._members)
        return sorted(_walk(self._root))

    @property
    def offered(self) -> list[str]:
        """The files that the user means to import."""
        return [self.chosen] if self.chosen else self.names

    def size(self, name: str) -> int:
        return (self._root / name).stat().st_size if self._root else self._members[name].size

    def read(self, name: str) -> bytes:
        """Raises OSError for a file that has gone or a damaged member of a zip."""
        return (self._root / name).read_bytes() if self._root else self._members[name].read()

    def content(self, name: str) -> bytes:
        """A table, an annotation file or a mask. Raises UserError if it cannot be read."""
        try:
            check_bytes(self.size(name), name)
            return self.read(name)
        except OSError as error:
            raise UserError(f"{name} cannot be read: {error.strerror}.") from error

    def text(self, name: str) -> str:
        return decode_text(self.content(name), name)[0]

    def find(self, stated: str, beside: str, suffixes: tuple[str, ...]) -> str:
        """The file that `stated` means in the table called `beside`.

        The path may come from another machine, in another letter case, or without its suffix.
        One path must end with the whole of the other, so `adenoma/1.jpg` is never taken for
        `hyperplastic/1.jpg`.
        """
        path, folder = tidy_path(stated), posixpath.dirname(beside)
        direct = posixpath.normpath(posixpath.join(folder, path))
        with suppress(OSError):
            if (self._root / direct).is_file() if self._root else direct in self._members:
                return direct
        wanted = _parts(path)
        namesakes = self.called(wanted[-1], suffixes) if wanted else []
        if self._root is None and ".." in direct.split("/"):
            namesakes = []
        shared = {name: _shared(wanted, _parts(name), _parts(folder)) for name in namesakes}
        best = [name for name in namesakes if 0 < shared[name] == max(shared.values())]
        if len(best) == 1:
            return best[0]
        if best:
            raise NotFound(f"the image {stated} could be any of {some(best, 3)}")
        hint = f" (there is {some(namesakes, 3)})" if namesakes else ""
        raise NotFound(f"the image {stated} was not found{hint}")

    def called(self, name: str, suffixes: tuple[str, ...]) -> list[str]:
        """The files of this name in any folder; else those that add one of `suffixes` to it."""
        found = self._by_name.get(_folded(name))
        return found or [n for s in suffixes for n in self._by_name.get(_folded(name) + s, ())]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for name in self.names:
            index.setdefault(_folded(posixpath.basename(name)), []).append(name)
        return index


def tidy_path(path: str) -> str:
    """With forward slashes, and Korean composed as Windows has it, since macOS splits it."""
    return unicodedata.normalize("NFC", path).strip('"').replace("\\", "/")


def suffix_of(name: str) -> str:
    return posixpath.splitext(name)[1].lower()


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _parts(path: str) -> list[str]:
    return [part for part in _folded(path).split("/") if part not in ("", ".", "..")]


def _shared(wanted: list[str], found: list[str], table_folder: list[str]) -> int:
    """How well two paths to files of one name agree: 0 where their folders contradict."""
    ours, theirs = wanted[:-1], found[:-1]
    common = len(os.path.commonprefix([ours[::-1], theirs[::-1]]))  # noqa: RUF071
    below_table = len(theirs) - len(os.path.commonprefix([theirs, table_folder]))  # noqa: RUF071
    return 1 + common if common >= min(len(ours), below_table) else 0


def _is_clutter(path: str) -> bool:
    return any(part in _CLUTTER or part.startswith((".", "~$")) for part in _parts(path))


def _walk(root: Path) -> Iterator[str]:
    listing, count = [], 0
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if not _is_clutter(name)]
        listing.append((folder, files))
        _check_count(count := count + len(files), str(root))
    for folder, files in listing:
        inside = Path(folder).relative_to(root).as_posix()
        prefix = "" if inside == "." else f"{inside}/"
        yield from (prefix + name for name in files if not _is_clutter(name))


def _check_count(files: int, name: str) -> None:
    if files > MAX_FILES:
        raise UserError(f"{name} holds more than the limit of {MAX_FILES:,} files.")


def _unzipped(file: Path | IO[bytes], size: int, name: str) -> dict[str, _Member]:
    archive = _open_zip(file, name)
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    if sum(e.file_size for e in entries) > max(FREE_EXPANSION_BYTES, MAX_EXPANSION * size):
        raise UserError(f"{name} expands to over the limit of {MAX_EXPANSION} times its size.")
    if any(entry.flag_bits & 1 for entry in entries):
        raise UserError(f"{name} is protected by a password. Zip the files again without one.")
    members = {}
    for entry in entries:
        path = posixpath.normpath(tidy_path(entry.filename)).lstrip("/")
        if path.startswith("../"):
            raise UserError(f"{name} holds a path that leads out of it: {entry.filename}.")
        if path in members:
            raise UserError(f"{name} holds {path} twice.")
        if not _is_clutter(path) and not entry.filename.endswith("\\"):
            members[path] = _Member(entry.file_size, partial(_read_member, archive, entry))
    return members


def _open_zip(file: Path | IO[bytes], name: str) -> zipfile.ZipFile:
    try:
        _check_count(_stated_entries(file), name)
        archive = zipfile.ZipFile(file)
        unstated = (e.orig_filename for e in archive.infolist() if not e.flag_bits & 0x800)
        names = "\n".join(each for each in unstated if not each.isascii()).encode("cp437")
        for encoding in likely_encodings(names, _NAME_ENCODINGS) if names else ():
            with suppress(UnicodeDecodeError):
                return zipfile.ZipFile(file, metadata_encoding=encoding)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise UserError(f"{name} is cut short, damaged or not a zip file.") from error
    return archive


def _stated_entries(file: Path | IO[bytes]) -> int:
    """The count at the end of a zip with many entries, which `zipfile` is slow to list."""
    with file.open("rb") if isinstance(file, Path) else nullcontext(file) as opened:
        opened.seek(max(0, opened.seek(0, os.SEEK_END) - 1024))
        _, found, record = opened.read().rpartition(b"PK\x06\x06")
    return (
        int.from_bytes(record[28:36], "little") if found and record[52:56] == b"PK\x06\x07" else 0
    )


def _read_member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    try:
        with archive.open(entry) as member:
            return member.read(entry.file_size + 1)
    except NotImplementedError as error:
        raise OSError(0, "the zip compresses it in an unusual way; unpack it first") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError) as error:
        raise OSError(0, "it is damaged in the zip") from error
