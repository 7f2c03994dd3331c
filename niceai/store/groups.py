"""Which cases stay together in folds, intervals and datasets: those of one person.

That is certain for cases with one patient, one lesion or one image. It is in doubt where ids or
pictures are only alike, and doubt is for the caller to take the safe side of.
"""

from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Select, select, union
from sqlalchemy.orm import InstrumentedAttribute, Session

from niceai.imaging.duplicates import spanning_pairs
from niceai.stats.split import linked
from niceai.store import queries
from niceai.store.tables import Case, Dataset, Image, Lesion, Patient

_CERTAIN = ("patient_pk", "lesion_pk", "image_id")
_LARGEST_GROUP = 0.5
"""The share of a study's cases beyond which a group would leave no usable split."""


class Doubt(StrEnum):
    ALIKE_PATIENT_IDS = "their patient ids differ only in punctuation or leading zeros"
    SAME_LESION_ID = "they have one lesion id, and not both have a patient"
    COMMON_LESION_ID = "a case has no patient, and a lesion id that several patients use"
    LOOK_ALIKE = "their images look alike"


def identities(session: Session, *conditions: ColumnElement[bool], more: Any = ()) -> pd.DataFrame:
    """What this module needs of each case, by `case_pk`, and `more` columns.

    The conditions and columns are of `Case`, `Lesion`, `Patient`, `Image` or `Dataset`.
    """
    query = (
        select(Case.id.label("case_pk"), Lesion.patient_pk, Case.lesion_pk, Case.image_id)
        .add_columns(Patient.likeness, Lesion.key.label("lesion_key"), Image.fingerprint, *more)
        .select_from(Case)
        .join(Lesion)
        .outerjoin(Patient)
        .join(Image)
        .join(Dataset)
        .where(*conditions)
        .order_by(Case.id)
    )
    return queries.frame(session, query).astype({"case_pk": int}).set_index("case_pk")


def linked_to(among: ColumnElement[bool]) -> ColumnElement[bool]:
    """The cases that share an id or an image with one that `among` selects.

    Of many `others`, `related` needs only these: a chain to the rest would pass through one.
    """

    def sharing(column: InstrumentedAttribute[Any], *also: ColumnElement[bool]) -> Select[Any]:
        every = select(Case.id).join(Lesion).outerjoin(Patient).correlate(None)
        ours = every.with_only_columns(column, maintain_column_froms=True).where(among, *also)
        return every.where(column.in_(ours))

    loose = select(Lesion.key).where(Lesion.patient_pk.is_(None)).correlate(None)
    shared = map(sharing, (Case.lesion_pk, Case.image_id, Patient.likeness))
    return Case.id.in_(union(*shared, sharing(Lesion.key, Lesion.key.in_(loose))))


def certain(cases: pd.DataFrame) -> NDArray[np.int32]:
    """A number for each case, shared by those that a patient, a lesion or an image joins."""
    return linked(*(cases[key] for key in _CERTAIN))


def labels(cases: pd.DataFrame) -> pd.Series:
    """Each case's `certain` group, named for its first patient, else lesion, else image.

    Folds and resamples are drawn in the order of these names, so it does not depend on the order
    of import. The cases need `patient_id`, `lesion_id` and `sha256` too.
    """
    columns = {"patient": "patient_id", "lesion": "lesion_id", "image": "sha256"}
    patient, lesion, image = (
        f"{kind} " + cases[column].astype("string") for kind, column in columns.items()
    )
    own = patient.fillna(lesion).fillna(image).astype(str)
    group, best_first = certain(cases), np.lexsort((lesion.isna(), patient.isna()))
    found, first = np.unique(group[best_first], return_index=True)
    return own.iloc[best_first[first][np.searchsorted(found, group)]].set_axis(cases.index)


