"""Agreement with bootstrap intervals, against a loop over SciPy and scikit-learn.

    python -m benchmarks.agreement [--cases 540] [--resamples 2000]

Both sides work out every pairwise and panel statistic, each reader's bias and the headline means
on the same resamples. The run fails if any value or end of an interval differs.
"""

import argparse
import os
import statistics
from collections import defaultdict
from itertools import combinations
from time import perf_counter

import numpy as np
import pandas as pd

from benchmarks import agreement_reference as reference
from niceai.nice import CATEGORIES, GRADES
from niceai.stats.agreement import CategoryAgreement, agreement_by_category
from niceai.stats.bootstrap import resample
from niceai.stats.estimate import Estimate

READERS = ("reader-1", "reader-2", "reader-3")
SCALE = list(GRADES)
ROUNDS = 10

Key = tuple[str, ...]


def simulated(cases: int, seed: int = 0) -> dict[str, pd.DataFrame]:
    """Readers who see one hidden score through their own noise and offset."""
    rng = np.random.default_rng(seed)
    tables = {}
    for category in CATEGORIES:
        seen = rng.uniform(1, 5, (cases, 1)) + rng.normal([0, 0.3, -0.2], 0.6, (cases, 3))
        tables[category] = pd.DataFrame(seen.round().clip(1, 5).astype(int), columns=READERS)
    return tables


def one_sample(tables: dict[str, reference.Ratings], rows: reference.Ratings) -> dict[Key, float]:
    """Every figure for one resample, from the libraries."""
    figures: dict[Key, float] = {}
    by_measure = defaultdict(list)
    for category, table in tables.items():
        ratings = table[rows]
        for i, j in combinations(range(len(READERS)), 2):
            for measure, value in reference.pair(ratings[:, i], ratings[:, j], SCALE).items():
                figures[category, READERS[i], READERS[j], measure] = value
                by_measure[measure].append(value)
        figures |= {(category, m): value for m, value in reference.panel(ratings, SCALE).items()}
        figures |= {(category, name): reference.bias(ratings, i) for i, name in enumerate(READERS)}
    return figures | {(measure,): float(np.mean(values)) for measure, values in by_measure.items()}


def flattened(result: CategoryAgreement) -> dict[Key, Estimate]:
    figures: dict[Key, Estimate] = {(m,): mean.estimate for m, mean in result.means.items()}
    for category, one in result.categories.items():
        for pair, estimates in one.pairs.items():
            figures |= {(category, *pair, m): estimate for m, estimate in estimates.items()}
        figures |= {(category, name): estimate for name, estimate in (one.panel | one.bias).items()}
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=540)
    parser.add_argument("--resamples", type=int, default=2000)
    options = parser.parse_args()
    tables = simulated(options.cases)
    arrays = {category: table.to_numpy() for category, table in tables.items()}
    patients = np.random.default_rng(1).integers(options.cases * 2 // 3, size=options.cases)
    weights = resample(patients, resamples=options.resamples).weights.astype(int)

    ours, loop, samples = [], 0.0, []
    # Each round times ours in full and a tenth of the loop, so that other load slows both.
    for share in np.array_split(weights, ROUNDS):
        start = perf_counter()
        draws = resample(patients, resamples=options.resamples)
        result = agreement_by_category(tables, draws, scale=SCALE)
        ours.append(perf_counter() - start)
        start = perf_counter()
        samples += [one_sample(arrays, np.repeat(np.arange(options.cases), row)) for row in share]
        loop += perf_counter() - start

    figures, worst = flattened(result), 0.0
    for key, estimate in figures.items():
        value, *drawn = (sample[key] for sample in samples)
        expected = np.array([value, *np.quantile(drawn, [0.025, 0.975])])
        found = np.array([estimate.value, estimate.low, estimate.high], dtype=float)
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-9, err_msg=str(key))
        worst = max(worst, np.abs(found - expected).max())
    typical = statistics.median(ours)
    print(f"{options.cases} cases x {len(READERS)} readers, {options.resamples} resamples")
    print(f"{len(figures)} figures with intervals; largest difference {worst:.1e}")
    print(f"niceAI {typical:.3f} s (median of {ROUNDS}); library loop {loop:.1f} s")
    print(f"{loop / typical:.0f} times faster (target: 10); load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
