"""What a case may be called. Its id can give away its diagnosis or its patient."""

from collections.abc import Collection, Iterable

import pandas as pd
from sqlalchemy import ColumnElement, case, select

from niceai.errors import UserError, some
from niceai.store import queries
from niceai.store.tables import Case, Dataset
from niceai.study import access
from niceai.study.actor import Actor
from niceai.study.blinding import DatasetAccess, Material, Phase
from niceai.study.workspace import Study

_LISTED = 10


def shown_name(named: Iterable[DatasetAccess]) -> ColumnElement[str]:
    """For a query on `Case`: its id in the `named` datasets, and its alias anywhere else.

    An id that may hold a patient's id or name also needs leave to see patient ids.
    """
    permits = list(named)
    with_ids = Case.dataset_id.in_(p.dataset_id for p in permits)
    with_patients = Case.dataset_id.in_(
        p.dataset_id for p in permits if p.allows(Material.IDENTIFIERS)
    )
    return case(
        (with_patients | with_ids & ~Case.id_tells_patient, Case.case_id), else_=Case.alias
    ).label("name")


def names(study: Study, user: Actor, *which: ColumnElement[bool]) -> pd.DataFrame:
    """`alias`, `name` and `dataset` of the cases that meet these conditions, by `case_pk`.

    It is much quicker than the whole table. To be given an id is recorded as an exposure.
    """
    permits = access.permits(study, user)
    with study.read() as session:
        held_in = session.scalars(select(Dataset.name).join(Case).where(*which).distinct()).all()
    named = [
        p for p in map(permits.get, held_in) if p and access.grant(study, p, Material.CASE_IDS)
    ]
    query = select(Case.id, Case.alias, shown_name(named), Dataset.name.label("dataset"))
    with study.read() as session:
        found = queries.frame(session, query.join(Dataset).where(*which).order_by(Case.alias))
    return found.astype({"id": int}).set_index("id").rename_axis("case_pk")


def listing(study: Study, user: Actor, case_pks: Collection[int]) -> str:
    """The first few of these cases for a message, each with its dataset."""
    found = names(study, user, Case.id.in_(list(map(int, case_pks))[:_LISTED]))
    listed = sorted(f"{row.name} ({row.dataset})" for row in found.itertuples())
    return some(listed, _LISTED, unnamed=len(case_pks) - len(found))


def alias_of(study: Study, user: Actor, name: str) -> str:
    """The alias of the case with this id or alias. A hidden id answers as an unknown one does."""
    named = [p for p in access.permits(study, user).values() if p.allows(Material.CASE_IDS)]
    by_id = select(Case.alias).where(Case.case_id == name, shown_name(named) == name)
    with study.read() as session:
        alias = session.scalar(by_id) or session.scalar(select(Case.alias).filter_by(alias=name))
    if alias is None:
        raise UserError(f"There is no case {name}.")
    return alias


def ids_once_open(permits: Iterable[DatasetAccess]) -> list[Material]:
    """The table's `if_allowed` for a screen that others may be watching: ids only once open."""
    return [Material.CASE_IDS] if all(permit.phase is Phase.OPEN for permit in permits) else []
