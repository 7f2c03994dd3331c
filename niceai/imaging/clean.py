"""The clean copy: black outside the endoscope's field of view, where names and dates are burnt in.

The field of view is taken to be the convex hull of the largest solid area that differs from the
frame's surround. Nothing inside it changes. Outside it, whatever shows is painted over, and what is
black already stays as it is, so a box whose corner leaves the field keeps its pixels too.

Copies are made on demand, so a change to the pixels that `clean` gives needs a migration that
renews every image's `clean_key`.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from niceai.box import Box
from niceai.imaging.decode import Pixels

Mask = NDArray[np.bool_]

_CELLS: Final = 200
"""The work is done on square cells, at least this many along the shorter side."""
_CORNER: Final = 0.07
_LEAST_SURROUND: Final = 0.04
_THICKEST_MARK: Final = 0.08
"""As a share of the shorter side. Letters, icons and status bars are thinner; tissue is not."""
_BAR_WITHIN: Final = 0.12
_MARGIN_CELLS: Final = 1
_HALO_PIXELS: Final = 16
"""JPEG leaves a ghost of each letter as far as the edge of its block."""
_BLACK: Final = 24
"""Video's black is 16, not 0."""
_BRIGHT: Final = 140
_FEWEST_IN_A_WORD: Final = 15
"""Bright cells. Specks of glare in a dark lumen are fewer."""
_SMALLEST_FRAME: Final = 640
"""The longer side of the smallest picture that a video processor makes."""


@dataclass(frozen=True)
class _Surround:
    colour: NDArray[np.int16]
    noise: int

    def distance(self, pixels: Pixels) -> NDArray[np.int16]:
        red, green, blue = (np.abs(pixels[..., i] - self.colour[i]) for i in range(3))
        farthest: NDArray[np.int16] = np.maximum(np.maximum(red, green), blue)
        return farthest

    @property
    def visible(self) -> int:
        """The least distance at which something shows against it."""
        return 12 + 4 * self.noise


class _Outside(NamedTuple):
    surround: _Surround
    cells: Mask
    step: int
    rows: tuple[int, int]
    columns: tuple[int, int]
    """What is left between the status bars."""


def clean(pixels: Pixels, *, cut: bool = True, black_out: Iterable[Box] = ()) -> Pixels:
    """A copy of the same size. A picture with no surround, such as a tight crop, is left whole.

    With `cut=False`, only the `black_out` areas change.
    """
    copy = np.array(pixels, order="C")
    if cut:
        _paint_surround(copy)
    for area in black_out:
        copy[area.y : area.bottom, area.x : area.right] = 0
    return copy


def surround_of(mean: Pixels) -> tuple[Box, ...]:
    """All that lies outside the field of view of a clip, from the mean of its frames.

    What is black in the mean is included too: a name may show there for only a moment.
    """
    found = _outside(mean)
    if found is None:
        return ()
    height, width = mean.shape[:2]
    (top, bottom), (left, right) = found.rows, found.columns
    areas = [
        (0, 0, width, top),
        (0, bottom, width, height),
        (0, 0, left, height),
        (right, 0, width, height),
    ]
    latest: dict[tuple[int, int], int] = {}
    for y, x1, x2 in _runs(found.cells, found.step):
        at = latest.get((x1, x2))
        if at is not None and areas[at][3] == y:
            areas[at] = (*areas[at][:3], y + found.step)
        else:
            latest[x1, x2] = len(areas)
            areas.append((x1, y, x2, y + found.step))
    return tuple(filter(None, (Box.from_corners(*area).clamped(width, height) for area in areas)))


