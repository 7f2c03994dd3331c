"""Enter to the next image, and to the server's acknowledgement, beside Label Studio.

    python -m benchmarks.reading FOLDER_OF_FRAMES [--label-studio http://127.0.0.1:8210]

One reader works each product in Chromium, in turns. Both times are taken in the page, from the
key event: to the frame after the first one that shows another image, and to the end of the
response that saves the read. Every grade is then checked against what the server holds.

With "ten readers", nine more make a browser's requests, each finishing a case every three seconds.
They have no browsers, which would be on their own machines. With "a model trains", the published
recipe trains in the served study as the model page starts it, during both products' turns.
"""

import argparse
import os
import random
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, sync_playwright

from benchmarks import generated_study, harness
from benchmarks.reading_products import PASSWORD, NiceAI, Peer, Product
from niceai.imaging.decode import IMAGE_SUFFIXES
from niceai.study import accounts, jobs, settings
from niceai.study.actor import SYSTEM, Role
from niceai.study.importing.cases import CaseOptions, import_cases
from niceai.study.importing.grades import import_grades
from niceai.study.importing.upload import Upload
from niceai.study.modelling import runs
from niceai.study.reading import assignments
from niceai.study.unchecked import lettering_check
from niceai.study.workspace import Study, open_study

READERS = [f"bench-{number}" for number in range(1, 11)]
COLLEAGUES_PACE = 3.0
LOOKING_MS = 300
TURNS = 2
TARGETS = {"painted": 1 / 15, "acknowledged": 0.5}

_PROBE = """(shown, saves) => {
    let times, pressed;
    new PerformanceObserver(list => {
        for (const { name, startTime, responseEnd } of list.getEntries()) {
            if (name.includes(saves) && startTime >= pressed) {
                times.acknowledged ??= responseEnd - pressed;
            }
        }
    }).observe({ type: "resource" });
    addEventListener("keydown", ({ key, timeStamp }) => {
        if (key !== "Enter") return;
        [pressed, times] = [timeStamp, (window.times = {})];
        const before = shown();
        const painted = () => (times.painted = performance.now() - pressed);
        const look = () => requestAnimationFrame((shown() ?? before) === before ? look : painted);
        requestAnimationFrame(look);
    }, true);
}"""


class Reader:
    def __init__(self, browser: Browser, product: Product) -> None:
        self.product = product
        self.page = browser.new_page(viewport={"width": 1920, "height": 1080})
        self.page.set_default_timeout(120_000)
        self.page.add_init_script(f"({_PROBE})({product.shown}, {product.saves!r})")
        self.entered: list[list[int]] = []
        self._chance = random.Random(0)
        product.open(self.page, READERS[0])

    def read(self, cases: int) -> list[dict[str, float]]:
        times = []
        for _ in range(cases):
            self.page.wait_for_timeout(LOOKING_MS)
            self.page.evaluate("() => { window.times = {}; }")
            self.entered.append([self._chance.randint(1, 5) for _ in range(6)])
            self.product.answer(self.page, self.entered[-1])
            self.page.wait_for_function("() => times.painted && times.acknowledged", polling=100)
            times.append(self.page.evaluate("() => times"))
        return times


def prepare(study: Study, frames: Sequence[Path], scratch: Path) -> None:
    """The real frames to read, and synthetic cases for a model to train on."""
    settings.change(study, SYSTEM, ask_diagnosis=False)  # The peer asks for the six grades alone.
    upload = Upload.of_files({frame.name: frame.read_bytes() for frame in frames})
    import_cases(study, SYSTEM, upload, CaseOptions(dataset="Frames"))
    for name in READERS:
        accounts.add(study, SYSTEM, name, Role.READER, PASSWORD)
    assignments.assign(study, SYSTEM, "Frames", READERS)
    generated_study.write(scratch, {"A": 300, "B": 60})
    import_cases(study, SYSTEM, Upload.of_path(scratch / "cases.csv"))
    import_grades(study, SYSTEM, scratch / "grades.csv")
    lettering_check.mark_as_drawn(study)  # Or the server would be busy with that.


