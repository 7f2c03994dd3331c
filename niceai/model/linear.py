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
