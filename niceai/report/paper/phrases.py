"""Figures and lists as they read inside a sentence."""

from niceai.analysis.sample import Performance
from niceai.report.table import p_value
from niceai.stats.agreement import Mean
from niceai.stats.estimate import Estimate, number


def with_ci(estimate: Estimate, spec: str = ".1%") -> str:
    """For example `84.1% (95% CI 79.0% to 88.0%)`."""
    if estimate.value is None:
        return f"undefined ({estimate.reason})"
    value = number(estimate.value, spec)
    if estimate.low is None:
        return f"{value} (no interval: {estimate.reason})"
    return f"{value} (95% CI {estimate.interval(spec)})"


def points(difference: Estimate) -> str:
    """A difference between two shares, such as `+4.0 percentage points (95% CI -1.0 to +9.0)`."""
    if difference.value is None:
        return with_ci(difference)
    value, rest = with_ci(difference, "+.1%").split("% ", 1)
    return f"{value} percentage points {rest.replace('%', '').replace('95 CI', '95% CI')}"


def mean_with_ci(mean: Mean) -> str:
    return with_ci(mean.estimate, ".3f") + (f", which {mean.caveat}" if mean.caveat else "")


def for_neoplasia(found: Performance) -> str:
    """The end of a sentence that has named the lesions."""
    calls = found.calls
    assert calls
    return (
        f"{calls.sensitivity.n:,} of them neoplastic, the AUROC for neoplasia was "
        f"{with_ci(found.auroc, '.3f')}, sensitivity {with_ci(calls.sensitivity)}, "
        f"specificity {with_ci(calls.specificity)} and NPV {with_ci(calls.npv)}."
    )


def p_is(p: float | None) -> str:
    worded = p_value(p)
    return f"p {worded}" if worded[0] in "<u" else f"p = {worded}"


def lean(difference: Estimate, centre: float = 0) -> int:
    """1 where the whole interval is above the centre, -1 where below, and else 0."""
    if difference.low is None or difference.high is None:
        return 0
    return (difference.low > centre) - (difference.high < centre)


def opening(text: str) -> str:
    """With a capital, and the rest as it is."""
    return text[:1].upper() + text[1:]
