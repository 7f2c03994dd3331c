"""A statistic in every resample, kept whole so that a mean of several gets an interval too."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from niceai.stats.accuracy import wilson
from niceai.stats.agreement.tally import Floats, Tally, ratio
from niceai.stats.bootstrap import NO_SPREAD, Resamples
from niceai.stats.estimate import Estimate, number

SHARES = ("exact", "within_one")


@dataclass(frozen=True)
class Sampled:
    values: Floats
    """One per row of the resamples' weights, the data as they are coming first."""
    used: NDArray[np.bool_]
    """Which cases it rests on."""
    reason: str
    """Why it is undefined, if it is."""
    fall: float | None = None
    """For a measure of agreement, about how far below 1 it lies per share of cases disagreed on."""

    @classmethod
    def undefined(cls, draws: Resamples, used: NDArray[np.bool_], reason: str) -> Sampled:
        return cls(np.full(len(draws.weights), np.nan), used, reason)

    def estimate(self, draws: Resamples) -> Estimate:
        """Resampling cannot see a disagreement that never happened, so Wilson's limit bounds it.

        As for a proportion, that is on the patients where the resamples are all alike, and
        otherwise on the cases.
        """
        found = draws.estimate(self.values, self.reason, among=self.used)
        if self.fall is None or not found.groups:
            return found
        seen = found.groups if found.low is None else found.n
        limit = max(-1.0, 1 - self.fall * wilson(0, seen)[1])
        if found.low is not None:
            return replace(found, low=limit) if limit < found.low else found
        if found.reason == NO_SPREAD and np.isclose(self.values[0], 1):
            return replace(found, low=limit, high=found.value, reason=None)
        return found


def fall_of(measure: str, tally: Tally) -> Floats:
    """`Sampled.fall` for each sample of these ratings.

    Kappa is 1 less the share disagreed on over the share that chance would give. The other
    coefficients follow it where a reader who disagrees answers at random.
    """
    if measure in SHARES:
        return np.ones_like(tally.cases)
    if measure.startswith("gwet"):
        # Its chance term stays under a half, however rare a class is.
        return np.full_like(tally.cases, 2)
    return ratio(np.ones_like(tally.cases), tally.apart_by_chance)


@dataclass(frozen=True)
class Mean:
    """The mean of several figures, with its interval, and their sample standard deviation."""

    estimate: Estimate
    sd: float | None
    figures: int
    """How many figures the mean holds."""
    left_out: int
    """How many more were undefined."""

    @classmethod
    def of(cls, parts: Sequence[Sampled], draws: Resamples) -> Mean:
        defined = [part for part in parts if math.isfinite(part.values[0])]
        if not defined:
            reason = "; ".join(list(dict.fromkeys(part.reason for part in parts))[:3])
            return cls(Estimate.undefined(reason or "it takes two readers"), None, 0, len(parts))
        values = np.asarray(sum(part.values for part in defined)) / len(defined)
        used = np.any([part.used for part in defined], axis=0)
        falls = [part.fall for part in defined if part.fall]
        fall = sum(falls) / len(falls) if falls else None
        return cls(
            Sampled(values, np.asarray(used), "", fall).estimate(draws),
            float(np.std([part.values[0] for part in defined], ddof=1))
            if len(defined) > 1
            else None,
            len(defined),
            len(parts) - len(defined),
        )

    def text(self, spec: str = ".3f") -> str:
        """For example `0.915 ± 0.015`. It says so when undefined figures are left out."""
        if self.estimate.value is None:
            return self.estimate.text()
        spread = "" if self.sd is None else f" ± {self.sd:{spec}}"
        return f"{number(self.estimate.value, spec)}{spread}{self.caveat and f' ({self.caveat})'}"

    @property
    def caveat(self) -> str:
        total = self.figures + self.left_out
        return f"leaves out {self.left_out} undefined of {total}" if self.left_out else ""
