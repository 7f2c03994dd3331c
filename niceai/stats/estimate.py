"""A figure with its n and its interval, or the reason that there is none."""

import re
from dataclasses import dataclass

INTERVAL = re.compile(r"\([-+]?[\d.]+%? to [-+]?[\d.]+%?\)")
"""Finds an interval as `Estimate.text` writes it."""


@dataclass(frozen=True)
class Estimate:
    value: float | None
    n: int
    low: float | None = None
    high: float | None = None
    groups: int | None = None
    """How many patients (else lesions, else cases) the interval resampled."""
    reason: str | None = None
    """Why the value, or else its interval, is undefined."""

    @classmethod
    def undefined(cls, reason: str, n: int = 0) -> "Estimate":
        return cls(None, n, reason=reason)

    def text(self, spec: str = ".3f") -> str:
        """For example `0.841 (0.790 to 0.880)`; pass `.1%` for a percentage."""
        if self.value is None:
            return f"undefined: {self.reason}"
        if self.low is None or self.high is None:
            return f"{self.value:{spec}}"
        return f"{self.value:{spec}} ({self.interval(spec)})"

    def interval(self, spec: str = ".3f") -> str:
        """For example `0.790 to 0.880`, or why a value has none."""
        if self.low is None or self.high is None:
            return "none" if self.value is None else f"none: {self.reason}"
        return f"{self.low:{spec}} to {self.high:{spec}}"


def unbroken(text: str) -> str:
    """With no-break spaces in its intervals, so that a line breaks before one and not inside it."""
    return INTERVAL.sub(lambda found: found[0].replace(" ", "\N{NO-BREAK SPACE}"), text)
