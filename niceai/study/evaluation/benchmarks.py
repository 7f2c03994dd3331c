"""The thresholds that optical diagnosis must pass before a polyp is left in place or discarded.

All are for high-confidence calls on polyps of 5 mm or less, with adenoma as the positive class.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from niceai.formats.case_table import LOCATIONS
from niceai.stats.estimate import Estimate
from niceai.study.evaluation.sample import Calls, Sample
from niceai.study.evaluation.traits import DIMINUTIVE_MM

RECTOSIGMOID = ("sigmoid", "rectosigmoid", "rectum")


class Verdict(StrEnum):
    MET = "met"
    NOT_MET = "not met"
    TOO_FEW = "too few cases to tell"


class Criterion(NamedTuple):
    name: str
    rectosigmoid: bool
    least: dict[str, float]
    strict: bool = False


CRITERIA = (
    Criterion("ASGE PIVI, leave in place", True, {"npv": 0.9}),
    Criterion("ESGE SODA, leave in place", True, {"sensitivity": 0.9, "specificity": 0.8}),
    Criterion("ESGE SODA, resect and discard", False, {"sensitivity": 0.8, "specificity": 0.8}),
    Criterion(
        "SODA as the niceAI study states it", False, {"sensitivity": 0.8, "specificity": 0.9}, True
    ),
)


@dataclass(frozen=True)
class Benchmark:
    name: str
    least: dict[str, float]
    """By measure, what the interval's lower end has to reach."""
    strict: bool
    """It has to exceed that."""
    covers: str
    is_benchmark: bool
    """False where size or location is unknown, so that the figures cover other polyps too."""
    unplaced: int
    """High-confidence cases left out because their size or location is unknown."""
    calls: Calls
    verdict: Verdict


def benchmarks(confident: Sample, cut_off: float, *, sized: bool, located: bool) -> list[Benchmark]:
    """`sized` and `located` say whether any case of the dataset has a size, or a location."""
    cases, found = confident.cases, []
    small = confident.where(lambda c: c["size_mm"] <= DIMINUTIVE_MM) if sized else confident
    for criterion in CRITERIA:
        sample, unplaced = small, cases["size_mm"].isna() & sized
        covers = f"polyps of {DIMINUTIVE_MM} mm or less" if sized else "all polyps"
        if criterion.rectosigmoid and sized and located:
            sample = small.where(lambda c: c["location"].isin(RECTOSIGMOID))
            known = cases["location"].isin(LOCATIONS.values())
            ruled_out = (cases["size_mm"] > DIMINUTIVE_MM) | (
                known & ~cases["location"].isin(RECTOSIGMOID)
            )
            unplaced = (unplaced | ~known) & ~ruled_out
            covers = f"rectosigmoid {covers}"
        calls = sample.calls("score", cut_off)
        verdicts = {
            verdict(getattr(calls, measure), least, strict=criterion.strict)
            for measure, least in criterion.least.items()
        }
        found.append(
            Benchmark(
                criterion.name,
                criterion.least,
                criterion.strict,
                covers,
                is_benchmark=sized and (located or not criterion.rectosigmoid),
                unplaced=int(unplaced.sum()),
                calls=calls,
                verdict=min(verdicts, key=[Verdict.NOT_MET, Verdict.TOO_FEW, Verdict.MET].index),
            )
        )
    return found


def verdict(figure: Estimate, least: float, *, strict: bool = False) -> Verdict:
    """Met when the whole interval passes, and not met when the whole of it fails."""
    if figure.low is None or figure.high is None:
        return Verdict.TOO_FEW
    low, high = (end > least if strict else end >= least for end in (figure.low, figure.high))
    return Verdict.MET if low else Verdict.TOO_FEW if high else Verdict.NOT_MET
