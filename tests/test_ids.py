import pytest

from niceai import ids


@pytest.mark.parametrize(
    "cell",
    ["", " ", "Unknown", "?", "-", "n/a", "N.A.", "#REF!", "#N/A", "#DIV/0!", "Err:502", "미상"],
)
def test_a_placeholder_is_no_id(cell):
    assert ids.stated(cell) is None


@pytest.mark.parametrize("cell", ["0", "#12", "NA-12", "unknown 3", "환자1", "#A12"])
def test_an_id_is_kept_as_it_is_written(cell):
    assert ids.stated(f" {cell} ") == cell


@pytest.mark.parametrize(
    ("one", "other", "same", "alike"),
    [
        ("p001", "Ｐ001", True, True),
        ("P001", "P-1", False, True),
        ("0007654321", "7.654.321", False, True),
        ("1-12", "11-2", False, False),
        ("P1", "P10", False, False),
    ],
)
def test_which_spellings_are_one_id_and_which_may_be(one, other, same, alike):
    assert (ids.key(one) == ids.key(other), ids.likeness(one) == ids.likeness(other)) == (
        same,
        alike,
    )


@pytest.mark.parametrize(
    ("case_id", "own", "tells"),
    [
        ("7654321_1", "0007654321", True),
        ("12-345-678_p1", "12345678", True),
        ("0012b", "0012", True),
        ("like 12345678", None, True),
        ("frame 1001", None, False),
        ("12-1", "12", False),
    ],
)
def test_which_case_ids_tell_a_patients(case_id, own, tells):
    assert ids.PatientIds(["0007654321", "12345678", "1001", "12"]).told_by(case_id, own) == tells


@pytest.mark.parametrize(
    ("case_id", "file_name", "tells"),
    [
        ("Smith_John_1", "Smith_John_1.jpg", True),
        ("SmithJohn1", "0001.jpg", True),
        ("li_na-2", "li_na.png", True),
        ("MUELLER3", "Mueller/3.jpg", True),
        ("김철수_1", "0001.jpg", True),
        ("f0002-1", "images/f0002.jpg", False),
        ("L01-NBI", "L01-NBI.jpg", False),
        ("Polyp_12_adenoma", "Polyp_12_adenoma.jpg", False),
        ("SNUH-001", "0001.jpg", False),
        ("0b1fe9ac-77de-4abc-b1de-5c9eadf00d12", "0b1fe9ac-77de-4abc-b1de-5c9eadf00d12.png", False),
    ],
)
def test_which_case_ids_may_hold_a_name(case_id, file_name, tells):
    assert bool(ids.telling([(case_id, file_name, None)], [])) == tells


def test_a_word_names_nobody_once_ten_patients_share_it():
    def told(patients):
        return ids.telling([(f"Busan_{n}", "x.jpg", own) for n, own in enumerate(patients)], [])

    assert not told("abcdefghij")
    assert len(told("abcdefghii")) == len(told([None] * 10)) == 10


def test_ids_are_taken_out_of_free_text_and_other_numbers_stay():
    known = ids.PatientIds(["0055555555", "G25", "12"])
    said = known.removed_from("as 55 555 555 (g-25), 12 mm, ID55555555")
    assert said == "as [patient id] ([patient id]), 12 mm, ID[patient id]"
