"""Which patient and lesion each row belongs to, and what is then known of those."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

from niceai import ids
from niceai.box import SAME_POLYP_IOU
from niceai.formats.records import Problem
from niceai.nice import histology_class
from niceai.store.filing import LESION_FACTS
from niceai.study.importing.rows import Difference, RowPlan
from niceai.study.importing.stored import Stored, StoredCase, StoredLesion, StoredPatient

EXTRA = "extra:"


@dataclass
class PatientPlan:
    patient_id: str
    stored: StoredPatient | None
    rows: list[RowPlan] = field(default_factory=list)
    extra: dict[str, Any] = field(default_factory=dict)
    """What this import adds or changes."""


@dataclass
class LesionPlan:
    patient: PatientPlan | None
    lesion_id: str | None
    stored: StoredLesion | None
    rows: list[RowPlan] = field(default_factory=list)
    staying: list[StoredCase] = field(default_factory=list)
    """The views that it has in the study, and keeps."""
    values: dict[str, Any] = field(default_factory=dict)
    """All that is known of it afterwards: its facts, and other columns under `EXTRA`."""

    def has_already(self, row: RowPlan) -> bool:
        return bool(row.stored and self.stored and row.stored.lesion.pk == self.stored.pk)


def group(rows: Iterable[RowPlan], stored: Stored) -> list[LesionPlan]:
    """A lesion id counts within its patient, or among the lesions that have none."""
    patients: dict[object, PatientPlan] = {}
    lesions: dict[object, LesionPlan] = {}
    leaving = set()
    for row in rows:
        old = row.stored.lesion if row.stored else None
        patient_id: str | None = row.stated.get("patient_id", old.patient_id if old else None)
        lesion_id: str | None = row.stated.get("lesion_id", old.lesion_id if old else None)
        same_patient = old is not None and _same(old.patient_id, patient_id)
        patient, key = None, None
        if patient_id:
            known = old.patient if old and same_patient else stored.patient(patient_id)
            key = known.pk if known else ids.key(patient_id)
            patient = patients.setdefault(key, PatientPlan(patient_id, known))
            patient.rows.append(row)
        if old and same_patient and _same(old.lesion_id, lesion_id):
            found: StoredLesion | None = old
        else:
            leaving.add(row.key)
            owner = patient.stored if patient else None
            found = (
                stored.lesion(owner, lesion_id) if lesion_id and (owner or not patient) else None
            )
        place = found.pk if found else (key, ids.key(lesion_id)) if lesion_id else ("own", row.key)
        lesions.setdefault(place, LesionPlan(patient, lesion_id, found)).rows.append(row)
    for lesion in lesions.values():
        views = stored.views[lesion.stored.pk] if lesion.stored else []
        lesion.staying = [view for view in views if view.pk not in leaving]
    return list(lesions.values())


def conflicts(lesion: LesionPlan) -> list[Problem]:
    """The rows that cannot be views of this lesion."""
    said = _classes_said(lesion)
    if len({word for _, word in said}) > 1:
        cause = "it is a view of the same lesion as {}, with another histology".format
        return [
            Problem(row.where, cause(next(r.where for r, other in said if other != word)))
            for row, word in said
        ]
    if contradicts_study(lesion):
        cause_ = "its patient and lesion ids are those of a lesion here that has another histology"
        return [Problem(row.where, cause_) for row, _ in said]
    has_histology = bool(said or stored_class(lesion))
    return [
        Problem(
            row.where,
            "it has no histology, and the lesion id of another polyp on its image: give each "
            "polyp its own lesion id",
        )
        for row in (apart_on_one_image(lesion) if has_histology else ())
        if "histology" not in row.stated and not lesion.has_already(row)
    ]


def contradicts_study(lesion: LesionPlan) -> bool:
    """Only a row about one of a lesion's own views can correct its histology. A newcomer cannot."""
    said = _classes_said(lesion)
    differs = any(stored_class(lesion) not in (None, word) for _, word in said)
    return differs and not any(lesion.has_already(row) for row, _ in said)


