"""The results that can be put before a user unasked, because showing them changes nothing.

They are those whose material the user has seen before and may still see. An evaluation must also
be locked already, since a first sight would lock it.
"""

from dataclasses import dataclass

from niceai.analysis.agreement import AnswerAgreement, BetweenReaders
from niceai.analysis.evaluation import Evaluation
from niceai.study import agreement, datasets
from niceai.study.actor import SYSTEM, Actor, require_coordinator
from niceai.study.blinding import Material
from niceai.study.evaluation import evaluating, locks
from niceai.study.workspace import Study


@dataclass(frozen=True)
class Headlines:
    agreement: tuple[BetweenReaders, AnswerAgreement] | None = None
    """Pooled over the datasets that qualify."""
    evaluations: tuple[Evaluation, ...] = ()
    """Primary analyses."""


def headlines(study: Study, user: Actor) -> Headlines:
    require_coordinator(user, "see the headline results")
    seen = {permit.name: permit.exposed & permit.allowed for permit in datasets.listed(study, user)}
    read = [
        p.name for p in agreement.answered_datasets(study, user) if Material.READS in seen[p.name]
    ]
    # The system gathers: as the user, it would also record what the full pages show, such as ids.
    return Headlines(
        agreement.on_grades_and_diagnoses(study, SYSTEM, read) if read else None,
        tuple(
            evaluating.primary(study, SYSTEM, permit.name)
            for permit in evaluating.testable(study, user)
            if seen[permit.name].issuperset(evaluating.NEEDS)
            and locks.is_locked(study, user, permit.name)
        ),
    )
