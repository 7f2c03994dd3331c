"""The public names, for a notebook. Like the command line, they are audited and not blinded."""

from __future__ import annotations

import glob
import tempfile
import weakref
from collections.abc import Iterable, Sequence
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
import PIL.Image

from niceai.analysis import plan as sizes
from niceai.analysis.agreement import StudyAgreement, TableAgreement, on_table
from niceai.analysis.assumptions import ABOUT, Assumptions, Goal
from niceai.box import Box
from niceai.errors import UserError
from niceai.formats.ratings import read_ratings
from niceai.formats.ratings.layout import RatingsLayout
from niceai.report.explanation.summary import CaseSummary, summarise
from niceai.study import agreement as study_agreement
from niceai.study import cases, planning
from niceai.study.actor import SYSTEM
from niceai.study.evaluation import cohort as study_cohort
from niceai.study.evaluation import comparators, cross_validating, evaluating, locking, locks
from niceai.study.explaining import case, uploaded_clips, uploads
from niceai.study.exporting import exports
from niceai.study.exporting.selection import Request
from niceai.study.modelling import exchange, models
from niceai.study.workspace import open_study

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from niceai.analysis.cohort import Cohort
    from niceai.analysis.cross_validation import CrossValidation
    from niceai.analysis.evaluation import Evaluation
    from niceai.analysis.lock import Lock
    from niceai.analysis.plan import StudyPlan
    from niceai.analysis.subgroups import Subgroups

AnyPath = str | PathLike[str]
Datasets = str | Iterable[str] | None
_ROW = "(row of the data frame)"


def open(folder: AnyPath = "workspace") -> Workspace:
    """Open the study in a workspace folder. It raises `UserError` if there is none.

    Example:
        study = niceai.open("workspace")
        study.evaluate("C").auroc.value
    """
    return Workspace(folder)


