"""Synthetic inputs with the published study's shape: 7,608 lesions, 540 of them read three times.

A graded lesion also has a white-light view, one in ten has a second view in narrow-band light, and
one in fifty is filmed. Some further frames have no boxes yet.
"""

from collections.abc import Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import astuple
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from niceai.box import Box
from niceai.imaging.clip_files import encode_clip
from niceai.imaging.synthetic import Frame, Look, draw_clip, draw_frame, typical_look
from niceai.nice import CATEGORIES

UNBOXED = "Unboxed"
SIZES = {"A": 7068, "B": 240, "C": 300, UNBOXED: 100}
LARGE_PANEL = tuple(f"reader-{number}" for number in range(1, 21))
READERS = LARGE_PANEL[:3]
FRAME = (1280, 1024)
_ENLARGED = 2
"""Frames are drawn smaller by this factor, which is four times quicker."""
_WHITE_LIGHT = np.array([1.3, 0.85, 0.85])

Row = dict[str, Any]


def write(folder: Path, sizes: Mapping[str, int] = SIZES, seed: int = 0) -> None:
    """The frames, `cases.csv`, `grades.csv`, and `panel.csv` with the reads of further readers."""
    (folder / "frames").mkdir(parents=True, exist_ok=True)
    datasets = [name for name, size in sizes.items() for _ in range(size)]
    jobs = [(folder, name, seed * 10**6 + number) for number, name in enumerate(datasets)]
    with ProcessPoolExecutor() as pool:
        lesions = list(pool.map(_lesion, jobs, chunksize=20))
    cases = pd.DataFrame([case for cases, _ in lesions for case in cases], dtype=object)
    cases.to_csv(folder / "cases.csv", index=False)
    reads = pd.DataFrame([read for _, reads in lesions for read in reads], dtype=object)
    usual = reads["reader"].isin(READERS)
    reads[usual].to_csv(folder / "grades.csv", index=False)
    reads[~usual].to_csv(folder / "panel.csv", index=False)


def _lesion(job: tuple[Path, str, int]) -> tuple[list[Row], list[Row]]:
    """Its cases, and their reads."""
    folder, dataset, number = job
    chance = np.random.default_rng(number)
    adenoma = bool(chance.random() < (0.78 if dataset == "A" else 0.52))
    look = typical_look(adenoma=adenoma, seed=number)
    lesion = {
        "dataset": dataset,
        "patient_id": f"{dataset}-{number // 2}",
        "lesion_id": number % 2 + 1,
        "centre": f"Centre {number // 2 % 3 + 1}",
        "histology": "adenoma" if adenoma else "hyperplastic",
        "size_mm": chance.integers(2, 12),
        "location": chance.choice(["ascending", "transverse", "sigmoid", "rectum"]),
        "morphology": chance.choice(["Is", "Isp", "IIa"]),
        "exam_date": date(2025, 1, 1) + timedelta(number // 2 % 365),
    }
    graded = dataset not in ("A", UNBOXED)
    lights = ["NBI", *(["WL"] if graded else []), *(["NBI"] if graded and number % 10 == 0 else [])]
    cases, reads = [], []
    for view, light in enumerate(lights):
        name = f"synthetic-{number}-{view}"
        frame = _frame(look, 3 * number + view, light)
        filmed = graded and view == 0 and number % 50 == 0
        image = f"frames/{name}.{'mp4' if filmed else 'jpg'}"
        if filmed:
            (folder / image).write_bytes(encode_clip(draw_clip(frame, 100), 25))
        else:
            Image.fromarray(frame.pixels).save(folder / image)
        case = {"case_id": name, "frame": "0" if filmed else ""}
        case |= {} if dataset == UNBOXED else frame.box._asdict()
        cases.append(case | lesion | {"image": image, "light": light})
        if graded and light == "NBI":
            reads += [case | read for read in _reads(look, chance)]
    return cases, reads


def _frame(look: Look, seed: int, light: str) -> Frame:
    small = draw_frame(look, seed=seed, size=(FRAME[0] // _ENLARGED, FRAME[1] // _ENLARGED))
    pixels = small.pixels
    if light == "WL":
        pixels = (pixels * _WHITE_LIGHT).clip(0, 255).astype(np.uint8)
    enlarged = Image.fromarray(pixels).resize(FRAME, Image.Resampling.BILINEAR)
    return Frame(np.asarray(enlarged), (Box(*(_ENLARGED * side for side in small.box)),))


def _reads(look: Look, chance: np.random.Generator) -> Iterator[Row]:
    for reader in LARGE_PANEL:
        grades = np.clip(np.round(chance.normal(astuple(look), 0.6)), 1, 5).astype(int)
        lean = grades[1] + grades[3] - grades[0] - grades[2]
        yield dict(zip(CATEGORIES, grades, strict=True)) | {
            "reader": reader,
            "diagnosis": "adenoma" if lean > 0 else "hyperplastic",
            "high_confidence": abs(lean) > 3,
        }
