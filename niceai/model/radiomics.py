"""pyradiomics' 93 features of a masked grey image: 2D, with a bin width of 25."""

import logging
from functools import reduce
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from niceai.extras import ai_extra
from niceai.model.features import RADIOMICS_FAMILIES
from niceai.model.linear import Floats

with ai_extra():
    import SimpleITK

BIN_WIDTH = 25

_CLASS_NAMES = {
    "firstorder": "RadiomicsFirstOrder",
    "glcm": "RadiomicsGLCM",
    "glrlm": "RadiomicsGLRLM",
    "glszm": "RadiomicsGLSZM",
    "gldm": "RadiomicsGLDM",
    "ngtdm": "RadiomicsNGTDM",
}


class _BinnedOnce:
    """Spares each of pyradiomics' six classes from binning the same image and inspecting itself.

    That took longer than the features do. The hooks are private, so the release is pinned.
    """

    settings: dict[str, Any]
    coefficients: dict[str, Any]

    def _applyBinning(self, matrix: Floats) -> NDArray[np.int64]:
        levels = self.settings["levels"]
        self.coefficients.update(grayLevels=levels, Ng=int(levels[-1]))
        binned: NDArray[np.int64] = self.settings["binned"]
        return binned

    @staticmethod
    def _moment(values: Floats, moment: int) -> Floats:
        """By multiplying: NumPy's third and fourth powers are far slower."""
        centred = values - values.mean(axis=1, keepdims=True)
        return np.asarray(reduce(np.multiply, [centred] * moment).mean(axis=1))

    @classmethod
    def getFeatureNames(cls) -> dict[str, bool]:
        return {}


_FAMILIES: dict[str, Any] = {
    family: type(name, (_BinnedOnce, getattr(import_module(f"radiomics.{family}"), name)), {})
    for family, name in _CLASS_NAMES.items()
}
# It would remark for every case that Sum Average is twice Joint Average.
logging.getLogger(__name__).setLevel(logging.ERROR)


def radiomics_features(grey: NDArray[np.uint8], mask: NDArray[np.bool_]) -> Floats:
    """In the order of `features.RADIOMICS`. The mask must hold two neighbouring pixels."""
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    window = np.s_[None, rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    grey, mask = grey[window], mask[window]

    bins = grey.astype(np.int64) // BIN_WIDTH
    binned = np.where(mask, bins - bins[mask].min() + 1, 0)
    levels = np.flatnonzero(np.bincount(binned[mask]))
    # With integer pixels pyradiomics overflows under NumPy 2, and gives no warning.
    image = SimpleITK.GetImageFromArray(grey.astype(np.float64))
    region = SimpleITK.GetImageFromArray(mask.astype(np.uint8))

    values = []
    for family, names in RADIOMICS_FAMILIES.items():
        features = _FAMILIES[family](image, region, force2D=True, binned=binned, levels=levels)
        features._initCalculation()
        values += [np.asarray(getattr(features, f"get{name}FeatureValue")()) for name in names]
    return np.array([value.item() for value in values], dtype=float)
