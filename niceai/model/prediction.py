"""What the model says of one case, with all that an explanation of it needs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from niceai.box import Box

MAP_SIDE = 25


@dataclass(frozen=True)
class Prediction:
    """The grids and the mask all span `imaging.crop.square_around(box)`."""

    box: Box
    scores: dict[str, float]
    """The NICE scores, clipped to 0-5, by category."""
    score: float
    """The NICE formula on those: 0 to 1, higher for adenoma."""
    probability: float
    """Of adenoma, calibrated on B."""
    head_probability: float
    """Of adenoma, from the network's own head. It takes no part in the diagnosis."""
    diagnosis: str
    high_confidence: bool
    warnings: tuple[str, ...]
    """A sentence for each way in which the case is unlike the training data."""
    features: pd.Series
    """Every feature in `features.INTERPRETABLE`, by name."""
    deep: NDArray[np.float32]
    gradcam: NDArray[np.float32]
    """MAP_SIDE × MAP_SIDE, 0 to 1, for the class that the head predicts."""
    maps: dict[str, NDArray[np.float32]]
    """By category, on the same grid: how far each place pulls that score from its baseline."""
    mask: NDArray[np.bool_]
    """Where radiomics and colour were measured, at the crop's size."""
