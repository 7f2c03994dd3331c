"""Where on the polyp the network finds its evidence: Grad-CAM, the mask and the score maps."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from niceai.box import Box
from niceai.imaging.crop import within_square
from niceai.model.linear import Linear
from niceai.model.recipes import Recipe

Map = NDArray[np.float32]


@dataclass(frozen=True)
class Activation:
    """The network's answer to one crop."""

    deep: NDArray[np.float32]
    """Pooled as the recipe says: the input of the NICE regressions."""
    pooled: NDArray[np.float32]
    """Mean-pooled: the input of the head."""
    grid: NDArray[np.float16]
    """Rows × columns × channels. Only maps are made from it, so half precision is enough."""


def class_map(activation: Activation, head: Linear) -> Map:
    """The evidence at each place for the head's predicted class. Grad-CAM is its positive part.

    Under a linear head on mean-pooled channels the gradient is the same at every place, so
    Grad-CAM's channel weights are the head's own, and no backward pass is needed.
    """
    toward = head.weights[:, 0] if head(activation.pooled)[0] > 0 else -head.weights[:, 0]
    return activation.grid.astype(np.float32) @ toward.astype(np.float32)


def gradcam(evidence: Map) -> Map:
    """The positive part of a class map, scaled so that its peak is 1."""
    positive = np.maximum(evidence, np.float32(0))
    return positive / positive.max() if positive.any() else positive


def upper_half(evidence: Map, inside: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The half of the unpadded pixels with the most evidence; all of them under a flat map.

    Negative evidence is ranked too, or a Grad-CAM that is mostly zero would have no upper half.
    """
    mask: NDArray[np.bool_] = inside & (evidence >= np.median(evidence[inside]))
    return mask


def score_maps(activation: Activation, regressions: Linear, recipe: Recipe) -> Map:
    """Categories × rows × columns. A map's mean is its raw score less the baseline."""
    grid = activation.grid.astype(np.float32)
    if recipe.pooling == "mean":
        departure = grid - regressions.centre
    else:
        # A maximum says nothing of the other places, so its term is shared out by activation.
        mean = grid.mean(axis=(0, 1))
        share = np.divide(grid, mean, out=np.ones_like(grid), where=mean > 0)
        departure = share * (activation.deep - regressions.centre)
    return np.moveaxis(departure @ regressions.weights, -1, 0).astype(np.float32)


def on_square(coarse: Map, box: Box, recipe: Recipe, side: int) -> Map:
    """A map from the network's grid, laid on the padded square around the box."""
    part = within_square(box, side) if recipe.stretch else Box(0, 0, side, side)
    fine = Image.fromarray(coarse).resize((part.width, part.height), Image.Resampling.BILINEAR)
    square = np.zeros((side, side), np.float32)
    square[part.y : part.bottom, part.x : part.right] = np.asarray(fine)
    return square