def alike_ids(cases: pd.DataFrame) -> pd.DataFrame:
    """Pairs of cases (`first`, `second`, `why`) whose ids suggest one person, and do not say so."""
    cases = cases.assign(group=certain(cases)).reset_index()
    patients = cases.dropna(subset="likeness").drop_duplicates("patient_pk")
    lesions = cases.dropna(subset="lesion_key").drop_duplicates(["lesion_key", "group"])
    loose = lesions[lesions["patient_pk"].isna()]
    by_patient = _pairs(patients.drop_duplicates("likeness"), patients, "likeness")
    by_lesion = _pairs(loose.drop_duplicates("lesion_key"), lesions, "lesion_key")
    # Where polyps are numbered within each patient, a lesion 1 says nothing of whose it is.
    owned = by_lesion["patient_pk second"].notna()
    common = owned & (owned.groupby(by_lesion["first"]).transform("sum") > 1)
    why = common.map({False: Doubt.SAME_LESION_ID, True: Doubt.COMMON_LESION_ID})
    found = [by_patient.assign(why=Doubt.ALIKE_PATIENT_IDS), by_lesion.assign(why=why)]
    return pd.concat(found, ignore_index=True)[["first", "second", "why"]]


def alike_images(cases: pd.DataFrame) -> pd.DataFrame:
    """As `alike_ids`, for near-identical images: just enough pairs to join all, closest first."""
    cases = cases.assign(group=certain(cases)).dropna(subset="fingerprint")
    images = cases.drop_duplicates("image_id")
    first, second = spanning_pairs(tuple(images["fingerprint"])).T
    apart = images["group"].to_numpy()[first] != images["group"].to_numpy()[second]
    pairs = {"first": images.index[first[apart]], "second": images.index[second[apart]]}
    return pd.DataFrame(pairs).assign(why=Doubt.LOOK_ALIKE)


def together(cases: pd.DataFrame, doubts: pd.DataFrame) -> tuple[pd.Series, pd.DataFrame]:
    """Each case's group on the safe side of these doubts; and the doubts, with `joined`.

    A doubt is not followed where it says too little, or would make a group of most of the study.
    """
    from scipy.cluster.hierarchy import DisjointSet  # Late: few pages need it.

    group = pd.Series(certain(cases), cases.index)
    first, second = (group[doubts[side]].tolist() for side in ("first", "second"))
    sizes, sets = group.value_counts().to_dict(), DisjointSet([*first, *second])
    largest = max(2, _LARGEST_GROUP * len(cases))
    for one, other, why in zip(first, second, doubts["why"], strict=True):
        size = sizes[sets[one]] + sizes[sets[other]]
        if why != Doubt.COMMON_LESION_ID and size <= largest and sets.merge(one, other):
            sizes[sets[one]] = size
    joined = np.array([sets.connected(*pair) for pair in zip(first, second, strict=True)], bool)
    merged = group.map({each: sets[each] for each in sets}).fillna(group).astype(int)
    return merged, doubts.assign(joined=joined)


def related(cases: pd.DataFrame, others: pd.DataFrame) -> pd.Series:
    """Which of `cases` are, or by their ids may be, of the same person as one of `others`."""
    both = pd.concat([cases, others])
    both = both[~both.index.duplicated()]
    lesion_ids = _telling_lesion_ids(both)
    person = linked(*(both[key] for key in _CERTAIN), both["likeness"], lesion_ids)
    ours, theirs = (person[both.index.get_indexer(some.index)] for some in (cases, others))
    return pd.Series(np.isin(ours, theirs), cases.index)


def _telling_lesion_ids(cases: pd.DataFrame) -> pd.Series:
    """Each case's `lesion_key` where that suggests whose it is, and otherwise missing."""
    keys, in_doubt = cases["lesion_key"], []
    if (keys.notna() & cases["patient_pk"].isna()).any():
        pairs = alike_ids(cases)
        in_doubt = pairs.loc[pairs["why"] == Doubt.SAME_LESION_ID, ["first", "second"]].stack()
    return keys.where(cases.index.isin(in_doubt))


def _pairs(firsts: pd.DataFrame, seconds: pd.DataFrame, on: str) -> pd.DataFrame:
    """The rows that agree in one column, and are not certain to be together anyway."""
    pairs = firsts.merge(seconds, on=on, suffixes=("", " second"))
    pairs = pairs[pairs["group"] != pairs["group second"]]
    return pairs.rename(columns={"case_pk": "first", "case_pk second": "second"})
