"""The study's records as data frames, under the rules that every figure shares.

`case_pk` is a case's row id and joins the frames. Rows come in the order they were stored,
which can follow the diagnosis: sort by `alias` before showing them.
"""

from collections.abc import Collection
from typing import Any

import pandas as pd
from sqlalchemy import ColumnElement, Select, select
from sqlalchemy.orm import Session

from niceai.box import BOX_COLUMNS, Box, median_box
from niceai.nice import CATEGORIES
from niceai.store import groups
from niceai.store.included import is_included as is_included
from niceai.store.tables import Case, Consensus, Dataset, Image, Read, User

_NUMBERS = frozenset([*CATEGORIES, *BOX_COLUMNS, "size_mm", "seconds"])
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


def cases(
    session: Session, dataset_ids: Collection[int], *, with_excluded: bool = False
) -> pd.DataFrame:
    """One row per case, indexed by `case_pk`.

    `group` is the unit that intervals and folds keep whole, as `groups.labels` finds it
    among these datasets. `included` is false for an excluded case.
    """
    columns = [c for c in Case.__table__.columns if c.name not in ("id", "extra", "created_at")]
    query = (
        select(
            Case.id.label("case_pk"),
            *columns,
            Dataset.name.label("dataset"),
            Image.sha256,
            Image.clean_key,
            Image.width.label("image_width"),
            Image.height.label("image_height"),
            is_included().label("included"),
        )
        .join(Dataset)
        .join(Image)
        .where(Case.dataset_id.in_(dataset_ids))
        .order_by(Case.id)
    )
    table = frame(session, query).astype({"included": bool}).set_index("case_pk")
    # An excluded case can still be what shows that two others are of one patient.
    table["group"] = groups.labels(table)
    return table if with_excluded else table[table["included"]].copy()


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
        .where(_among(dataset_ids, case_pk))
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
    dropped = select(Case.id).where(_among(dataset_ids, None), Case.excluded.is_not(None))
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
        .where(_among(dataset_ids, case_pk))
        .order_by(Consensus.case_pk, Consensus.revision)
    )
    table = frame(session, query.where(Consensus.blind) if blind_only else query)
    return table.drop_duplicates("case_pk", keep="last").set_index("case_pk")


def reference_grades(
    session: Session, dataset_ids: Collection[int], *, case_pk: int | None = None
) -> pd.DataFrame:
    """What training and evaluation use: the last blind consensus, else the blind reads' mean.

    Indexed by `case_pk`, with the categories and `source` ("consensus" or "mean"). A case
    without any grade has no row.
    """
    columns = list(CATEGORIES)
    agreed, counted = _agreed_and_counted(session, dataset_ids, case_pk, columns)
    return _first_of(
        consensus=agreed.dropna(how="all"),
        mean=counted.groupby("case_pk")[columns].mean().dropna(how="all"),
    )


def model_boxes(
    session: Session, dataset_ids: Collection[int], *, case_pk: int | None = None
) -> pd.DataFrame:
    """The blind consensus box, else the blind readers' median if they overlap, else the imported.

    Indexed by `case_pk`, with integer box columns and `source` ("consensus", "readers" or
    "imported"). A case with none of these has no row.
    """
    columns = list(BOX_COLUMNS)
    agreed, counted = _agreed_and_counted(session, dataset_ids, case_pk, columns)
    drawn = boxes_by_case(counted)
    medians = {pk: box for pk, boxes in drawn.items() if (box := median_box(boxes))}
    imported = select(Case.id, Case.x, Case.y, Case.width, Case.height).where(
        _among(dataset_ids, case_pk), is_included()
    )
    return _first_of(
        consensus=agreed.dropna(),
        readers=pd.DataFrame(list(medians.values()), index=list(medians), columns=columns),
        imported=frame(session, imported).set_index("id").dropna(),
    ).astype(dict.fromkeys(columns, int))


def boxes_by_case(some_reads: pd.DataFrame) -> dict[int, list[Box]]:
    drawn: dict[int, list[Box]] = {}
    for pk, *box in some_reads[["case_pk", *BOX_COLUMNS]].dropna().astype(int).to_numpy().tolist():
        drawn.setdefault(pk, []).append(Box(*box))
    return drawn


def _among(dataset_ids: Collection[int], case_pk: int | None) -> ColumnElement[bool]:
    within = Case.dataset_id.in_(dataset_ids)
    return within if case_pk is None else within & (Case.id == case_pk)


def _agreed_and_counted(
    session: Session, dataset_ids: Collection[int], case_pk: int | None, columns: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    decided = consensus(session, dataset_ids, blind_only=True, case_pk=case_pk)
    left_out = session.scalars(
        select(Case.id).where(_among(dataset_ids, case_pk), ~is_included())
    ).all()
    agreed = decided[(decided["outcome"] == "agreed") & ~decided.index.isin(left_out)]
    return agreed[columns], last_blind(reads(session, dataset_ids, case_pk=case_pk, only=columns))


def _first_of(**sources: pd.DataFrame) -> pd.DataFrame:
    table = pd.concat([rows.assign(source=name) for name, rows in sources.items()])
    table.index = table.index.astype(int).rename("case_pk")
    return table[~table.index.duplicated()].sort_index()
