"""The study's records as data frames, under the rules that every figure shares.

`case_pk` is a case's row id and joins the frames. Rows come in the order they were stored,
which can follow the diagnosis: sort by `alias` before showing them.
"""

from collections.abc import Collection
from typing import Any

import pandas as pd
from sqlalchemy import ColumnElement, Select, select
from sqlalchemy.orm import Session

from niceai.box import BOX_COLUMNS, Box
from niceai.nice import CATEGORIES
from niceai.store.included import is_included as is_included
from niceai.store.tables import Case, Consensus, Read, User

_NUMBERS = frozenset([*CATEGORIES, *BOX_COLUMNS, "frame", "size_mm", "seconds"])
_PLACE_OF_A_READ = ("case_pk", "user_id", "kind", "revision", "blind")


def frame(session: Session, query: Select[*tuple[Any, ...]]) -> pd.DataFrame:
    """A query's rows. Grades, boxes and sizes are floats, so that a missing one is NaN."""
    session.flush()
    result = session.connection().execute(query)
    # Plain tuples: pandas asks every row for an attribute, and a `Row` is slow to say no.
    table = pd.DataFrame(list(map(tuple, result.all())), columns=list(result.keys()))
    for name in _NUMBERS.intersection(table.columns):
        table[name] = table[name].astype(float)
    return table


def reads(
    session: Session,
    dataset_ids: Collection[int],
    *,
    case_pk: int | None = None,
    only: Collection[str] | None = None,
) -> pd.DataFrame:
    """Every revision of every read, oldest first, with `reader` as the user's name.

    `only` names the columns wanted beside those that `last_blind` needs, which is quicker.
    """
    columns = [*Read.__table__.columns, User.name.label("reader")]
    if only is not None:
        columns = [c for c in columns if c.name in {*_PLACE_OF_A_READ, *only}]
    query = (
        select(*columns, is_included().label("included"))
        .select_from(Read)
        .join(User)
        .join(Case, Case.id == Read.case_pk)
        .where(among(dataset_ids, case_pk))
        .order_by(Read.id)
    )
    return frame(session, query).astype({"blind": bool, "included": bool})


def reads_for_agreement(
    session: Session, dataset_ids: Collection[int], *, only: Collection[str] | None = None
) -> pd.DataFrame:
    """`reads`, where only a coordinator's exclusion makes `included` false.

    The meeting excludes cases after seeing the reads. Were its exclusions to count here,
    throwing out the disputes would raise the agreement.
    """
    every = reads(session, dataset_ids, only=only)
    dropped = select(Case.id).where(among(dataset_ids, None), Case.excluded.is_not(None))
    return every.assign(included=~every["case_pk"].isin(session.scalars(dropped).all()))


def last_blind(all_reads: pd.DataFrame, kind: str = "primary") -> pd.DataFrame:
    """Of `reads`, the ones that count: each reader's last blind revision of an included case."""
    counted = all_reads[all_reads["blind"] & all_reads["included"] & (all_reads["kind"] == kind)]
    return (
        counted.sort_values("revision", kind="stable")
        .drop_duplicates(["case_pk", "user_id"], keep="last")
        .sort_index()
    )


def consensus(
    session: Session,
    dataset_ids: Collection[int],
    *,
    blind_only: bool = False,
    case_pk: int | None = None,
) -> pd.DataFrame:
    """Each case's last revision (or last blind one), of any outcome, indexed by `case_pk`."""
    query = (
        select(*Consensus.__table__.columns)
        .join(Case)
        .where(among(dataset_ids, case_pk))
        .order_by(Consensus.case_pk, Consensus.revision)
    )
    table = frame(session, query.where(Consensus.blind) if blind_only else query)
    return table.drop_duplicates("case_pk", keep="last").set_index("case_pk")


def framed_boxes_by_case(some_reads: pd.DataFrame) -> dict[int, list[tuple[Box, int | None]]]:
    """Each box with the frame of a clip that it is on, or with None."""
    rows = some_reads[["case_pk", "frame", *BOX_COLUMNS]].fillna({"frame": -1}).dropna()
    drawn: dict[int, list[tuple[Box, int | None]]] = {}
    for pk, number, *box in rows.astype(int).to_numpy().tolist():
        drawn.setdefault(pk, []).append((Box(*box), None if number < 0 else number))
    return drawn


def among(dataset_ids: Collection[int], case_pk: int | None) -> ColumnElement[bool]:
    """For a query on `Case`: those of these datasets, or only one of them."""
    within = Case.dataset_id.in_(dataset_ids)
    return within if case_pk is None else within & (Case.id == case_pk)
