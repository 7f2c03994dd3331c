"""One figure at a time, worded for a table's cell."""

from niceai.stats.accuracy import MEASURES
from niceai.stats.contingency import ChiSquare
from niceai.stats.estimate import Estimate
from niceai.study.evaluation.analysis import Analysis
from niceai.study.evaluation.benchmarks import Benchmark
from niceai.study.evaluation.sample import Calls, CutOff

SERIOUS = "Serrated or cancer called hyperplastic"
_MAIN = ("accuracy", "sensitivity", "specificity")


def figure(estimate: Estimate, spec: str = ".3f") -> str:
    bare = estimate.value is not None and estimate.low is None
    return estimate.text(spec) + f" ({estimate.reason})" * bare


def p_value(p: float | None, reason: str | None = None) -> str:
    if p is None:
        return f"undefined: {reason}" if reason else "undefined"
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def chi_square(test: ChiSquare) -> str:
    return p_value(test.p, test.reason) + "†" * test.sparse


def size(estimate: Estimate) -> dict[str, object]:
    return {"n": estimate.n, "Groups": str(estimate.groups or "")}


def cut_off(chosen: CutOff) -> str:
    if chosen.value is None:
        return f"none: {chosen.reason}"
    return f"{chosen.value:.3f}" if chosen.value <= 1 else f"{chosen.value:,.0f}"


def measured(
    analysis: Analysis, calls: Calls | None, measures: tuple[str, ...] = _MAIN
) -> dict[str, str]:
    cells = {MEASURES[m]: figure(getattr(calls, m), ".1%") if calls else "" for m in measures}
    if "npv" in measures and len(analysis.sample.serrated_or_cancer):
        cells[SERIOUS] = _serious(calls) if calls else ""
    return cells


def _serious(calls: Calls) -> str:
    return f"{calls.serrated_or_cancer_called_hyperplastic} of {calls.serrated_or_cancer}"


def missed(benchmark: Benchmark) -> str:
    calls = benchmark.calls
    return f"; {SERIOUS.lower()}: {_serious(calls)}" if calls.serrated_or_cancer else ""
