"""Which view of a lesion is graded, and which others are there to look at."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, exists, select, true
from sqlalchemy.orm import Session, aliased

from niceai.store.included import in_counted_light, is_included
from niceai.store.tables import Case

_LIGHT_NAMES = {"WL": "White light", "NBI": "NBI", "BLI": "BLI", "LCI": "LCI", "FICE": "FICE"}
_EARLIER = aliased(Case)


def is_graded(lights: Collection[str]) -> ColumnElement[bool]:
    """For a query on `Case`: readers grade this view of its lesion.

    A lesion with views in these lights is graded once, in the first of them that was imported.
    Of any other lesion, every view is graded.
    """
    if not lights:
        return true()
    return in_counted_light(lights) & ~exists().where(
        _EARLIER.lesion_pk == Case.lesion_pk,
        _EARLIER.dataset_id == Case.dataset_id,
        _EARLIER.id < Case.id,
        _EARLIER.light.in_(lights),
        is_included(_EARLIER),
    )


def light_of(view: Case) -> str:
    """Its light's name. Any other word from that column stays unsaid: it could be a diagnosis."""
    return _LIGHT_NAMES.get(view.light or "", "")


def others(session: Session, case: Case) -> list[Case]:
    """The lesion's other views, those in another light first.

    A view in another dataset is left out, since it is under that dataset's blinding.
    """
    query = select(Case).where(
        Case.lesion_pk == case.lesion_pk,
        Case.dataset_id == case.dataset_id,
        Case.id != case.id,
        is_included(),
    )
    return sorted(session.scalars(query), key=lambda view: (view.light == case.light, view.alias))
