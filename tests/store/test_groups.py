import numpy as np
import pandas as pd
import pytest

from niceai.store import groups
from niceai.store.tables import Case
from tests.builders import add_case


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


@pytest.mark.parametrize("seed", range(3))
def test_the_linked_cases_alone_say_which_are_related(study, seed):
    chance = np.random.default_rng(seed)
    patients = [None, None, None, "7", "007", "8", "08", *map(str, range(20, 40))]
    every = [
        add_case(
            study,
            pixels=np.full((96, 128, 3), chance.integers(120), np.uint8),
            patient_id=chance.choice(patients),
            lesion_id=chance.choice([None, "1", *map(str, range(10, 18))]),
        ).id
        for _ in range(30)
    ]
    found = set()
    with study.read() as session:
        for start in range(0, len(every), 3):
            among = Case.id.in_(every[start : start + 3])
            ours, others = (groups.identities(session, which) for which in (among, ~among))
            linked = groups.identities(session, groups.linked_to(among), ~among)
            assert len(linked) < len(others)
            related = groups.related(ours, others)
            assert groups.related(ours, linked).equals(related)
            found.update(related)
    assert found == {True, False}
