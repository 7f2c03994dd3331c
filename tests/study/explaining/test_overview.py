import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score
from sqlalchemy import update

from niceai import nice
from niceai.errors import UserError
from niceai.report.explanation import tables
from niceai.report.verdicts.overview import verdict
from niceai.store.tables import Case
from niceai.study import datasets
from niceai.study.actor import SYSTEM
from niceai.study.explaining import case, caselist
from niceai.study.explaining.caselist import Only
from niceai.study.explaining.overview import overview
from niceai.study.modelling import scoring
from tests import builders
from tests.study.explaining.cases import alias, change, row

CATEGORY = "vessel_type2"


def test_the_figures_match_scipy_and_scikit_learn_on_what_each_case_shows(trained):
    shown = [
        case.compared(trained, SYSTEM, a) for a in caselist.case_ids(trained, SYSTEM, "C").index
    ]

    def ai(category):
        return np.array([c.explained.explanation.prediction.scores[category] for c in shown])

    def reader(number, category):
        return np.array([c.readings.readers[number].grades[category] for c in shown])

    result = overview(trained, SYSTEM, "C")
    matches = {(match.first, match.second): match.figures for match in result.matches(CATEGORY)}
    assert len(matches) == 4 + 3
    mine, theirs = ai(CATEGORY), reader(1, CATEGORY)
    rounded = np.clip(mine.round(), 1, 5)
    assert [figure.value for figure in matches["AI", "reader-2"].values()] == pytest.approx(
        [
            stats.spearmanr(mine, theirs).statistic,
            stats.kendalltau(mine, theirs).statistic,
            cohen_kappa_score(rounded, theirs, labels=list(nice.GRADES), weights="quadratic"),
        ]
    )
    between = stats.spearmanr(reader(0, CATEGORY), theirs).statistic
    assert matches["reader-1", "reader-2"]["spearman"].value == pytest.approx(between)
    _, limits = result.against(result.others[2], CATEGORY)
    assert limits.bias.value == pytest.approx((mine - theirs).mean())
    each = [
        stats.spearmanr(ai(category), reader(number, category)).statistic
        for category in nice.DIAGNOSTIC_CATEGORIES
        for number in range(3)
    ]
    assert result.headline()[0].estimate.value == pytest.approx(np.mean(each))
    gaps = [
        (result.ai.table[category] - reader.table[category]).abs().mean()
        for reader in result.others[1:]
        for category in nice.DIAGNOSTIC_CATEGORIES
    ]
    assert result.gaps()[0] == pytest.approx(np.mean(gaps))
    ranked, apart, caution = verdict(result)
    assert f"correlation of {np.mean(each):.2f}" in ranked and f"{np.mean(gaps):.1f} of a" in apart
    assert caution.startswith("The lesions are too few")


def test_filters_find_the_wrong_the_disputed_and_the_unsure(trained):
    def kept(only):
        return set(caselist.listed(trained, SYSTEM, "C", only)["name"])

    everything = tables.calls(caselist.listed(trained, SYSTEM, "C")).set_index("Case")
    assert kept(Only.UNSURE) == set(everything.index[everything["Confidence"] == "Low"])
    disputed = kept(Only.WRONG) | kept(Only.OTHER_CALL) | kept(Only.FAR_SCORE)
    calm = everything[(everything["AI"] == "adenoma") & ~everything.index.isin(disputed)].index
    change(trained, calm[0], histology_class="hyperplastic")
    change(trained, calm[1], histology_class="unknown")
    polyp = row(trained, calm[2])
    builders.add_consensus(trained, polyp, (5, 1, 5, 1, 3, 3), box=polyp.box)
    assert kept(Only.WRONG) & set(calm) == {calm[0]}
    assert kept(Only.OTHER_CALL) & set(calm) == kept(Only.FAR_SCORE) & set(calm) == {calm[2]}

    whole, wrong = (overview(trained, SYSTEM, "C", only) for only in (Only.ALL, Only.WRONG))
    pairs, limits = wrong.against(wrong.others[0], CATEGORY)
    assert set(pairs["case_id"]) == kept(Only.WRONG)
    assert limits == whole.against(whole.others[0], CATEGORY)[1]
    assert wrong.matches(CATEGORY) == whole.matches(CATEGORY)
    assert wrong.others[0].name == "consensus, else readers' mean"

    harmless = everything[(everything["AI"] == "hyperplastic") & ~everything.index.isin(disputed)]
    change(trained, harmless.index[0], histology_class="cancer")
    assert harmless.index[0] in kept(Only.WRONG)


def test_the_quick_list_of_ids_is_the_full_lists(trained, people):
    change(trained, "C-001", excluded="blurred")
    change(trained, "C-002", case_id="polyp of patient-7", patient_id="patient-7")
    builders.add_case(trained, "C", box=None)
    scoring.predict(trained, SYSTEM, "C")
    ids = caselist.case_ids(trained, people.guest, "C")
    assert list(ids.items()) == list(
        tables.calls(caselist.listed(trained, people.guest, "C"))["Case"].items()
    )
    assert len(ids) == 23 and not ids.str.contains("patient").any()


def test_stale_cases_are_left_out_and_training_cases_owned_up_to(trained):
    polyp = row(trained, "B-000")
    builders.add_consensus(trained, polyp, box=polyp.box._replace(x=polyp.box.x + 5))
    result = overview(trained, SYSTEM, "B")
    assert tables.pairs(result, CATEGORY)["Lesions"].tolist() == [39] * 7
    assert "fitted on 39" in verdict(result)[2] and result.stale == 1


def test_a_reader_with_one_case_is_undefined_with_the_reason(trained):
    polyp = row(trained, "C-000")
    builders.add_read(trained, polyp, builders.add_user(trained, "reader-4"), box=polyp.box)
    result = overview(trained, SYSTEM, "C")
    table = tables.pairs(result, CATEGORY).set_index("Pair")
    assert "share only one case" in table.at["AI and reader-4", "Spearman"]
    assert result.headline()[0].left_out == 4


def test_ungraded_unscored_and_practice_sets_say_why_there_are_no_figures(trained):
    builders.add_case(trained, "D")
    datasets.set_practice(trained, SYSTEM, "C", True)
    for dataset, why in (("A", "blind grades"), ("D", "niceai predict"), ("C", "Practice sets")):
        with pytest.raises(UserError, match=why):
            overview(trained, SYSTEM, dataset)
    assert alias(trained, "A-000") in caselist.case_ids(trained, SYSTEM, "A")


def test_a_lesion_counts_once_in_the_light_that_counts_and_its_views_are_at_hand(trained):
    first, *others = (row(trained, f"C-00{number}") for number in (0, 2, 4))
    before = builders.answers(trained, "C")[CATEGORY]
    with trained.write() as session:
        for view, light in zip((first, *others), ("NBI", "NBI", "WL"), strict=True):
            joined = {"lesion_pk": first.lesion_pk, "light": light}
            session.execute(update(Case).filter_by(id=view.id).values(**joined))
    scores = overview(trained, SYSTEM, "C").ai.table[CATEGORY]
    assert len(scores) == 22
    assert scores[first.lesion_pk] == pytest.approx(before[[first.id, others[0].id]].mean())
    assert list(case.views(trained, SYSTEM, others[1].alias).values()) == [
        "NBI",
        "NBI",
        "White light",
    ]
    assert not case.compared(trained, SYSTEM, others[1].alias).counted
