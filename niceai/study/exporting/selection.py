"""Which cases an export covers, and the names that they go out under."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import PureWindowsPath

import pandas as pd
from sqlalchemy import func, select

from niceai import ids
from niceai.store import queries
from niceai.store.tables import Case, Image, Lesion, Patient
from niceai.study import access, cases
from niceai.study.actor import SYSTEM, Actor
from niceai.study.blinding import DatasetAccess, Material
from niceai.study.modelling import models
from niceai.study.reading.answers import REASONS
from niceai.study.unchecked.unboxed import WHICH_POLYP
from niceai.study.workspace import Study

_TYPED = ("histology", "location", "morphology")
"""A case's details that are kept as they were typed, and so can hold a patient's id."""
_OUR_WORDS = ("", *REASONS, WHICH_POLYP)


@dataclass(frozen=True)
class Request:
    datasets: tuple[str, ...] = ()
    """None named means all that have cases."""
    identifiers: bool = False
    """Real patient ids, lesion ids and file names, dates, other columns, comments and reasons."""
    aliases: bool = False
    """Name cases by their random alias, since a case's id can hold anything."""
    history: bool = False
    """Every revision of each read or consensus."""
    imported_boxes: bool = False
    """In box formats: the imported box, and not the one that the model uses."""

    @property
    def options(self) -> list[str]:
        """The names of those that are on."""
        return [name for name, value in vars(self).items() if value is True]

    def shows(self, *materials: Material) -> list[Material]:
        """These, and the names that the cases go out under."""
        named = {Material.CASE_IDS: not self.aliases, Material.IDENTIFIERS: self.identifiers}
        return [*materials, *(material for material, shown in named.items() if shown)]


@dataclass(frozen=True)
class ExportedCases:
    """The cases of a request that has passed the access check."""

    study: Study
    user: Actor
    request: Request
    permits: list[DatasetAccess]
    cases: pd.DataFrame
    """Of the case table, excluded ones too. Ids and free text are as they go out."""
    withheld: ids.PatientIds
    """The ids that no free text may carry out."""
    notes: list[str] = field(default_factory=list)
    """What the user should know of this export."""

    @property
    def dataset_ids(self) -> list[int]:
        return [permit.dataset_id for permit in self.permits]

    def without_ids(self, table: pd.DataFrame, *columns: str) -> pd.DataFrame:
        """The table with every withheld patient id taken out of these columns of free text."""
        cleaned = {
            name: table[name].map(cache(self.withheld.removed_from), na_action="ignore")
            for name in columns
        }
        return table.assign(**cleaned)

    def without_remarks(self, table: pd.DataFrame, *columns: str) -> pd.DataFrame:
        """The table with what people wrote in these columns withheld: no rule finds every name."""
        for name in () if self.request.identifiers else columns:
            written = table[name].notna() & ~table[name].isin(_OUR_WORDS)
            table = table.assign(**{name: table[name].mask(written, ids.WITHHELD)})
        return table


def allowed(
    study: Study, user: Actor, request: Request, *materials: Material
) -> dict[DatasetAccess, int]:
    """The request's datasets and their numbers of cases, if the user may see all that it asks."""
    counts = select(Case.dataset_id, func.count()).group_by(Case.dataset_id)
    with study.read() as session:
        filled = {row[0]: row[1] for row in session.execute(counts)}
    known = access.permits(study, user).values()
    datasets = request.datasets or [permit.name for permit in known if permit.dataset_id in filled]
    permits = access.check(study, user, datasets, *request.shows(*materials))
    return {permit: filled.get(permit.dataset_id, 0) for permit in permits}


def choose(
    study: Study, user: Actor, request: Request, permits: list[DatasetAccess], *materials: Material
) -> ExportedCases:
    """The cases of datasets that `allowed` has passed, in the order of their names."""
    names, notes = [permit.name for permit in permits], []
    access.require(study, user, names, *request.shows(*materials))
    model = models.active_model(study, user) if Material.AI in materials else None
    # As the system, for the ids, which go out only as the request says.
    seen = (*materials, Material.HISTOLOGY, Material.CASE_IDS, Material.IDENTIFIERS)
    rows = cases.table(study, SYSTEM, names, *seen, model=model, with_excluded=True)
    rows["case_id"] = rows["alias"] if request.aliases else rows["name"]
    withheld = ids.PatientIds(())
    if not request.identifiers:
        query = (
            select(Case.id, Case.id_tells_patient, Patient.pseudonym.label("patient"))
            .add_columns(Lesion.pseudonym.label("lesion"))
            .join(Case.lesion)
            .outerjoin(Lesion.patient)
            .where(Case.dataset_id.in_(permit.dataset_id for permit in permits))
        )
        with study.read() as session:
            found = queries.frame(session, query).set_index("id").reindex(rows.index)
            withheld = ids.PatientIds(session.scalars(select(Patient.patient_id)))
        rows["patient_id"] = found["patient"]
        rows["lesion_id"] = found["lesion"].where(rows["lesion_id"].notna())
        if (telling := found["id_tells_patient"].eq(True)).any() and not request.aliases:
            rows["case_id"] = rows["case_id"].mask(telling, rows["alias"])
            notes.append(
                f"Cases named by alias, as their id may hold a patient's id or name: "
                f"{telling.sum():,}. An export with real identifiers has their ids."
            )
    chosen = ExportedCases(
        study, user, request, permits, rows.sort_values("case_id"), withheld, notes
    )
    rows = chosen.without_remarks(chosen.without_ids(chosen.cases, *_TYPED), "excluded")
    return replace(chosen, cases=rows)


def image_stems(chosen: ExportedCases) -> pd.Series:
    """For each case, a file name for its image, without a folder or an extension."""
    query = select(Image.id, Image.alias).join(Case).where(Case.dataset_id.in_(chosen.dataset_ids))
    with chosen.study.read() as session:
        stems = {row.id: row.alias for row in session.execute(query)}
    if chosen.request.identifiers:
        named = dict(zip(chosen.cases["image_id"], chosen.cases["file_name"], strict=True))
        own = {
            image: re.sub(r'[\x00-\x1f<>:"|?*]', "_", PureWindowsPath(name).stem).strip(" .")[:60]
            for image, name in named.items()
        }
        uses = Counter(stem.casefold() for stem in own.values())
        stems = {
            image: stem if stem and uses[stem.casefold()] == 1 else f"{stem}-{stems[image]}"
            for image, stem in own.items()
        }
    return chosen.cases["image_id"].map(stems)
