"""What a reader has of the practice sets once they have answered: an atlas, and how they compare.

Both are made only of cases whose consensus the reader has been shown already.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from sqlalchemy import select
from sqlalchemy.orm import Session

from niceai.box import Box
from niceai.errors import UserError
from niceai.store.tables import Blindfold, Case, Consensus, Dataset, KeptBlind, Read, Task
from niceai.study.actor import Actor
from niceai.study.blinding import Material, Phase
from niceai.study.reading import answers, work
from niceai.study.reading.answers import Choice, GradeRow
from niceai.study.reading.work import PRACTICE, PRIMARY, Asks, Work
from niceai.study.unchecked import exposures
from niceai.study.workspace import Study

EXAMPLES = 2
"""For each grade of each row."""


@dataclass(frozen=True)
class AtlasExample:
    token: str
    box: Box | None
    frame: int | None
    alone: bool
    """One adjudicator decided it, and no panel."""


@dataclass(frozen=True)
class Atlas:
    examples: dict[str, list[list[AtlasExample]]]
    """By row name, for each of the row's options in turn. A row with none is absent."""
    unanswered: int
    """Practice cases that the reader has yet to answer, and that could then be examples."""


@dataclass(frozen=True)
class RowLikeness:
    label: str
    cases: int
    same: int
    lean: float | None
    """On an ordered row, how many steps higher than the panel the reader is on average."""


@dataclass(frozen=True)
class DifferingCase:
    token: str
    rows: list[tuple[str, str, str]]
    """Each row's label, the reader's answer and the panel's."""


@dataclass(frozen=True)
class PracticeResult:
    rows: list[RowLikeness]
    cases: list[DifferingCase]
    """Where a grade is two or more away, or a choice is another; the furthest first."""
    alone: int
    """How many of the answered cases one adjudicator decided."""


@dataclass(frozen=True)
class _PracticeCase:
    token: str
    case: Case
    agreed: Consensus
    own: Read | None


def atlas(study: Study, user: Actor) -> Atlas:
    """Return the clearest examples of each grade: those that most readers gave it on their own.

    An example never shares a person with a dataset that is still to be read, or a lesion with a
    practice case that this reader has yet to answer.
    """
    works = [each for each in work.open_to(study, user) if each.asks is Asks.PRACTICE]
    if not works:
        return Atlas({}, 0)
    with study.read() as session:
        every = [each for of in works for each in _cases(session, of)]
        ahead = {each.case.lesion_pk for each in every if each.own is None}
        safe = _apart_from_unread(session, user, every)
        shown = [each for each in safe if each.case.lesion_pk not in ahead]
        votes = _blind_choices(session, shown)
    _record_seen(study, user, shown)
    examples = {row.name: _examples(row, shown, votes) for row in answers.form_for(works[0]).rows}
    return Atlas(
        {name: found for name, found in examples.items() if any(found)},
        sum(each.own is None for each in safe),
    )


def result(study: Study, user: Actor, dataset: str) -> PracticeResult:
    """Return where the user's practice answers differ from the dataset's consensus."""
    of = next((each for each in work.open_to(study, user) if each.dataset == dataset), None)
    if of is None or of.asks is not Asks.PRACTICE:
        raise UserError("This is not one of your practice sets.")
    with study.read() as session:
        answered = [each for each in _cases(session, of) if each.own]
    _record_seen(study, user, answered)
    likeness = []
    differing: dict[str, list[tuple[str, str, str]]] = defaultdict(list)
    distance: dict[str, int] = defaultdict(int)
    for row in answers.form_for(of).rows:
        gaps = []
        for each in answered:
            own, agreed = _place(row, each.own), _place(row, each.agreed)
            if own is None or agreed is None:
                continue
            gaps.append(own - agreed)
            if (apart := abs(own - agreed) if row.ordered else 2 * (own != agreed)) >= 2:
                given = (str(row.options[place].value) for place in (own, agreed))
                differing[each.token].append((row.label, next(given), next(given)))
                distance[each.token] += apart
        if gaps:
            lean = fmean(gaps) if row.ordered else None
            likeness.append(RowLikeness(row.label, len(gaps), gaps.count(0), lean))
    return PracticeResult(
        likeness,
        [DifferingCase(t, differing[t]) for t in sorted(differing, key=lambda t: -distance[t])],
        sum(not each.agreed.quorate for each in answered),
    )