class Workspace:
    """One study, as `open` gives it. The app can go on running meanwhile.

    Its tables have the columns of `niceai export`. Its results have `to_frame()`, with estimate,
    lower and upper as numbers, and `to_dict()`, which is what the command prints with `--json`.
    """

    def __init__(self, folder: AnyPath) -> None:
        self._study = open_study(Path(folder).expanduser(), create=False)

    def cases(self, datasets: Datasets = None, *, identifiers: bool = False) -> pd.DataFrame:
        """Return one row for each case, excluded ones too.

        Args:
            datasets: One name or several. By default, all.
            identifiers: Real patient ids, file names, dates, other imported columns and reasons,
                and every case's id. Give the same to the tables that you join with this one.

        Example:
            study.cases("C")["histology_class"].value_counts()
        """
        return self._table("cases", datasets, identifiers=identifiers)

    def reads(
        self, datasets: Datasets = None, *, history: bool = False, identifiers: bool = False
    ) -> pd.DataFrame:
        """Return one row for each read. `counted` marks those that agreement uses.

        Args:
            datasets: One name or several. By default, all.
            history: Every revision, and not only the last.
            identifiers: Comments and every case's id, either of which could name a patient.

        Example:
            study.reads("B").query("counted").groupby("reader")["surface_type2"].mean()
        """
        return self._table("grades", datasets, history=history, identifiers=identifiers)

    def consensus(
        self, datasets: Datasets = None, *, history: bool = False, identifiers: bool = False
    ) -> pd.DataFrame:
        """Return one row for each decision of a meeting. The arguments are those of `reads`.

        Example:
            study.consensus("B")["outcome"].value_counts()
        """
        return self._table("consensus", datasets, history=history, identifiers=identifiers)

    def predictions(self, datasets: Datasets = None, *, identifiers: bool = False) -> pd.DataFrame:
        """Return the active model's answer for each case that it has scored.

        Example:
            study.cases("C").merge(study.predictions("C"), on="case_id")
        """
        return self._table("predictions", datasets, identifiers=identifiers)

    def agreement(
        self, datasets: Datasets = None, *, readers: Sequence[str] | None = None
    ) -> StudyAgreement:
        """Return the agreement between the readers' blind reads.

        Args:
            datasets: One name or several, which are pooled. By default, all that have grades.
            readers: Only these readers.

        Example:
            study.agreement("B").means["spearman"].estimate.value
        """
        return study_agreement.agreement(self._study, SYSTEM, datasets, readers=readers)

    def train(
        self,
        recipe: str = "default",
        *,
        seed: int = 0,
        max_epochs: int | None = None,
        weights: AnyPath | None = None,
        unreviewed_boxes: bool = False,
    ) -> str:
        """Train a model on datasets A and B, make it the active one, and score every case.

        Args:
            recipe: "default" or "published".
            seed: The same seed and cases give the same model.
            max_epochs: A cap, for a recipe that fine-tunes its network.
            weights: A folder of pretrained weights, for a machine that is offline.
            unreviewed_boxes: Also use the polyp finder's boxes in A that nobody has reviewed.

        Returns:
            The model's name, such as "default-1".
        """
        from niceai.study.modelling import scoring, training  # Late: they need the AI part.

        folder = _folder(weights)
        model = training.train(
            self._study, SYSTEM, recipe, seed, max_epochs, folder, unreviewed_boxes=unreviewed_boxes
        )
        scoring.predict(self._study, SYSTEM, model=model)
        return model.name

    def predict(self, dataset: str | None = None, *, model: str | None = None) -> int:
        """Score the cases that are new or have changed, and return how many there were.

        Example:
            study.predict("C")
        """
        from niceai.study.modelling import scoring  # Late: it needs the AI part.

        chosen = models.get_model(self._study, SYSTEM, model)
        return scoring.predict(self._study, SYSTEM, dataset, model=chosen).scored

    def evaluate(
        self, dataset: str = "C", *, model: str | None = None, primary: bool = False
    ) -> Evaluation:
        """Return how a model does against histology and the readers, per lesion.

        The first sight of a test dataset's results locks that analysis as its primary one.
        `scope.analysis` says whether a result is that, or "post hoc".

        Args:
            dataset: One that the model was not trained on.
            model: A model's name. By default, the active one.
            primary: The analysis that was locked, whatever has been done since.

        Example:
            auroc = study.evaluate("C").auroc
            print(auroc.value, auroc.low, auroc.high, auroc.n)
            study.evaluate("C").neoplasia.calls.npv  # With serrated lesions and cancers.
        """
        if primary and model:
            raise UserError("The primary analysis has its own model, so name none.")
        if primary and locks.is_locked(self._study, SYSTEM, dataset):
            return evaluating.primary(self._study, SYSTEM, dataset)
        evaluating.subject(self._study, SYSTEM, dataset, model)
        comparators.add_quick_ones(self._study, SYSTEM, model=model)
        return evaluating.evaluate(self._study, SYSTEM, dataset, model)

    def plan(self, new: StudyPlan | None = None) -> StudyPlan | None:
        """Return the study's plan, after saving `new` as that. Splits and the report use it.

        Example:
            study.plan(niceai.plan("auroc", auroc=0.92))
        """
        return (
            planning.save(self._study, SYSTEM, new) if new else planning.saved(self._study, SYSTEM)
        )

    def lock(self, dataset: str = "C", *, model: str | None = None) -> Lock:
        """Fix a test dataset's primary analysis without seeing it, or return the lock that it has.

        Example:
            [(change.at, change.action, change.reason) for change in study.lock("C").changes]
        """
        return locking.ensure(self._study, SYSTEM, dataset, model)

    def cross_validate(
        self,
        datasets: Datasets = None,
        *,
        folds: int = cross_validating.FOLDS,
        seed: int = 0,
        weights: AnyPath | None = None,
    ) -> CrossValidation:
        """Refit the default recipe without each fold of patients, and test it on that fold.

        Args:
            datasets: By default A and B. To name a test dataset counts as seeing its results.
            folds: From 2 to 10.
            seed: The same seed and cases give the same folds.
            weights: As for `train`.

        Example:
            study.cross_validate().auroc.value
        """
        names = list(_names(datasets))
        folder = _folder(weights)
        return cross_validating.run(
            self._study, SYSTEM, names, folds=folds, seed=seed, weights=folder
        )

    def cohort(
        self, datasets: Datasets = None, *, by: str | Sequence[str] = (), primary: bool = False
    ) -> Cohort:
        """Return what the datasets are made of, with age, sex and centre, and whether they differ.

        Args:
            datasets: One name or several. By default, all but practice sets.
            by: More imported columns. One that could identify a patient is refused.
            primary: Describe a locked dataset as it was locked, and not as it is today.

        Example:
            study.cohort(["B", "C"], by="bowel preparation").to_frame()
        """
        every = [permit.name for permit in study_cohort.described(self._study, SYSTEM)]
        chosen = _names(datasets) or every
        return study_cohort.cohort(self._study, SYSTEM, chosen, _names(by), as_locked=primary)

    def subgroups(
        self,
        dataset: str = "C",
        *,
        by: str | Sequence[str] = (),
        model: str | None = None,
        primary: bool = False,
    ) -> Subgroups:
        """Return `evaluate`'s figures by size, location, morphology, light and imported columns.

        Example:
            study.subgroups("C", by=["centre", "age"]).to_frame()
        """
        study_cohort.cohort(self._study, SYSTEM, [dataset], _names(by))  # Refuse before locking.
        evaluation = self.evaluate(dataset, model=model, primary=primary)
        return study_cohort.subgroups(self._study, SYSTEM, evaluation, _names(by))

    def explain(self, case_id: str) -> CaseSummary:
        """Return the active model's answer for the case with this id or alias, and its reasons.

        Example:
            study.explain("f0002-1").diagnosis
        """
        alias = cases.alias_of(self._study, SYSTEM, case_id)
        return summarise(self._study, SYSTEM, case.compared(self._study, SYSTEM, alias))

    def close(self) -> None:
        """Let go of the database. A `with` block does this by itself."""
        self._study.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"niceai.open({str(self._study.folder)!r})"

    def _table(self, kind: str, datasets: Datasets, **options: bool) -> pd.DataFrame:
        request = Request(_names(datasets), **options)
        return exports.prepare(self._study, SYSTEM, kind, request).frame()


