"""The AI's answer for a clip, stored or not."""

from collections.abc import Iterator

import pandas as pd

from niceai.box import Box
from niceai.errors import UserError
from niceai.imaging.clip import Clip
from niceai.model import clip_scoring
from niceai.model.following import Play, follow
from niceai.model.prediction import Prediction
from niceai.progress import Progress
from niceai.study.actor import Actor, require_coordinator
from niceai.study.finding import finders
from niceai.study.modelling import extraction
from niceai.study.modelling.models import StoredModel
from niceai.study.unchecked import clean_copies, model_inputs, prediction_rows
from niceai.study.unchecked.prediction_rows import CaseResult
from niceai.study.workspace import Study

NONE_FOUND = "Nobody has boxed this clip, and the finder sees no polyp in it."


def of_clip(
    study: Study,
    user: Actor,
    model: StoredModel,
    clip: Clip,
    play: Play,
    start: tuple[Box, int] | None,
) -> Prediction:
    """Follow the polyp from a box on a frame, or else from the finder's. Nothing is stored."""
    fitted, finder = model.fitted, finders.current(study, user, model)
    network = extraction.network(fitted.recipe, study.network(model.network))
    followed = follow(clip, play, start, finder.load() if finder else None)
    return clip_scoring.predict(fitted, network, followed, model.unchecked)


def of_cases(
    study: Study, user: Actor, model: StoredModel, clips: pd.DataFrame, progress: Progress
) -> Iterator[CaseResult]:
    """For rows of the case table that are clips. One without a box is left to the finder."""
    require_coordinator(user, "score the cases")
    boxed = model_inputs.subjects(study, clips[clips["box_source"].notna()])
    starts = {each.case_pk: (each.box, each.copy.frame or 0) for each in boxed}
    copies = clean_copies.copies(study, clips["image_id"])
    for number, (case_pk, followed_from) in enumerate(prediction_rows.starts(clips).items()):
        progress(f"Scoring clip {number + 1:,} of {len(clips):,}", number / len(clips))
        copy, start = copies[clips.at[case_pk, "image_id"]], starts.get(case_pk)
        result: Prediction | str = model_inputs.NO_BOX
        if copy.clip and (start or finders.current(study, user, model)):
            try:
                result = of_clip(study, user, model, copy.clip, copy.play, start)
                if result.track and result.track.origin == "whole":
                    result = NONE_FOUND
            except UserError as error:
                result = str(error)
        yield CaseResult(case_pk, copy.key, None, result, followed_from)
