"""Agreement among all readers at once.

Each function returns one value per sample: NaN where the statistic is undefined. `kendall_w` and
`icc` take a tally with no missing rating. The others allow missing ratings, and take the `scale`
that was on offer, whether or not every value of it was used.
"""

from __future__ import annotations

import numpy as np

from niceai.stats.agreement.tally import Floats, Tally, centred_ranks, dot, ratio


def kendall_w(panel: Tally) -> Floats:
    """Kendall's coefficient of concordance, corrected for ties."""
    # For each reader, which patterns have each of that reader's ratings.
    given = [np.asarray(own == np.unique(own)[:, None], dtype=float) for own in panel.patterns.T]
    every = np.vstack(given)
    totals = every @ panel.counts
    by_reader = np.split(totals, np.cumsum([len(own) for own in given])[:-1])
    ranks = np.vstack([centred_ranks(own) for own in by_reader])
    rank_sums = every.T @ ranks
    return ratio(dot(panel.counts, rank_sums, rank_sums), len(given) * dot(totals, ranks, ranks))


def icc(panel: Tally) -> Floats:
    """ICC(2,1): two-way random effects, absolute agreement, a single reader.

    Shrout and Fleiss, Psychological Bulletin 1979;86:420.
    """
    ratings, cases = panel.rescaled(), panel.cases
    readers = ratings.shape[1]
    reader_means = panel.mean(ratings.T)
    grand = reader_means.mean(axis=0)
    of_cases = panel.mean(ratings.mean(axis=1) ** 2) - grand**2
    of_readers = reader_means.var(axis=0)
    residual = panel.mean((ratings**2).mean(axis=1)) - grand**2 - of_cases - of_readers
    case_square = ratio(cases * readers * of_cases, cases - 1)
    reader_square = cases * readers * of_readers / (readers - 1)
    error_square = ratio(cases * readers * residual, (cases - 1) * (readers - 1))
    return ratio(
        case_square - error_square,
        case_square
        + (readers - 1) * error_square
        + ratio(readers * (reader_square - error_square), cases),
    )


def ordinal_alpha(panel: Tally, scale: Floats) -> Floats:
    """Krippendorff's alpha with the ordinal metric: squared distances between mid-ranks."""
    votes, counts = _paired(panel, scale)
    raters = votes.sum(axis=1, keepdims=True)
    totals = votes.T @ counts
    ranks, values = centred_ranks(totals), totals.sum(axis=0)
    shared, sums = votes / (raters - 1), votes @ ranks
    within = dot((shared * raters).T @ counts, ranks, ranks) - dot(counts, sums, shared @ ranks)
    return 1 - ratio((values - 1) * within, values * dot(totals, ranks, ranks))


def nominal_alpha(panel: Tally, scale: Floats) -> Floats:
    """Krippendorff's alpha with the nominal metric."""
    votes, counts = _paired(panel, scale)
    raters = votes.sum(axis=1)
    totals = votes.T @ counts
    values = totals.sum(axis=0)
    within = (raters**2 - (votes**2).sum(axis=1)) / (raters - 1)
    return 1 - ratio((values - 1) * (within @ counts), values**2 - dot(totals, totals))


def gwet_ac2(panel: Tally, scale: Floats) -> Floats:
    """Gwet's AC2 with quadratic weights (Gwet, Handbook of Inter-Rater Reliability, 2014)."""
    distance = (scale[:, None] - scale) / (np.ptp(scale) or 1)
    return _gwet(panel, scale, 1 - distance**2)


def gwet_ac1(panel: Tally, scale: Floats) -> Floats:
    """Gwet's AC1, for classes with no order."""
    return _gwet(panel, scale, np.eye(len(scale)))


def fleiss_kappa(panel: Tally, scale: Floats) -> Floats:
    """Fleiss' kappa (Psychological Bulletin 1971;76:378), in Gwet's form for missing ratings."""
    shares = _shares(panel, scale)
    by_chance = dot(shares, shares)
    return ratio(_observed(panel, scale, np.eye(len(scale))) - by_chance, 1 - by_chance)


def _gwet(panel: Tally, scale: Floats, credit: Floats) -> Floats:
    levels = len(scale)
    if levels < 2:
        return np.full_like(panel.cases, np.nan)
    shares = _shares(panel, scale)
    by_chance = credit.sum() / (levels * (levels - 1)) * dot(shares, 1 - shares)
    return ratio(_observed(panel, scale, credit) - by_chance, 1 - by_chance)


def _votes(panel: Tally, scale: Floats) -> Floats:
    """How many readers chose each value of the scale, for each pattern."""
    return np.asarray((panel.patterns[:, :, None] == scale).sum(axis=1), dtype=float)


def _paired(panel: Tally, scale: Floats) -> tuple[Floats, Floats]:
    """The votes and counts of the patterns that at least two readers rated."""
    votes = _votes(panel, scale)
    paired = votes.sum(axis=1) >= 2
    return (votes, panel.counts) if paired.all() else (votes[paired], panel.counts[paired])


def _observed(panel: Tally, scale: Floats, credit: Floats) -> Floats:
    """The mean credit that two of a case's readers earn for their ratings."""
    votes, counts = _paired(panel, scale)
    raters = votes.sum(axis=1)
    earned = (votes * (votes @ credit - 1)).sum(axis=1) / (raters * (raters - 1))
    return ratio(earned @ counts, counts.sum(axis=0))


def _shares(panel: Tally, scale: Floats) -> Floats:
    """How common each value of the scale is, every rated case counting alike."""
    votes = _votes(panel, scale)
    totals = (votes / np.maximum(votes.sum(axis=1, keepdims=True), 1)).T @ panel.counts
    return ratio(totals, totals.sum(axis=0))
