"""One case as the meeting's screen shows it."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import pandas as pd
from sqlalchemy import select
from sqlalchemy.orm import Session

from niceai.box import Box, median_on_frame
from niceai.ids import PatientIds
from niceai.nice import adenoma_score, grade_diagnosis
from niceai.own_questions import OwnQuestion
from niceai.store.tables import Case, Consensus, Image, Read, Revote, Vote
from niceai.study import access, accounts, cases, images, questions
from niceai.study.actor import Actor
from niceai.study.blinding import DatasetAccess, Material
from niceai.study.cases.naming import shown_name
from niceai.study.meeting.agenda import (
    DECIDED,
    DecisionState,
    is_withheld,
    reads_of,
    sitting,
    withheld_ids,
)
from niceai.study.meeting.choices import Choices, asked_of, middle_of, split
from niceai.study.meeting.decisions import Decision
from niceai.study.reading import views
from niceai.study.reading.work import DIAGNOSIS
from niceai.study.unchecked import clean_copies, lettering_check, user_rows
from niceai.study.workspace import Study


@dataclass(frozen=True)
class ReaderOpinion:
    """One reader's blind read."""

    reader: str
    number: int
    """Picks their colour."""
    grades: dict[str, int | None]
    box: Box | None
    diagnosis: str | None
    """From the grades."""
    stated: str | None
    """The diagnosis that the reader entered, if they were asked for one."""
    high_confidence: bool | None
    cannot_assess: str | None
    suspect_type3: bool
    suspect_serrated: bool
    comment: str | None
    answers: dict[str, str]
    frame: int | None

    @property
    def choices(self) -> dict[str, int | str]:
        return {**{key: grade for key, grade in self.grades.items() if grade}, **self.answers}


@dataclass(frozen=True)
class ShownRevote:
    """A re-vote whose votes the panel has seen."""

    id: int
    after: int
    """The revision that it followed, or 0."""
    blind: bool
    votes: dict[str, Choices]
    """By reader."""
    absent: tuple[str, ...]
    """They were asked, and did not vote."""
    at: datetime

    @classmethod
    def stored(cls, row: Revote, votes: Sequence[Vote], names: Mapping[int, str]) -> "ShownRevote":
        cast = {vote.user_id: vote.choices for vote in votes if vote.revote_id == row.id}
        by_name: dict[str, Choices] = {
            name: cast[key] for key, name in names.items() if key in cast
        }
        absent = tuple(name for key, name in names.items() if key in set(row.voters) - set(cast))
        return cls(row.id, row.after, row.blind, by_name, absent, row.created_at)


@dataclass(frozen=True)
class Revision:
    number: int
    decision: Decision
    blind: bool
    tolerance: int | None
    recorder: str
    present: tuple[str, ...]
    at: datetime
    withheld: bool
    """Its grades, box and reason are left out."""
    quorate: bool
    """Otherwise it is the recorder's decision as adjudicator, and no consensus."""
    revoted: bool

    @property
    def needs_mark(self) -> bool:
        """It was not blind, and its outcome does not say so already."""
        return not self.blind and self.decision.outcome is not DecisionState.NOT_BLIND

    @classmethod
    def stored(
        cls,
        row: Consensus,
        permit: DatasetAccess,
        labels: Mapping[int, accounts.ReaderLabel],
        withheld: PatientIds,
    ) -> "Revision":
        decision = Decision.shown(row, permit)
        return cls(
            row.revision,
            replace(decision, reason=withheld.removed_from(decision.reason)),
            row.blind,
            None if is_withheld(permit, row.blind) else row.tolerance,
            labels[row.user_id].name if row.user_id else "the command line",
            tuple(labels[user_id].name for user_id in row.present),
            row.created_at,
            is_withheld(permit, row.blind),
            row.quorate,
            row.revoted,
        )


@dataclass(frozen=True)
class OtherView:
    alias: str
    light: str
    image: images.CleanCopy
    box: Box | None


