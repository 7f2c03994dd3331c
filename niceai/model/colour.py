"""The colour of a polyp, and how it differs from the mucosa around it."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from niceai.imaging.crop import Crop, mucosa_colour
from niceai.model.linear import Floats


def moments(values: NDArray[np.floating]) -> Floats:
    """Mean, standard deviation and skewness of each row. A constant row has no skew."""
    mean = values.mean(axis=1)
    deviations = values - mean[:, None]
    squares = deviations * deviations
    spread = np.sqrt(squares.mean(axis=1))
    third = (squares * deviations).mean(axis=1)
    skewness = np.divide(third, spread**3, out=np.zeros_like(third), where=spread > 1e-6)
    return np.column_stack([mean, spread, skewness]).astype(float)


def colour_features(crop: Crop, mask: NDArray[np.bool_]) -> Floats:
    """In the order of `features.COLOUR`."""
    rgb = crop.pixels[mask]
    hue, saturation, value = np.asarray(Image.fromarray(rgb[None]).convert("HSV"))[0].T / 255

    # Mucosa is red, where hue wraps round: measure each pixel's turn from the mean direction.
    angle = (2 * np.pi * hue).astype(np.float32)
    direction = np.degrees(np.arctan2(np.sin(angle).mean(), np.cos(angle).mean()))
    turn = (360 * hue - direction + 180) % 360 - 180
    table = moments(np.array([*rgb.T, turn, saturation, value], dtype=float))
    table[3, 0] = direction

    polyp = table[:3, 0]
    background = crop.background
    if background is None:
        background = mucosa_colour(crop.pixels[crop.inside & ~mask])
    if background is None:
        background = polyp
    lengths = np.linalg.norm(polyp) * np.linalg.norm(background)
    cosine = polyp @ background / lengths if lengths else 1.0
    return np.array([*table.ravel(), cosine, np.linalg.norm(polyp - background)])
