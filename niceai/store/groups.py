"""Which cases may be of one patient, and so stay together in folds, resamples and datasets."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from niceai.stats.split import linked

COLUMNS = ("patient_id", "lesion_id", "image_id")


def numbers(cases: pd.DataFrame, *, join_doubtful: bool = False) -> NDArray[np.int32]:
    """A number for each case, from its `patient_id`, `lesion_id` and `image_id`.

    A patient id or an image always joins cases, and letter case is ignored. Lesions may be
    numbered within each patient, so a lesion id joins only cases of no known patient: to each
    other, and to the patient who has that lesion. If several patients have it, those cases stay
    a group of their own, unless `join_doubtful` makes one group of them all.
    """
    patient, lesion = (_codes(cases[name]) for name in ("patient_id", "lesion_id"))
    sure = linked(patient, cases["image_id"])
    if join_doubtful:
        return linked(sure, lesion.where(lesion.isin(lesion[patient.isna()])))
    known = np.isin(sure, sure[patient.notna()])
    group = linked(sure, lesion.mask(known))
    lesions = pd.DataFrame({"group": group, "lesion": lesion})
    loose, owned = (lesions[which].dropna().drop_duplicates() for which in (~known, known))
    claims = loose.merge(owned.rename(columns={"group": "owner"}), on="lesion")
    sole = claims.drop_duplicates(["group", "owner"]).drop_duplicates("group", keep=False)
    merged = np.arange(len(cases), dtype=np.int32)
    merged[sole["group"]] = sole["owner"]
    return merged[group]


def related(cases: pd.DataFrame, others: pd.DataFrame) -> pd.Series:
    """Which of `cases` share a patient, a lesion or an image with one of `others`.

    As in `numbers`, two known patients never share a lesion. A doubtful match counts.
    """
    both = pd.concat([cases[list(COLUMNS)], others[list(COLUMNS)]], ignore_index=True)
    patient, lesion = (_codes(both[name]) for name in ("patient_id", "lesion_id"))
    other = np.arange(len(both)) >= len(cases)
    found = (
        both["image_id"].isin(others["image_id"])
        | patient.isin(patient[other].dropna())
        | lesion.isin(lesion[other & patient.isna()].dropna())
        | (patient.isna() & lesion.isin(lesion[other].dropna()))
    )
    return found[~other].set_axis(cases.index)


def labels(cases: pd.DataFrame) -> pd.Series:
    """Each case's group, named for its first patient, else lesion, else image (by `sha256`)."""
    patient, lesion, image = (
        f"{kind} " + cases[column].astype("string")
        for kind, column in (
            ("patient", "patient_id"),
            ("lesion", "lesion_id"),
            ("image", "sha256"),
        )
    )
    own = patient.fillna(lesion).fillna(image).astype(str)
    group, best_first = numbers(cases), np.lexsort((lesion.isna(), patient.isna()))
    found, first = np.unique(group[best_first], return_index=True)
    return own.iloc[best_first[first][np.searchsorted(found, group)]].set_axis(cases.index)


def _codes(ids: pd.Series) -> pd.Series:
    codes = pd.Series(pd.factorize(ids.astype("string").str.lower())[0])
    return codes.where(codes >= 0)
