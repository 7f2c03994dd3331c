"""The other imported columns that may be counted in a cohort table, or make subgroups."""

import json
from collections.abc import Sequence
from contextlib import suppress

import pandas as pd
from sqlalchemy import Text, cast, select

from niceai.analysis.characteristics import USUAL, Characteristic, Identifying, column_key, merged
from niceai.errors import UserError, some
from niceai.formats.case_table import field_of
from niceai.formats.cells import OF_PATIENT
from niceai.store.tables import Patient
from niceai.study import access
from niceai.study.actor import SYSTEM, Actor
from niceai.study.blinding import Material
from niceai.study.cases.gathering import other_columns
from niceai.study.workspace import Study


def characteristics(
    study: Study,
    user: Actor,
    views: pd.DataFrame,
    names: Sequence[str] | None = None,
    *,
    usual: bool = False,
    cells: pd.DataFrame | None = None,
) -> list[Characteristic]:
    """Return these imported columns for the lesions of `views`, rows of the case table.

    Age, sex and centre go with the histology, and `usual` adds those that the study has. Any other
    needs leave to see identifiers, and is refused if it could identify a patient. Without `names`,
    it is all that would not be refused. `cells` take the place of today's `other_columns`.
    """
    datasets = views["dataset"].unique().tolist()
    permits = access.require(study, user, datasets, Material.HISTOLOGY)
    given = merged(other_columns(study, SYSTEM, datasets) if cells is None else cells)
    columns = dict(given.reindex(views.index).dropna(axis=1, how="all").items())
    with study.read() as session:
        extras = session.scalars(select(cast(Patient.extra, Text)).distinct())
        patients = {key for extra in extras for key in json.loads(extra)}

    def described(name: str) -> Characteristic:
        per_patient = name in (*USUAL, *patients) or field_of(name) == OF_PATIENT
        return Characteristic.of(name, columns[name], views, per_patient=per_patient)

    def offered() -> list[Characteristic]:
        trusted, found = all(permit.allows(Material.IDENTIFIERS) for permit in permits), []
        for name in columns:
            with suppress(Identifying):
                found += [described(name)] if trusted or name in USUAL else []
        return found

    if names is None:
        return offered()
    spelt = {column_key(name): name for name in columns}
    chosen = [name for name in USUAL if usual and name in columns]
    chosen += [spelt.get(column_key(name), name) for name in names]
    if {*map(column_key, chosen)} - {*map(column_key, USUAL)}:
        access.require(study, user, datasets, Material.IDENTIFIERS)
    if absent := [name for name in chosen if name not in columns]:
        known = some([each.name for each in offered()], 30) or "none"
        raise UserError(
            f"No case of dataset {', '.join(datasets)} has the column {some(absent)}. "
            f"The imported columns that can be counted are: {known}."
        )
    return [described(name) for name in dict.fromkeys(chosen)]
