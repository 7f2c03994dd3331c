"""Each row on its own: its image, its box, its histology and its dataset."""

import posixpath
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Final

from niceai import ids
from niceai.box import Box
from niceai.errors import UserError
from niceai.formats.bundle import tidy_path
from niceai.formats.case_table import PSEUDONYM
from niceai.formats.records import CaseRecord, GradeRecord, Located, Problem
from niceai.formats.tables import header_key
from niceai.nice import Histology, histology_class, histology_key
from niceai.study import names
from niceai.study.importing.outcome import Action
from niceai.study.importing.stored import Stored, StoredCase
from niceai.study.importing.upload import Scan, SplitFile

_AS_STATED: Final = ("histology", "size_mm", "location", "morphology", "light", "exam_date")
_FRAME_HEADERS: Final = ("frame", "frameno", "framenumber", "frameindex")
_CODE: Final = re.compile(r"[\d\W]+|[a-z]|yes|no|true|false", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Difference:
    """A stored value that a row differs from. Other columns are named `extra:` and their header."""

    name: str
    old: Any
    new: Any
    dataset: str
    """Where the old value belongs, which decides who may be told of it."""
    kept: bool = False
    """It was corrected by hand, and stays."""


@dataclass(slots=True)
class RowPlan:
    """What one row says, and then what it does."""

    record: CaseRecord
    image: Scan
    file: str | None
    dataset: str
    stated: dict[str, Any]
    """By attribute. An empty cell says nothing, so it never clears what the study holds."""
    stored: StoredCase | None = None
    action: Action = Action.ADD
    why: str = ""
    key: int | str = ""
    """Its case's row id, or text that stands for it until it has one; "" where none is meant."""
    extra: dict[str, Any] = field(default_factory=dict)
    """The other columns that stay with the case."""
    differences: list[Difference] = field(default_factory=list)
    box_origin: str = "imported"

    @property
    def where(self) -> str:
        return self.record.where

    @property
    def file_name(self) -> str:
        # A name on disk need not be valid text, which the database insists on.
        return tidy_path(self.record.image).encode(errors="replace").decode()

    @property
    def reads(self) -> tuple[GradeRecord, ...]:
        return self.record.reads if self.key else ()

    @property
    def moves(self) -> bool:
        return self.stored is not None and self.stored.dataset != self.dataset


class RowChecker:
    def __init__(
        self,
        scans: Mapping[str, Scan | SplitFile | str],
        stored: Stored,
        dataset: str | None,
        histology: Mapping[str, str],
    ) -> None:
        self.scans, self.stored, self.dataset = scans, stored, dataset
        self.problems: list[Problem] = []
        self.unknown_histology: dict[str, str] = {}
        self.spelling = {names.key(name): name for name in stored.phases}
        # A word that was asked about once is known from then on. A code such as 1 means what its
        # sheet says, so it is known only while the images that had it come again.
        offered = {scan.sha256 for scan in scans.values() if not isinstance(scan, str)}
        self.answers = {
            histology_key(word): case.lesion.facts["histology_class"]
            for case in reversed(stored.cases)
            if (word := case.lesion.facts.get("histology"))
            and (case.image.sha256 in offered or not _CODE.fullmatch(word))
        } | {histology_key(word): answer for word, answer in histology.items()}

    def check(self, cases: Iterable[Located]) -> list[RowPlan]:
        """The good rows. Each bad one is added to `problems`, with all that is wrong with it."""
        rows = []
        for located in cases:
            try:
                rows += [self._row(each) for each in self._by_picture(located)]
            except ValueError as error:
                self.problems.append(Problem(located.record.where, str(error)))
        return rows

    def spelt(self, name: str | None) -> str:
        """The dataset as the study spells it, or "" for none."""
        if not name:
            return ""
        name = names.of_dataset(name)
        return self.spelling.setdefault(names.key(name), name)

    def _by_picture(self, located: Located) -> Iterator[Located]:
        """A row for each picture of a file that holds several."""
        record, found = located.record, self.scans.get(located.file or "")
        if not isinstance(found, SplitFile) or found.sha256 in self.stored.by_image:
            yield located
            return
        if record.box or record.reads:
            raise ValueError(f"{record.image} holds several pictures, so its box could be on any")
        if not found.names[1:]:
            yield replace(located, file=found.names[0])
            return
        # One row is about one polyp, however many views of it the file holds.
        lesion_id = record.lesion_id or (record.histology and f"file {found.sha256[:8]}")
        for number, name in enumerate(found.names, 1):
            case_id = record.case_id and f"{record.case_id}-{number}"
            where = f"{record.where}, picture {number}"
            yield Located(
                replace(record, where=where, image=name, case_id=case_id, lesion_id=lesion_id), name
            )

    def _row(self, located: Located) -> RowPlan:
        record = located.record
        case_id = _composed(record.case_id)
        known = self.stored.by_id.get(case_id or "")
        image, file = self._image(located, known)
        stated = {name: _composed(getattr(record, name)) for name in (*_AS_STATED, "excluded")}
        stated["case_id"] = None if known else ids.stated(case_id)
        stated["patient_id"] = ids.stated(record.patient_id)
        stated["lesion_id"] = ids.stated(record.lesion_id)
        extra = dict(record.extra)
        faults = [image] if isinstance(image, str) else []
        if isinstance(image, Scan):
            if not (record.patient_id or known):
                stated["patient_id"] = ids.stated(image.patient_id)
            try:
                stated["box"] = record.box and image.place(record.box)
                stated["frame"] = _frame(image, extra, stated["box"], known, record.image)
                origin = _box_origin(extra, stated["box"])
            except ValueError as error:
                faults.append(str(error))
        if word := record.histology:
            usual = histology_class(word) or self.answers.get(histology_key(word))
            if not (answer := record.histology_class or usual):
                self.unknown_histology.setdefault(histology_key(word), word)
                faults.append(f'the histology "{word}" is not a known word')
            stated["histology_class"] = answer and str(answer)
        elif record.histology_class not in (None, Histology.UNKNOWN):
            stated["histology"] = stated["histology_class"] = record.histology_class
        try:
            dataset = self.spelt(self.dataset or record.dataset)
        except UserError as error:
            faults.append(str(error).removesuffix(".").replace("A dataset", "a dataset"))
        if faults or isinstance(image, str):
            raise ValueError("; ".join(faults))
        stated = {name: value for name, value in stated.items() if value is not None}
        if known:
            stated = {n: value for n, value in stated.items() if not _is_masked(known, n, value)}
        return RowPlan(record, image, file, dataset, stated, known, extra=extra, box_origin=origin)

    def _image(self, located: Located, known: StoredCase | None) -> tuple[Scan | str, str | None]:
        """The row's image and its file; or else what is wrong."""
        stated = tidy_path(located.record.image)
        if known and _is_export(stated, known):
            return known.image, None
        if located.file is None:
            # A table can add to cases that are here already without bringing their images again.
            if known and stated in ("", known.file_name):
                return known.image, None
            if not stated and located.record.case_id:
                return f"there is no case {located.record.case_id}, and no image is named", None
            return located.not_found, None
        scan = self.scans[located.file]
        if isinstance(scan, str):
            return f"the image {stated} {scan}", None
        if known and known.image.sha256 != scan.sha256:
            return f"the study has a case {known.case_id} already, with another image", None
        # An earlier release may have stored the file at another size, or only its first page.
        # A clip may have been trimmed since.
        here = [case.image for case in self.stored.by_image.get(scan.sha256, ())]
        if isinstance(scan, SplitFile) or (here and (here[0].size != scan.size or scan.clip)):
            return here[0], located.file
        return scan, located.file


def _is_export(path: str, known: StoredCase | None) -> bool:
    """Whether this file is the study's own export: a clean copy of that case's image."""
    stem = posixpath.splitext(posixpath.basename(tidy_path(path)))[0]
    return known is not None and stem == known.image_alias


def _frame(
    image: Scan, extra: dict[str, Any], box: Box | None, known: StoredCase | None, path: str
) -> int | None:
    """The frame of a clip's box, taken out of `extra`. A still's is a column like any other."""
    if image.clip is None:
        return None
    header = next((name for name in extra if header_key(name) in _FRAME_HEADERS), "")
    cell = extra.pop(header, None)
    if box is None or (not cell and known and known.box == box):
        return None
    return image.frame_named(cell, trimmed=_is_export(path, known))


def _box_origin(extra: dict[str, Any], box: Box | None) -> str:
    """As niceAI's exports state it, taken out of `extra`. A proposal must not pass for a box."""
    if box and "confidence" in extra and extra.get("status") in ("proposed", "rejected"):
        raise ValueError("its box is a proposal of the polyp finder that nobody has accepted")
    is_stated = extra.get("box_origin") in ("imported", "drawn", "accepted")
    return str(extra.pop("box_origin")) if is_stated else "imported"


def _is_masked(case: StoredCase, name: str, value: Any) -> bool:
    """The study's own export must not put its pseudonyms in place of what they stand for."""
    lesion = case.lesion
    if name == "patient_id":
        # Before an upgrade, even "unknown" went out under a pseudonym.
        had_one = lesion.patient or "patient_id as imported" in case.extra
        return bool(had_one and PSEUDONYM.fullmatch(value))
    if name == "lesion_id":
        return bool(PSEUDONYM.fullmatch(value) and (lesion.lesion_id or value == lesion.pseudonym))
    held = case.excluded if name == "excluded" else lesion.facts.get(name)
    return name != "histology" and stands_for(value, held)


def stands_for(exported: object, held: object) -> bool:
    """Whether a text is the `held` one, as an export gives it: withheld, or without patient ids."""
    if exported == ids.WITHHELD:
        return held is not None
    if not (isinstance(exported, str) and isinstance(held, str) and "[patient id]" in exported):
        return False
    start, _, end = exported.partition("[patient id]")
    return held.startswith(start) and held.endswith(end.rpartition("[patient id]")[2])


def _composed(value: Any) -> Any:
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else value
