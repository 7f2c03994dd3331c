"""Deciding which patient and lesion a case belongs to. Imports and edits both go through this."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from niceai import ids
from niceai.store.tables import Case, Lesion, Patient

LESION_FACTS = ("histology", "histology_class", "size_mm", "location", "morphology")
_MUST_AGREE = LESION_FACTS[1:]
"""Two views may word one class of histology differently."""


class Register:
    """The study's patients and lesions by their ids, for one write. End it with `finish`.

    Ids come as `ids.stated` gives them.
    """

    def __init__(self, session: Session) -> None:
        self.session = session
        # Where an upgrade left several records with one key, it means the oldest, unless the
        # spelling is exactly another's.
        patients = session.execute(select(Patient.id, Patient.key, Patient.patient_id)).all()
        self._patient_pks = {key: pk for pk, key, _ in sorted(patients, reverse=True)}
        self._spelt = {spelling: pk for pk, _, spelling in patients}
        named = select(Lesion.patient_pk, Lesion.key, Lesion.id).where(Lesion.key.is_not(None))
        rows = session.execute(named.order_by(-Lesion.id))
        self._lesion_pks = {(patient_pk, key): pk for patient_pk, key, pk in rows}
        self._new_patients: dict[str, Patient] = {}
        self._new_lesions: dict[tuple[Patient | None, str], Lesion] = {}
        self._renamed: dict[Patient, Patient] = {}

    def find(
        self, patient_id: str | None, lesion_id: str | None
    ) -> tuple[Patient | None, Lesion | None]:
        """The patient with this id, and their lesion with this id, as far as they exist."""
        patient = None
        if patient_id:
            pk = self._spelt.get(patient_id) or self._patient_pks.get(ids.key(patient_id))
            patient = (
                self.session.get(Patient, pk) if pk else self._new_patients.get(ids.key(patient_id))
            )
        if not lesion_id or (patient_id and not patient):
            return patient, None
        key, unsaved = ids.key(lesion_id), patient is not None and patient.id is None
        pk = None if unsaved else self._lesion_pks.get((patient.id if patient else None, key))
        lesion = self.session.get(Lesion, pk) if pk else self._new_lesions.get((patient, key))
        return patient, lesion

    def lesion(self, patient_id: str | None, lesion_id: str | None) -> Lesion:
        """As `find` gives it, with whatever is missing made. Without an id it is always new."""
        patient, lesion = self.find(patient_id, lesion_id)
        if patient_id and patient is None:
            patient = self._new_patients[ids.key(patient_id)] = Patient(
                patient_id=patient_id,
                key=ids.key(patient_id),
                likeness=ids.likeness(patient_id),
                extra={},
            )
        if lesion is None:
            lesion = Lesion(
                patient=patient, lesion_id=lesion_id, histology_class="unknown", extra={}
            )
            self.session.add(lesion)
            if lesion_id:
                lesion.key = ids.key(lesion_id)
                self._new_lesions[patient, lesion.key] = lesion
        return lesion

    def change(self, case: Case, details: Mapping[str, Any]) -> None:
        """Set a case's details by name. `LESION_FACTS` change for every view of its lesion."""
        filed = {"patient_id": case.lesion.patient_id, "lesion_id": case.lesion.lesion_id}
        lesion = self._refile(case, *(details.get(name, now) for name, now in filed.items()))
        for name in details.keys() - filed.keys():
            setattr(lesion if name in LESION_FACTS else case, name, details[name])
        if (
            lesion.key
            and lesion.id
            and lesion.histology_class != "unknown"
            and details.keys() & LESION_FACTS
        ):
            self._rejoin(case)
        if "case_id" in details:
            case.id_tells_patient = False  # Until `finish` has looked at the new one.

    def _rejoin(self, case: Case) -> None:
        """Views with one lesion id that an upgrade kept apart become one lesion once they agree."""
        lesion = case.lesion
        twins = select(Case).join(Lesion).filter_by(patient_pk=lesion.patient_pk, key=lesion.key)
        twins = twins.where(Lesion.id != lesion.id, Case.dataset_id == case.dataset_id)
        twins = twins.where(Case.image_id != case.image_id)
        for view in self.session.scalars(twins).all():
            # Under a patient id such as "unknown", one lesion id says nothing.
            nobodys = not lesion.patient_pk and "patient_id as imported" in case.extra | view.extra
            if not nobodys and all(
                getattr(view.lesion, name) == getattr(lesion, name) for name in _MUST_AGREE
            ):
                view.lesion = lesion

    def _refile(self, case: Case, patient_id: str | None, lesion_id: str | None) -> Lesion:
        """Put a case under these ids, and give its lesion.

        What was known of its old lesion fills what the new one lacks. The caller has checked that
        the two do not disagree.
        """
        old = case.lesion
        patient, _ = self.find(patient_id, None)
        same_patient = patient is old.patient and (patient is not None or not patient_id)
        if same_patient and (ids.key(lesion_id) if lesion_id else None) == old.key:
            if old.patient and patient_id:
                old.patient.patient_id = patient_id
            old.lesion_id = lesion_id
            return old
        new = self.lesion(patient_id, lesion_id)
        if new.histology_class == "unknown":
            new.histology, new.histology_class = old.histology, old.histology_class
        for name in ("size_mm", "location", "morphology"):
            setattr(new, name, getattr(new, name) or getattr(old, name))
        new.extra = old.extra | new.extra
        if new.patient and old.patient and new.patient.key in self._new_patients:
            self._renamed[old.patient] = new.patient
        case.lesion = new
        return new

    def finish(self, *, ids_changed: bool = True) -> None:
        """Drop the records that no case is left in, and mark case ids that tell a patient's.

        Marking reads every case, so say if no case or patient has been given an id.
        """
        self.session.flush()
        self._carry_over_to_renamed()
        self.session.flush()
        drop_unused(self.session)
        if ids_changed:
            _mark_telling_ids(self.session)

    def _carry_over_to_renamed(self) -> None:
        """A patient whose cases all went to an id that nobody had is the same person, put right."""
        for old, new in self._renamed.items():
            theirs = select(Case.id).join(Lesion).filter_by(patient_pk=old.id)
            if not self.session.scalar(theirs.limit(1)):
                new.extra, new.pseudonym = old.extra | new.extra, old.pseudonym


def _mark_telling_ids(session: Session) -> None:
    named = (
        select(Case.id, Case.id_tells_patient, Case.case_id, Case.file_name, Patient.patient_id)
        .join(Case.lesion)
        .outerjoin(Lesion.patient)
        .where(Case.case_id != Case.alias)
    )
    rows = session.connection().execute(named).all()
    telling = ids.telling(
        [(case_id, file_name, own) for *_, case_id, file_name, own in rows],
        session.scalars(select(Patient.patient_id)),
    )
    newly = [row for row in rows if row.case_id in telling and not row.id_tells_patient]
    if newly:
        session.execute(update(Case), [{"id": row.id, "id_tells_patient": True} for row in newly])


def drop_unused(session: Session) -> None:
    """Delete the lesions without a case, and then the patients without a lesion."""
    for table, users in ((Lesion, Case.lesion_pk), (Patient, Lesion.patient_pk)):
        unused = ~select(users).where(users == table.id).exists()
        session.execute(delete(table).where(unused).execution_options(synchronize_session=False))
