"""Gathering the independent reads for agreement. Nothing that the meeting decides changes it."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

import pandas as pd
from sqlalchemy import ColumnElement, select

from niceai.analysis.agreement import (
    AgainstHistology,
    AnswerAgreement,
    BetweenReaders,
    Habits,
    StudyAgreement,
    answers,
    between,
)
from niceai.analysis.agreement.reads import (
    Reads,
    left_out,
    reading_order,
    with_diagnosis,
    with_ungraded,
)
from niceai.box import BOX_COLUMNS
from niceai.errors import UserError, some
from niceai.nice import CATEGORIES
from niceai.stats.agreement import Mean
from niceai.store import queries
from niceai.store.tables import Case, Read
from niceai.study import access, cases, meeting, questions, settings
from niceai.study.accounts import Level
from niceai.study.actor import Actor
from niceai.study.blinding import DatasetAccess, Material
from niceai.study.datasets import listed, refuse_practice
from niceai.study.memo import memo
from niceai.study.reading.work import DIAGNOSIS, PROCEDURE
from niceai.study.unchecked import user_rows
from niceai.study.workspace import Study

Names = str | Iterable[str]
Chosen = Collection[str] | None
"""Readers by name; None for all of them."""

_COLUMNS = ("id", "source", "diagnosis", "cannot_assess", "frame", *CATEGORIES, *BOX_COLUMNS)
_BESIDE_GRADES = ("high_confidence", "answers")
_on_grades, _on_diagnoses = memo(between.on_grades), memo(between.on_diagnoses)
_mean_on_grades = memo(between.mean_on_grades)
_measure_answers = memo(answers.measure)


def graded_datasets(study: Study, user: Actor) -> list[DatasetAccess]:
    """The datasets that the user knows of and that have grades, practice sets apart."""
    return _datasets(study, user, Read.surface_type1.is_not(None))


def answered_datasets(study: Study, user: Actor) -> list[DatasetAccess]:
    """`graded_datasets`, and those that have only diagnoses or answers to the study's questions."""
    said = Read.diagnosis.is_not(None) | Read.answers.is_not(None)
    return _datasets(study, user, Read.surface_type1.is_not(None) | said)


def _datasets(study: Study, user: Actor, having: ColumnElement[bool]) -> list[DatasetAccess]:
    with study.read() as session:
        ids = set(session.scalars(select(Case.dataset_id).join(Read).where(having).distinct()))
    return [each for each in listed(study, user) if each.dataset_id in ids and not each.practice]


def agreement(
    study: Study, user: Actor, datasets: Names | None = None, readers: Chosen = None
) -> StudyAgreement:
    """Return every figure of agreement on these datasets, by default on all that were read.

    Readers are set against the histology of only those datasets where the user may see it.
    """
    if not (datasets := datasets or [permit.name for permit in answered_datasets(study, user)]):
        raise UserError("No dataset has grades yet. Have it read, or run `niceai import grades`.")
    reads = _load(study, user, datasets, readers).graded()
    names, pooled = reads.datasets, _between(reads)
    known = _with_histology(study, user, names)
    return StudyAgreement(
        pooled,
        each_dataset(study, user, names, readers=readers)
        if len(names) > 1
        else {names[0]: pooled.grades.means},
        Habits.of(reads),
        against_histology(study, user, known, readers=readers) if known else None,
        on_answers(study, user, names, readers=readers),
        meeting.quorum_counts(study, user, names).to_dict(),
    )


def on_answers(
    study: Study, user: Actor, datasets: Names, *, readers: Chosen = None
) -> AnswerAgreement:
    """Return the agreement on own diagnoses, confidence and the study's questions.

    Readers who gave no grades count too. Diagnoses are set against the histology of only those
    datasets where the user may see it.
    """
    names = [permit.name for permit in access.require(study, user, datasets, Material.READS)]
    reads = _load(study, user, names, readers, if_allowed=[Material.HISTOLOGY]).answered()
    asked = questions.listed(study, user, with_retired=True)
    return AnswerAgreement.of(reads, asked, _with_histology(study, user, names), _measure_answers)


def on_grades_and_diagnoses(
    study: Study, user: Actor, datasets: Names, *, readers: Chosen = None
) -> tuple[BetweenReaders, AnswerAgreement]:
    """`between_readers`, and `on_answers` without the questions or the histology.

    So it exposes only the reads.
    """
    loaded = _load(study, user, datasets, readers)
    own = AnswerAgreement.of(loaded.answered(), (), (), _measure_answers)
    return _between(loaded.graded()), own


