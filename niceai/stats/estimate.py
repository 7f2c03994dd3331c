"""A figure with its n and its interval, or the reason that there is none."""

from dataclasses import dataclass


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
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"
