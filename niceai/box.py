"""A polyp's box, in whole pixels on the upright image."""

from collections.abc import Sequence
from itertools import combinations
from statistics import median, multimode
from typing import NamedTuple

BOX_COLUMNS = ("x", "y", "width", "height")
SAME_POLYP_IOU = 0.5
"""Two boxes that overlap by more than this (intersection over union) are on one polyp."""


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @classmethod
    def from_corners(cls, x1: float, y1: float, x2: float, y2: float) -> "Box":
        """The box between two opposite corners, in either order, each rounded to a pixel."""
        left, right = sorted((round(x1), round(x2)))
        top, bottom = sorted((round(y1), round(y2)))
        return cls(left, top, right - left, bottom - top)

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def bottom(self) -> int:
        return self.y + self.height

    @property
    def area(self) -> int:
        return self.width * self.height

    def overlap(self, other: "Box") -> "Box | None":
        x, y = max(self.x, other.x), max(self.y, other.y)
        right, bottom = min(self.right, other.right), min(self.bottom, other.bottom)
        return Box(x, y, right - x, bottom - y) if right > x and bottom > y else None

    def clamped(self, width: int, height: int) -> "Box | None":
        """The part that lies on an image of this size, if any."""
        return self.overlap(Box(0, 0, width, height))

    def fits(self, width: int, height: int) -> bool:
        return self.clamped(width, height) == self

    def iou(self, other: "Box") -> float:
        shared = self.overlap(other)
        return shared.area / (self.area + other.area - shared.area) if shared else 0.0


def median_box(boxes: Sequence[Box]) -> Box | None:
    """The median of each edge; None without boxes, or when two of them do not overlap."""
    if not boxes or any(a.overlap(b) is None for a, b in combinations(boxes, 2)):
        return None
    edges = zip(*((box.x, box.y, box.right, box.bottom) for box in boxes), strict=True)
    # Halves all go down: rounding them to even could fold a thin box to nothing.
    return Box.from_corners(*(int(median(edge)) for edge in edges))


def median_on_frame(boxes: Sequence[tuple[Box, int | None]]) -> tuple[Box, int | None] | None:
    """`median_box` for boxes that each have a frame, which on a still is None.

    Boxes on different frames of a clip cannot be averaged, so only those of one frame count: the
    frame with the most, and of several such the middle one.
    """
    frames = multimode(sorted((frame for _, frame in boxes), key=lambda frame: frame or 0))
    chosen = frames[(len(frames) - 1) // 2] if frames else None
    box = median_box([box for box, frame in boxes if frame == chosen])
    return (box, chosen) if box else None
