import numpy as np
import pytest

from niceai.box import BOX_COLUMNS, Box
from niceai.store import queries
from tests.builders import BOX, add_case, add_consensus, add_read


def run(study, query, **options):
    with study.read() as session:
        return query(session, [1], **options)


@pytest.mark.parametrize(
    "query",
    [
        queries.cases,
        queries.reads,
        queries.consensus,
        queries.reference_grades,
        queries.model_boxes,
    ],
)
def test_an_empty_study_gives_empty_frames(study, query):
    assert run(study, query).empty


def test_only_the_last_blind_primary_revision_counts(study, readers):
    case = add_case(study)
    add_read(study, case, readers[0], [1] * 6)
    add_read(study, case, readers[0], [2] * 6)
    add_read(study, case, readers[0], [5] * 6, blind=False)
    add_read(study, case, readers[0], [5] * 6, kind="repeat")
    add_read(study, case, readers[1], [3] * 6)
    add_read(study, case, readers[2], None, cannot_assess="blurred")
    grades = run(study, queries.reference_grades).loc[case.id]
    assert (grades["surface_type1"], grades["source"]) == (2.5, "mean")


def test_a_blind_consensus_outranks_the_mean_and_a_later_unblinded_one(study, readers):
    case = add_case(study)
    add_read(study, case, readers[0], [1] * 6)
    add_consensus(study, case, [4] * 6)
    add_consensus(study, case, [5] * 6, blind=False)
    grades = run(study, queries.reference_grades).loc[case.id]
    assert (grades["vessel_type2"], grades["source"]) == (4, "consensus")


def test_excluded_cases_are_left_out_until_the_meeting_takes_them_back(study, readers):
    dropped, by_meeting, back = (
        add_case(study, excluded="blurred"),
        add_case(study),
        add_case(study),
    )
    for case in (dropped, by_meeting, back):
        add_read(study, case, readers[0])
    add_consensus(study, dropped)
    add_consensus(study, by_meeting, None, outcome="excluded")
    add_consensus(study, back, None, outcome="excluded")
    add_consensus(study, back)
    for query in (queries.cases, queries.reference_grades, queries.model_boxes):
        assert list(run(study, query).index) == [back.id]
    assert list(run(study, queries.cases, with_excluded=True)["included"]) == [False, False, True]


def test_the_model_box_follows_its_order_of_precedence(study, readers):
    agreed, overlapping, apart = (add_case(study) for _ in range(3))
    add_case(study, box=None)
    add_read(study, agreed, readers[0])
    add_consensus(study, agreed, box=Box(1, 2, 3, 4))
    for reader, x in zip(readers, (10, 14, 12), strict=True):
        add_read(study, overlapping, reader, box=Box(x, 10, 20, 20))
    add_read(study, apart, readers[0], box=Box(0, 0, 5, 5))
    add_read(study, apart, readers[1], box=Box(50, 50, 5, 5))
    boxes = run(study, queries.model_boxes)
    assert list(boxes["source"]) == ["consensus", "readers", "imported"]
    assert boxes[list(BOX_COLUMNS)].to_numpy().tolist() == [[1, 2, 3, 4], [12, 10, 20, 20], [*BOX]]


def test_a_group_is_the_patient_else_the_lesion_else_the_image(study):
    add_case(study, patient_id="1", lesion_id="1")
    add_case(study, lesion_id="2")
    add_case(study)
    cases = run(study, queries.cases)
    assert list(cases["group"]) == ["patient 1", "lesion 2", f"image {cases['sha256'].iloc[2]}"]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([(None, "l", 0), ("P", "L", 1), ("p", None, 2)], ["patient P"] * 3),
        ([(None, None, 0), ("P", None, 0)], ["patient P"] * 2),
        ([(None, "a", 0), (None, "b", 0), (None, "B", 1)], ["lesion a"] * 3),
        ([("P", "1", 0), ("Q", "1", 1), (None, "1", 2)], ["patient P", "patient Q", "lesion 1"]),
        (
            [("P", None, 0), (None, "1", 0), ("Q", None, 1), (None, "1", 1)],
            ["patient P", "patient P", "patient Q", "patient Q"],
        ),
    ],
)
def test_a_group_holds_all_that_is_linked_but_no_lesion_id_joins_patients(study, rows, expected):
    for patient, lesion, image in rows:
        pixels = np.full((96, 128, 3), image, np.uint8)
        add_case(study, patient_id=patient, lesion_id=lesion, pixels=pixels)
    assert list(run(study, queries.cases)["group"]) == expected
