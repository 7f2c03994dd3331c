"""All that is measured on a crop's pixels: the mask, the interpretable features, its quality."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from niceai.extras import ai_extra
from niceai.imaging.crop import SIDE, Crop, is_glare
from niceai.model import maps
from niceai.model.answer import Unmeasurable
from niceai.model.colour import colour_features
from niceai.model.detail import detail_features
from niceai.model.glare import glare_of, painted_out
from niceai.model.linear import Floats, Linear
from niceai.model.radiomics import radiomics_features
from niceai.model.recipes import Recipe

with ai_extra():
    from skimage.measure import blur_effect

LEAST_SIDE = 5


@dataclass(frozen=True)
class Measurement:
    mask: NDArray[np.bool_]
    features: Floats
    """In the order of `features.INTERPRETABLE`."""
    quality: Floats
    hidden: NDArray[np.bool_]
    """Where the crop is glare or padding."""


def measure(crop: Crop, activation: maps.Activation, head: Linear, recipe: Recipe) -> Measurement:
    """Raises `Unmeasurable` with the reason when the box holds nothing to measure."""
    if min(crop.box.width, crop.box.height, *crop.polyp.shape[:2]) < LEAST_SIDE:
        raise Unmeasurable("The box is too small or too thin to hold any texture.")
    glare = glare_of(crop)
    measured = crop.inside & ~glare if recipe.without_glare else crop.inside
    if not measured.any():
        raise Unmeasurable("The box is all glare.")
    clear = painted_out(crop, glare) if recipe.without_glare else crop
    evidence = maps.on_square(maps.class_map(activation, head), crop.box, recipe, SIDE)
    mask = maps.upper_half(evidence, measured)
    grey = np.asarray(Image.fromarray(clear.pixels).convert("L"))
    if not mask.any() or np.ptp(grey[mask]) == 0:
        raise Unmeasurable("The masked part of the box is one flat shade, so it has no texture.")
    features = np.concatenate(
        [radiomics_features(grey, mask), colour_features(clear, mask), detail_features(clear)]
    )
    if not np.isfinite(features).all():
        raise Unmeasurable("The masked part of the box has too little texture to measure.")
    return Measurement(mask, features, quality(crop), glare | ~crop.inside)


def quality(crop: Crop) -> Floats:
    """The box's shorter side, blur (0 to 1), the share of glare, and red's and green's shares."""
    polyp, box = crop.polyp, crop.box
    grey = Image.fromarray(polyp).convert("L")
    # Enlarging a small polyp blurs it, so blur is judged at the size that it was taken at.
    if box.width < grey.width:
        grey = grey.resize((box.width, box.height), Image.Resampling.NEAREST)
    blur = blur_effect(np.asarray(grey, np.float32), reduce_func=np.mean)
    colour = polyp.sum(axis=0, dtype=float).sum(axis=0) + 1
    tint = colour[:2] / colour.sum()
    return np.array([min(box.width, box.height), blur, is_glare(polyp).mean(), *tint])
