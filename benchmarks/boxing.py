"""The keys, clicks and drags that boxing NeoPolyp's dataset A takes, and the wait for a sheet.

    python -m benchmarks.boxing DATA/neopolyp [--workspace FOLDER] [--click-first]

A random 100 frames of A come with their boxes, and the finder learns from them once. The others
come without. A scripted reader works through those in Chromium, and mends every box that overlaps
its polyp by less than 0.5, every polyp without a box, and every box on nothing. What the study then
holds is checked against the dataset's outlines. The reading room takes a drag and Enter for each
polyp; that a second polyp needed the coordinator as well is not counted against it.

A `--workspace` is kept as it was before the replay, so a second run skips the learning.
"""

import argparse
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import pandas as pd
from playwright.sync_api import sync_playwright

from benchmarks import finder, harness
from benchmarks.boxing_screen import BoxingScreen, faults
from niceai.box import BOX_COLUMNS, Box
from niceai.study import accounts, cases
from niceai.study.actor import SYSTEM, Role
from niceai.study.blinding import Material
from niceai.study.boxing import frames
from niceai.study.finding import learning, proposing
from niceai.study.importing.cases import import_cases
from niceai.study.importing.upload import Upload
from niceai.study.reading import assignments
from niceai.study.unchecked import lettering_check
from niceai.study.workspace import Study, open_study

FIRST_FRAMES = 100
A_FRAME_MS = 250
"""The reader's glance at each frame of a sheet, during which the next sheet is fetched."""
MOST_SHARE, LONGEST_WAIT = 0.2, 0.3
READER, PASSWORD = "scripted", "a benchmark password"

_PROBE = """root => {
    window.waits = [];
    new MutationObserver(() => {
        if (root.dataset.painted?.includes(" ")) waits.push(performance.now() - window.pressed);
    }).observe(root, { attributeFilter: ["data-painted"] });
}"""
_LAST_KEY = "addEventListener('keydown', ({ timeStamp }) => (window.pressed = timeStamp), true)"


def prepare(folder: Path, data: Path, rows: pd.DataFrame) -> None:
    boxed = finder.drawn(finder.frames_of(data, "A"), FIRST_FRAMES, seed=0)
    first = rows["image"].map(lambda image: Path(image).name in boxed)
    bare = rows[~first].drop_duplicates("image").drop(columns=list(BOX_COLUMNS))
    with tempfile.TemporaryDirectory() as sent, closing(open_study(folder)) as study:
        Path(sent, "images").mkdir()
        for image in rows["image"].unique():
            shutil.copy(data / image, Path(sent, image))
        pd.concat([rows[first], bare]).to_csv(Path(sent, "cases.csv"), index=False)
        import_cases(study, SYSTEM, Upload.of_path(Path(sent)))
        lettering_check.mark_as_drawn(study)  # Or the server would be busy with that.
        learning.learn(study, SYSTEM)
        proposing.propose(study, SYSTEM, "A")
        accounts.add(study, SYSTEM, READER, Role.READER, PASSWORD)
        assignments.assign(study, SYSTEM, "A", [READER], boxes_only=True)


