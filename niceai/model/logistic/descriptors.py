"""Textbook measures of colour and texture, each tested against scikit-image.

That package and what it brings would take the base install past 1.5 GB.
"""

from typing import Final

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

_Values = NDArray[np.float64]

_XYZ: Final = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
_DAYLIGHT: Final = np.array([0.95047, 1, 1.08883])
_ONE_OCTAVE: Final = 3 / np.pi * np.sqrt(np.log(2) / 2)
"""A Gabor filter's standard deviation in wavelengths, for that bandwidth."""


def cielab(pixels: NDArray[np.uint8]) -> _Values:
    """From rows of sRGB."""
    rgb = pixels / 255
    xyz = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92) @ _XYZ.T / _DAYLIGHT
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116).T
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=1)


def gabor_filter(wavelength: float, angle: float) -> NDArray[np.complex128]:
    sigma, cos, sin = _ONE_OCTAVE * wavelength, np.cos(angle), np.sin(angle)
    reach = int(np.ceil(3 * sigma * max(abs(cos), abs(sin))))
    y, x = np.ogrid[-reach : reach + 1, -reach : reach + 1]
    wave = 2j * np.pi * (x * cos + y * sin) / wavelength
    return np.asarray(np.exp(wave - (x**2 + y**2) / (2 * sigma**2)) / (2 * np.pi * sigma**2))


def binary_patterns(image: NDArray[np.integer], where: NDArray[np.bool_]) -> NDArray[np.integer]:
    """Which of eight points round each pixel are as bright as it, as a byte at its least turn.

    `where` must leave out the image's edge.
    """
    rows, columns = np.nonzero(where)
    codes = np.zeros(len(rows), int)
    for bit, angle in enumerate(np.arange(8) * np.pi / 4):
        y, x = rows - np.sin(angle).round(5), columns + np.cos(angle).round(5)
        left, right, across, down = x.astype(int), np.ceil(x).astype(int), x % 1, y % 1
        above, below = (
            (1 - across) * image[row, left] + across * image[row, right]
            for row in (y.astype(int), np.ceil(y).astype(int))
        )
        codes |= ((1 - down) * above + down * below >= image[where]) << bit
    return np.asarray(np.min([(codes * 257 >> turn) & 255 for turn in range(8)], axis=0))


def cooccurrence(levels: NDArray[np.integer], count: int) -> dict[str, float]:
    """Haralick's figures over all pairs of neighbours. A level of `count` is left out."""
    around, size = np.pad(levels.astype(int), 1, constant_values=count), count + 1
    pairs = [
        size * around[1:-1, 1:-1] + beside
        for beside in (around[1:-1, 2:], around[2:, :-2], around[2:, 1:-1], around[2:, 2:])
    ]
    counts = np.bincount(np.ravel(pairs), minlength=size**2).reshape(size, size)[:-1, :-1]
    shares = (counts + counts.T) / (2 * counts.sum())
    i, j = np.ogrid[:count, :count]
    mean = (shares * i).sum()
    variance = (shares * (i - mean) ** 2).sum()
    return {
        "contrast": (shares * (i - j) ** 2).sum(),
        "dissimilarity": (shares * abs(i - j)).sum(),
        "homogeneity": (shares / (1 + (i - j) ** 2)).sum(),
        "energy": np.sqrt((shares**2).sum()),
        "correlation": (shares * (i - mean) * (j - mean)).sum() / variance if variance else 1.0,
        "entropy": entr(shares).sum(),
    }
