"""What the box formats share: labelled regions on the way in, boxed images on the way out."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from niceai.box import Box
from niceai.errors import UserError
from niceai.formats import case_table
from niceai.formats.cells import BOX_HEADERS
from niceai.formats.records import CaseFile, GradeRecord, Problem, StatedBox
from niceai.formats.sheets import MAX_CELLS
from niceai.formats.tables import Row, Table, header_key

UNCLASSED = "polyp"
_GENERIC = frozenset({"", UNCLASSED, "polyps", "colonpolyp", "lesion", "object", "item", "roi"})


@dataclass(frozen=True)
class Region:
    """A polyp as a file marks it. `details` are named cells, as a case table's row has them."""

    where: str
    image: str
    box: StatedBox | None = None
    label: str = ""
    details: Mapping[str, Any] = field(default_factory=dict)
    reads: tuple[GradeRecord, ...] = ()


@dataclass(frozen=True)
class BoxedPolyp:
    box: Box
    label: str
    details: Mapping[str, str]


@dataclass(frozen=True)
class BoxedImage:
    name: str
    width: int
    height: int
    polyps: Sequence[BoxedPolyp]


def labels_of(images: Sequence[BoxedImage]) -> list[str]:
    return sorted({polyp.label for image in images for polyp in image.polyps})


@contextmanager
def noting(problems: list[Problem], where: str) -> Iterator[None]:
    """Make a problem of whatever is wrong with one entry, so that the others are still read."""
    try:
        yield
    except KeyError as error:
        problems.append(Problem(where, f"it has no {error.args[0]}"))
    except ValueError as error:
        problems.append(Problem(where, str(error)))
    except (TypeError, AttributeError, IndexError):
        problems.append(Problem(where, "it is not laid out as the format says"))


def number(value: object, name: str) -> float:
    try:
        if math.isfinite(result := float(str(value))):
            return result
    except ValueError:
        pass
    raise ValueError(f'{name} "{str(value)[:60]}" is not a number')


def image_size(width: object, height: object) -> tuple[int, int] | None:
    """Tools that do not know the size leave it out or write 0."""
    size = round(number(width or 0, "the image's width")), round(number(height or 0, "its height"))
    return size if min(size) > 0 else None


def extent(points: Sequence[float]) -> tuple[float, float, float, float]:
    """The x, y, width and height around an outline given as x, y, x, y..."""
    if len(points) < 6 or len(points) % 2:
        raise ValueError("its outline is not three or more pairs of x and y")
    xs, ys = points[::2], points[1::2]
    return min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)


def as_table(name: str, rows: Sequence[Mapping[str, Any]]) -> Table:
    """Named values as a table whose rows are numbered from 0."""
    columns = tuple(dict.fromkeys(column for row in rows for column in row))
    if len(columns) * len(rows) > MAX_CELLS:
        raise UserError(f"{name} is over the limit of {MAX_CELLS:,} cells.")
    cells = (tuple(_cell(row.get(column)) for column in columns) for row in rows)
    return Table(name, columns, tuple(Row(*numbered) for numbered in enumerate(cells)))


def case_file(name: str, regions: Sequence[Region], problems: Sequence[Problem]) -> CaseFile:
    """The regions as cases, with their details checked as a table's would be."""
    if not regions:
        return CaseFile((), tuple(problems))
    found = case_table.read(as_table(name, [_row(region) for region in regions]), where=str)
    cases = (
        replace(case, where=region.where, image=region.image, box=region.box, reads=region.reads)
        for case in found.cases
        for region in [regions[int(case.where)]]
    )
    faults = (Problem(regions[int(each.where)].where, each.cause) for each in found.problems)
    return CaseFile(tuple(cases), (*problems, *faults))


def _row(region: Region) -> dict[str, Any]:
    row = {
        name: value
        for name, value in region.details.items()
        if case_table.field_of(name) not in ("image", *BOX_HEADERS)
    }
    stated = any(case_table.field_of(name) == "histology" and _cell(row[name]) for name in row)
    if not stated and header_key(region.label).rstrip("0123456789") not in _GENERIC:
        row["histology"] = region.label
    elif region.label.isdigit():
        # A class number with no name says nothing yet, but the user knows what it meant.
        row["class_number"] = region.label
    return {"image": region.image, **row}


def _cell(value: object) -> str:
    if value is None or isinstance(value, dict | list):
        return ""
    # JSON can hold a NUL, and PostgreSQL cannot.
    return str(value).replace("\0", "").strip()
