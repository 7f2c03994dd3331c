"""The five classical classifiers that niceAI is compared with.

The niceAI study names only the random forest; the other four are our choice. Their settings are
scikit-learn's usual ones and are not tuned, so none has seen a test case by way of its settings.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Final

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

CLASSIFIERS: Final = {
    "random_forest": "Random forest",
    "logistic_regression": "Logistic regression",
    "svm": "Support vector machine",
    "nearest_neighbours": "k-nearest neighbours",
    "gradient_boosting": "Gradient boosting",
}
NEIGHBOURS: Final = 5
"""Also the fewest training rows on which all five can be fitted."""


def classifier(name: str, *, seed: int = 0) -> Pipeline:
    """An unfitted classifier for two or more classes; `name` is a key of `CLASSIFIERS`.

    Imputing and scaling are steps of the pipeline, so they are learnt from training rows only.
    """
    # Late: pages that only name the classifiers should not wait for scikit-learn.
    from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    estimators: dict[str, Any] = {
        "random_forest": RandomForestClassifier(n_estimators=200, random_state=seed),
        "logistic_regression": LogisticRegression(max_iter=5000),
        "svm": SVC(),
        "nearest_neighbours": KNeighborsClassifier(NEIGHBOURS),
        # The usual 20 rows a leaf would leave a small study with no split at all.
        "gradient_boosting": HistGradientBoostingClassifier(
            max_bins=32, min_samples_leaf=5, max_depth=3, early_stopping=False, random_state=seed
        ),
    }
    return make_pipeline(
        SimpleImputer(strategy="median", keep_empty_features=True),
        StandardScaler(),
        estimators[name],
    )


def positive_score(fitted: Pipeline, features: ArrayLike) -> NDArray[np.float64]:
    """A score from 0 to 1 for each row, higher for the positive class of a two-class fit."""
    if hasattr(fitted, "predict_proba"):
        return np.asarray(fitted.predict_proba(features)[:, 1], dtype=np.float64)
    return np.asarray(expit(fitted.decision_function(features)), dtype=np.float64)
