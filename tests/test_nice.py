import pytest

from niceai import nice


@pytest.mark.parametrize(
    ("grades", "score", "diagnosis"),
    [
        ((1, 5, 1, 5), 0.9, "adenoma"),
        ((4, 2, 5, 2), 0.25, "hyperplastic"),
        ((-3, 9, 0, 5), 1.0, "adenoma"),
        ((4 / 3, 5 / 3, 7 / 3, 2), 0.5, "indeterminate"),
    ],
)
def test_the_formula(grades, score, diagnosis):
    found = nice.adenoma_score(dict(zip(nice.DIAGNOSTIC_CATEGORIES, grades, strict=True)))
    assert (found, nice.grade_diagnosis(found)) == (score, diagnosis)


def test_a_missing_grade_gives_no_diagnosis():
    assert nice.grade_diagnosis(float("nan")) is None


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        (" TVA", "adenoma"),
        ("Non neoplastic", "hyperplastic"),
        ("SSA/P", "serrated"),
        ("", "unknown"),
        ("not adenoma", None),
        ("TSA", None),
    ],
)
def test_histology_words_are_never_guessed(word, expected):
    assert nice.histology_class(word) == expected
