"""The lesions that the AI called wrongly."""

from collections.abc import Sequence

import pandas as pd

from niceai.analysis.evaluation import Evaluation
from niceai.batches import in_batches
from niceai.imaging.crop import thumbnail
from niceai.study import access, cases, images
from niceai.study.actor import Actor
from niceai.study.blinding import Material
from niceai.study.evaluation import locks
from niceai.study.evaluation.evaluating import NEEDS
from niceai.study.unchecked import lock_rows, model_inputs
from niceai.study.workspace import Study


def listed(study: Study, user: Actor, evaluation: Evaluation) -> pd.DataFrame:
    """Return `evaluation.mistakes` by the alias of the view to show, with that case's `name`."""
    dataset = evaluation.scope.dataset
    # The primary analysis keeps a mistake that was excluded later. Its image may be unfit.
    named = cases.table(
        study, user, dataset, *NEEDS, if_allowed=[Material.CASE_IDS], with_excluded=_vets(user)
    )
    wrong = evaluation.mistakes.join(named[["alias", "name"]], on="case_pk", how="inner")
    return wrong.set_index("alias")


def crops(study: Study, user: Actor, dataset: str, aliases: Sequence[str]) -> dict[str, bytes]:
    """What the model saw of these cases, as JPEGs by alias."""
    access.require_one(study, user, dataset, Material.IMAGES, Material.AI)
    rows = cases.table(study, user, dataset, Material.READS, with_excluded=_vets(user))
    rows = rows[rows["alias"].isin(aliases)]
    unboxed_clips = rows.loc[rows["is_clip"] & rows["box_source"].isna(), "alias"].tolist()
    posters = images.of_cases(study, user, unboxed_clips) if unboxed_clips else {}
    if (boxless := rows["box_source"].isna()).any() and locks.is_locked(study, user, dataset):
        then = lock_rows.load(study, dataset).cases
        rows = pd.concat([rows[~boxless], then[then.index.isin(rows.index[boxless])]])
    rows = rows[rows["box_source"].notna()]
    cut = in_batches(
        lambda batch: [thumbnail(subject.copy.pixels(), subject.box) for subject in batch],
        model_inputs.subjects(study, rows),
        1,
    )
    whole = {alias: copy.thumbnail() for alias, copy in posters.items()}
    return whole | dict(zip(rows["alias"], cut, strict=True))


def _vets(user: Actor) -> bool:
    return user.is_coordinator and not user.hides_names
