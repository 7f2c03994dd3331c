from types import SimpleNamespace as Found

from niceai.report.logistic import by_fold


def test_two_accuracies_of_one_run_are_told_apart():
    def said(mean_of_folds):
        pooled = Found(accuracy=Found(value=20 / 38, n=38))
        best = Found(accuracy=mean_of_folds, sd=0.04)
        return by_fold(Found(published=Found(best=best, performance=pooled)))

    assert "53.75% (SD 4.00) is the mean of its four folds" in said(0.5375)
    assert "Counting all 38 images together" in said(0.5375)
    assert said(0.5375).endswith("gives 52.6%.")
    assert "together" not in said(20 / 38)
