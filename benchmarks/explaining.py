"""In Chromium: a key press to the next stored case, and a drawn box to an upload's explanation."""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, sync_playwright

from benchmarks import generated_study, harness
from niceai.imaging.decode import encode
from niceai.imaging.synthetic import Look, draw_frame
from niceai.study import accounts, datasets
from niceai.study.actor import SYSTEM, Role
from niceai.study.blinding import Phase
from niceai.study.importing.cases import import_cases
from niceai.study.importing.grades import import_grades
from niceai.study.importing.upload import Upload
from niceai.study.modelling import scoring, training
from niceai.study.unchecked import lettering_check
from niceai.study.workspace import open_study

USER, PASSWORD = "coordinator", "a benchmark password"
_PAINTED = """async (before) => {
    const image = () => document.querySelector('.why-image');
    const frame = () => new Promise(requestAnimationFrame);
    while (!image() || image().src === before || !document.querySelector('.why-card'))
        await frame();
    await image().decode();
    await frame();
}"""


def build(folder: Path, data: Path) -> None:
    study, grades = open_study(folder), next(data.glob("grades*.csv"))
    import_cases(study, SYSTEM, Upload.of_path(data / "cases.csv"))
    lettering_check.mark_as_drawn(study)  # Or the server would be busy with that.
    import_grades(study, SYSTEM, grades, grades.name)
    training.train(study, SYSTEM)
    for dataset in ("B", "C"):
        scoring.predict(study, SYSTEM, dataset)
        datasets.set_phase(study, SYSTEM, dataset, Phase.OPEN)
    accounts.add(study, SYSTEM, USER, Role.COORDINATOR, PASSWORD)


def timed(page: Page, action: Callable[[], None]) -> float:
    """Until the new picture is painted and the whole page has been drawn."""
    before = page.evaluate_handle("document.querySelector('.why-image')?.src ?? ''")
    start = time.perf_counter()
    action()
    page.evaluate(_PAINTED, before)
    harness.settle(page)
    return time.perf_counter() - start


def next_cases(page: Page, url: str, count: int) -> list[float]:
    harness.visit(page, f"{url}/compare")
    seconds = []
    for _ in range(count):
        # Two polyps can share a frame, so the old picture is taken away.
        page.evaluate("document.querySelector('.why-image').remove()")
        seconds.append(timed(page, lambda: page.keyboard.press("ArrowRight")))
    return seconds


def uploads(page: Page, url: str, count: int) -> list[float]:
    harness.visit(page, f"{url}/try_image")
    pixels = draw_frame(Look(1, 4, 1, 4, 1, 4), seed=0, size=(1280, 960)).pixels
    page.locator("input[type=file]").set_input_files(
        {"name": "frame.jpg", "mimeType": "image/jpeg", "buffer": encode(pixels)}
    )
    seconds = []
    for number in range(1 + count):
        canvas = page.locator("canvas.upper-canvas")
        canvas.wait_for()
        harness.settle(page)
        canvas.hover(position={"x": 300 + number, "y": 180})
        page.mouse.down()
        canvas.hover(position={"x": 600, "y": 440})
        seconds.append(timed(page, page.mouse.up))
        page.get_by_role("button", name="Draw another box").click()
        page.locator(".why-image").wait_for(state="detached")
    return seconds[1:]  # The first loads the model.


def measure(workspace: Path, count: int) -> None:
    with harness.Server(workspace) as server, sync_playwright() as playwright:
        page = harness.launch(playwright).new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(180_000)
        harness.sign_in(page, server.url, USER, PASSWORD)
        for name, target, seconds in (
            ("Next stored case", 0.5, next_cases(page, server.url, count)),
            ("Box drawn to explanation", 1.0, uploads(page, server.url, max(1, count // 4))),
        ):
            print(
                f"{name}: median {np.median(seconds):.2f} s, slowest {max(seconds):.2f} s, "
                f"n = {len(seconds)} (target: under {target} s)"
            )
    print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder with cases.csv and grades*.csv")
    parser.add_argument("--cases", type=int, default=20)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        data = options.data or Path(scratch, "data")
        if options.data is None:
            generated_study.write(data, {"B": 240, "C": 300})
        build(Path(scratch, "study"), data)
        measure(Path(scratch, "study"), options.cases)


if __name__ == "__main__":
    main()
