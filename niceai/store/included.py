"""Which cases count. Apart from `queries`, so that serving readers needs no pandas."""

from sqlalchemy import ColumnElement, exists, select
from sqlalchemy.orm import aliased

from niceai.store.tables import Case, Consensus


def is_included() -> ColumnElement[bool]:
    """For a query on `Case`: neither the coordinator nor the meeting has excluded it.

    Only the meeting's blind decisions count. Otherwise, whoever had seen the results could
    exclude the AI's mistakes, or take back the excluded cases that it got right.
    """
    later = aliased(Consensus)
    return Case.excluded.is_(None) & Case.id.not_in(
        select(Consensus.case_pk).where(
            Consensus.outcome == "excluded",
            Consensus.blind,
            ~exists().where(
                later.case_pk == Consensus.case_pk, later.revision > Consensus.revision, later.blind
            ),
        )
    )
