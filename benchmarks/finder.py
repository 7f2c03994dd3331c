"""How well and how fast the polyp finder works: `python -m benchmarks.finder DATA [FRAMES ...]`.

DATA holds neopolyp/ and cvc/, each with a cases.csv. For each number of FRAMES (100 by default), a
finder learns from that many frames of NeoPolyp's A, drawn at random. It is tested on the frames of
B and C, which are of other patients, and on CVC-ColonDB. Times include reading and cleaning each
frame, and the baseline is timm's own network, with no finder, over the same frames.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
import torch

from niceai.batches import in_batches
from niceai.box import BOX_COLUMNS, Box
from niceai.imaging.clean import clean
from niceai.imaging.decode import Pixels, decode
from niceai.model import network
from niceai.model.device import DEVICE
from niceai.model.finder import fitting, windows
from niceai.model.finder.finding import Backbone, Finder
from niceai.model.finder.fitting import TrainingFrame
from niceai.model.finder.found import Sighting
from niceai.model.recipes import DEFAULT

T = TypeVar("T")
_FOR_BASELINE = 48


def frames_of(folder: Path, *datasets: str) -> dict[str, TrainingFrame]:
    """By file name."""
    cases = pd.read_csv(folder / "cases.csv").query("dataset in @datasets")
    return {
        Path(str(name)).name: TrainingFrame(
            partial(_read, folder / str(name)),
            [Box(*box) for box in rows[list(BOX_COLUMNS)].to_numpy().tolist()],
        )
        for name, rows in cases.groupby("image")
    }


def drawn(frames: dict[str, TrainingFrame], count: int, seed: int) -> dict[str, TrainingFrame]:
    """A smaller count gives the first frames of a larger one."""
    names = np.random.default_rng(seed).permutation(list(frames))[:count].tolist()
    return {name: frames[name] for name in names}


def search(finder: Finder, frames: Sequence[TrainingFrame]) -> list[Sighting]:
    return list(in_batches(lambda batch: finder([each.pixels() for each in batch]), frames, 4))


def accuracy(frames: Sequence[TrainingFrame], seen: Sequence[Sighting]) -> dict[str, float]:
    """A box is right at an IoU of 0.5 with a polyp of its frame. Seeing none counts as IoU 0."""
    pairs = list(zip(frames, seen, strict=True))
    fits = [[max(map(box.iou, f.polyps)) for box, _ in s.polyps] for f, s in pairs]
    top = np.array([each[0] if each else 0.0 for each in fits])
    sure = np.array([each.sure for each in seen])
    found = [any(box.iou(p) >= 0.5 for box, _ in s.polyps) for f, s in pairs for p in f.polyps]
    return {
        "frames": len(top),
        "top box right": np.mean(top >= 0.5),
        "median IoU": np.median(top),
        "none seen": np.mean([not each for each in fits]),
        "polyps found": np.mean(found),
        "boxes right": np.mean([fit >= 0.5 for each in fits for fit in each]),
        "sure": sure.mean(),
        "sure and right": np.mean(top[sure] >= 0.5) if sure.any() else np.nan,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("frames", type=int, nargs="*", default=[100])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--effort", type=float, default=1.0, help="Under 1 for a trial run.")
    parser.add_argument("--most", type=int, help="Test on only so many frames of each set.")
    options = parser.parse_args()
    offered = frames_of(options.data / "neopolyp", "A")
    tests = {
        name: list(frames.values())[: options.most]
        for name, frames in (
            ("NeoPolyp B and C", frames_of(options.data / "neopolyp", "B", "C")),
            ("CVC-ColonDB", frames_of(options.data / "cvc", "CVC")),
        )
    }
    backbone = Backbone(network.to_bytes(network.backbone(DEFAULT), DEFAULT))
    baseline = _baseline(tests["NeoPolyp B and C"][:_FOR_BASELINE])
    print(f"On {DEVICE}, in float32. The network alone: {baseline:.1f} frames a second.")
    for count in options.frames:
        chosen = dict(enumerate(drawn(offered, count, options.seed).values()))
        learn = partial(fitting.fit, backbone, chosen, seed=options.seed, effort=options.effort)
        (heads, _), seconds = _timed(learn)
        print(f"\nFrom {len(chosen)} frames: learnt in {seconds:.0f} s.")
        results = {}
        for name, frames in tests.items():
            seen, seconds = _timed(partial(search, Finder(backbone, heads), frames))
            rate = len(frames) / seconds
            speed = {"frames a second": rate, "times the network alone": rate / baseline}
            results[name] = accuracy(frames, seen) | speed
        print(pd.DataFrame(results).round(3), flush=True)


def _read(file: Path) -> Pixels:
    return clean(decode(file.read_bytes(), file.name))


def _timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def _baseline(frames: Sequence[TrainingFrame]) -> float:
    """Frames a second through the same blocks at the size of the finder's wide window."""
    net = network.pretrained(DEFAULT.backbone, img_size=windows.WIDE).eval().to(DEVICE)

    @torch.inference_mode()
    def run(batch: list[TrainingFrame]) -> list[None]:
        torch.set_num_threads(1)
        pictures = torch.cat([network.as_input(f.pixels()[None], windows.WIDE) for f in batch])
        layers = list(DEFAULT.layers)
        net.forward_intermediates(
            pictures.to(DEVICE), layers, stop_early=True, intermediates_only=True
        )[-1].cpu()
        return []

    return len(frames) / _timed(lambda: list(in_batches(run, frames, 4)))[1]


if __name__ == "__main__":
    main()
