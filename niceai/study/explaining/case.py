"""One stored case: the AI's explanation, and the readers and the histology beside it."""

from dataclasses import dataclass, replace

import pandas as pd

from niceai import nice
from niceai.analysis.lock import Sight
from niceai.box import Box
from niceai.errors import UserError
from niceai.model.explanation import Explanation, explain
from niceai.store.tables import Case
from niceai.study import access, cases, images
from niceai.study.actor import Actor
from niceai.study.blinding import DatasetAccess, Material
from niceai.study.evaluation import locks
from niceai.study.explaining import fidelity
from niceai.study.modelling import models, predictions
from niceai.study.modelling.models import StoredModel
from niceai.study.reading.views import light_of, others
from niceai.study.unchecked import audit, chosen_cases, user_rows
from niceai.study.workspace import Study

COMPARED = (Material.AI, Material.READS, Material.HISTOLOGY, Material.CASE_IDS)
"""What a side-by-side view shows. Its images are checked on their own."""


@dataclass(frozen=True)
class Picture:
    """A clean image, and the box that the model was given."""

    jpeg: bytes
    size: tuple[int, int]
    box: Box


@dataclass(frozen=True)
class Explained:
    """The AI's side alone. It holds no histology, no reader and no id."""

    explanation: Explanation
    model: StoredModel
    picture: Picture | None
    no_picture: str = ""
    """Why there is none."""
    stale: bool = False
    """The box or the image has changed since it was scored."""
    fitted_on: bool = False
    """The model learnt from this case, or from its patient, lesion or image."""
    clip: images.CleanCopy | None = None
    """Of a stored clip, whose `picture` is its best frame."""
    post_hoc: bool = False
    """The model, or this case, is not as it was when its dataset was locked."""


@dataclass(frozen=True)
class ReaderGrades:
    """One reader's last blind read, which may be a diagnosis alone."""

    name: str
    number: int
    grades: dict[str, float]
    """A category that was not graded is absent."""
    diagnosis: str | None
    """Only what the reader stated. It is never derived from the grades."""
    level: str | None = None


@dataclass(frozen=True)
class Readings:
    readers: tuple[ReaderGrades, ...] = ()
    reference: dict[str, float] | None = None
    """The blind decision, else the readers' mean."""
    source: str = "mean"
    """Of the reference: that, "consensus" or "adjudicator"."""


@dataclass(frozen=True)
class SideBySide:
    alias: str
    case_id: str
    dataset: str
    explained: Explained
    readings: Readings
    histology: str
    """As typed."""
    histology_class: str
    right: bool | None
    """Whether the AI's call is right. None without a call, or where the histology cannot say."""
    counted: bool
    """This view is in a light that counts in the figures."""


def explained(study: Study, user: Actor, alias: str, model: StoredModel | None = None) -> Explained:
    """By the active model, unless another is given."""
    permit, case_pk = access.require_case(study, user, alias, Material.AI)
    model = model or models.active_model(study, user)
    return _explained(
        study, permit, alias, model, predictions.case_prediction(study, user, case_pk, model)
    )


def compared(study: Study, user: Actor, alias: str, model: StoredModel | None = None) -> SideBySide:
    """By the active model, unless another is given."""
    permit, case_pk = access.require_case(study, user, alias, *COMPARED)
    model = model or models.active_model(study, user)
    locks.note_sight(study, user, permit.name, model, Sight.CASE)
    reads = cases.counted_reads(study, user, permit.name, case_pk=case_pk)
    table = cases.table(
        study, user, permit.name, *COMPARED, model=model, case_pk=case_pk, reads=reads
    )
    shown = _explained(study, permit, alias, model, predictions.of_row(study, user, model, table))
    later = locks.is_post_hoc(study, user, permit.name, model.name, case_pk)
    case = table.iloc[0]
    judged = pd.notna(case["diagnosis"]) and pd.notna(case["truth"])
    return SideBySide(
        alias=alias,
        case_id=case["name"],
        dataset=permit.name,
        explained=replace(shown, post_hoc=later),
        readings=_readings(study, permit, table, reads),
        histology=case["histology"] if pd.notna(case["histology"]) else "",
        histology_class=case["histology_class"],
        right=False if case["mistake"] else True if judged else None,
        counted=bool(case["counted"]),
    )


