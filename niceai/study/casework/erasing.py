"""Erasing a patient who withdraws: rows, audit values, files, caches and what they leave behind."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from pathlib import Path

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from niceai.errors import UserError
from niceai.store.scrub import scrub
from niceai.store.tables import (
    Case,
    Dataset,
    Erasure,
    Image,
    Job,
    Patient,
    Read,
    User,
)
from niceai.study import jobs, lettering
from niceai.study.actor import SYSTEM, Actor, require_coordinator
from niceai.study.casework import withdrawn
from niceai.study.casework.withdrawn import Withdrawal
from niceai.study.unchecked import (
    audit,
    backup_files,
    chosen_cases,
    erased,
    finder_files,
    mentions,
    model_files,
)
from niceai.study.workspace import Study


@dataclass(frozen=True)
class Extent:
    """What an erasure takes, and the copies that it cannot reach."""

    cases: int
    images: int
    reads: int
    datasets: Sequence[str]
    models: Sequence[str]
    """Fitted on the patient's cases. They hold no image or row of them."""
    backups: Sequence[str]
    """Made while the patient was in the study, so they still hold everything."""
    cases_of_others: int = 0
    """Of `cases`, those filed under another patient. Only an erasure by 0.2.0 took any."""

    def describe(self) -> list[str]:
        return [
            f"Cases: {self.cases} (in {', '.join(self.datasets)}). Images: {self.images}. "
            f"Reads: {self.reads}.",
            f"Models fitted on them, to train again: {', '.join(self.models) or 'none'}.",
            f"Backups that hold them, to delete: {', '.join(self.backups) or 'none'}.",
        ]


@dataclass(frozen=True)
class Tombstone:
    number: int
    at: datetime
    by: str
    extent: Extent
    scrubbed: bool
    """False while the workspace's files may still hold traces: see `finish`."""
    backups_left: Sequence[str]
    """Those of the extent's backups that have not been deleted here since."""

    def describe(self) -> list[str]:
        return replace(self.extent, backups=self.backups_left).describe()


def preview(study: Study, user: Actor, withdrawal: Withdrawal) -> Extent:
    """What `erase` would take, in counts."""
    require_coordinator(user, "erase a patient")
    with study.read() as session:
        return _extent(study, session, _cases(session, withdrawal))


def erase(
    study: Study,
    user: Actor,
    *,
    patient_id: str | None = None,
    alias: str | None = None,
    also: Collection[str] = (),
    shown: Withdrawal | None = None,
) -> Tombstone:
    """Erase all that `withdrawn.find` finds with these arguments. It cannot be undone.

    It is refused if those are no longer the cases that the user was `shown`.
    """
    require_coordinator(user, "erase a patient")
    # Nobody asked for that check, which starts after every import, so nobody should wait for it.
    with lettering.paused(study, user):
        number = _erase(study, user, patient_id, alias, also, shown)
        finish(study, user)
    return next(each for each in tombstones(study, user) if each.number == number)


def _erase(
    study: Study,
    user: Actor,
    patient_id: str | None,
    alias: str | None,
    also: Collection[str],
    shown: Withdrawal | None,
) -> int:
    # A backup that is being written holds the patient, and an import could bring them back.
    with study.while_idle("backup", "importing"), study.write() as session:
        _require_no_work(study, session)
        found = withdrawn.find(study, user, patient_id=patient_id, alias=alias, also=also)
        if shown and found.case_pks != shown.case_pks:
            raise UserError("The patient's cases have changed, so nothing was erased. Look again.")
        doomed = _cases(session, found)
        stone = Erasure(user_id=user.id, extent=asdict(_extent(study, session, doomed)))
        session.add(stone)
        for case in doomed:
            audit.record(session, user, "case erased", dataset_id=case.dataset_id, case_pk=case.id)
        session.flush()
        patients = select(Patient.patient_id).where(Patient.id.in_(found.patient_pks))
        patient_ids = session.scalars(patients).all()
        originals = [image.sha256 for image in chosen_cases.remove(session, found.case_pks)]
        mentions.remove(session, patient_ids)
        erased.remember(session, stone.id, patient_ids, originals)
        # The message of a failed run can name cases.
        session.execute(update(Job).values(error=None))
        session.flush()
        # Files go before the commit: after a crash here, the patient can be found and erased again.
        for sha256 in originals:
            study.originals.path(sha256).unlink(missing_ok=True)
    return stone.id


