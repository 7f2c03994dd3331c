"""What the meeting did, in counts and decision by decision."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import select

from niceai.box import Box, median_on_frame
from niceai.ids import PatientIds
from niceai.store.tables import Case, Consensus, Patient, Read, Revote, Vote
from niceai.study import questions
from niceai.study.actor import Actor
from niceai.study.meeting.agenda import (
    DECIDED,
    Agenda,
    DecisionState,
    agenda,
    is_withheld,
)
from niceai.study.meeting.quorum import QuorumCounts, quorum_counts
from niceai.study.meeting.screen import Revision, ShownRevote
from niceai.study.reading.work import PRIMARY
from niceai.study.unchecked import chosen_cases, user_rows
from niceai.study.workspace import Study


@dataclass(frozen=True)
class MeetingCounts:
    cases: int
    """With a blind read."""
    disputed: int
    discussed: int
    """Agreed one by one."""
    accepted_together: int
    excluded: int
    """By their last blind decision, since no other takes a case out."""
    deferred: int
    waiting: int
    revised: int
    not_blind: int
    """Decided cases whose last decision was not blind."""
    quorum: QuorumCounts


class BoxOrigin(StrEnum):
    MEDIAN = "median"
    READER = "reader"
    IMPORTED = "imported"
    DRAWN = "drawn"


@dataclass(frozen=True)
class Minute:
    """One decision on one case."""

    case: str
    dispute: str
    revision: Revision
    replaced: bool
    box_origin: BoxOrigin | None
    box_reader: str | None
    """Whose box it was, where the origin is a reader."""


@dataclass(frozen=True)
class MeetingRecord:
    dataset: str
    counts: MeetingCounts
    minutes: list[Minute]
    """In the agenda's order. Like the meeting itself, they hold no histology and no AI."""
    revotes: list[tuple[str, ShownRevote]]
    """Each with its case's name, in the order in which they were held."""
    questions: dict[str, str]
    """The label of each of the study's own, by key."""


def tally(study: Study, user: Actor, dataset: str) -> MeetingCounts:
    listed = agenda(study, user, dataset)
    return _tally(study, listed, _histories(study, listed, PatientIds(())))


def record(study: Study, user: Actor, dataset: str) -> MeetingRecord:
    listed = agenda(study, user, dataset)
    with study.read() as session:
        # Minutes leave the study, so whoever downloads them, no reason has a patient's id.
        withheld = PatientIds(session.scalars(select(Patient.patient_id)))
    histories = _histories(study, listed, withheld)
    names, disputes = (listed.cases[column].to_dict() for column in ("name", "reasons"))
    names |= {alias: alias for alias in names.keys() & chosen_cases.with_telling_ids(study)}
    in_dataset = Case.dataset_id == listed.permit.dataset_id
    blind_reads = select(Case.alias, Read).join(Case).where(in_dataset, Read.blind)
    reads: dict[str, list[Read]] = defaultdict(list)
    with study.read() as session:
        labels = user_rows.reader_labels(session, hide_names=listed.permit.hides_names)
        imported = {
            case.alias: case.given_box for case in session.scalars(select(Case).where(in_dataset))
        }
        for alias, read in session.execute(
            blind_reads.where(Read.kind == PRIMARY).order_by(Read.id)
        ):
            reads[alias].append(read)
    minutes = []
    for alias, history in histories.items():
        for revision in history:
            origin, user_id = _box_origin(revision, reads[alias], imported[alias])
            reader = labels[user_id].name if user_id else None
            replaced = revision is not history[-1]
            minutes.append(
                Minute(names[alias], disputes[alias], revision, replaced, origin, reader)
            )
    own = {each.key: each.label for each in questions.listed(study, user, with_retired=True)}
    counts = _tally(study, listed, histories)
    return MeetingRecord(listed.permit.name, counts, minutes, _revotes(study, listed, names), own)


def _revotes(study: Study, listed: Agenda, cases: dict[str, str]) -> list[tuple[str, ShownRevote]]:
    permit = listed.permit
    shown = (Case.dataset_id == permit.dataset_id) & (Revote.state == "shown")
    with study.read() as session:
        labels = user_rows.reader_labels(session, hide_names=permit.hides_names)
        rows = session.execute(select(Case.alias, Revote).join(Case).where(shown)).all()
        votes = session.scalars(select(Vote).join(Revote).join(Case).where(shown)).all()
    names = {key: label.name for key, label in labels.items()}
    return [
        (cases[alias], ShownRevote.stored(row, votes, names))
        for alias, row in sorted(rows, key=lambda each: each[1].id)
        if alias in cases and not is_withheld(permit, row.blind)
    ]


def _box_origin(
    revision: Revision, reads: list[Read], imported: Box | None
) -> tuple[BoxOrigin | None, int | None]:
    """Which of the boxes that were on the screen at the time was chosen, and whose it was."""
    box = revision.decision.box
    if box is None:
        return None, None
    chosen = box, revision.decision.frame
    offered = {r.user_id: (r.box, r.frame) for r in reads if r.created_at <= revision.at}
    if chosen == median_on_frame([(each, frame) for each, frame in offered.values() if each]):
        return BoxOrigin.MEDIAN, None
    if owners := [user_id for user_id, each in offered.items() if each == chosen]:
        return BoxOrigin.READER, owners[0]
    return BoxOrigin.IMPORTED if box == imported else BoxOrigin.DRAWN, None


def _histories(study: Study, listed: Agenda, withheld: PatientIds) -> dict[str, list[Revision]]:
    """By alias, in the agenda's order."""
    query = (
        select(Case.alias, Consensus).join(Case).where(Case.dataset_id == listed.permit.dataset_id)
    )
    found: dict[str, list[Revision]] = {}
    with study.read() as session:
        labels = user_rows.reader_labels(session, hide_names=listed.permit.hides_names)
        for alias, row in session.execute(query.order_by(Consensus.revision)):
            revision = Revision.stored(row, listed.permit, labels, withheld)
            found.setdefault(alias, []).append(revision)
    return {alias: found[alias] for alias in listed.cases.index if alias in found}


def _tally(study: Study, listed: Agenda, histories: dict[str, list[Revision]]) -> MeetingCounts:
    last = [history[-1] for history in histories.values()]
    states, together = Counter(listed.cases["state"]), sum(r.tolerance is not None for r in last)
    blind = [[r.decision.outcome for r in h if r.blind] for h in histories.values()]
    return MeetingCounts(
        cases=len(listed.cases),
        disputed=int((listed.cases["reasons"] != "").sum()),
        discussed=states[DecisionState.AGREED] - together,
        accepted_together=together,
        excluded=sum(outcomes[-1:] == [DecisionState.EXCLUDED] for outcomes in blind),
        deferred=states[DecisionState.DEFERRED],
        waiting=states[DecisionState.WAITING],
        revised=sum(any(r.decision.outcome in DECIDED for r in h[:-1]) for h in histories.values()),
        not_blind=sum(r.decision.outcome in DECIDED and not r.blind for r in last),
        quorum=quorum_counts(study, listed.permit.user, listed.permit.name),
    )
