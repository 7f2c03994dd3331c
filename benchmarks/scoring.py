"""Scoring with full explanation, beside the straightforward pipeline, and what is not repeated.

    python -m benchmarks.scoring [--cases 96] [--rounds 3] [--memory]

The frames are generated, 1280 × 960 JPEG. All three sides are timed warm, in turns, in float32, on
every core. niceAI starts each round with no cached feature and ends with its predictions stored.
The straightforward side starts from the same stored images and stores nothing, which favours it.
"""

import argparse
import os
import shutil
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from joblib import cpu_count
from PIL import Image
from sqlalchemy import delete, select

from benchmarks import harness
from benchmarks.memory import peak_mb
from benchmarks.scoring_reference import Straightforward
from niceai.imaging.synthetic import draw_frame, typical_look
from niceai.nice import CATEGORIES
from niceai.store.tables import Case, PredictionRow
from niceai.study.actor import SYSTEM
from niceai.study.blinding import Material
from niceai.study.cases import table as case_table
from niceai.study.importing.cases import import_cases
from niceai.study.importing.grades import import_grades
from niceai.study.importing.upload import Upload
from niceai.study.modelling import scoring, training
from niceai.study.modelling.models import StoredModel
from niceai.study.unchecked import model_files, model_inputs
from niceai.study.workspace import Study, open_study

REFERENCE = "straightforward"
TARGETS = {"published": 4, "default": 4}


def generate(folder: Path, sizes: dict[str, int], frame_size: tuple[int, int]) -> Study:
    source = folder / "source"
    source.mkdir(parents=True)
    rows = []
    for seed, dataset in enumerate(name for name, size in sizes.items() for _ in range(size)):
        look = typical_look(adenoma=seed % 2 == 0, seed=seed)
        frame = draw_frame(look, seed=seed, size=frame_size)
        Image.fromarray(frame.pixels).save(source / f"{seed}.jpg", quality=90)
        histology = "hyperplastic" if seed % 2 else "adenoma"
        rows.append(
            {"case_id": seed, "image": f"{seed}.jpg", "dataset": dataset, "histology": histology}
            | frame.box._asdict()
            | {category: round(getattr(look, category)) for category in CATEGORIES}
        )
    table = pd.DataFrame(rows)
    table.drop(columns=list(CATEGORIES)).to_csv(source / "cases.csv", index=False)
    study = open_study(folder / "workspace")
    import_cases(study, SYSTEM, Upload.of_path(source / "cases.csv"))
    add_grades(study, table[table["dataset"] == "B"], "reader-1")
    return study


def add_grades(study: Study, rows: pd.DataFrame, reader: str) -> None:
    content = rows[["case_id", *CATEGORIES]].assign(reader=reader).to_csv(index=False)
    import_grades(study, SYSTEM, content.encode(), "grades.csv")


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the clock, and of processor time."""
    clock, processor = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - clock, time.process_time() - processor


def speed(study: Study, rounds: int) -> None:
    trained = {name: training.train(study, SYSTEM, name, max_epochs=0) for name in TARGETS}
    published = trained["published"]
    weights = study.network(published.network).read_bytes()
    reference, cases = (
        Straightforward(published.fitted, weights),
        case_table(study, SYSTEM, "C", Material.READS),
    )
    expected = {}

    def one_at_a_time() -> None:
        torch.set_num_threads(cpu_count())
        for subject in model_inputs.subjects(study, cases):
            expected[subject.case_pk] = reference(subject.crop())[0]

    def forget(model: StoredModel) -> None:
        shutil.rmtree(model_files.feature_cache(study, model.network), ignore_errors=True)
        with study.write() as session:
            session.execute(delete(PredictionRow).filter_by(model_id=model.id))

    seconds = defaultdict(list)
    for _ in range(rounds + 1):
        seconds[REFERENCE].append(timed(one_at_a_time))
        for name, model in trained.items():
            forget(model)
            seconds[name].append(timed(partial(scoring.predict, study, SYSTEM, "C", model=model)))

    load = os.getloadavg()[0]
    print(f"{len(cases)} cases, median of {rounds}, {cpu_count()} cores, load {load:.1f}")
    rates = {
        name: len(cases) / statistics.median(clock for clock, _ in times[1:])
        for name, times in seconds.items()
    }
    for name, rate in rates.items():
        cost = 1000 * statistics.median(used for _, used in seconds[name][1:]) / len(cases)
        ratio = (
            f"{rate / rates[REFERENCE]:.1f} × (target {TARGETS[name]})" if name in TARGETS else ""
        )
        print(f"{name:16} {rate:5.1f} cases a second, {cost:4.0f} ms of processor each  {ratio}")
    found = case_table(study, SYSTEM, "C", model=published)[list(CATEGORIES)]
    gap = np.abs(found.loc[list(expected)].to_numpy() - np.array(list(expected.values()))).max()
    print(f"Largest difference in a NICE score: {gap:.1e} (target 0.001)")


def repeats(study: Study) -> None:
    training.train(study, SYSTEM)
    case_id = case_table(study, SYSTEM, "B", Material.CASE_IDS)["name"].iloc[0]
    add_grades(
        study, pd.DataFrame([{"case_id": case_id} | dict.fromkeys(CATEGORIES, 3)]), "reader-2"
    )
    seconds, _ = timed(partial(training.train, study, SYSTEM))
    print(f"Training again after one new read: {seconds:.1f} s")
    scoring.predict(study, SYSTEM)
    with study.write() as session:
        case = session.scalars(select(Case).order_by(-Case.id).limit(1)).one()
        case.box = case.box and case.box._replace(width=case.box.width - 1)
    again = scoring.predict(study, SYSTEM)
    print(f"After one box changed: {again.scored} scored, {again.unchanged} left as they were")


def memory(scratch: Path) -> None:
    for count in (500, 2000):
        study = generate(scratch / str(count), {"A": count, "B": 60}, (320, 240))
        command = [*harness.NICEAI, "--workspace", str(study.folder), "train"]
        print(f"Peak memory of training with {count:,} in A: {peak_mb(command):.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=96)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--memory", action="store_true", help="also train on two sizes of A")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        study = generate(Path(scratch), {"A": 16, "B": 32, "C": options.cases}, (1280, 960))
        speed(study, options.rounds)
        repeats(study)
        if options.memory:
            memory(Path(scratch))


if __name__ == "__main__":
    main()
