"""Synthetic inputs with the published study's shape: 7,608 cases, 540 of them read three times."""

from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from niceai.imaging.synthetic import draw_frame, typical_look
from niceai.nice import CATEGORIES

SIZES = {"A": 7068, "B": 240, "C": 300}
READERS = ("reader-1", "reader-2", "reader-3")
FRAME = (256, 192)
"""Small, so that ten times the study can be drawn in minutes. Pages depend on rows, not pixels."""


def write(folder: Path, times: int, seed: int, sizes: Mapping[str, int] = SIZES) -> None:
    """`cases.csv`, `grades.csv` and the frames."""
    (folder / "frames").mkdir(parents=True, exist_ok=True)
    datasets = [name for name, size in sizes.items() for _ in range(size * times)]
    jobs = [(folder, name, seed * 10**6 + number) for number, name in enumerate(datasets)]
    with ProcessPoolExecutor() as pool:
        drawn = list(pool.map(_draw, jobs, chunksize=100))
    pd.DataFrame([case for case, _ in drawn]).to_csv(folder / "cases.csv", index=False)
    reads = pd.DataFrame([read for _, reads in drawn for read in reads])
    reads.to_csv(folder / "grades.csv", index=False)


def _draw(job: tuple[Path, str, int]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    folder, dataset, number = job
    chance = np.random.default_rng(number)
    adenoma = bool(chance.random() < (0.78 if dataset == "A" else 0.52))
    look = typical_look(adenoma=adenoma, seed=number)
    frame = draw_frame(look, seed=number, size=FRAME)
    Image.fromarray(frame.pixels).save(folder / "frames" / f"{number}.jpg", quality=90)
    named = {"case_id": f"synthetic-{number}", **frame.box._asdict()}
    case = named | {
        "image": f"frames/{number}.jpg",
        "dataset": dataset,
        "patient_id": f"{dataset}-{number // 2}",
        "histology": "adenoma" if adenoma else "hyperplastic",
        "size_mm": chance.integers(2, 12),
        "location": chance.choice(["ascending", "transverse", "sigmoid", "rectum"]),
        "morphology": chance.choice(["Is", "Isp", "IIa"]),
        "light": "NBI",
        "exam_date": date(2025, 1, 1) + timedelta(number // 2 % 365),
    }
    hidden = np.array([getattr(look, category) for category in CATEGORIES])
    reads = [
        named | {"reader": reader} | dict(zip(CATEGORIES, grades, strict=True))
        for reader in (READERS if dataset != "A" else ())
        for grades in [np.clip(np.round(chance.normal(hidden, 0.6)), 1, 5).astype(int)]
    ]
    return case, reads
