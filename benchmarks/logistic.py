"""The 88-model table against GridSearchCV on the same cores, and whether they give the same.

Most of the time goes to GridSearchCV. The two take turns on quarters of the table, so that other
load on the machine falls on both.
"""

import argparse
import os
import sys
import time
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import Normalizer

from niceai.analysis.logistic.inputs import from_table
from niceai.model.logistic.fitting import estimator
from niceai.model.logistic.samples import FOLDS, Samples
from niceai.model.logistic.search import Score, Search
from niceai.model.logistic.settings import SCHEMES, LogisticSettings, grid

MESEJO = Path(__file__).resolve().parents[2] / "shared/data/mesejo/features.txt"
TARGET = 2.0


def grid_search(
    samples: Samples, models: Sequence[LogisticSettings], workers: int
) -> dict[LogisticSettings, tuple[float, ...]]:
    """Each model's accuracy in each fold, as a user of scikit-learn would get it."""
    steps = {"raw": "passthrough", "normalised": Normalizer()}
    search = GridSearchCV(
        Pipeline([("scale", "passthrough"), ("model", estimator(models[0]))]),
        [{"scale": [steps[m.scaling]], "model": [estimator(m)]} for m in models],
        cv=samples.row_splits(),
        n_jobs=workers,
        refit=False,
    )
    with warnings.catch_warnings(action="ignore"):
        results = search.fit(samples.values, samples.truth).cv_results_
    folds = np.column_stack([results[f"split{fold}_test_score"] for fold in range(FOLDS)])
    return {model: tuple(row) for model, row in zip(models, folds.tolist(), strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", type=Path, default=MESEJO)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    samples = from_table(options.table, options.table.name).samples
    # With one worker all the work is in this process, and its CPU time ignores other load.
    clock = time.process_time if options.workers == 1 else time.perf_counter

    ours: list[Score] = []
    theirs: dict[LogisticSettings, tuple[float, ...]] = {}
    our_seconds = their_seconds = 0.0
    for quarter in [(scheme, intercept) for scheme in SCHEMES for intercept in (True, False)]:
        models = [m for m in grid("table") if (m.scheme, m.intercept) == quarter]
        start = clock()
        ours += Search(options.workers).scores(samples, models, samples.row_splits())
        middle = clock()
        theirs |= grid_search(samples, models, options.workers)
        our_seconds += middle - start
        their_seconds += clock() - middle
        print(f"{len(ours)} models: {our_seconds:.0f} s, {their_seconds:.0f} s", file=sys.stderr)

    fits = [
        (score.settings, fold, converged, accuracy, theirs[score.settings][fold])
        for score in ours
        for fold, (accuracy, converged) in enumerate(
            zip(score.accuracies, score.converged, strict=True)
        )
    ]
    kind = "CPU time, one worker" if options.workers == 1 else f"{options.workers} workers"
    print(f"{len(ours)} models, {kind}, load average {os.getloadavg()[0]:.1f}")
    print(f"niceAI        {our_seconds:6.1f} s")
    print(f"GridSearchCV  {their_seconds:6.1f} s")
    print(f"Ratio         {their_seconds / our_seconds:6.2f} (target {TARGET})")
    for converged, title in ((True, "Converged"), (False, "Not converged")):
        these = [fit for fit in fits if fit[2] == converged]
        differing = [fit for fit in these if not np.isclose(fit[3], fit[4])]
        print(f"{title}: {len(these) - len(differing)} of {len(these)} fits have the same accuracy")
        for settings, fold, _, accuracy, other in differing:
            print(f"  {settings.name}, fold {fold + 1}: {accuracy:.2%} against {other:.2%}")


if __name__ == "__main__":
    main()
