"""Our versions of the study's 2D feature families, measured on one crop.

They follow the published families in kind, not value for value: the study took its own from video,
with code and learnt colour tables that we do not have.
"""

from functools import cache
from typing import Final

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from niceai.imaging.crop import DARK, Crop, is_glare
from niceai.model.logistic.descriptors import binary_patterns, cielab, cooccurrence, gabor_filter

VERSION: Final = 1
"""Raise this when a definition changes, so that stored values are measured again."""

_WAVELENGTHS: Final = (3, 6, 12, 24)
_ANGLES: Final = tuple(np.pi * step / 6 for step in range(6))
_BINS: Final = 7
_LEVELS: Final = 32
_PROPERTIES: Final = (
    "contrast",
    "dissimilarity",
    "homogeneity",
    "energy",
    "correlation",
    "entropy",
)
_CHANNELS: Final = ("red", "green", "blue")
_PATTERNS: Final = sorted(
    {min(((code >> turn) | (code << (8 - turn))) & 255 for turn in range(8)) for code in range(256)}
)
# The eleven basic colour terms of English, at their sRGB values in CSS (brown is saddle brown).
_COLOURS: Final = {
    "black": (0, 0, 0),
    "blue": (0, 0, 255),
    "brown": (139, 69, 19),
    "grey": (128, 128, 128),
    "green": (0, 128, 0),
    "orange": (255, 165, 0),
    "pink": (255, 192, 203),
    "purple": (128, 0, 128),
    "red": (255, 0, 0),
    "white": (255, 255, 255),
    "yellow": (255, 255, 0),
}
_FEWEST_PIXELS: Final = 50

FAMILIES: Final = {
    "Gabor texture": tuple(
        f"gabor_{wavelength}px_{figure}"
        for wavelength in _WAVELENGTHS
        for figure in ("mean", "spread", "directionality")
    ),
    "Local binary patterns": tuple(f"lbp_{code:08b}" for code in _PATTERNS),
    "Colour names": tuple(f"name_{colour}" for colour in _COLOURS),
    "Hue": tuple(f"hue_{round(360 * step / _BINS)}deg" for step in range(_BINS)),
    "Opponent colour": tuple(f"opponent_{round(180 * step / _BINS)}deg" for step in range(_BINS)),
    "Colour co-occurrence": tuple(
        f"cooccurrence_{channel}_{name}" for channel in _CHANNELS for name in _PROPERTIES
    ),
}
NAMES: Final = tuple(name for names in FAMILIES.values() for name in names)
MISSING: Final = ("Discriminative colour", "Shape-DNA", "Kernel PCA")
"""The first needs a learnt table of colours, and the other two a 3D reconstruction from video."""

_Values = NDArray[np.float64]
_Mask = NDArray[np.bool_]


def measure(crop: Crop) -> _Values:
    """A value for each of `NAMES`, over the mucosa in the box. All NaN if there is hardly any."""
    rows, columns = np.ix_(crop.inside.any(axis=1), crop.inside.any(axis=0))
    pixels = crop.pixels[rows, columns]
    mucosa = (pixels > DARK).any(axis=2) & ~is_glare(pixels)
    # Patterns and edges look one pixel around them.
    interior = ndimage.binary_erosion(mucosa, np.ones((3, 3)))
    if interior.sum() < _FEWEST_PIXELS:
        return np.full(len(NAMES), np.nan)
    grey = pixels.mean(axis=2)
    return np.concatenate(
        [
            _gabor(grey, mucosa),
            _binary_patterns(pixels.sum(axis=2), interior),
            _colour_names(pixels[mucosa]),
            _hue(pixels[mucosa]),
            _opponent(pixels.astype(float), interior),
            _cooccurrence(pixels, mucosa),
        ]
    )


def _gabor(grey: _Values, mucosa: _Mask) -> _Values:
    """At each wavelength: the response's mean and spread, and how much it depends on direction."""
    level = np.where(mucosa, grey - grey[mucosa].mean(), 0)
    spectrum = fft.fft2(level.astype(np.float32), (_FRAME, _FRAME))
    figures = []
    for filters in _gabor_bank():
        response = np.abs(fft.ifft2(spectrum * filters))[:, : len(grey), : grey.shape[1]][:, mucosa]
        means = response.mean(axis=1)
        directionality = means.std() / means.mean() if means.mean() > 1e-6 else 0.0
        figures += [means.mean(), response.std(axis=1).mean(), directionality]
    return np.array(figures, dtype=float)


_FRAME: Final = 192
"""Room for a crop and the widest filter's reach, so that nothing wraps around."""


@cache
def _gabor_bank() -> NDArray[np.complex64]:
    """The filters' spectra, by wavelength and angle."""
    bank = np.zeros((len(_WAVELENGTHS), len(_ANGLES), _FRAME, _FRAME), np.complex64)
    for filters, wavelength in zip(bank, _WAVELENGTHS, strict=True):
        for frame, angle in zip(filters, _ANGLES, strict=True):
            kernel = gabor_filter(wavelength, angle)
            height, width = kernel.shape
            frame[:height, :width] = kernel
            frame[:] = fft.fft2(np.roll(frame, (-(height // 2), -(width // 2)), axis=(0, 1)))
    return bank


def _binary_patterns(brightness: NDArray[np.integer], interior: _Mask) -> _Values:
    return _shares(np.bincount(binary_patterns(brightness, interior), minlength=256)[_PATTERNS])


def _colour_names(pixels: NDArray[np.uint8]) -> _Values:
    """The share of pixels that lie nearest to each named colour in CIELAB."""
    named = cielab(np.array(list(_COLOURS.values()), dtype=np.uint8))
    nearest = np.argmin(np.square(named).sum(axis=1) - 2 * cielab(pixels) @ named.T, axis=1)
    return _shares(np.bincount(nearest, minlength=len(named)))


def _hue(pixels: NDArray[np.uint8]) -> _Values:
    """Weighted by saturation, since a grey pixel's hue is noise."""
    from matplotlib.colors import rgb_to_hsv  # Late: the page that lists the families needs none.

    hue, saturation, _ = rgb_to_hsv(pixels / 255).T
    return _circular_histogram(hue, saturation)


def _opponent(pixels: _Values, interior: _Mask) -> _Values:
    """Which way the colour changes at edges: red-green is 0°, and yellow-blue 90°."""
    red, green, blue = np.moveaxis(pixels, -1, 0)
    first, second = (
        np.stack(np.gradient(plane))[:, interior]
        for plane in ((red - green) / np.sqrt(2), (red + green - 2 * blue) / np.sqrt(6))
    )
    return _circular_histogram(np.arctan2(second, first) / np.pi, np.hypot(first, second))


def _cooccurrence(pixels: NDArray[np.uint8], mucosa: _Mask) -> _Values:
    figures = []
    for channel in np.moveaxis(pixels, -1, 0):
        found = cooccurrence(np.where(mucosa, channel // (256 // _LEVELS), _LEVELS), _LEVELS)
        figures += [found[name] for name in _PROPERTIES]
    return np.array(figures)


def _circular_histogram(turns: _Values, weights: _Values) -> _Values:
    """Each value is shared between the two nearest bins; the first is centred on zero."""
    below, fraction = np.divmod(turns.ravel() * _BINS, 1)
    bins = np.concatenate([below, below + 1]).astype(int) % _BINS
    shared = np.concatenate([1 - fraction, fraction]) * np.tile(weights.ravel(), 2)
    return _shares(np.bincount(bins, shared, minlength=_BINS))


def _shares(counts: NDArray[np.number]) -> _Values:
    return np.asarray(counts / (counts.sum() or 1), dtype=float)
