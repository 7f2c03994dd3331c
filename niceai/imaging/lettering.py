"""Lines of text anywhere on one frame, whatever its layout."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final

import numpy as np
from PIL import Image
from scipy import ndimage

from niceai.box import Box
from niceai.imaging.clean import clean
from niceai.imaging.decode import Pixels
from niceai.imaging.layout import joined
from niceai.imaging.text_networks import legible_characters, text_map

_SEARCHED_PIXELS: Final = 650_000
_MOST_ZOOM: Final = 1.3
_LEAST_ZOOM: Final = 2 / 3
"""For frames up to full HD. On larger screens, letters have more pixels."""
_FULL_HD: Final = 1920
_FAINT: Final = 0.08
_POSSIBLE: Final = 0.5
_LIKELY: Final = 0.8
_CERTAIN: Final = 0.86
_CERTAIN_IF_TALL: Final = 0.9
"""Mean chances over a mark. Patches of glare reach 0.87, and thin rows of it 0.77."""
_TALL: Final = 0.07
_TALLEST: Final = 0.2
"""Of a line, as a share of the frame's shorter side."""
_SECOND_LOOKS: Final = 6
_CLOSE_HEIGHT: Final = 36
"""Of a line in a second look, in pixels."""
_BLACK: Final = 24
_SCRAP: Final = 0.2
"""One character's ink covers less than this share of a square as high as its line."""


@dataclass(frozen=True)
class FoundLettering:
    lines: tuple[Box, ...] = ()
    """Each with a margin, ready to be painted."""
    suspects: tuple[Box, ...] = ()
    """Shaped like a line, but as likely to be glare."""


@dataclass(frozen=True)
class _Mark:
    """The network marks the middle of a line, well inside its letters."""

    middle: Box
    margin: float
    """From the middle to just outside the letters."""
    height: float
    length: float
    chance: float

    def box(self, frame: Image.Image, reach: float = 1, along: float = 0) -> Box:
        """`reach` is in margins, and `along` adds line heights at both ends."""
        x, y, width, height = self.middle
        across = down = self.margin * reach
        if width >= height:
            across += along * self.height
        else:
            down += along * self.height
        grown = Box.from_corners(x - across, y - down, x + width + across, y + height + down)
        return grown.clamped(*frame.size) or self.middle


def without_lettering(original: Pixels) -> Pixels:
    """The clean copy of a picture that is not in a study, and so has no layout to go by."""
    cut = clean(original)
    return clean(cut, cut=False, black_out=find_lettering(original, cut).lines)


def find_lettering(original: Pixels, cut: Pixels) -> FoundLettering:
    """The lines of `original` that still show in `cut`, its copy with the surround painted over.

    The original is searched, because a line is harder to find once half of it has been cut away.
    """
    frame = Image.fromarray(original)
    whole = Box(0, 0, *frame.size)
    for_small_print = min(_LEAST_ZOOM, _LEAST_ZOOM * _FULL_HD / max(frame.size))
    zoom = min(max((_SEARCHED_PIXELS / whole.area) ** 0.5, for_small_print), _MOST_ZOOM)
    lines: list[Box] = []
    unsure = []
    marks = {mark: _left_of(frame, mark, cut) for mark in _marks(frame, whole, zoom)}
    for mark in (mark for mark, left in marks.items() if left > _SCRAP):
        is_text = _is_text(frame, mark)
        if is_text:
            lines.append(_with_margin(frame, mark))
        if not is_text or mark.chance < _CERTAIN:
            unsure.append(mark)
    looked: list[Box] = []
    for mark in sorted(unsure, key=lambda mark: -mark.chance * mark.length / mark.height):
        if len(looked) < _SECOND_LOOKS and not any(mark.middle.overlap(area) for area in looked):
            area, closer = _around(frame, mark)
            looked.append(Box(area.x, mark.middle.y, area.width, mark.middle.height))
            lines += [
                _with_margin(frame, each)
                for each in _marks(frame, area, closer)
                # Shown a strip of glare, the network can take the whole strip for a line.
                if each.height < 0.6 * area.height
                and _left_of(frame, each, cut) > _SCRAP
                and _is_text(frame, each)
            ]
    if lines:
        # A scrap of one character names nobody, and is no reason to change a frame by itself.
        scraps = (mark for mark, left in marks.items() if 0 < left <= _SCRAP)
        lines += [_with_margin(frame, mark) for mark in scraps if _is_text(frame, mark)]
    suspects = (
        _with_margin(frame, mark)
        for mark in unsure
        if mark.chance >= _POSSIBLE
        and mark.length >= 2 * mark.height
        and not any(mark.middle.overlap(line) for line in lines)
    )
    return FoundLettering(joined(lines), tuple(suspects))


