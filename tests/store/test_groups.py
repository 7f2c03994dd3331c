import pandas as pd
import pytest

from niceai.store import groups


def identities(*cases):
    """Each case as its patient's row id, that id's likeness, and its lesion's key."""
    table = pd.DataFrame(cases, columns=["patient_pk", "likeness", "lesion_key"])
    return table.assign(lesion_pk=table.index, image_id=table.index).rename_axis("case_pk")


@pytest.mark.parametrize(
    ("cases", "expected"),
    [
        ([(1, "a", None), (2, "b", None), (1, "a", None)], [True, False]),
        ([(1, "a", None), (2, "a", None), (3, "a", None)], [True, True]),
        ([(None, None, "7"), (None, None, "7"), (1, "a", "7")], [True, True]),
        ([(None, None, "1"), (1, "a", "1"), (2, "b", "1")], [False, False]),
        ([(None, None, None), (1, "a", "1"), (None, None, None)], [False, False]),
    ],
    ids=["one patient", "three spellings", "one lesion id", "everybody's lesion 1", "no ids"],
)
def test_which_cases_may_be_of_the_last_ones_patient(cases, expected):
    every = identities(*cases)
    assert groups.related(every[:-1], every[-1:]).tolist() == expected
