"""Agreement between readers, with intervals from resampling whole patients."""

from niceai.stats.agreement.measures import MEASURES, Measure
from niceai.stats.agreement.pairs import CORRELATIONS, compare, sample_series
from niceai.stats.agreement.ratings import (
    Agreement,
    CategoryAgreement,
    agreement,
    agreement_by_category,
    means_over_categories,
)
from niceai.stats.agreement.sampled import Mean

__all__ = [
    "CORRELATIONS",
    "MEASURES",
    "Agreement",
    "CategoryAgreement",
    "Mean",
    "Measure",
    "agreement",
    "agreement_by_category",
    "compare",
    "means_over_categories",
    "sample_series",
]