def for_sheet(
    study: Study, user: Actor, alias: str, model: StoredModel | None = None
) -> SideBySide:
    """A sheet leaves the study, so it is recorded, and has the image only once that is approved."""
    comparison = compared(study, user, alias, model)
    permit, case_pk = access.require_case(study, user, alias, *COMPARED)
    with study.write() as session:
        audit.record(
            session, user, "sheet downloaded", dataset_id=permit.dataset_id, case_pk=case_pk
        )
    if alias in chosen_cases.with_telling_ids(study):
        comparison = replace(comparison, case_id=alias)
    if permit.approved:
        return comparison
    why = f"No image: a coordinator has yet to approve the images of dataset {permit.name}."
    if permit.unchecked:
        why = f"No image: those of dataset {permit.name} are still being checked for lettering."
    return replace(
        comparison, explained=replace(comparison.explained, picture=None, clip=None, no_picture=why)
    )


def views(study: Study, user: Actor, alias: str) -> dict[str, str]:
    """The light of each view of this case's lesion, by alias and in the order of import."""
    _, case_pk = access.require_case(study, user, alias, *COMPARED)
    with study.read() as session:
        case = session.get_one(Case, case_pk)
        every = sorted([case, *others(session, case)], key=lambda view: view.id)
        return {view.alias: light_of(view) for view in every}


def _explained(
    study: Study,
    permit: DatasetAccess,
    alias: str,
    model: StoredModel,
    stored: predictions.StoredPrediction,
) -> Explained:
    user = permit.user
    if stored.prediction is None:
        raise UserError(f"The AI has no answer for this case. {stored.problem}")
    picture, clip, no_picture = None, None, permit.why_not(Material.IMAGES)
    if permit.allows(Material.IMAGES):
        copy = images.of_case(study, user, alias)
        try:
            jpeg = copy.at(stored.prediction.frame).jpeg()
            picture = Picture(jpeg, (copy.width, copy.height), stored.prediction.box)
            no_picture, clip = "", copy if copy.clip else None
        except UserError as error:
            no_picture = str(error)
    here = fidelity.on_dataset(study, user, permit.name, model)
    explanation = explain(model.fitted, stored.prediction, here)
    return Explained(explanation, model, picture, no_picture, stored.stale, stored.fitted_on, clip)


def _readings(
    study: Study, permit: DatasetAccess, table: pd.DataFrame, reads: pd.DataFrame
) -> Readings:
    """For the one case of `table`."""
    with study.read() as session:
        labels = user_rows.reader_labels(session, hide_names=permit.hides_names)
    said = cases.diagnoses(study, permit.user, permit.name, case_pk=int(table.index[0]))
    from_images = said.loc[~said["in_procedure"], ["user_id", "diagnosis"]]
    reads = reads[["user_id", *nice.CATEGORIES]].merge(from_images, "outer", "user_id")
    reads = reads.dropna(subset=[*nice.CATEGORIES, "diagnosis"], how="all").sort_values("user_id")
    readers = tuple(
        ReaderGrades(
            labels[key].name,
            labels[key].number,
            _grades(read),
            read["diagnosis"] if pd.notna(read["diagnosis"]) else None,
            labels[key].level,
        )
        for key, read in reads.set_index("user_id").iterrows()
    )
    reference = _grades(cases.reference_grades(table).iloc[0]) or None
    return Readings(readers, reference, table["reference_source"].fillna("mean").item())


def _grades(row: pd.Series) -> dict[str, float]:
    return dict(row[list(nice.CATEGORIES)].astype(float).dropna().items())
