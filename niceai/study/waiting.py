"""What a study is waiting for, and from whom. These are counts, which expose nobody."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from sqlalchemy import func, select

from niceai.store.included import is_included
from niceai.store.tables import Case, Model, PredictionRow, Proposal, Round
from niceai.study import datasets
from niceai.study.actor import Actor, require_coordinator
from niceai.study.assisted import rounds
from niceai.study.blinding import DatasetAccess, Material, Phase
from niceai.study.reading import progress
from niceai.study.unchecked import agenda_rows, unboxed
from niceai.study.workspace import Study


class Wait(StrEnum):
    PROPOSALS = "proposals"
    WHICH_POLYP = "which_polyp"
    READS = "reads"
    DISPUTES = "disputes"
    SCORES = "scores"
    ANSWERS = "answers"


@dataclass(frozen=True)
class Waiting:
    what: Wait
    permit: DatasetAccess
    count: int


@dataclass(frozen=True)
class Workload:
    """One reader's share of a dataset's reading, or of an assisted round on it."""

    reader: str
    permit: DatasetAccess
    done: int
    total: int
    in_round: bool = False
    last_read: datetime | None = None


def workloads(study: Study, user: Actor) -> list[Workload]:
    """Every assignment, and every reader's part in a round that is running."""
    require_coordinator(user, "see the readers' progress")
    permits = {permit.dataset_id: permit for permit in datasets.listed(study, user)}
    found = [
        Workload(row.reader, permit, row.tally.done, row.tally.total, last_read=row.last_read)
        for permit in permits.values()
        for row in progress.of_readers(study, user, permit.name)
        if not row.practising
    ]
    with study.read() as session:
        running = session.execute(select(Round.id, Round.dataset_id).filter_by(ended_at=None)).all()
    for number, dataset_id in running:
        found += [
            Workload(reader, permits[dataset_id], done, total, in_round=True)
            for reader, done, total in rounds.progress(study, user, number).to_numpy().tolist()
        ]
    return found


def waiting(study: Study, user: Actor, work: list[Workload]) -> list[Waiting]:
    """In the order of the work. `work` is from `workloads`."""
    require_coordinator(user, "see what the study is waiting for")
    by_dataset = select(Case.dataset_id, func.count(Case.id)).group_by(Case.dataset_id)
    proposed = by_dataset.join(Proposal, Proposal.image_id == Case.image_id)
    with study.read() as session:
        queries = {
            Wait.PROPOSALS: proposed.where(unboxed.wants_a_box()),
            Wait.WHICH_POLYP: by_dataset.where(Case.excluded == unboxed.WHICH_POLYP),
        }
        if active := session.scalar(select(Model.id).where(Model.active)):
            scored = select(PredictionRow.case_pk).filter_by(model_id=active)
            unscored = (is_included(), Case.id.not_in(scored), unboxed.has_a_box())
            queries[Wait.SCORES] = by_dataset.where(*unscored)
        counts = {what: dict(session.execute(query).all()) for what, query in queries.items()}

    def count(what: Wait, permit: DatasetAccess) -> int:
        if what is Wait.DISPUTES:
            return _disputes(study, permit)
        if what in (Wait.READS, Wait.ANSWERS):
            in_round = what is Wait.ANSWERS
            theirs = (each for each in work if (each.permit, each.in_round) == (permit, in_round))
            still_open = in_round or permit.phase is Phase.READING
            return sum(each.total - each.done for each in theirs) if still_open else 0
        return int(counts.get(what, {}).get(permit.dataset_id, 0))

    permits = datasets.listed(study, user)
    return [
        Waiting(what, permit, n)
        for what in Wait
        for permit in permits
        if (n := count(what, permit))
    ]


def _disputes(study: Study, permit: DatasetAccess) -> int:
    if permit.phase is not Phase.ADJUDICATING or not permit.allows(Material.READS):
        return 0
    with study.read() as session:
        return agenda_rows.left_to_decide(session, permit.dataset_id)
