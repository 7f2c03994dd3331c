"""A larger study, made by copying every patient of a finished one with all that is known of them.

Training on and scoring ten times the frames would take hours, and pages depend on rows. Each copy
has image files of its own, which differ from the first in a byte after their end.
"""

import re
import secrets
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from sqlalchemy import Table, func, insert, select

from niceai import ids
from niceai.imaging.clip import Clip
from niceai.store.tables import Base
from niceai.store.tables.base import new_alias
from niceai.store.tables.patients import new_pseudonym
from niceai.study.unchecked.clean_copies import Cleaning
from niceai.study.workspace import Study, open_study

Row = dict[str, Any]

_COPIED = {"patients", "images", "audit_events"}
"""With whatever belongs to them."""


def multiply(workspace: Path, times: int) -> None:
    with closing(open_study(workspace)) as study, study.write() as session:
        tables = _tables()
        highest = {
            table.name: session.scalar(select(func.max(table.c["id"]))) or 0
            for table in tables
            if "id" in table.c
        }
        clean_keys: dict[tuple[str, int], str] = {}
        for table in tables:
            steps = _steps(table, highest)
            rows = session.execute(select(table)).mappings().all()
            for copy in range(1, times if rows else 0):
                rename = _renaming(study, table.name, copy, clean_keys)
                moved = (
                    {name: _moved(value, copy * steps.get(name, 0)) for name, value in row.items()}
                    for row in rows
                )
                session.execute(insert(table), [row | rename(row) for row in moved])


def _tables() -> list[Table]:
    """Owners first."""
    names = set(_COPIED)
    for table in Base.metadata.sorted_tables:
        if any(key.column.table.name in names for key in table.foreign_keys):
            names.add(table.name)
    names.remove("cross_validated_cases")  # That run stays one of the first cases.
    return [table for table in Base.metadata.sorted_tables if table.name in names]


def _steps(table: Table, highest: dict[str, int]) -> dict[str, int]:
    """By how much each column of row numbers rises from one copy to the next."""
    steps = {key.parent.name: highest.get(key.column.table.name, 0) for key in table.foreign_keys}
    return steps | {"id": highest.get(table.name, 0), "case_pk": highest["cases"]}


def _moved(value: Any, step: int) -> Any:
    return value + step if step and value is not None else value


def _renaming(
    study: Study, table: str, copy: int, clean_keys: dict[tuple[str, int], str]
) -> Callable[[Row], Row]:
    def patient(row: Row) -> Row:
        name = f"{row['patient_id']}-copy{copy}"
        spellings = {"patient_id": name, "key": ids.key(name), "likeness": ids.likeness(name)}
        return spellings | {"pseudonym": new_pseudonym("patient")}

    def image(row: Row) -> Row:
        original = study.originals.path(row["sha256"]).read_bytes()
        sha256 = study.originals.put(original + bytes([copy]))
        key = Cleaning.from_stored(row["cleaning"]).key(sha256, Clip.from_stored(row["clip"]))
        clean_keys[row["clean_key"], copy] = key
        unlike = secrets.token_hex(len(row["fingerprint"]) // 2)
        return {"sha256": sha256, "clean_key": key, "alias": new_alias(), "fingerprint": unlike}

    def naming_image(column: str) -> Callable[[Row], Row]:
        def rename(row: Row) -> Row:
            old = re.findall("[0-9a-f]{64}", row[column])[0]
            return {column: row[column].replace(old, clean_keys[old, copy])}

        return rename

    renamings: dict[str, Callable[[Row], Row]] = {
        "patients": patient,
        "images": image,
        "lesions": lambda _: {"pseudonym": new_pseudonym("lesion")},
        "cases": lambda row: {"case_id": f"{row['case_id']}-copy{copy}", "alias": new_alias()},
        "tasks": lambda _: {"token": secrets.token_hex(8)},
        "predictions": naming_image("clean_key"),
        "comparator_scores": naming_image("source"),
        "crop_features": naming_image("measured_on"),
    }
    return renamings.get(table, lambda _: {})