def _with_histology(study: Study, user: Actor, names: Iterable[str]) -> list[str]:
    permits = access.permits(study, user)
    return [name for name in names if access.grant(study, permits[name], Material.HISTOLOGY)]


def between_readers(
    study: Study, user: Actor, datasets: Names, *, readers: Chosen = None
) -> BetweenReaders:
    """Return the agreement between readers on these datasets, pooled."""
    return _between(_load(study, user, datasets, readers).graded())


def each_dataset(
    study: Study, user: Actor, datasets: Iterable[str], *, readers: Chosen = None
) -> dict[str, dict[str, Mean]]:
    """Return the headline means of each dataset on its own, with whichever `readers` read it."""
    loaded = (_load(study, user, name, readers, strict=False).graded() for name in datasets)
    return {reads.datasets[0]: between.headline(reads, _mean_on_grades) for reads in loaded}


def reader_habits(study: Study, user: Actor, datasets: Names, *, readers: Chosen = None) -> Habits:
    """Return each reader's bias, agreement with themselves, drift and box overlap."""
    return Habits.of(_load(study, user, datasets, readers).graded())


def against_histology(
    study: Study, user: Actor, datasets: Names, *, readers: Chosen = None
) -> AgainstHistology:
    """Return each reader's accuracy per lesion, for adenoma against hyperplastic."""
    reads = _load(study, user, datasets, readers, Material.HISTOLOGY, strict=False).answered()
    return AgainstHistology.of(reads, settings.get(study).two_class)


def _between(reads: Reads) -> BetweenReaders:
    return BetweenReaders.of(reads, _on_grades, _on_diagnoses)


@dataclass(frozen=True)
class _LoadedReads:
    counted: pd.DataFrame
    """Of every kind."""
    primary: pd.DataFrame
    with_primary: Callable[[pd.DataFrame], Reads]

    def graded(self) -> Reads:
        return self.with_primary(self.primary)

    def answered(self) -> Reads:
        """The diagnoses that came without grades are among the primary reads."""
        alone, live = (queries.last_blind(self.counted, kind) for kind in (DIAGNOSIS, PROCEDURE))
        return self.with_primary(with_ungraded(self.primary, alone, live))


def _load(
    study: Study,
    user: Actor,
    datasets: Names,
    readers: Chosen,
    *materials: Material,
    strict: bool = True,
    if_allowed: Collection[Material] = (),
) -> _LoadedReads:
    """With `strict`, every one of `readers` must have a read in these datasets."""
    seen = (Material.READS, *materials)
    permits = access.require(study, user, datasets, *seen)
    refuse_practice(permits)
    names, ids = tuple(p.name for p in permits), [permit.dataset_id for permit in permits]
    with study.read() as session:
        every = queries.reads_for_agreement(session, ids, only=(*_COLUMNS, *_BESIDE_GRADES))
        labels = user_rows.reader_labels(session, hide_names=user.hides_names)
    # Agreement takes no reference grade or box from the table, so it is spared the reads.
    named = [*cases.ids_once_open(permits), *if_allowed]
    rows = cases.table(
        study, user, names, *seen, if_allowed=named, with_excluded=True, reads=every[:0]
    )
    every["reader"] = every["user_id"].map({key: label.name for key, label in labels.items()})
    every["excluded_by"] = every["case_pk"].map(rows["excluded_by"])
    every["counted"] = every["case_pk"].isin(rows.index[rows["counted"]])
    if readers is not None:
        if strict and (strangers := sorted(set(readers) - set(every["reader"]))):
            raise UserError(f"There are no reads here by {some(strangers)}.")
        every = every[every["reader"].isin(readers)]
    counted = every[every["counted"]]
    primary = with_diagnosis(queries.last_blind(counted))
    primary["order"], dropped = reading_order(every, primary), left_out(every, primary)

    def reads(primary: pd.DataFrame) -> Reads:
        return Reads(
            names,
            {labels[key].name: labels[key].number for key in sorted(set(primary["user_id"]))},
            rows[rows.index.isin(primary["case_pk"])].sort_values("alias"),
            primary,
            queries.last_blind(counted, "repeat"),
            dropped,
            frozenset(label.name for label in labels.values() if label.level == Level.MODEL),
        )

    return _LoadedReads(counted, primary, reads)