def _folder(given: AnyPath | None) -> Path | None:
    return None if given is None else Path(given).expanduser()


def _names(given: Datasets) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given or ())


def agreement(
    ratings: pd.DataFrame | AnyPath,
    *,
    nominal: bool = False,
    scale: Sequence[object] | None = None,
    truth: str | None = None,
    group: str | None = None,
) -> TableAgreement:
    """Return the agreement between readers on any table. It needs no workspace.

    Args:
        ratings: One row for each item and one column for each reader; a missing answer is NaN.
            Or the path of a file, which is read as `niceai agreement --table` reads it.
        nominal: The answers are classes without an order.
        scale: Every possible answer, in order. By default, whole numbers from the lowest given to
            the highest.
        truth: The column of right answers, for each reader's accuracy.
        group: The column of patients. Intervals then keep each patient's items together.

    Example:
        niceai.agreement(pd.DataFrame({"ann": [1, 3, 5], "bo": [2, 3, 5]})).to_frame()
    """
    steps = None if scale is None else ",".join(map(str, scale))
    if isinstance(ratings, pd.DataFrame):
        readers = tuple(glob.escape(str(name)) for name in ratings if name not in (truth, group))
        layout = RatingsLayout(readers, _ROW, truth, group, header=True)
        numbered = ratings.reset_index(drop=True).rename_axis(_ROW).rename(index="item {}".format)
        source: Path | bytes = numbered.to_csv().encode()
    else:
        layout, source = RatingsLayout(truth=truth, group=group), Path(ratings).expanduser()
    name = "ratings.csv" if isinstance(source, bytes) else None
    return on_table(read_ratings(source, name, nominal=nominal, scale=steps, layout=layout))


def plan(*goals: str, **assumptions: Any) -> StudyPlan:
    """Return the lesions, patients and readers that it takes to show something.

    Args:
        goals: "benchmark", "auroc", "kappa" or "round". By default, all.
        assumptions: As `niceai plan --help` lists them, such as `auroc_width=0.08`.

    Example:
        niceai.plan("auroc", auroc=0.92, prevalence=0.7).to_frame()
    """
    if unknown := sorted({*goals} - {*Goal}) + sorted(assumptions.keys() - ABOUT.keys()):
        raise UserError(f"A plan has no {unknown[0]}. It takes: {', '.join([*Goal, *ABOUT])}.")
    return sizes.plan(Assumptions(**assumptions), [Goal(goal) for goal in goals])


def load_model(file: AnyPath) -> LoadedModel:
    """Open a file from `niceai model export`. It needs no workspace.

    Example:
        niceai.load_model("model.zip").explain("frame.jpg", (410, 313, 586, 430)).probability
    """
    return LoadedModel(file)


class LoadedModel:
    """A model outside any study, so unchecked on your images and never of high confidence."""

    def __init__(self, file: AnyPath) -> None:
        scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._study = open_study(Path(scratch.name))
        weakref.finalize(self, scratch.cleanup)
        weakref.finalize(self, self._study.close)
        exchange.import_model(self._study, SYSTEM, Path(file).expanduser())

    def explain(
        self,
        image: AnyPath | PIL.Image.Image | NDArray[np.uint8],
        box: Sequence[float] | None = None,
        frame: int = 0,
    ) -> CaseSummary:
        """Return the answer for one picture or clip, and its reasons. Nothing of it is stored.

        Args:
            image: A file's path, a Pillow image, or RGB pixels as height × width × 3 bytes.
            box: x, y, width and height in pixels. By default, the surest box of the finder that
                came with the model; the whole picture if there is none, or it sees no polyp.
            frame: Of a clip's file, the frame that the box is on.
        """
        if isinstance(image, str | PathLike):
            content, name = Path(image).expanduser().read_bytes(), Path(image).name
        else:
            content, name = _as_png(image), "The image"
        if box is not None and len(box) != len(Box._fields):
            raise UserError(f"A box is x, y, width and height, not {box}.")
        given = None if box is None else Box(*(round(edge) for edge in box))
        if clip := uploads.clip_in(content, name):
            upload = uploaded_clips.UploadedClip.open(content, name, clip)
            start = (given, frame) if given else None
            return CaseSummary(uploaded_clips.explained(self._study, SYSTEM, upload, start))
        if frame:
            raise UserError(f"{name} is a still, so it has no frame {frame}.")
        pixels = uploads.clean_copy(content, name)
        chosen = given or uploads.default_box(self._study, SYSTEM, pixels)[0]
        return CaseSummary(uploads.explained(self._study, SYSTEM, pixels, chosen, content))


def _as_png(image: PIL.Image.Image | NDArray[np.uint8]) -> bytes:
    """So that a picture in memory is checked and cleaned as a file is."""
    if isinstance(image, np.ndarray):
        if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3:
            raise UserError(
                f"Pixels are height × width × 3 bytes, not {image.shape} of {image.dtype}."
            )
        image = PIL.Image.fromarray(image)
    image.convert("RGB").save(file := BytesIO(), "PNG", compress_level=1)
    return file.getvalue()
