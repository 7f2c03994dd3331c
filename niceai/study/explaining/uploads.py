"""Explaining an image that is not in the study. Only `keep` stores it."""

import hashlib
from threading import Lock

import pandas as pd
from cachetools import LRUCache, cached
from sqlalchemy import exists, select

from niceai.analysis.lock import Sight
from niceai.box import Box
from niceai.errors import UserError, some
from niceai.formats.spreadsheet import to_csv
from niceai.imaging.clip import Clip
from niceai.imaging.decode import Pixels, decode, encode
from niceai.imaging.duplicates import like_any
from niceai.imaging.inspecting import inspect_any
from niceai.model.explanation import explain
from niceai.store import queries
from niceai.store.tables import Case, Dataset, Image, ModelCase, SeenCase
from niceai.study import access
from niceai.study.actor import Actor, NotAllowed, require_coordinator
from niceai.study.blinding import Material, Phase
from niceai.study.explaining.case import Explained, Picture
from niceai.study.finding import finders
from niceai.study.modelling import models
from niceai.study.modelling.models import StoredModel
from niceai.study.unchecked import exposures
from niceai.study.workspace import Study

DATASET = "Tried"
"""Kept images go here, so that none slips into a training or a test set."""
ALREADY = "Already in the study: a case has this frame, or one that is all but the same."


def model_for(study: Study, user: Actor) -> StoredModel:
    """Someone who has to stay blind could upload a screenshot of the case in front of them."""
    blind_to = [
        permit.name
        for permit in access.permits(study, user).values()
        if permit.blindfolded
        or (permit.assigned and permit.phase in (Phase.READING, Phase.ADJUDICATING))
    ]
    if blind_to:
        raise NotAllowed(
            f"You are a blind reader of dataset {some(blind_to)}, so the AI takes no images from "
            "you until a coordinator opens it."
        )
    return models.active_model(study, user)


def clip_in(content: bytes, name: str) -> Clip | None:
    """None if the file is a still."""
    return _inspected(content, name)[1]


def clean_copy(content: bytes, name: str) -> Pixels:
    """What the model would get if this file were imported."""
    from niceai.imaging.lettering import without_lettering  # Late: it loads a network of its own.

    return without_lettering(decode(content, name))


def proposed(study: Study, user: Actor, pixels: Pixels) -> list[Box] | None:
    """The polyps that the finder sees on a `clean_copy`, surest first. None without a finder."""
    finder = finders.current(study, user, model_for(study, user))
    return [found.box for found in finder.load()([pixels])[0].polyps] if finder else None


def default_box(study: Study, user: Actor, pixels: Pixels) -> tuple[Box, str]:
    """The finder's box, else the whole picture, and a sentence that says which."""
    polyps = proposed(study, user, pixels)
    if not polyps:
        why = "There is no polyp finder" if polyps is None else "The finder sees no polyp"
        height, width = pixels.shape[:2]
        return Box(0, 0, width, height), f"{why}, so the box is the whole picture."
    boxes = [",".join(map(str, box)) for box in polyps]
    others = f" It also sees a polyp at {' and at '.join(boxes[1:])}." if boxes[1:] else ""
    return polyps[0], f"The box is the polyp finder's: {boxes[0]}.{others}"


def explained(
    study: Study, user: Actor, pixels: Pixels, box: Box, original: bytes | None = None
) -> Explained:
    """Of a `clean_copy`. Given the `original` file, it tells whether the model learnt from that."""
    model = model_for(study, user)
    from niceai.study.modelling import scoring  # torch

    prediction = scoring.score_image(study, user, pixels, box, model)
    height, width = pixels.shape[:2]
    fitted_on = original is not None and note_tried(study, user, original)
    picture = Picture(encode(pixels), (width, height), box)
    return Explained(explain(model.fitted, prediction), model, picture, fitted_on=fitted_on)


def note_tried(study: Study, user: Actor, content: bytes) -> bool:
    """Return whether the model was fitted on this frame, or on one all but the same.

    The study's cases of that frame count as seen, or a test dataset could be previewed this way.
    """
    learnt = select(ModelCase).filter_by(model_id=model_for(study, user).id)
    same = _same_frame(study, content).index.tolist()
    if same:
        with study.write() as session:
            seen = set(session.scalars(select(SeenCase.case_pk).where(SeenCase.case_pk.in_(same))))
            session.add_all(SeenCase(case_pk=pk, way=Sight.TRIED.value) for pk in set(same) - seen)
    with study.read() as session:
        return bool(session.scalar(select(exists(learnt.where(ModelCase.case_pk.in_(same))))))


def is_in_study(study: Study, user: Actor, content: bytes) -> bool:
    """Whether this frame, or one all but the same, is in a dataset other than `DATASET`."""
    model_for(study, user)
    return bool((_same_frame(study, content) != DATASET).any())


def keep(
    study: Study,
    user: Actor,
    content: bytes,
    name: str,
    box: Box | None,
    *,
    found: bool = False,
    frame: int | None = None,
) -> None:
    """Import the file and its box as a case of DATASET. It was `found` or else drawn.

    A clip's box is on a `frame`, and a clip needs none.
    """
    from niceai.study.importing.cases import CaseOptions, import_cases
    from niceai.study.importing.outcome import Action
    from niceai.study.importing.upload import Upload

    require_coordinator(user, "add a case to the study")
    if is_in_study(study, user, content):
        raise UserError(ALREADY)
    origin = "accepted" if found else "drawn"
    boxed = {**box._asdict(), "box_origin": origin} if box else {}
    table = to_csv(
        pd.DataFrame([{"image": name, **boxed} | ({} if frame is None else {"frame": frame})])
    )
    upload, options = Upload.of_files({name: content, f"{name}.csv": table}), CaseOptions(DATASET)
    preview = import_cases(study, user, upload, options, dry_run=True)
    if any(line.action is not Action.ADD for line in preview.cases):
        raise UserError(ALREADY)
    (dataset,) = import_cases(study, user, upload, options).datasets
    if user.id is not None:
        dataset_id = access.permits(study, user)[dataset].dataset_id
        with study.write() as session:
            exposures.expose(session, user, [user.id], dataset_id, [Material.AI])


@cached(LRUCache(8), key=lambda content, name: hashlib.sha256(content).digest(), lock=Lock())
def _inspected(content: bytes, name: str) -> tuple[str, Clip | None]:
    """Its fingerprint, and its clip. Remembered, as a clip takes seconds. No pixel is kept."""
    seen = inspect_any(content, name)
    return seen.fingerprint, seen.clip


def _same_frame(study: Study, content: bytes) -> pd.Series:
    """The dataset of each case with this image or a near-identical one, by `case_pk`."""
    query = select(Case.id, Dataset.name, Image.sha256, Image.fingerprint).join(Dataset).join(Image)
    with study.read() as session:
        stored = queries.frame(session, query).set_index("id")
    same = stored["sha256"] == hashlib.sha256(content).hexdigest()
    printed = stored["fingerprint"].dropna()
    if len(printed):
        own, _ = _inspected(content, "The file")
        same[printed.index[like_any(printed.tolist(), [own])]] = True
    return stored.loc[same, "name"]
