"""From what the network and the measurements say of a case to its prediction."""

import numpy as np
import pandas as pd
from scipy.special import expit

from niceai import nice
from niceai.box import Box
from niceai.model import maps
from niceai.model.features import INTERPRETABLE
from niceai.model.fitted import FittedModel
from niceai.model.measuring import Measurement
from niceai.model.prediction import MAP_SIDE, Prediction

_FEATURES = pd.Index(INTERPRETABLE)


def predict(
    model: FittedModel, box: Box, activation: maps.Activation, measurement: Measurement
) -> Prediction:
    clipped = np.clip(model.regressions(activation.deep), 0, 5)
    scores = dict(zip(model.categories, clipped.tolist(), strict=True))
    score = float(nice.adenoma_score(scores))
    called = nice.Histology.ADENOMA if score > model.cut_off else nice.Histology.HYPERPLASTIC
    warnings = model.limits.warnings(activation.deep, measurement.quality)

    def placed(coarse: maps.Map) -> maps.Map:
        return maps.on_square(coarse, box, model.recipe, MAP_SIDE)

    score_maps = maps.score_maps(activation, model.regressions, model.recipe)
    return Prediction(
        box=box,
        scores=scores,
        score=score,
        probability=float(expit(model.calibration(np.array([score]))[0])),
        head_probability=float(expit(model.head(activation.pooled)[0])),
        diagnosis=called.value,
        high_confidence=abs(score - model.cut_off) >= model.margin and not warnings,
        warnings=warnings,
        features=pd.Series(measurement.features, _FEATURES),
        deep=activation.deep,
        gradcam=maps.gradcam(placed(maps.class_map(activation, model.head))),
        maps=dict(zip(model.categories, map(placed, score_maps), strict=True)),
        mask=measurement.mask,
    )
