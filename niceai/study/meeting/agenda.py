"""The cases before the meeting, worst first."""

from dataclasses import dataclass
from enum import StrEnum

import pandas as pd
from sqlalchemy import select
from sqlalchemy.orm import Session

from niceai.errors import UserError
from niceai.ids import PatientIds
from niceai.store.tables import Case, Patient, Read, Revote
from niceai.study import access, cases
from niceai.study.actor import Actor
from niceai.study.blinding import DatasetAccess, Material, Phase
from niceai.study.reading.work import PRIMARY
from niceai.study.unchecked import agenda_rows
from niceai.study.workspace import Study


class DecisionState(StrEnum):
    """Where a case stands. The first three are also the outcomes of a decision."""

    AGREED = "agreed"
    EXCLUDED = "excluded"
    DEFERRED = "deferred"
    WAITING = "to decide"
    UNDISPUTED = "undisputed"
    NOT_BLIND = "not blind"
    """Agreed or excluded with somebody who may know the diagnosis. Which, a panel is not told."""


DECIDED = (DecisionState.AGREED, DecisionState.EXCLUDED, DecisionState.NOT_BLIND)
LEFT = (DecisionState.WAITING, DecisionState.DEFERRED)


@dataclass(frozen=True)
class Agenda:
    permit: DatasetAccess
    cases: pd.DataFrame
    """Every case with a blind read, by alias, worst first but for deferred ones, which come last.

    Columns: `name`, `state`, `alone` (one adjudicator decided it), and `reasons`, `spread` and
    `routine` as `disputes` gives them.
    """

    def among(self, *states: DecisionState) -> list[str]:
        return list(self.cases.index[self.cases["state"].isin(states)])

    def within(self, tolerance: int) -> list[str]:
        """The undecided cases that could be accepted together at the median."""
        undecided = self.cases["state"].isin([DecisionState.WAITING, DecisionState.UNDISPUTED])
        close = self.cases["routine"] & (self.cases["spread"] <= tolerance)
        return list(self.cases.index[undecided & close])


def agenda(study: Study, user: Actor, dataset: str) -> Agenda:
    permit = sitting(study, user, dataset)
    named = cases.table(
        study,
        user,
        dataset,
        Material.READS,
        if_allowed=cases.ids_once_open([permit]),
        with_excluded=True,
    )
    with study.read() as session:
        found = agenda_rows.of_dataset(session, permit.dataset_id).join(named[["alias", "name"]])
        revoted = session.scalars(select(Revote.case_pk).where(Revote.state != "cancelled")).all()
    decided = found[["outcome", "blind"]].dropna()
    outcomes = pd.Series(
        [str(shown_outcome(permit, *row)) for row in decided.to_numpy()], decided.index
    )
    # Its votes, not the first reads, are what a re-voted case starts from.
    found["routine"] &= ~found.index.isin(revoted)
    undecided = (found["reasons"] != "").map(
        {True: DecisionState.WAITING, False: DecisionState.UNDISPUTED}
    )
    state = outcomes.astype(object).reindex(found.index).fillna(undecided).astype(str)
    no_quorum = found["quorate"].eq(False)
    found["alone"] = no_quorum & state.isin([DecisionState.AGREED, DecisionState.EXCLUDED])
    listed = found.assign(state=state, last=state == DecisionState.DEFERRED).sort_values(
        ["last", "severity", "alias"], ascending=[True, False, True]
    )
    return Agenda(
        permit,
        listed.set_index("alias")[["name", "state", "alone", "reasons", "spread", "routine"]],
    )


def is_withheld(permit: DatasetAccess, blind: bool) -> bool:
    """A decision that was not blind may reflect the histology, so waits for the dataset to open."""
    return not blind and permit.phase is not Phase.OPEN


def withheld_ids(session: Session, permit: DatasetAccess) -> PatientIds:
    """The ids to take out of comments and reasons, once people beyond the panel can read them."""
    hidden = permit.phase is Phase.OPEN and not permit.allows(Material.IDENTIFIERS)
    return PatientIds(session.scalars(select(Patient.patient_id)) if hidden else ())


def shown_outcome(permit: DatasetAccess, outcome: str, blind: bool) -> DecisionState:
    return (
        DecisionState.NOT_BLIND
        if is_withheld(permit, blind) and outcome in DECIDED
        else DecisionState(outcome)
    )


def sitting(study: Study, user: Actor, dataset: str) -> DatasetAccess:
    """The user's view of a dataset that has come as far as its meeting."""
    permit = access.require_one(study, user, dataset, Material.PROGRESS)
    if permit.phase not in (Phase.ADJUDICATING, Phase.OPEN):
        raise UserError(
            f"Dataset {permit.name} is in the {permit.phase} phase. Its meeting can start once a "
            "coordinator moves it to adjudicating, which locks the reads."
        )
    # Once it is open, even the agenda and the minutes show ids, and decisions that were not blind.
    return access.require_one(study, user, dataset, Material.READS, *cases.ids_once_open([permit]))


def reads_of(session: Session, case: Case, kind: str = PRIMARY) -> list[Read]:
    """Each reader's last blind read of one case, in the order of the readers."""
    blind = select(Read).filter_by(case_pk=case.id, kind=kind, blind=True)
    revisions = session.scalars(blind.order_by(Read.user_id, Read.revision))
    return list({read.user_id: read for read in revisions}.values())
