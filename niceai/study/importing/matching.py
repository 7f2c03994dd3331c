"""Finding the stored case that a row means, where no case id says so."""

from collections import defaultdict
from collections.abc import Sequence

from niceai import ids
from niceai.box import SAME_POLYP_IOU
from niceai.formats.records import Problem
from niceai.study.importing.outcome import Action
from niceai.study.importing.rows import RowPlan
from niceai.study.importing.stored import Stored, StoredCase


def match(rows: Sequence[RowPlan], stored: Stored) -> list[Problem]:
    """Set each row's `stored` by its image and box. Gives the rows that cannot be placed.

    A row with an id that is new to the study can only mean a case that has no id yet, or one whose
    id a spreadsheet has respelt, as 7 for 007.
    """
    claimed = {row.stored.pk for row in rows if row.stored}
    by_image = defaultdict(list)
    for row in rows:
        if not row.stored and row.image.sha256 in stored.by_image:
            by_image[row.image.sha256].append(row)
    problems = []
    for sha256, theirs in by_image.items():
        cases = stored.by_image[sha256]
        # Exact matches claim their case first, or a second polyp nearby could take it from them.
        for find in (_exactly, _roughly):
            for row in (row for row in theirs if not row.stored):
                here = _candidates(row, cases, claimed)
                _claim(row, find(row, here, claimed), claimed)
        boxed = [row for row in theirs if not row.stored and "box" in row.stated]
        for case in (case for case in cases if case.box is None):
            rivals = [r for r in boxed if not r.stored and _candidates(r, [case], claimed)]
            if rivals and case.pk not in claimed:
                problems += _give_box(case, rivals, claimed)
    return problems


def renumbered(rows: Sequence[RowPlan], stored: Stored) -> list[Problem]:
    """The rows that would add a polyp again, because their sheet has given it another id."""
    claimed = {row.stored.pk for row in rows if row.stored}
    cause = "the study has this image and box under another case_id: use that id, or none"
    return [
        Problem(row.where, cause)
        for row in rows
        if not row.stored
        and any(
            case.pk not in claimed
            and row.dataset in ("", case.dataset)
            and case.box == row.stated.get("box")
            for case in stored.by_image.get(row.image.sha256, ())
        )
    ]


def _candidates(row: RowPlan, cases: Sequence[StoredCase], claimed: set[int]) -> list[StoredCase]:
    here = [c for c in cases if row.dataset in ("", c.dataset) or "dataset" in c.corrected]
    if "case_id" in row.stated:
        like = ids.likeness(row.stated["case_id"])
        free = (case for case in here if case.pk not in claimed)
        return [c for c in free if c.case_id == c.alias or ids.likeness(c.case_id) == like]
    return here


def _exactly(row: RowPlan, cases: list[StoredCase], _: set[int]) -> list[StoredCase]:
    return [case for case in cases if case.box == row.stated.get("box")]


def _roughly(row: RowPlan, cases: list[StoredCase], claimed: set[int]) -> list[StoredCase]:
    free = [case for case in cases if case.pk not in claimed]
    if (box := row.stated.get("box")) is None:
        return free or cases
    overlap = {case.pk: box.iou(case.box) if case.box else 0 for case in free}
    return [case for case in free if overlap[case.pk] == max(SAME_POLYP_IOU, *overlap.values())]


def _claim(row: RowPlan, found: Sequence[StoredCase], claimed: set[int]) -> None:
    if found:
        row.stored = found[0]
        claimed.add(found[0].pk)
        if found[1:]:
            row.action = Action.SKIP
            row.why = "its image has several cases: give the box, or the case_id that it has here"


def _give_box(case: StoredCase, rivals: Sequence[RowPlan], claimed: set[int]) -> list[Problem]:
    """A case without a box takes one. Its histology must not go to the wrong one of several."""
    known = case.lesion.facts.get("histology_class", "unknown")
    if rivals[1:] and known != "unknown":
        if not all("histology" in row.stated for row in rivals):
            cause = (
                "the study has its image as one case with a histology, and nothing says which of "
                "its boxes that is: give each its histology, or give that case its box first"
            )
            return [Problem(row.where, cause) for row in rivals]
        rivals = sorted(rivals, key=lambda row: row.stated["histology_class"] != known)
    _claim(rivals[0], [case], claimed)
    return []
