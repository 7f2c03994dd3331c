"""How much pattern a polyp shows at each scale: Laplacians of Gaussians over the whole box."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from niceai.imaging.crop import SIDE, Crop
from niceai.model.colour import moments
from niceai.model.features import DETAIL_SCALES
from niceai.model.linear import Floats

_FLOOR = 1e-3
"""Keeps the logarithm finite where there is no pattern at all."""


def detail_features(crop: Crop) -> Floats:
    """In the order of `features.DETAIL`."""
    height, width = crop.polyp.shape[:2]
    # Mirrored, since the edge of black padding would be the boldest line in the picture.
    padding = ((0, SIDE - height), (0, SIDE - width), (0, 0))
    red, green, _ = np.moveaxis(np.pad(crop.polyp, padding, "symmetric"), -1, 0).astype(np.float32)
    smooth, curve = _filters()
    channels = np.stack([green, red - green])[:, None]
    channels -= channels[..., :height, :width].mean(axis=(2, 3), keepdims=True)
    responses = -(
        curve[:, :height] @ channels @ smooth[:, :width].mT
        + smooth[:, :height] @ channels @ curve[:, :width].mT
    ).reshape(-1, height, width)

    count, size = len(responses), np.abs(responses)
    middle = size[:, height // 4 : height - height // 4, width // 4 : width - width // 4]
    return np.column_stack(
        [
            np.log(size.mean(axis=(1, 2)) + _FLOOR),
            moments(responses.reshape(count, -1))[:, 2],
            np.log(np.median(middle.reshape(count, -1), axis=1) + _FLOOR),
        ]
    ).ravel()


@cache
def _filters() -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Each scale's Gaussian and second derivative as matrices: far quicker than convolving."""
    identity = np.eye(SIDE, dtype=np.float32)
    smooth = [gaussian_filter1d(identity, sigma, axis=0) for sigma in DETAIL_SCALES]
    curve = [
        gaussian_filter1d(identity, sigma, axis=0, order=2) * sigma**2 for sigma in DETAIL_SCALES
    ]
    return np.stack(smooth), np.stack(curve)