def _cases(session: Session, of: Work) -> list[_PracticeCase]:
    """In the reader's own order."""
    listed = session.execute(of.tasks(Task.token, Case).order_by(Task.position)).all()
    here = Case.dataset_id == of.dataset_id
    decisions = select(Consensus).join(Case).where(here).order_by(Consensus.revision)
    agreed = {row.case_pk: row for row in session.scalars(decisions)}
    reads = select(Read).join(Case).where(here, Read.user_id == of.user_id, Read.kind == PRACTICE)
    # The first answer counts: the consensus was on the screen for any later one.
    own = {row.case_pk: row for row in session.scalars(reads.order_by(Read.revision.desc()))}
    return [_PracticeCase(token, case, agreed[case.id], own.get(case.id)) for token, case in listed]


def _apart_from_unread(
    session: Session, user: Actor, cases: list[_PracticeCase]
) -> list[_PracticeCase]:
    from niceai.store import groups  # Late: it needs pandas.

    unread = (
        (Dataset.phase != Phase.OPEN)
        | Dataset.id.in_(select(Blindfold.dataset_id).filter_by(user_id=user.id))
        | Dataset.id.in_(select(KeptBlind.dataset_id).filter_by(user_id=user.id))
    )
    others = groups.identities(session, unread)
    if others.empty or not cases:
        return cases
    practice = groups.identities(session, Case.dataset_id.in_({c.case.dataset_id for c in cases}))
    related = groups.related(practice, others)
    return [each for each in cases if not related[each.case.id]]


def _blind_choices(
    session: Session, cases: Sequence[_PracticeCase]
) -> dict[int, list[dict[str, Choice]]]:
    """By case, each reader's last blind answers."""
    query = select(Read).join(Case).where(Read.kind == PRIMARY, Read.blind)
    query = query.where(Case.dataset_id.in_({each.case.dataset_id for each in cases}))
    last = {(r.case_pk, r.user_id): r for r in session.scalars(query.order_by(Read.revision))}
    found = defaultdict(list)
    for read in last.values():
        found[read.case_pk].append(answers.choices_of(read))
    return found


def _examples(
    row: GradeRow, cases: Sequence[_PracticeCase], votes: dict[int, list[dict[str, Choice]]]
) -> list[list[AtlasExample]]:
    def doubt(each: _PracticeCase) -> tuple[bool, float, str]:
        agreed = answers.choices_of(each.agreed)[row.name]
        others = [vote[row.name] != agreed for vote in votes[each.case.id] if row.name in vote]
        return not each.agreed.quorate, fmean(others or [True]), each.case.alias

    return [
        [
            AtlasExample(
                each.token,
                each.agreed.box or each.case.box,
                each.agreed.frame if each.agreed.box else None,
                not each.agreed.quorate,
            )
            for each in sorted((c for c in cases if _place(row, c.agreed) == place), key=doubt)
        ][:EXAMPLES]
        for place in range(len(row.options))
    ]


def _place(row: GradeRow, record: Read | Consensus | None) -> int | None:
    """Where its answer stands among the row's options."""
    given = answers.choices_of(record).get(row.name) if record else None
    return next((at for at, option in enumerate(row.options) if option.value == given), None)


def _record_seen(study: Study, user: Actor, cases: Sequence[_PracticeCase]) -> None:
    """Mostly it is on record, but a practice answer can also have been imported."""
    if user.id is not None and (dataset_ids := {each.case.dataset_id for each in cases}):
        with study.write() as session:
            for dataset_id in dataset_ids:
                exposures.expose(session, user, [user.id], dataset_id, [Material.READS])