@dataclass(frozen=True)
class MeetingCase:
    alias: str
    name: str
    image: images.CleanCopy
    light: str
    other_views: tuple[OtherView, ...]
    opinions: tuple[ReaderOpinion, ...]
    calls: tuple[ReaderOpinion, ...]
    """Reads that hold a diagnosis alone. They dispute nothing, since a decision holds none. A call
    made during the procedure is left out: it rests on size and place, which are held back."""
    questions: tuple[OwnQuestion, ...]
    """Those of the study's that a reader of this case answered."""
    median: dict[str, int]
    median_box: Box | None
    median_frame: int | None
    imported_box: Box | None
    history: tuple[Revision, ...]
    """Oldest first, like `revotes`."""
    revotes: tuple[ShownRevote, ...]
    colours: dict[str, int]
    """The number that picks the colour of each reader and voter."""

    @property
    def standing_revision(self) -> Revision | None:
        """The last decision that the panel may see."""
        return next((r for r in reversed(self.history) if not r.withheld), None)

    @property
    def standing(self) -> Decision | None:
        return revision.decision if (revision := self.standing_revision) else None

    @property
    def fresh_revote(self) -> ShownRevote | None:
        """The last re-vote, unless the case has been decided since."""
        decided = [
            r.number for r in self.history if r.decision.outcome in DECIDED and not r.withheld
        ]
        fresh = [each for each in self.revotes if each.after >= max(decided, default=0)]
        return fresh[-1] if fresh else None

    @property
    def starting_choices(self) -> dict[str, int | str]:
        """Where the panel starts: from a re-vote, else what was agreed, else the reads."""
        if revote := self.fresh_revote:
            return middle_of(revote.votes.values(), self.questions)
        of_reads = middle_of([opinion.choices for opinion in self.opinions], self.questions)
        agreed = self.standing and self.standing.outcome is DecisionState.AGREED
        return of_reads | (self.standing.choices if self.standing and agreed else {})


def meeting_case(study: Study, user: Actor, alias: str, *, hide_names: bool = False) -> MeetingCase:
    """A case's image, blind reads and decisions: nothing that tells the diagnosis.

    With `hide_names`, readers take a new letter and colour in each case, since a fixed one would
    soon be recognised.
    """
    permit, case_pk = access.require_case(study, user, alias, Material.IMAGES)
    permit = sitting(study, user, permit.name)
    lesion = select(Case.lesion_pk).where(Case.id == case_pk).correlate(None)
    lettering_check.check_now(study, Case.lesion_pk.in_(lesion))
    revisions = select(Consensus).filter_by(case_pk=case_pk).order_by(Consensus.revision)
    revotes = select(Revote).filter_by(case_pk=case_pk, state="shown").order_by(Revote.id)
    named = shown_name([permit] if cases.ids_once_open([permit]) else [])
    with study.read() as session:
        case = session.get_one(Case, case_pk)
        name = session.execute(select(named).where(Case.id == case_pk)).scalar_one()
        reads, calls = reads_of(session, case), reads_of(session, case, DIAGNOSIS)
        labels = user_rows.reader_labels(session, hide_names=permit.hides_names)
        withheld = withheld_ids(session, permit)
        history = tuple(
            Revision.stored(row, permit, labels, withheld) for row in session.scalars(revisions)
        )
        others = tuple(_other_view(study, session, view) for view in views.others(session, case))
        held = [row for row in session.scalars(revotes) if not is_withheld(permit, row.blind)]
        votes = session.scalars(select(Vote).where(Vote.revote_id.in_(r.id for r in held))).all()
    people = sorted({r.user_id for r in reads + calls}.union(*(row.voters for row in held)))
    if hide_names:
        order = sorted(people, key=lambda key: hashlib.sha256(f"{alias} {key}".encode()).digest())
        shown = {key: (f"Reader {_letter(n)}", n) for n, key in enumerate(order, 1)}
    else:
        shown = {key: (labels[key].name, labels[key].number) for key in people}
    opinions, called = (
        tuple(
            _opinion(r, *label, withheld)
            for key, label in shown.items()
            for r in some
            if r.user_id == key
        )
        for some in (reads, calls)
    )
    own = questions.listed(study, user)
    asked, names = asked_of(reads, own), {key: name for key, (name, _) in shown.items()}
    boxes = [(each.box, each.frame) for each in opinions if each.box]
    median_box, median_frame = median_on_frame(boxes) or (None, None)
    return MeetingCase(
        alias,
        name,
        images.of_case(study, user, alias),
        views.light_of(case),
        others,
        opinions,
        called,
        tuple(question for question in own if question.key in asked),
        split(middle_of([opinion.choices for opinion in opinions], ()))[0],
        median_box,
        median_frame,
        case.given_box,
        history,
        tuple(ShownRevote.stored(row, votes, names) for row in held),
        dict(shown.values()),
    )


def _letter(number: int) -> str:
    return chr(ord("A") + number - 1) if number <= 26 else str(number)


def _other_view(study: Study, session: Session, view: Case) -> OtherView:
    copy = clean_copies.copy_of(study, session.get_one(Image, view.image_id)).at(view.frame)
    return OtherView(view.alias, views.light_of(view), copy, view.box)


def _opinion(read: Read, reader: str, number: int, withheld: PatientIds) -> ReaderOpinion:
    return ReaderOpinion(
        reader,
        number,
        read.grades,
        read.box,
        grade_diagnosis(adenoma_score(pd.Series(read.grades, dtype=float))),
        read.diagnosis,
        read.high_confidence,
        read.cannot_assess and withheld.removed_from(read.cannot_assess),
        read.suspect_type3,
        read.suspect_serrated,
        read.comment and withheld.removed_from(read.comment),
        read.answers or {},
        read.frame,
    )
