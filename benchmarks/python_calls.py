"""The Python API's part of `benchmarks.scale`: each call that only reads, once."""

import time
from collections.abc import Callable
from pathlib import Path

import niceai


def time_calls(workspace: Path) -> None:
    with niceai.open(workspace) as study:
        case_id = study.predictions("C")["case_id"].iloc[0]
        calls: dict[str, Callable[[], object]] = {
            "cases()": study.cases,
            "reads()": study.reads,
            "consensus()": study.consensus,
            "predictions()": study.predictions,
            "agreement().to_dict()": lambda: study.agreement().to_dict(),
            "evaluate().to_dict()": lambda: study.evaluate().to_dict(),
            "cohort()": study.cohort,
            "subgroups()": study.subgroups,
            "explain(case_id)": lambda: study.explain(case_id),
        }
        seconds = {name: _timed(call) for name, call in calls.items()}
    print(f"\n{'Call':<32}{'Seconds':>9}{'Ratio to cases()':>18}")
    for name, taken in seconds.items():
        print(f"{name:<32}{taken:9.2f}{taken / seconds['cases()']:18.1f}", flush=True)


def _timed(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start
