"""Three simulated readers, who differ as people do."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np
import pandas as pd

from niceai.box import Box
from niceai.nice import CATEGORIES
from niceai.study.accounts import Level
from niceai.study.demo.polyps import FRAME, Polyp

_TOWARDS_TYPE_2 = np.array([-1, 1] * 3)
_REPEAT_EVERY = 7
_COMMENTS = (
    "Glare hides part of the surface.",
    "The pattern differs from one side to the other.",
    "Would like a closer view.",
)


@dataclass(frozen=True)
class Reader:
    name: str
    level: Level
    years: int
    leaning: float
    """How many grades more readily than the others they see Type 2."""
    boldness: float
    """Above 1 they favour the ends of the scale, below 1 its middle."""
    noise: float
    slips: float
    """The share of polyps that they take for the other type."""
    margin: float
    """How loosely they draw a box, as a share of its side."""
    seconds: float


READERS = (
    Reader("reader-1", Level.EXPERT, 18, 0.0, 1.2, 0.3, 0.01, 0.02, 11),
    Reader("reader-2", Level.EXPERT, 9, 0.45, 1.05, 0.38, 0.02, 0.09, 15),
    Reader("reader-3", Level.BEGINNER, 2, -0.1, 0.8, 0.55, 0.06, -0.02, 24),
)


def grades_table(polyps: Sequence[Polyp], *, repeats: bool, seed: int) -> pd.DataFrame:
    """Every reader's read of every polyp, each reader in an order of their own."""
    rows = []
    for number, reader in enumerate(READERS):
        rng = np.random.default_rng([seed, number])
        order = [polyps[index] for index in rng.permutation(len(polyps))]
        again = order[::_REPEAT_EVERY] if repeats else []
        rows += [_read(reader, polyp, "primary", rng) for polyp in order]
        rows += [_read(reader, polyp, "repeat", rng) for polyp in again]
    return pd.DataFrame(rows)


def talked_over(polyp: Polyp, grades: pd.DataFrame) -> dict[str, int]:
    """Where a meeting ends up: between its readers' median and what the polyp really shows."""
    theirs = grades.loc[grades["case_id"] == polyp.case_id, list(CATEGORIES)].median()
    return {name: round(grade) for name, grade in ((theirs + astuple(polyp.look)) / 2).items()}


def _read(reader: Reader, polyp: Polyp, kind: str, rng: np.random.Generator) -> dict[str, object]:
    seen = reader.boldness * (np.array(astuple(polyp.look)) - 3)
    if rng.random() < reader.slips:
        seen *= -0.6
    # A first impression of the whole polyp colours all six grades.
    impression = rng.normal(reader.leaning, 0.6 * reader.noise)
    grades = 3 + seen + impression * _TOWARDS_TYPE_2 + rng.normal(0, reader.noise, len(seen))
    x, y, width, height = polyp.box
    left, top, right, bottom = rng.normal(reader.margin, 0.025, 4) * (width, height, width, height)
    box = Box.from_corners(x - left, y - top, x + width + right, y + height + bottom)
    return {
        "case_id": polyp.case_id,
        "reader": reader.name,
        "kind": kind,
        **dict(zip(CATEGORIES, grades.round().clip(1, 5).astype(int), strict=True)),
        **(box.clamped(*FRAME) or polyp.box)._asdict(),
        "comment": rng.choice(_COMMENTS) if rng.random() < 0.03 else "",
        "seconds": round(reader.seconds * rng.lognormal(0, 0.35), 1),
    }