def stored_class(lesion: LesionPlan) -> str | None:
    known = lesion.stored.facts.get("histology_class") if lesion.stored and lesion.staying else None
    return None if known == "unknown" else known


def apart_on_one_image(lesion: LesionPlan) -> list[RowPlan]:
    """Rows whose box lies apart from another of this lesion's on the same image."""
    restated = {row.key for row in lesion.rows}
    boxes: dict[str, list[tuple[RowPlan | None, Any]]] = {}
    for view in lesion.staying:
        if view.box and view.pk not in restated:
            boxes.setdefault(view.image.sha256, []).append((None, view.box))
    for each in lesion.rows:
        if box := each.stated.get("box") or (each.stored and each.stored.box):
            boxes.setdefault(each.image.sha256, []).append((each, box))
    apart = {
        row.key: row
        for on_image in boxes.values()
        for (one, first), (other, second) in combinations(on_image[:50], 2)
        if first.iou(second) < SAME_POLYP_IOU
        for row in (one, other)
        if row
    }
    return list(apart.values())


def settle_lesion(lesion: LesionPlan) -> list[RowPlan]:
    """Work out `values`, and each row's differences. Gives the rows that were overruled."""
    held = _values(lesion.stored) if lesion.stored and lesion.staying else {}
    said = [(row, _said_of_lesion(row)) for row in lesion.rows]
    if not _all_unknown(lesion):
        # "unknown" on one view says no more than a blank does.
        said = [(row, _without_unknown(values)) for row, values in said]
    lesion.values, overruled = _settle(held, said, lesion.has_already)
    brought = [_brought(lesion, row) for row in lesion.rows]
    for values in brought:
        lesion.values = _filled(lesion.values, values)
    word = lesion.values.get("histology")
    # The class goes with the word, wherever that came from.
    for source in (*(values for _, values in said), held, *brought):
        if word and source.get("histology") == word:
            lesion.values["histology_class"] = source["histology_class"]
            break
    for row, values in said:
        old = _values(row.stored.lesion) if row.stored else held
        changed = [n for n in lesion.values if lesion.values[n] != old.get(n)]
        dataset = (
            row.stored.dataset if row.stored else next((v.dataset for v in lesion.staying), "")
        )
        for name in changed if dataset else ():
            if name in values or (row.stored and not lesion.has_already(row)):
                row.differences.append(
                    Difference(name, old.get(name), lesion.values[name], dataset)
                )
    return overruled


def settle_patient(patient: PatientPlan, stored: Stored) -> None:
    """Work out `extra`. A value that is not the same on all their rows stays with its case."""
    held = _prefixed(patient.stored.extra) if patient.stored else {}
    said = [(row, _for_others(row, row.record.patient_extra)) for row in patient.rows]

    def is_theirs(row: RowPlan) -> bool:
        return bool(row.stored and patient.stored and row.stored.lesion.patient == patient.stored)

    values, _ = _settle(held, said, is_theirs)
    changed = {name: value for name, value in values.items() if held.get(name) != value}
    patient.extra = {name.removeprefix(EXTRA): value for name, value in changed.items()}
    # A new id for all of somebody's cases puts a mistyped one right. Else it is somebody else.
    coming = {row.key for row in patient.rows}
    for row in patient.rows if not patient.stored else ():
        old = row.stored and row.stored.lesion.patient
        if old and all(case.pk in coming for case in stored.of_patient[old.pk]):
            patient.extra = old.extra | patient.extra
    for row, theirs in said if patient.stored else ():
        dataset = stored.of_patient[patient.stored.pk][0].dataset if patient.stored else ""
        row.differences += [
            Difference(name, held.get(name), value, dataset)
            for name, value in changed.items()
            if theirs.get(name) == value
        ]


