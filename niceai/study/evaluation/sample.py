"""The cases that two-class figures rest on, and how a score performs on them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from niceai.nice import Histology
from niceai.stats.accuracy import Accuracy, accuracy
from niceai.stats.bootstrap import Resamples, resample
from niceai.stats.estimate import Estimate
from niceai.stats.roc import auroc


@dataclass(frozen=True)
class CutOff:
    """A score above `value` is called adenoma. Without a value, `reason` says why."""

    value: float | None
    reason: str | None = None


@dataclass(frozen=True)
class Calls(Accuracy):
    """An NPV alone would hide the serrated lesions and cancers that were called harmless."""

    serrated_or_cancer: int
    serrated_or_cancer_called_hyperplastic: int


@dataclass(frozen=True)
class Performance:
    name: str
    auroc: Estimate
    cut_off: CutOff
    calls: Calls | None
    """None without a cut-off."""


@dataclass(frozen=True)
class Sample:
    cases: pd.DataFrame
    """Those that count as adenoma or as hyperplastic."""
    draws: Resamples
    serrated_or_cancer: pd.DataFrame
    """All of these, whether or not the study places them in a class."""

    @classmethod
    def of(cls, cases: pd.DataFrame) -> "Sample":
        known = cases[cases["truth"].notna()]
        serious = cases["histology_class"].isin([Histology.SERRATED, Histology.CANCER])
        return cls(known, resample(known["group"].to_numpy()), cases[serious])

    @property
    def truth(self) -> NDArray[np.bool_]:
        return np.asarray(self.cases["truth"] == 1)

    def where(self, test: Callable[[pd.DataFrame], pd.Series]) -> "Sample":
        keep = test(self.cases).to_numpy(bool)
        others = self.serrated_or_cancer
        return Sample(
            self.cases[keep],
            self.draws if keep.all() else self.draws.subset(keep),
            others[test(others).to_numpy(bool)],
        )

    def having(self, column: str) -> "Sample":
        return self.where(lambda cases: cases[column].notna())

    def calls(self, column: str, cut_off: float, *, ties_undecided: bool = False) -> Calls:
        """For a score that every case has. A tie is hyperplastic unless `ties_undecided`."""
        score, others = self.cases[column].to_numpy(float), self.serrated_or_cancer[column]
        tied = (score == cut_off) & ties_undecided
        harmless = others < cut_off if ties_undecided else others <= cut_off
        return Calls(
            **vars(accuracy(self.truth, score > cut_off, self.draws, indeterminate=tied)),
            serrated_or_cancer=len(others),
            serrated_or_cancer_called_hyperplastic=int(harmless.sum()),
        )

    def performance(self, name: str, column: str, cut_off: CutOff) -> Performance:
        scored = self.having(column)
        return Performance(
            name,
            auroc(scored.truth, scored.cases[column], scored.draws),
            cut_off,
            None if cut_off.value is None else scored.calls(column, cut_off.value),
        )
