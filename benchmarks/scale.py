"""Time every command and every page on a generated study: `make bench`.

Each page is also given as a ratio to the Password page of the same run, which is all frame and
no work, and each command as a ratio to `niceai user list`, which only opens the workspace.
"""

import argparse
import os
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

import psutil
from playwright.sync_api import Page, sync_playwright

from benchmarks import generated_study, harness
from benchmarks.memory import peak_mb
from benchmarks.reading_room import ReadingRoom
from niceai.box import Box
from niceai.study import accounts
from niceai.study.actor import SYSTEM, Role
from niceai.study.workspace import open_study
from niceai.web.navigation import SCREENS, Screen

PASSWORD = "only-for-a-benchmark"
MB = 1e6

# From the click until the page has run, and has stayed fully drawn for 300 ms.
_TIME_CLICK = """link => new Promise(done => {
    const app = document.querySelector('[data-test-script-state]');
    const busy = () => app.dataset.testScriptState !== 'notRunning'
        || document.querySelector('[data-testid="stSkeleton"], [data-stale="true"]');
    let started = false, drawn = null;
    new MutationObserver(() => { started = true; })
        .observe(app, {attributeFilter: ['data-test-script-state']});
    const start = performance.now();
    link.click();
    (function watch() {
        drawn = started && !busy() ? drawn ?? performance.now() : null;
        if (drawn && performance.now() - drawn > 300) done((drawn - start) / 1000);
        else requestAnimationFrame(watch);
    })();
})"""


def run(workspace: Path, *words: object) -> tuple[float, float]:
    """Seconds, and the peak memory in MB."""
    command = [*harness.NICEAI, "--workspace", str(workspace), *map(str, words)]
    start = time.perf_counter()
    peak = peak_mb(command)
    return time.perf_counter() - start, peak


def time_commands(folder: Path, seed: int) -> None:
    workspace, out = folder / "workspace", folder / "out"
    out.mkdir()
    with closing(open_study(workspace)) as study:
        accounts.add(study, SYSTEM, "coordinator", Role.COORDINATOR, PASSWORD)
        accounts.add(study, SYSTEM, "newcomer", Role.READER, PASSWORD)
    base = min(run(workspace, "user", "list")[0] for _ in range(3))
    exports = ("cases", "grades", "consensus", "predictions", "features", "audit")
    commands: list[tuple[object, ...]] = [
        ("--help",),
        ("user", "list"),
        ("import", "cases", folder / "cases.csv"),
        ("import", "grades", folder / "grades.csv"),
        ("dataset", "assign", "A", "newcomer"),
        ("dataset", "phase", "B", "open"),
        ("dataset", "phase", "C", "open"),
        ("dataset", "approve", "C"),
        ("dataset", "list"),
        ("agreement",),
        ("train",),
        ("predict", "--dataset", "B"),
        ("predict", "--dataset", "C"),
        ("evaluate",),
        ("explain", f"synthetic-{seed * 10**6 + len(list(folder.glob('frames/*'))) - 1}"),
        *(("export", what, "--out", out / f"{what}.csv") for what in exports),
        ("export", "coco", "--dataset", "C", "--out", out / "coco.zip"),
        ("export", "images", "--dataset", "C", "--out", out / "images.zip"),
        ("report", "--out", out / "report.html"),
        ("check",),
        ("backup", out / "study.zip"),
        ("--workspace", out / "restored", "restore", out / "study.zip"),
    ]
    print(f"\n{'Command':<36}{'Seconds':>9}{'Ratio':>8}{'Peak MB':>9}")
    for words in commands:
        seconds, peak = run(workspace, *words)
        name = " ".join(
            w for w in words if isinstance(w, str) and w not in ("--out", "--workspace")
        )
        print(f"{name:<36}{seconds:9.2f}{seconds / base:8.1f}{peak:9.0f}", flush=True)


def open_screen(page: Page, screen: Screen) -> float:
    if screen.section:
        menu = "coordinator" if screen.section == "Account" else screen.section
        page.get_by_test_id("stTopNavSection").filter(has_text=menu).last.click()
    link = page.get_by_role("menuitem" if screen.section else "link", name=screen.title, exact=True)
    seconds = float(link.evaluate(_TIME_CLICK))
    if page.get_by_test_id("stException").count():
        raise SystemExit(f"The {screen.title} page failed.")
    return seconds


def time_pages(workspace: Path) -> None:
    start = time.perf_counter()
    with harness.Server(workspace) as server, sync_playwright() as playwright:
        print(f"\nSign-in page after a start: {time.perf_counter() - start:.2f} s")
        browser = harness.launch(playwright)
        reader = browser.new_page()
        harness.sign_in(reader, server.url, "newcomer", PASSWORD)
        start = time.perf_counter()
        room = ReadingRoom(reader)
        room.painted()
        print(f"A reader's first image after signing in: {time.perf_counter() - start:.2f} s")
        for _ in range(30):
            room.grade((1, 5, 2, 4, 3, 3), Box(60, 50, 90, 80))
        room.wait_until_saved()
        memory = psutil.Process(server.process.pid).memory_info().rss / MB
        print(f"The server's memory after 30 reads: {memory:.0f} MB")
        reader.close()

        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(30_000)
        harness.sign_in(page, server.url, "coordinator", PASSWORD)
        harness.settle(page)
        page.wait_for_timeout(2000)  # As long as a person takes to choose a page.
        open_screen(page, SCREENS[-1])
        rounds = [{screen: open_screen(page, screen) for screen in SCREENS} for _ in range(4)]
    again = {screen: statistics.median(each[screen] for each in rounds[1:]) for screen in SCREENS}
    print(f"\n{'Page':<24}{'First visit':>12}{'Again':>8}{'Ratio':>8}")
    for screen, seconds in again.items():
        ratio = seconds / again[SCREENS[-1]]
        print(f"{screen.title:<24}{rounds[0][screen]:12.2f}{seconds:8.2f}{ratio:8.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, nargs="+", default=[1, 10], help="the study's size")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder; with a study in it, time pages only")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for times in options.times:
            folder = (options.keep or Path(scratch)) / f"times-{times}"
            print(f"\n=== {times * sum(generated_study.SIZES.values()):,} synthetic cases ===")
            if not (folder / "cases.csv").exists():
                generated_study.write(folder, times, options.seed)
            if not (folder / "workspace").exists():
                time_commands(folder, options.seed)
            time_pages(folder / "workspace")
    print(f"\n{os.cpu_count()} cores; load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