def _settle(
    held: Mapping[str, Any],
    said: Sequence[tuple[RowPlan, Mapping[str, Any]]],
    may_correct: Callable[[RowPlan], bool],
) -> tuple[dict[str, Any], list[RowPlan]]:
    """One value for each name. A row that says otherwise keeps its own, as another column.

    What the study holds stays, unless no row says it and a row about a case of its own differs.
    """
    values, overruled = dict(held), []
    for name in dict.fromkeys(name for _, theirs in said for name in theirs):
        given = [(row, theirs[name]) for row, theirs in said if name in theirs]
        blank = name not in held or (
            name.startswith("histology") and held.get("histology_class") == "unknown"
        )
        own = name.removeprefix(EXTRA) if name.startswith(EXTRA) else f"{name} of this view"
        kept = {row.key: row.stored.extra.get(own) for row, _ in given if row.stored}
        if blank or held[name] not in (value for _, value in given):
            # A value that was overruled before is no news.
            news = [v for row, v in given if may_correct(row) and kept[row.key] != str(v)]
            values[name] = next(iter(news), given[0][1] if blank else held.get(name))
        for row, value in given if name != "histology_class" else ():
            if value != values[name] or kept.get(row.key):
                row.extra[own] = str(value)
            if value != values[name] and name in ("size_mm", "location", "morphology"):
                overruled.append(row)
    return values, overruled


def _said_of_lesion(row: RowPlan) -> dict[str, Any]:
    facts = {name: row.stated[name] for name in LESION_FACTS if name in row.stated}
    return facts | _for_others(row, row.record.lesion_extra)


def _for_others(row: RowPlan, columns: Mapping[str, str]) -> dict[str, Any]:
    """The columns that go to the lesion or the patient. One that the case holds stays with it."""
    own = {name: v for name, v in columns.items() if row.stored and name in row.stored.extra}
    row.extra |= own
    return _prefixed({name: value for name, value in columns.items() if name not in own})


def _brought(lesion: LesionPlan, row: RowPlan) -> dict[str, Any]:
    """What a case that changes lesion knows from its old one, and its row does not restate."""
    old = _values(row.stored.lesion) if row.stored and not lesion.has_already(row) else {}
    return {name: value for name, value in old.items() if name not in row.stated}


def _class_given(lesion: LesionPlan, row: RowPlan) -> str | None:
    given = (_brought(lesion, row) | row.stated).get("histology_class")
    return None if given == "unknown" else given


def _classes_said(lesion: LesionPlan) -> list[tuple[RowPlan, str]]:
    """A word of no class, such as lipoma, is a histology too. "unknown" itself is not."""
    said = []
    for row in lesion.rows:
        other = histology_class(row.stated.get("histology", "")) is None
        if word := _class_given(lesion, row) or ("unknown" if other else None):
            said.append((row, word))
    return said


def _all_unknown(lesion: LesionPlan) -> bool:
    """Whether no view has a class. One in the study has its lesion's, unless its row says not."""
    if any(word == "unknown" for _, word in _classes_said(lesion)):
        return True
    retracted = {row.key for row in lesion.rows if row.stated.get("histology_class") == "unknown"}
    if stored_class(lesion) and any(view.pk not in retracted for view in lesion.staying):
        return False
    return not any(_class_given(lesion, row) for row in lesion.rows)


def _without_unknown(values: Mapping[str, Any]) -> dict[str, Any]:
    unknown = values.get("histology_class") == "unknown"
    return {n: value for n, value in values.items() if not (unknown and n.startswith("histology"))}


def _filled(values: dict[str, Any], brought: dict[str, Any]) -> dict[str, Any]:
    if brought.get("histology_class", "unknown") != "unknown":
        values = _without_unknown(values)
    return brought | values


def _values(lesion: StoredLesion) -> dict[str, Any]:
    return lesion.facts | _prefixed(lesion.extra)


def _prefixed(columns: Mapping[str, Any]) -> dict[str, Any]:
    return {EXTRA + name: value for name, value in columns.items()}


def _same(one: str | None, other: str | None) -> bool:
    return ids.key(one or "") == ids.key(other or "")
