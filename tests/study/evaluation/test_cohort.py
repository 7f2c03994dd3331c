import pytest
from scipy.stats import chi2_contingency, f

from niceai.report import cohort as wording
from niceai.study import access
from niceai.study.actor import SYSTEM
from niceai.study.evaluation.cohort import cohort
from tests.builders import add_case, set_phase


def test_counts_and_pairwise_tests(study):
    for dataset, adenomas, hyperplastic in (("A", 6, 2), ("B", 3, 5), ("C", 2, 2)):
        for histology in ["adenoma"] * adenomas + ["hyperplastic"] * hyperplastic:
            size = {"A": 5, "B": 12}.get(dataset)
            patient = dataset if histology == "adenoma" else dataset.lower()
            add_case(study, dataset, histology=histology, size_mm=size, patient_id=patient)
    add_case(study, "A", histology=None)
    add_case(study, "B", excluded="blurred")

    found = cohort(study, SYSTEM, ["A", "B", "C"])
    histology, size = found.traits
    assert (found.cases, found.patients) == ({"A": 9, "B": 8, "C": 4}, {"A": 1, "B": 1, "C": 1})
    assert histology.counts["not recorded"] == {"A": 1, "B": 0, "C": 0}
    expected = chi2_contingency([[6, 2], [3, 5]], correction=False).pvalue
    assert histology.tests["A and B"].p_independent == pytest.approx(expected)
    assert size.tests["B and C"].reason == "not recorded in one of the datasets"
    counts, tests = (worded.words() for worded in wording.tables(found))
    assert counts.set_index("Trait").loc["Size: 5 mm or less", "Dataset A"] == "8 (88.9%)"
    assert tests.loc[0, "Histology"] == (
        f"undefined: it takes two patients in each dataset ({expected:.3f})†"
    )


def test_a_patients_lesions_count_as_one_patients(study):
    for dataset, adenomas in (("A", 3), ("B", 1)):
        for patient in [0, 1, 2, 3] * 4:
            histology = "adenoma" if patient < adenomas else "hyperplastic"
            add_case(study, dataset, histology=histology, patient_id=f"{dataset}{patient}")
    test = cohort(study, SYSTEM, ["A", "B"]).traits[0].tests["A and B"]
    # Pearson's 8 over a design effect of 24/7, as F on 1 and 7 degrees of freedom.
    assert (test.statistic, test.p) == pytest.approx((8, f.sf(8 / (24 / 7), 1, 7)))
    assert test.p_independent < 0.01


def test_it_obeys_the_phase_of_every_dataset(study, coordinator):
    add_case(study, "A")
    set_phase(study, "C", "open")
    assert len(wording.tables(cohort(study, coordinator, ["C"]))) == 1
    with pytest.raises(access.HeldBack, match="dataset A"):
        cohort(study, coordinator, ["A", "C"])


def test_a_lesion_is_described_once(study):
    for light in ("NBI", "WL", "NBI"):
        add_case(study, patient_id="p", lesion_id="1", light=light)
    add_case(study, patient_id="p", lesion_id="2", light="WL", histology="hyperplastic")
    found = cohort(study, SYSTEM, ["C"])
    assert [each["C"] for each in (found.patients, found.lesions, found.images)] == [1, 2, 4]
    shares = found.to_frame()[["level", "estimate", "n"]].to_numpy().tolist()
    assert shares == [[level, 0.5, 2] for level in ("adenoma", "hyperplastic", "NBI", "WL")]
