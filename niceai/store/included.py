"""Which cases count. Apart from `queries`, so that serving readers needs no pandas."""

from sqlalchemy import ColumnElement, exists, select
from sqlalchemy.orm import aliased

from niceai.store.tables import Case, Consensus


def is_included() -> ColumnElement[bool]:
    """For a query on `Case`: neither the coordinator nor the meeting has excluded it."""
    later = aliased(Consensus)
    return Case.excluded.is_(None) & Case.id.not_in(
        select(Consensus.case_pk).where(
            Consensus.outcome == "excluded",
            ~exists().where(
                later.case_pk == Consensus.case_pk, later.revision > Consensus.revision
            ),
        )
    )
