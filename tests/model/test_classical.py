import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from niceai.model.classical import CLASSIFIERS, classifier, positive_score


def blobs(classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Classes that differ in a small column, beside a huge one, an empty one and a hole."""
    rng = np.random.default_rng(0)
    labels = np.arange(120) % classes
    features = np.column_stack(
        [labels + rng.normal(0, 0.15, 120), rng.normal(0, 1e6, 120), np.full(120, np.nan)]
    )
    features[0, 1] = np.nan
    return features, labels


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_learns_three_classes(name: str) -> None:
    features, labels = blobs(3)
    fitted = classifier(name).fit(features[:90], labels[:90])
    assert fitted.score(features[90:], labels[90:]) > 0.85


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_scores_the_positive_class_higher(name: str) -> None:
    features, labels = blobs(2)
    score = positive_score(classifier(name).fit(features[:90], labels[:90] == 1), features[90:])
    assert roc_auc_score(labels[90:], score) > 0.95
    assert ((score >= 0) & (score <= 1)).all()