@dataclass
class ScriptedReader:
    screen: BoxingScreen
    clicks_first: bool
    """Tries one click on a polyp before dragging a box round it."""
    turns: Counter[str] = field(default_factory=Counter)

    def work(self, polyps: Mapping[str, Sequence[Box]], widths: Mapping[str, int]) -> None:
        while shown := self.screen.look():
            if len(shown) == 1:
                self.turns["frames one at a time"] += 1
                self.mend(polyps[shown[0]])
            else:
                self.turns["sheets"] += 1
                self.screen.page.wait_for_timeout(A_FRAME_MS * len(shown))
                for alias in shown:
                    self.mend_on_sheet(alias, polyps[alias], widths[alias])
            self.screen.press("Enter")
        self.screen.wait_until_saved()

    def mend(self, polyps: Sequence[Box]) -> None:
        screen, clicked = self.screen, set()
        while any(found := faults(boxes := screen.boxes(), polyps)):
            wrong, missing = found
            # A new box replaces the last one, unless it is added.
            replaces = not boxes or wrong == [len(boxes) - 1]
            if missing and (replaces or not wrong):
                clicks = self.clicks_first and missing[0] not in clicked
                (screen.click_on if clicks else screen.draw)(missing[0], adds=not replaces)
                clicked.add(missing[0])
            else:
                screen.press(str(wrong[0] + 1))

    def mend_on_sheet(self, alias: str, polyps: Sequence[Box], width: int) -> None:
        """One try at each fault. A frame that is still wrong then is marked."""
        screen = self.screen
        if not any(found := faults(screen.on_sheet(alias)[0], polyps)):
            return
        self.turns["frames wrong on a sheet"] += 1
        for polyp in found[1]:
            if self.clicks_first:
                screen.right_click_on_sheet(alias, polyp, width)
            if polyp in faults(screen.on_sheet(alias)[0], polyps)[1]:
                screen.draw_on_sheet(alias, polyp, width)
        boxes, _ = screen.on_sheet(alias)
        for place in faults(boxes, polyps)[0]:
            screen.right_click_on_sheet(alias, boxes[place], width)
        boxes, marked = screen.on_sheet(alias)
        if not marked and any(faults(boxes, polyps)):
            screen.mark(alias)


def stored(study: Study) -> tuple[dict[str, str], dict[str, list[Box]]]:
    """Each case's image by its alias, and each image's boxes."""
    table = cases.table(study, SYSTEM, "A", Material.IDENTIFIERS, with_excluded=True)
    boxes = defaultdict(list)
    for name, *box in table[["file_name", *BOX_COLUMNS]].dropna().itertuples(index=False):
        boxes[name].append(Box(*map(int, box)))
    return dict(zip(table["alias"], table["file_name"], strict=True)), boxes


def run(folder: Path, rows: pd.DataFrame, clicks_first: bool) -> None:
    outlined = defaultdict(list)
    for image, *box in rows[["image", *BOX_COLUMNS]].itertuples(index=False):
        outlined[image].append(Box(*box))
    with closing(open_study(folder)) as study:
        image_of, _ = stored(study)
        widths = {frame.alias: frame.size[0] for frame in frames.queue(study, SYSTEM, "A").frames}
        polyps = {alias: outlined[image_of[alias]] for alias in widths}
        with harness.Server(folder) as server, sync_playwright() as playwright:
            page = harness.launch(playwright).new_page(viewport={"width": 1366, "height": 768})
            page.set_default_timeout(120_000)
            page.add_init_script(_LAST_KEY)
            harness.sign_in(page, server.url, READER, PASSWORD)
            screen = BoxingScreen(page).open(server.url)
            page.locator(".boxing").evaluate(_PROBE)
            reader = ScriptedReader(screen, clicks_first)
            reader.work(polyps, widths)
            waits = [ms / 1000 for ms in page.evaluate("waits")]
        _, boxes = stored(study)
        assert not any(any(faults(boxes[image_of[a]], polyps[a])) for a in polyps)

    before, now = 2 * sum(map(len, polyps.values())), screen.actions.total()
    print(f"{len(polyps)} frames with {before // 2} polyps: {dict(reader.turns)}")
    print(f"{dict(screen.actions)}: {now} against {before}, {now / before:.3f} (≤ {MOST_SHARE})")
    print(
        f"Enter to a painted sheet, {len(waits)} times: median {median(waits):.3f} s, "
        f"longest {max(waits):.3f} s (≤ {LONGEST_WAIT})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--workspace", type=Path)
    parser.add_argument("--click-first", action="store_true", help="Drag only if a click fails.")
    options = parser.parse_args()
    rows = pd.read_csv(options.data / "cases.csv").query("dataset == 'A'")
    with tempfile.TemporaryDirectory() as scratch:
        prepared = options.workspace or Path(scratch, "prepared")
        if not prepared.exists():
            prepare(prepared, options.data, rows)
        run(shutil.copytree(prepared, Path(scratch, "replayed")), rows, options.click_first)


if __name__ == "__main__":
    main()
