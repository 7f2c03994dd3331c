import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from niceai import nice
from niceai.errors import UserError
from niceai.study import datasets
from niceai.study.actor import SYSTEM
from niceai.study.explaining import case, caselist
from niceai.study.explaining.caselist import Only
from niceai.study.explaining.overview import overview
from tests import builders
from tests.study.explaining.cases import alias, change, row

CATEGORY = "vessel_type2"


def test_the_figures_match_scipy_and_scikit_learn_on_what_each_case_shows(trained):
    shown = [case.compared(trained, SYSTEM, a) for a in caselist.listed(trained, SYSTEM, "C").index]

    def ai(category):
        return np.array([c.explained.explanation.prediction.scores[category] for c in shown])

    def reader(number, category):
        return np.array([c.readings.readers[number].grades[category] for c in shown])

    result = overview(trained, SYSTEM, "C", CATEGORY)
    matches = {(match.first, match.second): match.figures for match in result.matches}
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
    assert result.against[2].limits.bias.value == pytest.approx((mine - theirs).mean())
    each = [
        stats.spearmanr(ai(category), reader(number, category)).statistic
        for category in nice.DIAGNOSTIC_CATEGORIES
        for number in range(3)
    ]
    assert result.ai_with_readers.estimate.value == pytest.approx(np.mean(each))
    assert result.notices == ()


def test_filters_find_the_wrong_the_disputed_and_the_unsure(trained):
    def kept(only):
        return set(caselist.listed(trained, SYSTEM, "C", only)["Case"])

    everything = caselist.listed(trained, SYSTEM, "C").set_index("Case")
    assert kept(Only.UNSURE) == set(everything.index[~everything["High confidence"]])
    disputed = kept(Only.WRONG) | kept(Only.OTHER_CALL) | kept(Only.FAR_SCORE)
    calm = everything[(everything["AI"] == "adenoma") & ~everything.index.isin(disputed)].index
    change(trained, calm[0], histology_class="hyperplastic")
    change(trained, calm[1], histology_class="unknown")
    polyp = row(trained, calm[2])
    builders.add_consensus(trained, polyp, (5, 1, 5, 1, 3, 3), box=polyp.box)
    assert kept(Only.WRONG) & set(calm) == {calm[0]}
    assert kept(Only.OTHER_CALL) & set(calm) == kept(Only.FAR_SCORE) & set(calm) == {calm[2]}

    whole, wrong = (overview(trained, SYSTEM, "C", CATEGORY, o) for o in (Only.ALL, Only.WRONG))
    assert set(wrong.against[0].pairs.cases["case_id"]) == kept(Only.WRONG)
    assert wrong.matches == whole.matches
    assert whole.against[0].pairs.reader == "consensus, else readers' mean"


def test_stale_cases_are_left_out_and_training_cases_owned_up_to(trained):
    polyp = row(trained, "B-000")
    builders.add_consensus(trained, polyp, box=polyp.box._replace(x=polyp.box.x + 5))
    result = overview(trained, SYSTEM, "B", CATEGORY)
    assert result.table["n"].tolist() == [39] * 7
    assert "fitted on 39" in result.notices[0] and result.notices[1].endswith(": 1.")


def test_a_reader_with_one_case_is_undefined_with_the_reason(trained):
    polyp = row(trained, "C-000")
    builders.add_read(trained, polyp, builders.add_user(trained, "reader-4"), box=polyp.box)
    result = overview(trained, SYSTEM, "C", CATEGORY)
    assert "share only one case" in result.table.set_index("Pair").at["AI and reader-4", "Spearman"]
    assert result.ai_with_readers.left_out == 4


def test_ungraded_unscored_and_practice_sets_say_why_there_are_no_figures(trained):
    builders.add_case(trained, "D")
    datasets.set_practice(trained, SYSTEM, "C", True)
    for dataset, why in (("A", "blind grades"), ("D", "niceai predict"), ("C", "Practice sets")):
        with pytest.raises(UserError, match=why):
            overview(trained, SYSTEM, dataset, CATEGORY)
    assert alias(trained, "A-000") in caselist.listed(trained, SYSTEM, "A").index
