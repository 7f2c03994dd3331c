"""How soon the members' browsers show what the chair's does.

    python -m benchmarks.following FOLDER_OF_FRAMES [--postgres URL]

A chair and two members each have a Chromium profile. For each of the chair's actions, every
browser notes the frame after the first one that shows its effect. A member's delay is counted from
the chair's own screen; for the pointer, which the chair sees at once, from the mouse's event. With
--postgres, which names an empty database, the members are on a second server. All is on one
machine, so add the network's own delay.
"""

import argparse
import os
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks import harness
from niceai.imaging.decode import IMAGE_SUFFIXES
from niceai.nice import CATEGORIES
from niceai.study import accounts, audit_log, datasets, settings
from niceai.study.actor import SYSTEM, Role
from niceai.study.blinding import Phase
from niceai.study.importing.cases import CaseOptions, import_cases
from niceai.study.importing.grades import import_grades
from niceai.study.importing.upload import Upload
from niceai.study.reading import assignments
from niceai.study.unchecked import lettering_check
from niceai.study.workspace import DATABASE_SETTING, Study, open_study

PANEL = ("chair", "member-1", "member-2")
PASSWORD = "for the benchmark"
TARGET_MS = 500

_SHOWN = {
    "case": "screen.dataset.painted",
    "zoom": "screen.querySelector('[data-key=z]').ariaPressed",
    "draft": "screen.querySelector('.plan').textContent.match(/agreed \\d/)?.[0]",
    "pointer": "screen.querySelector('.marker').getAttribute('cx')",
}
_WATCH = """screen => {
    const shown = () => %s, before = shown();
    window.shownAt = null;
    screen.addEventListener("pointermove", () => (window.shownAt = Date.now()), { once: true });
    const painted = () => (window.shownAt = Date.now());
    const look = () => requestAnimationFrame(shown() && shown() !== before ? painted : look);
    requestAnimationFrame(look);
}"""


def prepare(study: Study, frames: Sequence[Path]) -> None:
    """Every case is disputed."""
    files = {f"{number}{frame.suffix}": frame.read_bytes() for number, frame in enumerate(frames)}
    listed = ["case_id,image", *(f"case-{n},{name}" for n, name in enumerate(files))]
    upload = Upload.of_files(files | {"cases.csv": "\n".join(listed).encode()})
    import_cases(study, SYSTEM, upload, CaseOptions("C"))
    lettering_check.mark_as_drawn(study)  # Or the server would be busy with that.
    rows = [f"case_id,reader,{','.join(CATEGORIES)},x,y,width,height"]
    for grade, name in enumerate(PANEL, 1):
        accounts.add(study, SYSTEM, name, Role.READER, PASSWORD)
        rows += [f"case-{n},{name},{grade},5,2,4,3,3,100,100,150,150" for n in range(len(frames))]
    settings.change(study, SYSTEM, repeat_share=0)  # Or the readers would have cases left.
    assignments.assign(study, SYSTEM, "C", PANEL)
    import_grades(study, SYSTEM, "\n".join(rows).encode(), "grades.csv")
    datasets.set_phase(study, SYSTEM, "C", Phase.ADJUDICATING)


def attend(browser: Browser, url: str, name: str, *buttons: str) -> Page:
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.set_default_timeout(120_000)
    harness.sign_in(page, url, name, PASSWORD)
    harness.visit(page, f"{url}/meeting")
    for button in buttons:
        page.get_by_role("button", name=button, exact=True).click()
    page.get_by_role("dialog").wait_for(state="detached")
    return page


def delays(pages: Sequence[Page], what: str, act: Callable[[], None]) -> list[float]:
    for page in pages:
        page.locator('.screen[data-ready="true"]').evaluate(_WATCH % _SHOWN[what])
    act()
    chair, *members = (
        page.wait_for_function("() => window.shownAt").json_value() for page in pages
    )
    return [member - chair for member in members]


def hold_meeting(pages: Sequence[Page], cases: int) -> dict[str, list[float]]:
    chair = pages[0]
    for page in pages:
        page.locator(".attendance", has_text=", ".join(PANEL[1:])).wait_for()
        page.locator(".plan", has_text="agreed").wait_for()
    taken: dict[str, list[float]] = defaultdict(list)
    for number in range(cases):
        actions: dict[str, Callable[[], None]] = {
            "zoom": partial(chair.keyboard.press, "z"),
            "pointer": partial(chair.mouse.move, 200 + 7 * number, 400),
            "draft": partial(chair.keyboard.press, "4"),
            "case": partial(chair.keyboard.press, "Enter"),
        }
        for what, act in actions.items():
            chair.wait_for_timeout(200)
            taken[what] += delays(pages, what, act)
    return taken


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("frames", type=Path)
    parser.add_argument("--postgres", metavar="URL")
    parser.add_argument("--cases", type=int, default=20)
    options = parser.parse_args()
    frames = sorted(f for f in options.frames.iterdir() if f.suffix.lower() in IMAGE_SUFFIXES)
    if len(frames) <= options.cases:
        parser.error(f"{options.frames} must hold {options.cases + 1} images.")

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if options.postgres:
            (folder / DATABASE_SETTING).write_text(options.postgres)
        study = stack.enter_context(closing(open_study(folder)))
        prepare(study, frames[: options.cases + 1])
        near = stack.enter_context(harness.Server(folder))
        far = stack.enter_context(harness.Server(folder)) if options.postgres else near
        browser = harness.launch(stack.enter_context(sync_playwright()))
        pages = [attend(browser, near.url, PANEL[0], "Start the meeting", "Record these people")]
        pages += [attend(browser, far.url, name, "Join the meeting", "Join") for name in PANEL[1:]]
        before = len(audit_log.search(study, SYSTEM))
        taken = hold_meeting(pages, options.cases)
        logged = len(audit_log.search(study, SYSTEM)) - before

    print(f"A member's delay ({options.cases} cases, load average {os.getloadavg()[0]:.1f})")
    for what, times in taken.items():
        median, p95 = np.percentile(times, [50, 95])
        verdict = "met" if p95 <= TARGET_MS else "MISSED"
        print(f"  {what:8} {median:4.0f} ms (p95 {p95:4.0f})   target {TARGET_MS} ms: {verdict}")
    print(f"The audit log grew by {logged} entries, for {options.cases} decisions.")


if __name__ == "__main__":
    main()
