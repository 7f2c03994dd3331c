"""All the readers at once."""

from collections.abc import Callable, Iterable

import numpy as np

from niceai.stats.agreement import panel_formulas
from niceai.stats.agreement.sampled import Sampled, fall_of
from niceai.stats.agreement.tally import Floats, Tally
from niceai.stats.bootstrap import Resamples

ORDINAL = ("kendall_w", "icc", "ordinal_alpha", "gwet_ac2", "fleiss_kappa")
NOMINAL = ("fleiss_kappa", "nominal_alpha", "gwet_ac1")

_ON_COMPLETE_CASES: dict[str, Callable[[Tally], Floats]] = {
    "kendall_w": panel_formulas.kendall_w,
    "icc": panel_formulas.icc,
}
_ON_ALL_CASES: dict[str, Callable[[Tally, Floats], Floats]] = {
    "ordinal_alpha": panel_formulas.ordinal_alpha,
    "nominal_alpha": panel_formulas.nominal_alpha,
    "gwet_ac2": panel_formulas.gwet_ac2,
    "gwet_ac1": panel_formulas.gwet_ac1,
    "fleiss_kappa": panel_formulas.fleiss_kappa,
}


def sample_panel(
    ratings: Floats, tally: Tally, scale: Floats, draws: Resamples, measures: Iterable[str]
) -> dict[str, Sampled]:
    """Each of `measures` in every resample. A reader who rated nothing is no part of the panel."""
    rated = ~np.isnan(ratings)
    active = np.flatnonzero(rated.any(axis=0)).tolist()
    raters = rated.sum(axis=1)
    complete = tally.complete(active) if len(active) > 1 else tally
    as_rated = tally.every(len(draws.weights))

    def sample(measure: str) -> Sampled:
        needs_all = measure in _ON_COMPLETE_CASES
        used = raters >= (max(2, len(active)) if needs_all else 2)
        if len(active) < 2:
            return Sampled.undefined(draws, used, "it takes two readers")
        if used.sum() < 2:
            by = "every reader" if needs_all else "two readers"
            return Sampled.undefined(draws, used, f"fewer than two cases were read by {by}")
        fall = float(fall_of(measure, as_rated)[0])
        if needs_all:
            values = _ON_COMPLETE_CASES[measure](complete)
            return Sampled(values, used, "the ratings do not tell the cases apart", fall)
        values = _ON_ALL_CASES[measure](tally, scale)
        return Sampled(values, used, "every answer is the same", fall)

    return {measure: sample(measure) for measure in measures}
