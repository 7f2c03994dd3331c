"""One logistic regression's settings, and the grids of them."""

import math
from dataclasses import dataclass, replace
from itertools import product
from typing import Final
from urllib.parse import quote, unquote

from niceai.errors import UserError

SCHEMES: Final = ("ovr", "multinomial")
SCALINGS: Final = ("raw", "normalised", "standard", "quantile", "log")
SOLVERS: Final = ("lbfgs", "liblinear", "newton-cg", "sag", "saga")
L1_RATIOS: Final = {"none": 0.0, "l1": 1.0, "l2": 0.0, "elasticnet": 0.5}
"""The penalties, each with the share of it that is L1."""
C_VALUES: Final = (0.01, 0.1, 1.0, 10.0, 100.0)
LIMITS: Final = (25, 50, 100, 250, 500, 1000, 2500, 10_000)
GRIDS: Final = ("best", "compact", "table", "full")


@dataclass(frozen=True)
class LogisticSettings:
    """The defaults are the published best model."""

    scheme: str = "ovr"
    scaling: str = "raw"
    solver: str = "liblinear"
    penalty: str = "l1"
    c: float = 0.01
    """Infinite when there is no penalty."""
    intercept: bool = True
    limit: int = 10_000
    balanced: bool = False
    """Each class weighs the same in the fit, however few lesions it has."""
    without: tuple[str, ...] = ()
    """The families of features that are left out."""

    @property
    def valid(self) -> bool:
        """Whether the solver can fit this model."""
        known = self.scheme in SCHEMES and self.scaling in SCALINGS and self.solver in SOLVERS
        if not (known and self.penalty in L1_RATIOS and self.c > 0 and self.limit > 0):
            return False
        if (self.penalty == "none") != math.isinf(self.c):
            return False
        if self.solver == "liblinear":
            return self.scheme == "ovr" and self.penalty in ("l1", "l2")
        return self.solver == "saga" or self.penalty in ("none", "l2")

    @property
    def name(self) -> str:
        """For example `ovr/raw/liblinear/l1/0.01/intercept/10000`; `parse` reads it back."""
        intercept = "intercept" if self.intercept else "no-intercept"
        parts = (self.scheme, self.scaling, self.solver, self.penalty, f"{self.c:g}", intercept)
        weighing = ["balanced"] if self.balanced else []
        left_out = [f"no-{quote(family, safe=' ')}" for family in self.without]
        return "/".join((*parts, str(self.limit), *weighing, *left_out))

    @classmethod
    def parse(cls, name: str) -> "LogisticSettings":
        try:
            scheme, scaling, solver, penalty, c, intercept, limit, *more = name.split("/")
            fitted = {"intercept": True, "no-intercept": False}[intercept]
            balanced = more[:1] == ["balanced"]
            without = tuple(unquote(part.split("no-", 1)[1]) for part in more[balanced:])
            settings = cls(
                scheme, scaling, solver, penalty, float(c), fitted, int(limit), balanced, without
            )
        except (ValueError, LookupError):
            settings = None
        if settings is None or not settings.valid:
            raise UserError(
                f'"{name}" is not a model that can be fitted. Copy a name from the table of '
                f"models, such as {cls().name}."
            )
        return settings


BEST: Final = LogisticSettings()
RUNNER_UP: Final = replace(BEST, intercept=False)
BALANCED: Final = tuple(
    LogisticSettings("multinomial", "log", "lbfgs", "l2", c, balanced=True)
    for c in (0.005, 0.02, 0.1)
)
"""What the grouped protocol chooses from by default, with the families. The simplest is first."""


def grid(name: str) -> list[LogisticSettings]:
    """`best` (1 model), `table` (88) and `full` (2,496) are published; `compact` (18) is ours."""
    match name:
        case "best":
            return [BEST]
        case "compact":
            # Strongest penalty first: a tie goes to the earlier, and so the simpler, model.
            return [
                LogisticSettings(scaling=scaling, penalty=penalty, c=c)
                for c in C_VALUES[:3]
                for penalty in ("l1", "l2")
                for scaling in ("raw", "standard", "quantile")
            ]
        case "table":
            return _combinations(C_VALUES[:1], LIMITS[-1:])
        case "full":
            return _combinations(C_VALUES, LIMITS)
    raise UserError(f'There is no grid "{name}". Choose from {", ".join(GRIDS)}.')


def _combinations(c_values: tuple[float, ...], limits: tuple[int, ...]) -> list[LogisticSettings]:
    every = product(
        SCHEMES, SCALINGS[:2], SOLVERS, L1_RATIOS, (*c_values, math.inf), (True, False), limits
    )
    return [settings for values in every if (settings := LogisticSettings(*values)).valid]