def _marks(frame: Image.Image, area: Box, zoom: float) -> Iterator[_Mark]:
    chances = text_map(_crop(frame, area), zoom)
    across, down = area.width / chances.shape[1], area.height / chances.shape[0]
    labels, _ = ndimage.label(chances > _FAINT, np.ones((3, 3)))
    for label, (rows, columns) in enumerate(ndimage.find_objects(labels), 1):
        inside = labels[rows, columns] == label
        if min(inside.shape) < 2:
            continue
        # The sides of a rectangle with the same spread, which holds for a slanting line too.
        spreads = np.linalg.eigvalsh(np.cov(np.nonzero(inside)))
        thickness, length = np.sqrt(12 * spreads.clip(0.1)) * down
        margin = 0.8 * thickness * length / (thickness + length)
        middle = Box.from_corners(
            area.x + columns.start * across,
            area.y + rows.start * down,
            area.x + columns.stop * across,
            area.y + rows.stop * down,
        )
        chance = float(chances[rows, columns][inside].mean())
        mark = _Mark(middle, margin, thickness + 2 * margin, length + 2 * margin, chance)
        too_tall = mark.height > max(_TALLEST * min(frame.size), _CLOSE_HEIGHT)
        if middle.area and not too_tall:
            yield mark


def _left_of(frame: Image.Image, mark: _Mark, cut: Pixels) -> float:
    """How much the cut left of a mark, in squares as high as its line."""
    box = mark.box(frame, reach=0.6)
    left = cut[box.y : box.bottom, box.x : box.right]
    if np.array_equal(left, np.asarray(_crop(frame, box))):
        return np.inf
    return float((left.max(axis=2) > _BLACK).sum() / mark.height**2)


def _is_text(frame: Image.Image, mark: _Mark) -> bool:
    if mark.height > max(_TALL * min(frame.size), _CLOSE_HEIGHT):
        enough = _CERTAIN_IF_TALL
    else:
        enough = _LIKELY if mark.length >= 3 * mark.height else _CERTAIN
    if mark.chance >= enough and mark.length >= 1.6 * mark.height:
        return True
    if mark.length < 1.2 * mark.height:
        return False
    legible = legible_characters(_crop(frame, mark.box(frame)))
    return legible >= (2 if mark.chance >= _POSSIBLE else 3)


def _around(frame: Image.Image, mark: _Mark) -> tuple[Box, float]:
    """Where the rest of a faintly marked line would be, and the zoom that suits it."""
    height = max(mark.height, 0.025 * frame.height, 12)
    x, y, width, thickness = mark.middle
    area = Box.from_corners(
        x - 7 * height, y - 1.8 * height, x + width + 7 * height, y + thickness + 1.8 * height
    )
    return area.clamped(*frame.size) or mark.middle, _CLOSE_HEIGHT / height


def _with_margin(frame: Image.Image, mark: _Mark) -> Box:
    return mark.box(frame, reach=1.25, along=0.5)


def _crop(frame: Image.Image, box: Box) -> Image.Image:
    return frame.crop((box.x, box.y, box.right, box.bottom))
