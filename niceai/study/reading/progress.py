"""How far the reading has got. These are counts, which a coordinator who reads may see too."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from statistics import median

from sqlalchemy import case, func, select
from sqlalchemy.orm import Session

from niceai.store.included import is_included
from niceai.store.tables import Assignment, BoxReview, Case, Read, Task, User
from niceai.study import access, datasets, settings
from niceai.study.actor import Actor, require_coordinator
from niceai.study.blinding import DatasetAccess, Material, Phase
from niceai.study.reading import dealing
from niceai.study.reading.tasks import recent_reads
from niceai.study.reading.views import is_graded
from niceai.study.reading.work import PRACTICE, PRIMARY, Asks, Work, assigned, is_agreed
from niceai.study.unchecked import exposures
from niceai.study.workspace import Study


@dataclass(frozen=True)
class ReadingCounts:
    """Of the cases in a reader's list: the views that are graded, and their repeats."""

    done: int
    skipped: int
    total: int

    @property
    def left(self) -> int:
        return self.total - self.done


@dataclass(frozen=True)
class ReaderProgress:
    reader: str
    level: str | None
    years_experience: float | None
    asks: Asks
    shared: bool
    blind: bool
    disabled: bool
    tally: ReadingCounts
    seconds_per_case: float | None
    last_read: datetime | None

    @property
    def practising(self) -> bool:
        return self.asks is Asks.PRACTICE


@dataclass(frozen=True)
class DatasetSummary:
    permit: DatasetAccess
    cases: int
    lesions: int
    cases_to_grade: int
    """Fewer than `cases` where a lesion is graded in one of its views."""
    readers: int
    """Those assigned, and those whose reads were imported or who were withdrawn."""
    cases_read: int


def summaries(study: Study, user: Actor) -> list[DatasetSummary]:
    require_coordinator(user, "see the datasets' progress")
    graded = case((is_graded(settings.get(study).lights), 1))
    counts = (func.count(), func.count(Case.lesion_pk.distinct()), func.count(graded))
    sizes = select(Case.dataset_id, *counts).where(is_included()).group_by(Case.dataset_id)
    reads = select(Case.dataset_id).join_from(Read, Case).where(Read.kind == PRIMARY, is_included())
    with study.read() as session:
        sized = {row[0]: (row[1], row[2], row[3]) for row in session.execute(sizes)}
        counted = reads.add_columns(func.count(Case.id.distinct())).group_by(Case.dataset_id)
        read: dict[int, int] = dict(session.execute(counted).all())
        people = session.execute(
            reads.add_columns(Read.user_id).union(select(Assignment.dataset_id, Assignment.user_id))
        ).all()
    readers = Counter(dataset_id for dataset_id, _ in people)
    return [
        DatasetSummary(
            permit,
            *sized.get(permit.dataset_id, (0, 0, 0)),
            readers[permit.dataset_id],
            read.get(permit.dataset_id, 0),
        )
        for permit in datasets.listed(study, user)
    ]


def of_readers(study: Study, user: Actor, dataset: str) -> list[ReaderProgress]:
    """Each assigned reader's progress; then, for a practice set, everybody's who has tried it."""
    require_coordinator(user, "see the readers' progress")
    permit = access.require_one(study, user, dataset, Material.PROGRESS)
    with study.read() as session:
        works = assigned(study, permit.dataset_id)
        if permit.practice:
            tried = select(Read.user_id).join(Case).where(Read.kind == PRACTICE)
            tried = tried.where(Case.dataset_id == permit.dataset_id).distinct()
            works += [
                Work(user_id, permit.dataset_id, permit.name, Asks.PRACTICE, settings.get(study))
                for user_id in sorted(session.scalars(tried))
            ]
    dealing.catch_up(study, works)
    with study.read() as session:
        return [_progress(session, work) for work in works]


def practice_cases(study: Study, user: Actor, dataset: str) -> int:
    """How many of the dataset's cases have the agreed consensus that practice needs."""
    permit = access.require_one(study, user, dataset, Material.PROGRESS)
    cases = select(func.count(Case.id)).where(Case.dataset_id == permit.dataset_id)
    with study.read() as session:
        return session.execute(cases.where(is_included(), is_agreed())).scalar_one()


def phase_warnings(study: Study, user: Actor, dataset: str, phase: Phase) -> list[str]:
    """What a coordinator should know before moving the dataset to this phase."""
    readers = [row for row in of_readers(study, user, dataset) if not row.practising]
    permit = access.require_one(study, user, dataset, Material.PROGRESS)
    if phase is permit.phase:
        return []
    if phase is not Phase.READING:
        unread = [
            f"{row.reader} has {row.tally.left:,} of {row.tally.total:,} cases left to read."
            for row in readers
            if row.tally.left
        ]
        ends_meeting = (permit.phase, phase) == (Phase.ADJUDICATING, Phase.OPEN)
        may_know = permit.allows(Material.READS)
        return unread + (_undecided(study, permit) if ends_meeting and may_know else [])
    if not readers:
        return [f"Dataset {dataset} has no readers yet."]
    return [
        f"{row.reader} is no longer blind to dataset {dataset}."
        " What they save from now on is kept, but left out of agreement and training."
        for row in readers
        if not row.blind
    ]


def _undecided(study: Study, permit: DatasetAccess) -> list[str]:
    from niceai.study.unchecked import agenda_rows  # Late: `dataset assign` needs no pandas.

    # A count shows nobody's read, so the coordinator is not recorded as having seen any.
    with study.read() as session:
        left = agenda_rows.left_to_decide(session, permit.dataset_id)
    said = f"Disputes still to decide: {left:,}. Nothing decided after opening is blind."
    return [said] if left else []


def _tally(session: Session, work: Work) -> ReadingCounts:
    state = case((work.is_done(), "done"), (Task.skipped, "skipped"), else_="open").label("state")
    states = work.tasks(state).subquery()
    counts = dict(session.execute(select(states.c.state, func.count()).group_by("state")).all())
    return ReadingCounts(counts.get("done", 0), counts.get("skipped", 0), sum(counts.values()))


def _progress(session: Session, work: Work) -> ReaderProgress:
    reader = session.get_one(User, work.user_id)
    recent = recent_reads(session, work)
    boxed = select(func.max(BoxReview.created_at)).filter_by(user_id=work.user_id).join(Case)
    last = [at for _, at in recent[-1:]]
    if work.asks is Asks.BOXES:
        last += filter(None, session.scalars(boxed.where(Case.dataset_id == work.dataset_id)))
    return ReaderProgress(
        reader.name,
        reader.level,
        reader.years_experience,
        work.asks,
        work.shared,
        blind=not exposures.of_user(session, work.user_id, work.dataset_id),
        disabled=reader.disabled,
        tally=_tally(session, work),
        seconds_per_case=median(seconds for seconds, _ in recent) if recent else None,
        last_read=max(last, default=None),
    )
