"""Scoring the stored cases, or one image that is not stored."""

from collections import defaultdict
from dataclasses import dataclass

import PIL.Image

from niceai.box import Box
from niceai.imaging.crop import crop
from niceai.imaging.decode import Pixels
from niceai.model import scoring
from niceai.model.measuring import measure
from niceai.model.prediction import Prediction
from niceai.progress import Progress, silent
from niceai.study import access, cases
from niceai.study.actor import SYSTEM, Actor, require_coordinator
from niceai.study.blinding import Material
from niceai.study.modelling import clip_answers, extraction, models
from niceai.study.modelling.models import StoredModel
from niceai.study.modelling.predictions import CaseResult
from niceai.study.unchecked import audit, model_inputs, prediction_rows
from niceai.study.workspace import Study

_STORED_AT_A_TIME = 64


@dataclass(frozen=True)
class Scored:
    model: str
    scored: int
    unchanged: int
    """Cases whose stored prediction still held."""
    problems: dict[str, str]
    """Each reason for which some cases have no scores, and those cases' names."""
    unanswered: dict[str, str]
    """The same for the cases that were scored now, and got no answer."""


def predict(
    study: Study,
    user: Actor,
    dataset: str | None = None,
    *,
    model: StoredModel | None = None,
    progress: Progress = silent,
) -> Scored:
    """Score the new and the stale cases of one dataset, or of all. A bad case stops nothing."""
    require_coordinator(user, "score the cases")
    model = model or models.active_model(study, user)
    fitted = model.fitted
    names = access.permits(study, user) if dataset is None else dataset
    chosen = [permit.name for permit in access.require(study, user, names, Material.PROGRESS)]
    # As the system: scoring shows the user nothing of a case.
    table = cases.table(study, SYSTEM, chosen, Material.READS, model=model)
    with study.read() as session:
        outdated = table.index.isin(prediction_rows.without_places(session, model))
    due = table[table["score"].isna() | table["stale"] | outdated]
    clips, stills = due[due["is_clip"]], due[~due["is_clip"]]
    boxed = stills[stills["box_source"].notna()]

    failed: dict[str, list[int]] = defaultdict(list)
    refused: dict[str, list[int]] = defaultdict(list)
    waiting: list[CaseResult] = []

    def keep(answer: CaseResult) -> None:
        if isinstance(answer.result, str):
            failed[answer.result].append(answer.case_pk)
        elif problem := answer.result.answer.problem:
            refused[problem].append(answer.case_pk)
        waiting.append(answer)
        if len(waiting) == _STORED_AT_A_TIME:
            prediction_rows.store(study, model, waiting)
            waiting.clear()

    for case_pk, clean_key in stills.drop(index=boxed.index)["clean_key"].items():
        keep(CaseResult(case_pk, clean_key, None, model_inputs.NO_BOX))
    subjects = model_inputs.subjects(study, boxed)
    results = extraction.extract(study, fitted.recipe, model.network, subjects, [fitted.head])
    for number, found in enumerate(results):
        progress(f"Scoring case {number + 1:,} of {len(boxed):,}", number / len(boxed))
        case = found.subject
        result = (
            found.problem
            if isinstance(found, extraction.Failed)
            else scoring.predict(fitted, case.box, found.activation, found.measurements[0])
        )
        keep(CaseResult(case.case_pk, case.copy.key, case.box, result))
    for of_clip in clip_answers.of_cases(study, user, model, clips, progress):
        keep(of_clip)

    scored = len(due) - sum(map(len, failed.values()))
    with study.write() as session:
        prediction_rows.store(study, model, waiting)
        if scored:
            audit.record(session, user, "cases scored", after={"model": model.name, "n": scored})
    problems, unanswered = (
        {reason: cases.listing(study, user, pks) for reason, pks in found.items()}
        for found in (failed, refused)
    )
    return Scored(model.name, scored, len(table) - len(due), problems, unanswered)


def score_image(
    study: Study,
    user: Actor,
    image: PIL.Image.Image | Pixels,
    box: Box,
    model: StoredModel | None = None,
) -> Prediction:
    """Of a clean image. Nothing is stored or cached."""
    model = model or models.active_model(study, user)
    fitted, cut = model.fitted, crop(image, box)
    network = extraction.network(fitted.recipe, study.network(model.network))
    (activation,) = network([cut])
    measurement = measure(cut, activation, fitted.head, fitted.recipe)
    return scoring.predict(fitted, box, activation, measurement, model.unchecked)
