import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from niceai.analysis.keys import Diagnosed, ReadLeftOut
from niceai.errors import UserError
from niceai.report import agreement as wording
from niceai.report.figures import agreement as figures
from niceai.study import access, agreement, datasets
from niceai.study.actor import SYSTEM
from niceai.study.blinding import Material
from niceai.study.unchecked.unboxed import WHICH_POLYP
from tests.builders import add_case, add_consensus, add_read, assign, set_phase

GRADES = np.random.default_rng(0).integers(1, 6, (8, 3, 6))


@pytest.fixture
def cases(study, readers):
    added = [add_case(study, patient_id=f"p{n // 2}", case_id=f"secret-{n}") for n in range(8)]
    for case, given in zip(added, GRADES.tolist(), strict=True):
        for reader, grades in zip(readers, given, strict=True):
            add_read(study, case, reader, grades)
    assign(study, "C", *readers)
    set_phase(study, "C", "adjudicating")
    return added


def test_the_headline_is_the_mean_and_sd_over_pairs_and_categories(study, cases):
    found = agreement.between_readers(study, SYSTEM, "C").grades.means["kendall"]
    taus = [
        stats.kendalltau(GRADES[:, i, category], GRADES[:, j, category]).statistic
        for category in range(6)
        for i, j in [(0, 1), (0, 2), (1, 2)]
    ]
    assert found.estimate.value == pytest.approx(np.mean(taus))
    assert found.sd == pytest.approx(np.std(taus, ddof=1))
    assert (found.figures, found.estimate.n, found.estimate.groups) == (18, 8, 4)


def test_fleiss_kappa_is_on_the_grade_derived_diagnosis(study, cases):
    calls = np.sign(GRADES @ [-1, 1, -1, 1, 0, 0])
    found = agreement.between_readers(study, SYSTEM, "C").diagnoses
    assert list(found) == [Diagnosed.FROM_GRADES]
    expected = fleiss_kappa(aggregate_raters(calls)[0])
    assert found[Diagnosed.FROM_GRADES].panel["fleiss_kappa"].value == pytest.approx(expected)


def test_only_the_last_blind_primary_read_counts_and_the_rest_are_listed(study, readers, cases):
    add_read(study, cases[0], readers[0], [2] * 6)
    add_read(study, cases[0], readers[0], [5] * 6, blind=False)
    add_read(study, cases[0], readers[0], [4] * 6, kind="repeat")
    add_read(study, cases[1], readers[1], None, cannot_assess="blurred")
    add_read(study, add_case(study, excluded="withdrawn"), readers[0])
    add_read(study, add_case(study, excluded=WHICH_POLYP), readers[0])
    found = agreement.between_readers(study, SYSTEM, "C")
    assert found.ratings["surface_type1"].loc[cases[0].alias, "reader-1"] == 2
    assert found.left_out[ReadLeftOut.REVISED] == 2
    assert agreement.agreement(study, SYSTEM).to_dict()["left_out"] == {
        "earlier revisions": 2,
        "reads that were not blind": 1,
        "repeat reads": 1,
        "reads of cases that a coordinator excluded": 1,
        "read_before_which_polyp": 1,
        "reads marked cannot assess": 1,
    }
    pairs = found.grades.categories["surface_type1"].pairs
    assert [figures["exact"].n for figures in pairs.values()] == [7, 8, 7]


def test_nothing_that_the_meeting_decides_changes_the_agreement(study, cases):
    before = agreement.between_readers(study, SYSTEM, "C")
    add_consensus(study, cases[0])
    add_consensus(study, cases[1], None, outcome="excluded")
    after = agreement.between_readers(study, SYSTEM, "C")
    assert (after.grades, after.diagnoses) == (before.grades, before.diagnoses)


def test_agreement_obeys_the_phase_and_is_an_exposure(study, readers, guest, cases):
    set_phase(study, "C", "reading")
    for ask in (agreement.between_readers, agreement.reader_habits):
        with pytest.raises(access.HeldBack):
            ask(study, readers[0], "C")
    set_phase(study, "C", "adjudicating")
    found = agreement.between_readers(study, readers[0], "C")
    assert not found.names.str.contains("secret").any()
    assert access.permits(study, readers[0])["C"].exposed == {Material.READS}
    with pytest.raises(access.HeldBack):
        agreement.against_histology(study, readers[0], "C")
    with pytest.raises(access.HeldBack):
        agreement.between_readers(study, guest, "C")


def test_a_guest_sees_no_reader_by_name(study, guest, cases):
    set_phase(study, "C", "open")
    found = agreement.between_readers(study, guest, "C")
    tables = wording.everything(agreement.agreement(study, guest))
    text = "".join(worded.words().to_csv() + "".join(worded.notes) for worded in tables)
    assert len(found.readers) == 3
    assert all(name.startswith("Reader ") and name in text for name in found.readers)
    assert "reader-1" not in text
    assert found.names.str.contains("secret").all()


def test_a_practice_set_never_enters(study, cases):
    datasets.set_practice(study, SYSTEM, "C", True)
    assert agreement.graded_datasets(study, SYSTEM) == []
    with pytest.raises(UserError, match="Practice"):
        agreement.between_readers(study, SYSTEM, "C")


def test_readers_can_be_chosen(study, cases):
    found = agreement.between_readers(study, SYSTEM, "C", readers=["reader-3", "reader-1"])
    assert list(found.grades.pairs) == [("reader-1", "reader-3")]
    with pytest.raises(UserError, match="no reads here by nobody"):
        agreement.between_readers(study, SYSTEM, "C", readers=["nobody"])


@pytest.mark.parametrize(("count", "grades"), [(0, None), (1, [3] * 6), (2, [3] * 6), (2, None)])
def test_next_to_nothing_is_worded_as_undefined(study, readers, count, grades):
    case = add_case(study)
    for reader in readers[:count]:
        add_read(study, case, reader, grades)
    found = agreement.between_readers(study, SYSTEM, "C")
    whole = agreement.agreement(study, SYSTEM, "C")
    assert whole.to_frame().loc[0, ["estimate", "lower", "upper"]].isna().all()
    tables = wording.everything(whole)
    assert tables[0].words().iloc[0, 1].startswith("undefined: ")
    assert "nan" not in "".join(worded.words().to_string() for worded in tables).lower()
    assert figures.forest(found.grades).data
    assert figures.pairwise_heatmap(found.grades, list(found.grades.pairs)).data


def test_the_table_of_a_pair_has_the_first_reader_in_its_rows(study, cases):
    ratings = agreement.between_readers(study, SYSTEM, "C").ratings["surface_type1"]
    expected = np.zeros((5, 5))
    np.add.at(expected, (GRADES[:, 0, 0] - 1, GRADES[:, 2, 0] - 1), 1)
    figure = figures.cross_table(ratings, "reader-1", "reader-3")
    np.testing.assert_array_equal(figure.data[0].z, expected)
    assert figure.layout.yaxis.title.text == "reader-1"
