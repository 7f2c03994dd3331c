import numpy as np
import pytest
from sklearn import metrics

from niceai.stats.bootstrap import resample
from niceai.stats.multiclass import MACRO, MISSING, OTHER, lead, performance

CLASSES = ("a", "b", "c")


def judge(truth, calls):
    return performance(truth, calls, CLASSES, resample(np.arange(len(truth)), resamples=200))


def test_figures_equal_scikit_learns():
    truth, calls = np.random.default_rng(0).integers(3, size=(2, 80))
    calls[:5] = OTHER
    found = judge(truth, calls)
    expected = metrics.precision_recall_fscore_support(truth, calls, labels=[0, 1, 2])
    for ours, theirs in zip((found.precision, found.recall, found.f1), expected, strict=False):
        assert [ours[name].value for name in CLASSES] == pytest.approx(theirs)
        assert ours[MACRO].value == pytest.approx(theirs.mean())
        assert ours[MACRO].low < theirs.mean() < ours[MACRO].high
    assert found.accuracy.value == pytest.approx(metrics.accuracy_score(truth, calls))
    matrix = metrics.confusion_matrix(truth, calls, labels=[0, 1, 2, OTHER])
    assert np.array_equal(found.confusion, matrix[:3])
    assert np.sum(found.confusion) == found.accuracy.n == 80
    assert np.shape(judge(truth, truth).confusion) == (3, 3)


def test_a_class_that_is_never_called_has_no_precision_and_no_macro_mean():
    found = judge([0, 1, 2, 2], [0, 2, 2, 2])
    assert found.precision["b"].value is None
    assert found.precision[MACRO].reason == "one class is never called"
    assert found.recall["b"].value == found.f1["b"].value == 0
    assert found.recall["b"].high > 0.7
    assert found.f1["b"].high is None


def test_a_panel_is_the_mean_of_its_readers_each_on_what_they_read():
    found = judge([0, 1, 2, 2], [[0, 1, 2, 0], [0, 0, MISSING, MISSING]])
    assert found.accuracy.value == pytest.approx((3 / 4 + 1 / 2) / 2)
    assert found.recall["b"].value == 0.5
    assert found.recall["c"].value is None
    assert judge([0, 1, 2, 2], [0, 0, MISSING, MISSING]).accuracy.n == 2


def test_a_lead_is_paired_and_on_shared_cases():
    truth, draws = np.arange(60) % 3, resample(np.arange(60))
    calls = np.where(np.arange(60) < 30, truth, OTHER)
    assert lead(truth, calls, calls, draws).text(".1f") == "0.0"
    partial = lead(truth, calls, np.where(np.arange(60) < 40, truth, MISSING), draws)
    assert (partial.value, partial.n) == (-0.25, 40)
