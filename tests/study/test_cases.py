import numpy as np
import pytest

from niceai.box import Box
from niceai.study import access, cases, settings
from niceai.study.actor import SYSTEM
from niceai.study.blinding import Material
from tests import builders
from tests.builders import BOX, add_case, add_consensus, add_read


def table(study, **options):
    return cases.table(study, SYSTEM, "C", *Material, **options)


def test_an_empty_dataset_gives_every_documented_column_and_no_other(study):
    builders.set_phase(study, "C", "setup")
    assert table(study).empty
    assert list(table(study)) == cases.columns_of(*Material)


def test_each_material_adds_its_columns_and_is_recorded_as_seen(study, coordinator):
    add_case(study, case_id="adenoma-1", patient_id="p")
    blind = cases.table(study, coordinator, "C", if_allowed=Material)
    assert list(blind) == cases.columns_of(Material.PROGRESS)
    assert blind["name"].equals(blind["alias"])
    assert not access.permits(study, coordinator)["C"].exposed
    builders.set_phase(study, "C", "open")
    assert "patient_id" not in cases.table(study, coordinator, "C", Material.HISTOLOGY)
    assert cases.table(study, coordinator, "C", Material.CASE_IDS)["name"].item() == "adenoma-1"
    assert {Material.HISTOLOGY, Material.CASE_IDS} <= access.permits(study, coordinator)[
        "C"
    ].exposed


@pytest.mark.parametrize(
    ("choice", "counted"),
    [("narrow-band", "b c e"), ("white", "a c d e"), ("all", "a b c d e")],
)
def test_a_view_counts_unless_its_lesion_has_one_in_a_better_light(study, choice, counted):
    add_case(study, case_id="a", lesion_id="1", light="WL")
    add_case(study, case_id="b", lesion_id="1", light="NBI")
    add_case(study, case_id="c", lesion_id="2", light="WL")
    add_case(study, lesion_id="2", light="NBI", excluded="blurred")
    add_case(study, case_id="d", lesion_id="3")
    add_case(study, case_id="e", lesion_id="3", light="NBI")
    settings.change(study, SYSTEM, counted_light=choice)
    assert table(study).query("counted")["name"].tolist() == counted.split()


def test_an_id_that_holds_a_patients_is_shown_only_with_identifiers(study, coordinator):
    case = add_case(study, case_id="7654321_1", patient_id="0007654321", excluded="see 7654321")
    access.reveal(study, coordinator, "C", Material.CASE_IDS, Material.HISTOLOGY)
    seen = (Material.CASE_IDS, Material.HISTOLOGY)
    shown = cases.table(study, coordinator, "C", *seen, with_excluded=True).iloc[0]
    assert (shown["name"], shown["excluded"]) == (case.alias, "see [patient id]")
    assert cases.listing(study, coordinator, [case.id]) == f"{case.alias} (C)"
    assert cases.listing(study, SYSTEM, [case.id]) == "7654321_1 (C)"


def test_only_the_last_blind_primary_revision_counts(study, readers):
    case = add_case(study)
    add_read(study, case, readers[0], [1] * 6)
    add_read(study, case, readers[0], [2] * 6)
    add_read(study, case, readers[0], [5] * 6, blind=False)
    add_read(study, case, readers[0], [5] * 6, kind="repeat")
    add_read(study, case, readers[1], [3] * 6)
    add_read(study, case, readers[2], None, cannot_assess="blurred")
    grades = table(study).loc[case.id]
    assert (grades["reference_surface_type1"], grades["reference_source"]) == (2.5, "mean")


def test_a_blind_consensus_outranks_the_mean_and_a_later_unblinded_one(study, readers):
    case = add_case(study)
    add_read(study, case, readers[0], [1] * 6)
    add_consensus(study, case, [4] * 6)
    add_consensus(study, case, [5] * 6, blind=False)
    grades = table(study).loc[case.id]
    assert (grades["reference_vessel_type2"], grades["reference_source"]) == (4, "consensus")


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
    assert list(table(study).index) == [back.id]
    every = table(study, with_excluded=True)
    assert list(every["excluded_by"].fillna("")) == ["coordinator", "meeting", ""]
    assert (
        list(every["reference_source"].notna())
        == list(every["box_source"].notna())
        == [False, False, True]
    )


def test_the_model_box_follows_its_order_of_precedence(study, readers):
    agreed, overlapping, apart = (add_case(study) for _ in range(3))
    add_case(study, box=None)
    add_read(study, agreed, readers[0])
    add_consensus(study, agreed, box=Box(1, 2, 3, 4))
    for reader, x in zip(readers, (10, 14, 12), strict=True):
        add_read(study, overlapping, reader, box=Box(x, 10, 20, 20))
    add_read(study, apart, readers[0], box=Box(0, 0, 5, 5))
    add_read(study, apart, readers[1], box=Box(50, 50, 5, 5))
    boxes = table(study).dropna(subset="box_source")
    assert list(boxes["box_source"]) == ["consensus", "readers", "imported"]
    assert boxes[cases.MODEL_BOX].to_numpy().tolist() == [[1, 2, 3, 4], [12, 10, 20, 20], [*BOX]]


def test_a_group_is_the_patient_else_the_lesion_else_the_image(study):
    add_case(study, patient_id="1", lesion_id="1")
    add_case(study, lesion_id="2")
    add_case(study)
    rows = table(study)
    assert list(rows["group_name"]) == ["patient 1", "lesion 2", f"image {rows['sha256'].iloc[2]}"]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([(None, "l", 0), ("P", "L", 1), ("p", None, 2)], ["lesion l", "patient P", "patient P"]),
        ([(None, None, 0), ("P", None, 0)], ["patient P"] * 2),
        ([(None, "a", 0), (None, "b", 0), (None, "B", 1)], ["lesion a"] * 3),
        ([("P", "1", 0), ("Q", "1", 1), (None, "1", 2)], ["patient P", "patient Q", "lesion 1"]),
        (
            [("P", None, 0), (None, "1", 0), ("Q", None, 1), (None, "1", 1)],
            ["patient P"] * 4,
        ),
    ],
)
def test_a_group_holds_all_that_is_linked_but_no_lesion_id_joins_patients(study, rows, expected):
    for patient, lesion, image in rows:
        pixels = np.full((96, 128, 3), image, np.uint8)
        add_case(study, patient_id=patient, lesion_id=lesion, pixels=pixels)
    assert list(table(study)["group_name"]) == expected


def test_a_patient_id_that_was_typed_about_a_lesion_is_kept_from_a_guest(study, coordinator, guest):
    add_case(study, patient_id="7654321", histology="TA", location="rectum")
    add_case(study, histology="TA, in one pot with 76-54-321", location="at 120 cm")
    builders.set_phase(study, "C", "open", approved=True)
    for user, said in ((guest, "[patient id]"), (coordinator, "76-54-321")):
        shown = cases.table(study, user, "C", Material.HISTOLOGY)
        assert shown["histology"].tolist() == ["TA", f"TA, in one pot with {said}"]
        assert shown["location"].tolist() == ["rectum", "at 120 cm"]
