"""One answer for a clip: that for the mean score of the frames that can be assessed."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, median

import numpy as np

from niceai import nice
from niceai.batches import in_batches
from niceai.imaging.crop import Crop, crop
from niceai.model import scoring
from niceai.model.answer import Unmeasurable, decide
from niceai.model.fitted import FittedModel
from niceai.model.following import Followed
from niceai.model.limits import BLUR
from niceai.model.maps import Activation
from niceai.model.measuring import measure
from niceai.model.prediction import Prediction
from niceai.model.track import Moment, Track

OUT_OF_VIEW = "The polyp is out of view, or was lost."
BLURRED = "It is too blurred."
FEW_FRAMES = "Fewer than three frames of the clip could be assessed."
FRAMES_DISAGREE = "Over a third of the clip's frames speak for the other call."

_ENOUGH = 3
_LEAST_ASSESSED = 1 / 3
"""Of the frames in view. Of many frames of plain mucosa, a few pass for a polyp by chance."""
_AT_A_TIME = 4


@dataclass(frozen=True)
class _Scored:
    prediction: Prediction
    blur: float


def predict(
    model: FittedModel,
    network: Callable[[Sequence[Crop]], list[Activation]],
    followed: Followed,
    unchecked: str = "",
) -> Prediction:
    """The scores and the answer are the clip's. The box, maps and features are its best frame's.

    Raises `Unmeasurable` if no frame can be measured.
    """

    def score(numbers: Sequence[int]) -> list[_Scored | str]:
        crops = [crop(followed.samples[number], boxes[number]) for number in numbers]
        return [_score(model, *each) for each in zip(crops, network(crops), strict=True)]

    boxes = {number: box for number in followed.samples if (box := followed.path[number])}
    results = dict(zip(boxes, in_batches(score, boxes, _AT_A_TIME), strict=True))
    scored = {number: each for number, each in results.items() if isinstance(each, _Scored)}
    skipped = {
        number: each if isinstance(each, str) else each.prediction.answer.problem or ""
        for number, each in results.items()
    }
    reason = next(iter(Counter(filter(None, skipped.values())).most_common(1)), ("",))[0]
    if not scored:
        raise Unmeasurable(reason)
    usable = {number: each for number, each in scored.items() if not skipped[number]}
    problem = reason if len(usable) < _LEAST_ASSESSED * len(results) else None
    sharp = {number: each for number, each in usable.items() if each.blur <= model.limits.blur}
    if len(sharp) >= _ENOUGH:
        skipped |= dict.fromkeys(usable.keys() - sharp, BLURRED)
        usable = sharp
    # No answer is no way out of a test, so such a clip keeps a score.
    counted = scored if problem else usable
    best, whole = _combined(model, counted, problem, unchecked)
    moments = (
        Moment(n, scored[n].prediction.score if n in scored else None, skipped.get(n, OUT_OF_VIEW))
        for n in followed.samples
    )
    track = Track(tuple(followed.path.items()), tuple(moments), best, followed.origin)
    return replace(whole, track=track)


def _score(model: FittedModel, cut: Crop, activation: Activation) -> _Scored | str:
    try:
        measurement = measure(cut, activation, model.head, model.recipe)
    except Unmeasurable as reason:
        return str(reason)
    prediction = scoring.predict(model, cut.box, activation, measurement)
    return _Scored(prediction, float(measurement.quality[BLUR]))


def _combined(
    model: FittedModel, frames: Mapping[int, _Scored], problem: str | None, unchecked: str
) -> tuple[int, Prediction]:
    """The best frame, and its prediction with the means of all in place of its own scores."""
    every = [each.prediction for each in frames.values()]
    scores = {name: fmean(each.scores[name] for each in every) for name in model.categories}
    score = float(nice.adenoma_score(scores))
    dissenting = {
        number
        for number, each in frames.items()
        if (each.prediction.score > model.even_odds) != (score > model.even_odds)
    }
    counts = Counter(warning for each in every for warning in each.warnings)
    warnings = (
        *(warning for warning, count in counts.items() if count >= len(every) / 2),
        *([FEW_FRAMES] if len(every) < _ENOUGH else []),
        *([FRAMES_DISAGREE] if len(dissenting) > len(every) / 3 else []),
    )
    serrated = fmean(each.serrated_probability or 0 for each in every) if model.serrated else None
    usual_blur = median(each.blur for each in frames.values())
    best = min(
        frames,
        key=lambda n: (
            n in dissenting,
            frames[n].blur > usual_blur,
            abs(frames[n].prediction.score - score),
        ),
    )
    return best, replace(
        frames[best].prediction,
        scores=scores,
        score=score,
        answer=decide(
            model,
            score,
            problem=problem,
            warnings=warnings,
            serrated_probability=serrated,
            unchecked=unchecked,
        ),
        head_probability=fmean(each.head_probability for each in every),
        serrated_probability=serrated,
        warnings=warnings,
        unfamiliar=fmean(each.unfamiliar for each in every) >= 0.5,
        deep=np.mean([each.deep for each in every], axis=0),
    )
