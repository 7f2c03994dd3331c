"""Which cases count. Apart from `queries`, so that serving readers needs no pandas."""

from collections.abc import Collection
from functools import cache

from sqlalchemy import ColumnElement, exists, func, select, true
from sqlalchemy.orm import aliased

from niceai.store.tables import Case, Consensus

# An alias takes longer to build than most queries take to run, so each is built once.
_OTHER_VIEW = aliased(Case)


@cache
def is_included(case: type[Case] = Case) -> ColumnElement[bool]:
    """For a query on `Case`: neither the coordinator nor the meeting has excluded it.

    Only the meeting's blind decisions count. Otherwise, whoever had seen the results could
    exclude the AI's mistakes, or take back the excluded cases that it got right.
    """
    later = aliased(Consensus)
    return case.excluded.is_(None) & case.id.not_in(
        select(Consensus.case_pk).where(
            Consensus.outcome == "excluded",
            Consensus.blind,
            ~exists().where(
                later.case_pk == Consensus.case_pk, later.revision > Consensus.revision, later.blind
            ),
        )
    )


def in_counted_light(lights: Collection[str]) -> ColumnElement[bool]:
    """For a query on `Case`: it is in one of these lights, or no view of its lesion is.

    Only the lesion's included views in the same dataset are looked at. No lights means all.
    """
    if not lights:
        return true()
    preferred = exists().where(
        _OTHER_VIEW.lesion_pk == Case.lesion_pk,
        _OTHER_VIEW.dataset_id == Case.dataset_id,
        _OTHER_VIEW.light.in_(lights),
        is_included(_OTHER_VIEW),
    )
    return func.coalesce(Case.light, "").in_(lights) | ~preferred