def _paint_surround(pixels: Pixels) -> None:
    if (found := _outside(pixels)) is None:
        return
    surround, outside, step, (top, bottom), (left, right) = found
    level = int(surround.colour.max())
    black = level if level <= _BLACK else 0
    pixels[:top] = pixels[bottom:] = pixels[:, :left] = pixels[:, right:] = black
    if level <= _BLACK:
        marks = outside & (_brightest(pixels, step) > level + surround.visible)
        outside &= _grown(marks, -(-_HALO_PIXELS // step))
    for y, x1, x2 in _runs(outside, step):
        pixels[y : y + step, x1:x2] = black


def _outside(pixels: Pixels) -> _Outside | None:
    step = max(1, min(pixels.shape[:2]) // _CELLS)
    sample = pixels[::step, ::step]
    surround = _surround(sample)
    if surround is None:
        return None
    (top, bottom), (left, right) = _bars(pixels, surround), _bars(pixels.swapaxes(0, 1), surround)
    lit = np.zeros(sample.shape[:2], dtype=bool)
    between = np.s_[-(-top // step) : -(-bottom // step), -(-left // step) : -(-right // step)]
    lit[between] = surround.distance(sample[between]) > 3 + 4 * surround.noise
    if (field := _field(lit)) is None:
        return None
    outside = ~_grown(field, _MARGIN_CELLS)
    if max(pixels.shape[:2]) < _SMALLEST_FRAME:
        # Probably a crop with dark corners, unless a word is written well away from the tissue.
        away = ~_grown(field, max(1, round(min(field.shape) * _THICKEST_MARK)))
        if (away & (_brightest(pixels, step) > _BRIGHT)).sum() < _FEWEST_IN_A_WORD:
            return None
    return _Outside(surround, outside, step, (top, bottom), (left, right))


def _surround(sample: Pixels) -> _Surround | None:
    """The plain colour around the field, which shows in at least two corners; else None."""
    side = max(2, round(min(sample.shape[:2]) * _CORNER))
    ends = (slice(side), slice(-side, None))
    corners = [sample[rows, columns].reshape(-1, 3) for rows in ends for columns in ends]
    even = [surround for surround in map(_even_colour, corners) if surround]
    if not even:
        return None
    surround = min(even, key=lambda each: int(each.colour.sum()))
    plain = sum(np.mean(surround.distance(c) <= surround.visible) > 0.35 for c in corners)
    wide = np.mean(surround.distance(sample[::4, ::4]) <= 2 + surround.noise) > _LEAST_SURROUND
    return surround if plain >= 2 and wide else None


def _even_colour(corner: Pixels) -> _Surround | None:
    """Analogue video's black is noisy. Any other background is made, and evener than tissue."""
    colour = np.median(corner, axis=0).astype(np.int16)
    noise = int(np.median(_Surround(colour, 0).distance(corner)))
    is_black = colour.max() <= _BLACK and np.ptp(colour) <= 3
    is_even = noise <= (4 if is_black else 0)
    return _Surround(colour, noise) if is_even and colour.max() < _BRIGHT else None


def _field(lit: Mask) -> Mask | None:
    """The field of view, or None where too little is lit to tell."""
    reach = max(1, round(min(lit.shape) * _THICKEST_MARK / 2))
    dark = np.pad(~lit, 1, constant_values=True)
    # Sharpening leaves single black specks in dim tissue; the gaps between letters are joined up.
    dark[1:-1, 1:-1] &= (dark[:-2, 1:-1] & dark[2:, 1:-1]) | (dark[1:-1, :-2] & dark[1:-1, 2:])
    areas, count = ndimage.label(~_grown(dark, reach)[1:-1, 1:-1])
    if count == 0:
        return None
    # A fold's shadow can part the tissue in two; a picture-in-picture is much smaller.
    sizes = np.bincount(areas.ravel())[1:]
    solid = _grown(np.r_[False, sizes >= sizes.max() / 4][areas], reach) & lit
    rows = np.flatnonzero(solid.any(axis=1))
    width = lit.shape[1]
    left = _convex_below(rows, solid[rows].argmax(axis=1), len(lit))
    right = width - 1 - _convex_below(rows, solid[rows, ::-1].argmax(axis=1), len(lit))
    columns = np.arange(width)
    return np.asarray((columns >= left[:, None]) & (columns <= right[:, None]))


def _convex_below(
    rows: NDArray[np.intp], values: NDArray[np.intp], height: int
) -> NDArray[np.float64]:
    """For every row, the greatest convex function under these values; infinite beyond them."""
    # Most points are not even below the line between their neighbours, and need no loop.
    rise, run, corner = np.diff(values), np.diff(rows), np.ones(len(rows), dtype=bool)
    corner[1:-1] = rise[:-1] * run[1:] < rise[1:] * run[:-1]
    hull: list[tuple[int, int]] = []
    for x, y in zip(rows[corner].tolist(), values[corner].tolist(), strict=True):
        while len(hull) > 1:
            (x0, y0), (x1, y1) = hull[-2:]
            if (y1 - y0) * (x - x0) < (y - y0) * (x1 - x0):
                break
            hull.pop()
        hull.append((x, y))
    xs, ys = zip(*hull, strict=True)
    return np.asarray(np.interp(np.arange(height), xs, ys, left=np.inf, right=np.inf)).round()


def _bars(pixels: Pixels, surround: _Surround) -> tuple[int, int]:
    """The first row below a status bar at the top, and the first row of one at the bottom.

    A bar that touches the field seems part of it, but gives itself away by running on to both
    sides and ending in a straight line. It is cut to the exact row: a polyp may reach that far.
    """
    height, width = pixels.shape[:2]
    side = np.linspace(0, width // 5, 16).astype(int)
    sides = np.r_[side, width - 1 - side]

    def depth(rows: Pixels) -> int:
        edge = rows[: round(height * _BAR_WITHIN), sides]
        share = (surround.distance(edge) > surround.visible // 2).mean(axis=1)
        end = int(np.flatnonzero(share > 0.75).max(initial=-1)) + 1
        return end if share[end : end + 3].min(initial=1) < 0.45 else 0

    return depth(pixels), height - depth(pixels[::-1])


def _grown(mask: Mask, reach: int) -> Mask:
    """Dilation by a square. Shifted ORs take a tenth of the time of `scipy.ndimage`."""
    grown = mask.copy()
    for view in (grown, grown.T):
        done = 0
        while done < reach:
            shift = min(done + 1, reach - done)
            view[shift:] |= view[:-shift].copy(order="K")
            view[:-shift] |= view[shift:].copy(order="K")
            done += shift
    return grown


def _brightest(pixels: Pixels, step: int) -> Pixels:
    """The highest value in each cell, so that no thin stroke falls between two samples."""
    bands = pixels[::step].reshape(-1, pixels.shape[1] * 3).copy()
    for offset in range(1, step):
        rows = pixels[offset::step].reshape(-1, bands.shape[1])
        np.maximum(bands[: len(rows)], rows, out=bands[: len(rows)])
    cells = bands[:, :: step * 3].copy()
    for offset in range(1, step * 3):
        columns = bands[:, offset :: step * 3]
        np.maximum(cells[:, : columns.shape[1]], columns, out=cells[:, : columns.shape[1]])
    return cells


def _runs(cells: Mask, step: int) -> list[list[int]]:
    """The top, left and right, in pixels, of each unbroken row of these cells."""
    edges = np.diff(cells, axis=1, prepend=False, append=False)
    rows, columns = np.divmod(np.flatnonzero(edges), edges.shape[1])
    runs: list[list[int]] = (
        np.column_stack([rows[::2], columns[::2], columns[1::2]]) * step
    ).tolist()
    return runs