@contextmanager
def reading_too(colleagues: Sequence[Callable[[], None]]) -> Iterator[None]:
    stop = threading.Event()

    def work(number: int) -> None:
        due = time.monotonic() + COLLEAGUES_PACE * number / len(colleagues)
        while not stop.wait(due - time.monotonic()):
            colleagues[number]()
            due += COLLEAGUES_PACE

    with ThreadPoolExecutor(len(colleagues)) as pool:
        working = pool.map(work, range(len(colleagues)))
        try:
            yield
        finally:
            stop.set()
        list(working)


@contextmanager
def training(study: Study) -> Iterator[None]:
    def status() -> jobs.Status:
        found = jobs.status(study, SYSTEM, runs.JOB)
        assert found
        return found

    runs.start_training(study, SYSTEM, "published", 0, None)
    try:
        while status().active and not status().done:
            time.sleep(0.2)
        yield
        assert status().active, f"Training did not last: {status()}"
    finally:
        jobs.cancel(study, SYSTEM, runs.JOB)
        while status().active:
            time.sleep(0.2)


def compare(
    title: str,
    readers: Sequence[Reader],
    cases: int,
    load: Callable[[Product], AbstractContextManager[None]] = lambda _: nullcontext(),
) -> None:
    times: list[list[dict[str, float]]] = [[] for _ in readers]
    for _ in range(TURNS):
        for reader, taken in zip(readers, times, strict=True):
            with load(reader.product):
                taken += reader.read(cases // TURNS)
    print(f"\n{title} ({len(times[0])} cases each, load average {os.getloadavg()[0]:.1f})")
    for moment, target in TARGETS.items():
        ours, theirs = (np.percentile([t[moment] for t in taken], [50, 95]) for taken in times)
        ratio = ours[0] / theirs[0]
        print(
            f"  {moment:13} niceAI {ours[0]:4.0f} ms (p95 {ours[1]:4.0f})"
            f"   Label Studio {theirs[0]:4.0f} ms (p95 {theirs[1]:4.0f})"
            f"   ratio {ratio:.3f}, target {target:.3f}: {'met' if ratio <= target else 'MISSED'}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("frames", type=Path)
    parser.add_argument("--label-studio", default="http://127.0.0.1:8210")
    parser.add_argument("--cases", type=int, default=14, help="for each product in each setting")
    options = parser.parse_args()
    needed = 3 * options.cases + 40
    frames = sorted(f for f in options.frames.iterdir() if f.suffix.lower() in IMAGE_SUFFIXES)
    if len(frames) < needed:
        parser.error(f"{options.frames} must hold {needed} images.")
    frames = frames[:needed]

    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(open_study(Path(scratch, "study"))) as study,
        closing(Peer(options.label_studio, frames, len(READERS))) as peer,
    ):
        prepare(study, frames, Path(scratch, "generated"))
        with harness.Server(study.folder) as server, sync_playwright() as playwright:
            browser = harness.launch(playwright)
            products: list[Product] = [NiceAI(server.url), peer]
            readers = [Reader(browser, product) for product in products]
            others = {p.name: [p.colleague(name) for name in READERS[1:]] for p in products}
            for reader in readers:
                reader.read(2)  # Neither is timed cold.
            compare("One reader", readers, options.cases)
            compare("Ten readers", readers, options.cases, lambda p: reading_too(others[p.name]))
            with training(study):
                compare("A model trains", readers, options.cases)
            print()
            for reader in readers:
                stored = reader.product.stored(READERS[0])
                right = sum(a == b for a, b in zip(stored, reader.entered, strict=True))
                print(f"{reader.product.name} stored {right} of {len(stored)} reads as entered.")


if __name__ == "__main__":
    main()
