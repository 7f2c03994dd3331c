"""One fit, by scikit-learn's solvers, on as few columns as give the same model."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import log_expit, softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    Normalizer,
    QuantileTransformer,
    StandardScaler,
)

from niceai.model.logistic.samples import SEED, Indices, Matrix, Samples
from niceai.model.logistic.settings import L1_RATIOS, LogisticSettings

_SMALL = 1e-3
"""Columns are small if all of them together are at most this share of the largest, in length."""


def scaler(scaling: str, rows: int) -> Pipeline:
    """Unfitted preparation for this many training rows. Missing values become the median."""
    step = {
        "raw": "passthrough",
        "normalised": Normalizer(),
        "standard": StandardScaler(),
        "log": make_pipeline(FunctionTransformer(_signed_log), StandardScaler()),
        "quantile": QuantileTransformer(
            n_quantiles=min(rows, 100), output_distribution="normal", random_state=SEED
        ),
    }[scaling]
    return make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), step)


def _signed_log(values: Matrix) -> Matrix:
    return np.asarray(np.sign(values) * np.log1p(np.abs(values)))


def estimator(settings: LogisticSettings) -> Any:
    """The plain, unfitted scikit-learn model, without its scaling."""
    model = LogisticRegression(
        C=settings.c,
        l1_ratio=L1_RATIOS[settings.penalty],
        solver=settings.solver,
        fit_intercept=settings.intercept,
        max_iter=settings.limit,
        class_weight="balanced" if settings.balanced else None,
        random_state=SEED,
    )
    return OneVsRestClassifier(model) if settings.scheme == "ovr" else model


@dataclass(frozen=True)
class LogisticFit:
    """A fitted model. Its methods take rows that `Training.scale` has scaled."""

    model: Any
    basis: Any
    """Shape (features, columns fitted on): takes scaled rows to what the solver saw."""
    converged: bool

    @property
    def iterations(self) -> int:
        return max(int(part.n_iter_.max()) for part in self._parts)

    @property
    def coefficients(self) -> Matrix:
        """Shape (classes, features). With two classes, the first row mirrors the second."""
        rows = np.vstack([part.coef_ for part in self._parts]) @ self.basis.T
        return np.vstack([-rows, rows]) if len(rows) == 1 else np.asarray(rows)

    def predict(self, scaled: Matrix) -> Indices:
        return np.asarray(self.model.predict(scaled @ self.basis), dtype=np.intp)

    def probabilities(self, scaled: Matrix) -> Matrix:
        """As `predict_proba`, which gives NaN when all of one-vs-rest's answers round to 0."""
        scores = self.model.decision_function(scaled @ self.basis)
        if scores.ndim == 1:
            scores = log_expit(np.column_stack([-scores, scores]))
        elif isinstance(self.model, OneVsRestClassifier):
            scores = log_expit(scores)
        return np.asarray(softmax(scores, axis=1))

    @property
    def _parts(self) -> list[LogisticRegression]:
        return list(getattr(self.model, "estimators_", [self.model]))


class Training:
    """Training rows under one scaling, for fitting any number of models."""

    def __init__(
        self, values: Matrix, truth: Indices, scaling: str, families: Sequence[str] = ()
    ) -> None:
        """`families` has each feature's, for models that leave some out."""
        self._families = families
        self._scaler = scaler(scaling, len(values))
        self.scaled: Matrix = np.ascontiguousarray(self._scaler.fit_transform(values))
        self._truth = truth

    @classmethod
    def on(cls, samples: Samples, rows: Indices | slice, scaling: str) -> "Training":
        return cls(samples.values[rows], samples.truth[rows], scaling, samples.families)

    @property
    def spread(self) -> Matrix:
        """Each scaled feature's SD; exactly 0 for a constant one, whose weight tells nothing."""
        return np.asarray(self.scaled.std(axis=0) * (np.ptp(self.scaled, axis=0) > 0))

    def scale(self, values: Matrix) -> Matrix:
        return np.asarray(self._scaler.transform(values))

    def fit(self, settings: LogisticSettings) -> LogisticFit:
        columns, basis = self._reduced(settings)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            model = estimator(settings).fit(columns, self._truth)
        stalled = any(_is_stall(warning) for warning in caught)
        return LogisticFit(model, basis, converged=not stalled)

    def _reduced(self, settings: LogisticSettings) -> tuple[Matrix, Any]:
        """Fewer columns for SAG and SAGA, which take nearly all of a grid's time.

        The other solvers get the table as it is. They are quick, and without a penalty their
        answer depends on rounding along the way, so any change of columns would change it.
        """
        rows, features = self.scaled.shape
        if settings.without:
            kept = np.flatnonzero([family not in settings.without for family in self._families])
            return self.scaled[:, kept], sparse.eye_array(features, format="csc")[:, kept]
        if settings.solver in ("sag", "saga"):
            if share := L1_RATIOS[settings.penalty]:
                return _screened(self.scaled, threshold=share / (settings.c * rows))
            if rows < features and self.scaled.any():
                return self.scaled @ self._rotation, self._rotation
        return self.scaled, sparse.eye_array(features, format="csr")

    @cached_property
    def _rotation(self) -> Matrix:
        """Turn the small columns onto the rows' span, which takes at most one column a row.

        Every step is a sum of rows, so without an L1 term the weights never leave that span and
        the steps are the same. But SAG stops by its largest single weight and change, so the large
        columns stay as they are: turning them too moves the stop by hundreds of passes.
        """
        squares = np.square(self.scaled).sum(axis=0)
        order = np.argsort(squares, kind="stable")
        is_small = np.cumsum(squares[order]) <= _SMALL**2 * squares.max()
        small, large = order[is_small & (squares[order] > 0)], np.sort(order[~is_small])
        span = np.linalg.svd(self.scaled[:, small], full_matrices=False).Vh.T
        rotation = np.zeros((len(squares), len(large) + span.shape[1]))
        rotation[large, np.arange(len(large))] = 1
        rotation[small, len(large) :] = span
        return rotation


def _screened(scaled: Matrix, threshold: float) -> tuple[Matrix, Any]:
    """Leave out the columns whose weight SAGA can never move from zero.

    A step on a weight is at most twice the column's largest value, and the L1 term takes back any
    step below `threshold`. SAGA sizes its steps by the longest row, so a few filler columns, small
    enough to stay at zero too, keep each row's length.
    """
    small = 0.49 * threshold
    kept = np.flatnonzero(np.abs(scaled).max(axis=0) > small)
    lost = np.square(np.delete(scaled, kept, axis=1)).sum(axis=1, keepdims=True)
    fillers = max(1, math.ceil(lost.max() / small**2))
    columns = np.hstack([scaled[:, kept], np.repeat(np.sqrt(lost / fillers), fillers, axis=1)])
    basis = sparse.csr_array(
        (np.ones(len(kept)), (kept, np.arange(len(kept)))),
        shape=(scaled.shape[1], columns.shape[1]),
    )
    return columns, basis


def _is_stall(warning: warnings.WarningMessage) -> bool:
    # Newton-CG reports a failed line search as an ordinary warning.
    return issubclass(warning.category, ConvergenceWarning) or (
        "line search failed" in str(warning.message).lower()
    )
