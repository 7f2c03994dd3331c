"""The cases of some datasets, with only the columns that the user may see."""

from collections.abc import Iterable

import pandas as pd
from sqlalchemy import select

from niceai.box import BOX_COLUMNS
from niceai.errors import UserError
from niceai.store import queries
from niceai.store.tables import Case
from niceai.study import access
from niceai.study.actor import Actor
from niceai.study.blinding import Material
from niceai.study.workspace import Study

_SAFE = ("alias", "dataset", "included", "light", "image_width", "image_height", *BOX_COLUMNS)
COLUMNS = {
    Material.CASE_IDS: ("case_id",),
    Material.HISTOLOGY: (
        "histology",
        "histology_class",
        "size_mm",
        "location",
        "morphology",
        "excluded",
    ),
    Material.IDENTIFIERS: ("file_name", "patient_id", "lesion_id", "exam_date"),
}


def table(
    study: Study,
    user: Actor,
    datasets: str | Iterable[str],
    *materials: Material,
    with_excluded: bool = False,
) -> pd.DataFrame:
    """One row per case in alias order, with the `COLUMNS` of each material asked for."""
    chosen = access.require(study, user, datasets, Material.IMAGES, *materials)
    with study.read() as session:
        ids = [view.dataset_id for view in chosen]
        rows = queries.cases(session, ids, with_excluded=with_excluded)
    shown = [column for material in materials for column in COLUMNS.get(material, ())]
    return rows[[*_SAFE, *shown]].sort_values("alias", ignore_index=True)


def alias_of(study: Study, user: Actor, name: str) -> str:
    """The alias of the case with this id or alias. A hidden id answers as an unknown one does."""
    known = [
        v.dataset_id for v in access.views(study, user).values() if v.allows(Material.CASE_IDS)
    ]
    by_id = select(Case.alias).where(Case.case_id == name, Case.dataset_id.in_(known))
    with study.read() as session:
        alias = session.scalar(by_id) or session.scalar(select(Case.alias).filter_by(alias=name))
    if alias is None:
        raise UserError(f"There is no case {name}.")
    return alias
