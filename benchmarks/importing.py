"""Import rate beside Label Studio's, and memory against the number of images.

    python -m benchmarks.importing FOLDER_OF_FRAMES [--label-studio http://127.0.0.1:8210]

Both are timed warm, in turns, on the same files. Label Studio gets them through its API on
loopback, and stores them unopened. niceAI reads them from their folder, decodes each and waits for
the disk: "call" is that alone, as in a running server, and "command" adds the start of Python.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from benchmarks import harness
from benchmarks.label_studio import LabelStudio
from benchmarks.memory import peak_mb
from niceai.study.actor import SYSTEM
from niceai.study.importing.cases import import_cases
from niceai.study.importing.upload import Upload
from niceai.study.workspace import open_study

AN_UPLOAD = 100
"""The most files that Label Studio takes at once."""


def label_studio(client: LabelStudio, frames: list[Path]) -> float:
    project = client.new_project()
    batches = [frames[i : i + AN_UPLOAD] for i in range(0, len(frames), AN_UPLOAD)]
    start = time.perf_counter()
    for batch in batches:
        client.import_images(project, batch)
    seconds = time.perf_counter() - start
    assert client.api("GET", f"/api/projects/{project}/")["task_number"] == len(frames)
    client.delete_project(project)
    return seconds


def call(folder: Path) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        study = open_study(Path(scratch))
        start = time.perf_counter()
        outcome = import_cases(study, SYSTEM, Upload.of_path(folder))
        seconds = time.perf_counter() - start
        study.close()
    assert len(outcome.cases) == len(list(folder.iterdir()))
    return seconds


def command(folder: Path) -> tuple[float, float]:
    """Seconds, and the most memory held in MB."""
    with tempfile.TemporaryDirectory() as scratch:
        open_study(Path(scratch)).close()
        start = time.perf_counter()
        arguments = ["--workspace", scratch, "import", "cases", str(folder)]
        peak = peak_mb([*harness.NICEAI, *arguments])
        return time.perf_counter() - start, peak


def memory(frames: list[Path], count: int) -> float:
    """Bytes after a JPEG's end make it another file with the same picture."""
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(count):
            frame = frames[number % len(frames)]
            path = Path(scratch, f"{number}{frame.suffix}")
            path.write_bytes(frame.read_bytes() + str(number).encode())
        return command(Path(scratch))[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--label-studio", metavar="URL")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    frames = sorted(options.folder.iterdir())
    runs: dict[str, Callable[[], float]] = {
        "niceAI, call": lambda: call(options.folder),
        "niceAI, command": lambda: command(options.folder)[0],
    }
    if options.label_studio:
        client = LabelStudio(options.label_studio)
        runs["Label Studio"] = lambda: label_studio(client, frames)
    seconds = defaultdict(list)
    for _ in range(options.rounds + 1):
        for name, run in runs.items():
            seconds[name].append(run())
    rates = {name: len(frames) / statistics.median(times[1:]) for name, times in seconds.items()}
    print(f"{len(frames)} frames, median of {options.rounds}, load {os.getloadavg()[0]:.1f}")
    for name, rate in rates.items():
        ratio = f"  {rate / rates['Label Studio']:.2f} ×" if options.label_studio else ""
        print(f"{name:16} {rate:6.0f} images a second{ratio}")
    for count in (500, 5000):
        print(f"Peak memory for {count:,} images: {memory(frames, count):.0f} MB")


if __name__ == "__main__":
    main()
