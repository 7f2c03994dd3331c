"""Sums of weighted inputs: the form of every fitted part after the network."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Linear:
    """outputs = baseline + (inputs − centre) @ weights"""

    centre: Floats
    """The inputs' means where it was fitted."""
    weights: Floats
    """Inputs × outputs, in the inputs' own units. An input that was not selected has 0."""
    baseline: Floats
    """The outputs at the centre."""

    def __call__(self, inputs: NDArray[np.floating]) -> Floats:
        outputs: Floats = self.baseline + (inputs - self.centre) @ self.weights
        return outputs

    def terms(self, inputs: NDArray[np.floating]) -> Floats:
        """One case's inputs × outputs. Each column and its baseline sum to that output."""
        terms: Floats = (inputs - self.centre)[:, None] * self.weights
        return terms


def standardiser(inputs: NDArray[np.floating]) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation. A constant column gets 1, and so stays at 0."""
    spread = inputs.std(axis=0, dtype=float)
    return inputs.mean(axis=0, dtype=float), np.where(spread > 1e-9, spread, 1.0)


def logistic(inputs: NDArray[np.floating], positive: NDArray[np.bool_], *, c: float) -> Linear:
    """Log-odds, by logistic regression on the standardised inputs. A small `c` shrinks it more."""
    from sklearn.linear_model import LogisticRegression  # Late: showing a prediction needs none.

    centre, spread = standardiser(inputs)
    fit = LogisticRegression(C=c, max_iter=1000).fit((inputs - centre) / spread, positive)
    return Linear(centre, fit.coef_.T / spread[:, None], fit.intercept_)


def fit_head(pooled: NDArray[np.floating], adenoma: NDArray[np.bool_]) -> Linear:
    """A head for a frozen network. The penalty grows with the channels, to suit any network."""
    return logistic(pooled, adenoma, c=1 / pooled.shape[1])
