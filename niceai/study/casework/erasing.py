"""Erasing a patient who withdraws: rows, audit values, files, caches and what they leave behind."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from niceai.errors import UserError
from niceai.store.scrub import scrub
from niceai.store.tables import Backup, Case, Dataset, ErasedImage, Erasure, Image, Job, Read, User
from niceai.study import audit, jobs
from niceai.study.actor import SYSTEM, Actor, require_coordinator
from niceai.study.casework import erased
from niceai.study.casework.withdrawn import cases_of
from niceai.study.modelling import models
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
    """Of `cases`, those on the patient's images that are filed under another patient's id."""

    def describe(self) -> list[str]:
        lines = [
            f"Cases: {self.cases} (in {', '.join(self.datasets)}). Images: {self.images}. "
            f"Reads: {self.reads}.",
            f"Models fitted on them, to train again: {', '.join(self.models) or 'none'}.",
            f"Backups that hold them, to delete: {', '.join(self.backups) or 'none'}.",
        ]
        if self.cases_of_others:
            lines.append(
                "Cases on the same images that are filed under another patient's id, and go too: "
                f"{self.cases_of_others}."
            )
        return lines


@dataclass(frozen=True)
class Tombstone:
    number: int
    at: datetime
    by: str
    extent: Extent
    scrubbed: bool
    """False while the database's files may still hold traces: see `finish`."""


def preview(
    study: Study,
    user: Actor,
    *,
    patient_id: str | None = None,
    alias: str | None = None,
    also: Collection[str] = (),
) -> Extent:
    """What `erase` would take. It gives counts only, so it unblinds nobody."""
    require_coordinator(user, "erase a patient")
    with study.read() as session:
        return _extent(study, session, *cases_of(study, user, session, patient_id, alias, also))


def erase(
    study: Study,
    user: Actor,
    *,
    patient_id: str | None = None,
    alias: str | None = None,
    also: Collection[str] = (),
) -> Tombstone:
    """Erase the patient with this id, or the one whose case this is. It cannot be undone.

    `also` has the aliases of those `withdrawn.matches` who are the same person.
    """
    require_coordinator(user, "erase a patient")
    with study.write() as session:
        _require_no_work(study, session)
        patients, doomed = cases_of(study, user, session, patient_id, alias, also)
        stone = Erasure(user_id=user.id, extent=asdict(_extent(study, session, patients, doomed)))
        session.add(stone)
        for case in doomed:
            audit.record(session, user, "case erased", dataset_id=case.dataset_id, case_pk=case.id)
        session.flush()
        images = {case.image_id for case in doomed}
        originals = session.scalars(select(Image.sha256).where(Image.id.in_(images))).all()
        session.execute(delete(Case).where(Case.image_id.in_(images)))
        session.execute(delete(Image).where(Image.id.in_(images)))
        # The message of a failed run can name cases.
        session.execute(update(Job).values(error=None))
        for sha256 in originals:
            session.merge(ErasedImage(digest=erased.digest(sha256), erasure_id=stone.id))
        session.flush()
        # Files go before the commit: after a crash here, the patient can be found and erased again.
        for sha256 in originals:
            study.originals.path(sha256).unlink(missing_ok=True)
    finish(study, user)
    return next(each for each in tombstones(study, user) if each.number == stone.id)


def finish(study: Study, user: Actor) -> bool:
    """Empty the caches and rewrite the database's files. False if that has to be tried again."""
    require_coordinator(user, "erase a patient")
    with study.read() as session:
        waiting = session.scalars(select(Erasure.id).where(~Erasure.scrubbed)).all()
    if not waiting:
        return True
    if not (_empty_cache(study) and scrub(study.database)):
        return False
    with study.write() as session:
        session.execute(update(Erasure).where(Erasure.id.in_(waiting)).values(scrubbed=True))
    return True


def tombstones(study: Study, user: Actor) -> list[Tombstone]:
    """Newest first."""
    require_coordinator(user, "list the erasures")
    with study.read() as session:
        rows = session.execute(select(Erasure, User.name).outerjoin(User).order_by(-Erasure.id))
        return [
            Tombstone(row.id, row.at, by or SYSTEM.name, Extent(**row.extent), row.scrubbed)
            for row, by in rows
        ]


def _empty_cache(study: Study) -> bool:
    # Readers go on filling the cache, so only what was there before has to be gone.
    old = [path for path in study.cache.rglob("*") if path.is_file()]
    failed = False
    for path in old:
        try:
            path.unlink(missing_ok=True)
        except OSError:
            failed = True
    return not failed


def _require_no_work(study: Study, session: Session) -> None:
    for kind in session.scalars(select(Job.kind).distinct()).all():
        if (status := jobs.status(study, SYSTEM, kind)) and status.active:
            raise UserError(
                f"Work is running ({kind}) that could store this patient's data again. "
                "Wait for it, or cancel it."
            )


def _extent(study: Study, session: Session, patients: set[str], doomed: Sequence[Case]) -> Extent:
    ids = [case.id for case in doomed]
    since = min(case.created_at for case in doomed)
    in_datasets = select(Dataset.name).where(Dataset.id.in_({case.dataset_id for case in doomed}))
    return Extent(
        cases=len(doomed),
        images=len({case.image_id for case in doomed}),
        reads=session.scalar(select(func.count()).where(Read.case_pk.in_(ids))) or 0,
        datasets=sorted(session.scalars(in_datasets)),
        models=models.fitted_on(session, ids),
        backups=_backups(study, session, since),
        cases_of_others=sum(case.patient_id not in (None, *patients) for case in doomed),
    )


def _backups(study: Study, session: Session, since: datetime) -> list[str]:
    recorded = select(Backup.path).where(Backup.created_at >= since).order_by(Backup.id)
    # The one made before an upgrade has no row.
    kept = [
        str(path.resolve())
        for path in sorted(study.backups.glob("*.zip"))
        if path.stat().st_mtime >= since.replace(tzinfo=UTC).timestamp()
    ]
    return list(dict.fromkeys([*session.scalars(recorded), *kept]))