def finish(study: Study, user: Actor) -> bool:
    """Remove caches and stray files, and rewrite the database. False if it must be tried again."""
    require_coordinator(user, "erase a patient")
    with study.read() as session:
        waiting = session.scalars(select(Erasure.id).where(~Erasure.scrubbed)).all()
    if not waiting:
        return True
    if not (_remove_strays(study) and scrub(study.database)):
        return False
    with study.write() as session:
        session.execute(update(Erasure).where(Erasure.id.in_(waiting)).values(scrubbed=True))
    return True


def tombstones(study: Study, user: Actor) -> list[Tombstone]:
    """Newest first."""
    require_coordinator(user, "list the erasures")
    made = backup_files.made(study)
    with study.read() as session:
        rows = session.execute(select(Erasure, User.name).outerjoin(User).order_by(-Erasure.id))
        return [
            Tombstone(
                row.id,
                row.at,
                by or SYSTEM.name,
                Extent(**row.extent),
                row.scrubbed,
                # A later backup under the same name no longer holds the patient.
                [
                    place
                    for place in row.extent["backups"]
                    if place in made and made[place] <= row.at
                ],
            )
            for row, by in rows
        ]


def backups_left(study: Study, user: Actor) -> list[str]:
    """The backups that still hold an erased patient."""
    return sorted({place for stone in tombstones(study, user) for place in stone.backups_left})


def delete_backups(study: Study, user: Actor, places: Collection[str]) -> list[str]:
    """Delete these of the `backups_left`. Gives those that are out of reach."""
    left = []
    for place in sorted({*backups_left(study, user)} & {*places}):
        try:
            backup_files.delete(study, user, Path(place))
        except (UserError, OSError):
            left.append(place)
    return left


def _remove_strays(study: Study) -> bool:
    """The cache, half-written backups, and originals that a killed import left without a row."""
    try:
        with study.while_idle("backup", "importing"):
            backup_files.remove_half_written(study)
            with study.read() as session:
                study.originals.remove_all_but(set(session.scalars(select(Image.sha256))))
            # Readers go on filling the cache, so only what was there before has to be gone.
            for path in [path for path in study.cache.rglob("*") if path.is_file()]:
                path.unlink(missing_ok=True)
    except (UserError, OSError):
        return False
    return True


def _require_no_work(study: Study, session: Session) -> None:
    for kind in session.scalars(select(Job.kind).distinct()).all():
        if (status := jobs.status(study, SYSTEM, kind)) and status.active:
            raise UserError(
                f"Work is running ({kind}) that could store this patient's data again. "
                "Wait for it, or cancel it."
            )


def _cases(session: Session, withdrawal: Withdrawal) -> Sequence[Case]:
    return session.scalars(select(Case).where(Case.id.in_(withdrawal.case_pks))).all()


def _extent(study: Study, session: Session, doomed: Sequence[Case]) -> Extent:
    ids, images = [case.id for case in doomed], {case.image_id for case in doomed}
    shared = select(Case.image_id).where(Case.image_id.in_(images), Case.id.not_in(ids))
    since = min(case.created_at for case in doomed)
    in_datasets = select(Dataset.name).where(Dataset.id.in_({case.dataset_id for case in doomed}))
    return Extent(
        cases=len(doomed),
        images=len(images - set(session.scalars(shared))),
        reads=session.scalar(select(func.count()).where(Read.case_pk.in_(ids))) or 0,
        datasets=sorted(session.scalars(in_datasets)),
        models=model_files.fitted_on(session, ids) + finder_files.learnt_from(session, ids),
        backups=[place for place, at in backup_files.made(study).items() if at >= since],
    )
