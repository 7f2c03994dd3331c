"""The commands' half of `benchmarks.scale`. Run in turn, they build the study for the pages."""

import os
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import chdir, closing
from pathlib import Path

import pandas as pd

from benchmarks import generated_study, generated_work, harness
from benchmarks.memory import peak_mb
from benchmarks.pages import PASSWORD
from niceai.imaging.clip_files import encode_clip
from niceai.imaging.synthetic import Look, draw_clip, draw_frame
from niceai.study.unchecked import lettering_check
from niceai.study.workspace import open_study

_ON_EVERY_PICTURE = (
    *("export images", "export coco", "export voc", "export yolo"),
    *("model adapt", "predict --dataset", "model check"),
)
"""Their time follows the number of pictures, so they are not timed again on a multiplied study."""


def time_building(folder: Path) -> None:
    """Make `workspace` from the generated inputs, with the commands that work on every picture."""
    with chdir(folder):
        _run("workspace", "user add coordinator --role coordinator --password-stdin")
        _time({"workspace": _building()})


def time_commands(folder: Path, inputs: Path, *, multiplied: bool) -> None:
    """Finish the study in `workspace` for the pages, with all other commands."""
    with chdir(folder):
        Path("out").mkdir()
        frames = draw_clip(draw_frame(Look(), seed=0), 50)
        Path("out/clip.mp4").write_bytes(encode_clip(frames, 25))
        Path("out/clip.csv").write_text("case_id,image\nclip,clip.mp4\n")
        cases = pd.read_csv(inputs / "cases.csv")
        tested = cases.loc[cases["dataset"] == "C", "case_id"].iloc[-2]
        changing = _changing(*cases.loc[0, ["case_id", "patient_id"]])
        stages = {
            "workspace": _finishing(tested, inputs / "grades.csv"),
            "out/restored": changing,
            "out/empty": ["model import out/model.zip"],
        }
        _time(stages, _ON_EVERY_PICTURE if multiplied else ())
        generated_work.stop_lettering_check(Path("out/restored"))
        shutil.rmtree("out")


def _time(stages: Mapping[str, Iterable[str]], skipped: tuple[str, ...] = ()) -> None:
    base = min(_run("workspace", "user list")[0] for _ in range(3))
    print(f"\n{'Command':<64}{'Seconds':>9}{'Ratio':>8}{'CPU':>8}{'Peak MB':>9}")
    for workspace, commands in stages.items():
        for command in (each for each in commands if not each.startswith(skipped)):
            seconds, cpu, peak = _run(workspace, command)
            figures = f"{seconds:9.2f}{seconds / base:8.1f}{cpu:8.1f}{peak:9.0f}"
            print(f"{command[:63]:<64}{figures}", flush=True)


def _run(workspace: str, command: str) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of all cores together, and the peak memory in MB."""
    start, before = time.perf_counter(), _cpu()
    peak = peak_mb([*harness.NICEAI, "--workspace", workspace, *command.split()], typed=PASSWORD)
    return time.perf_counter() - start, _cpu() - before, peak


def _cpu() -> float:
    return os.times().children_user + os.times().children_system


def _building() -> Iterator[str]:
    yield "import cases cases.csv"
    generated_work.stop_lettering_check(Path("workspace"))
    with closing(open_study(Path("workspace"))) as study:
        lettering_check.mark_as_drawn(study)
        yield from ("import grades grades.csv", "dataset phase B adjudicating")
        yield "dataset phase C adjudicating"
        generated_work.hold_meetings(study)
    yield from (
        "boxes learn",
        f"boxes propose --dataset {generated_study.UNBOXED}",
        "train",
        "predict --dataset C",
        "predict",
        "train --recipe default",  # Again, with every image measured already.
        "model compare default-1 default-2",
        "model use default-1",
        "model delete default-2",
        "evaluate --cross-validate --dataset B",
        "logistic --dataset C --protocol published",
    )
    with closing(open_study(Path("workspace"))) as study:
        generated_work.train_comparators(study)


def _finishing(case: str, grades: Path) -> Iterator[str]:
    yield from (
        "--help",
        "doctor",
        "user add newcomer --password-stdin",
        "user invite newcomer",
        "user list",
        f"import diagnoses {grades} --dry-run",
        "question preset JNET",
        "question add Mucus",
        "question retire Mucus",
        "question list",
        "guidance publish --general Zoom",
        "guidance show",
        "dataset assign A newcomer",
        "dataset list",
        "dataset progress A",
        "case list",
        "agreement",
        "predict",  # Nothing is left to score.
        "model list",
        "model show",
        "model export --out out/model.zip",
        "settings",
        "plan --save",
        "lock C",
        "evaluate",
        "evaluate --primary",
        f"explain {case}",
    )
    with closing(open_study(Path("workspace"))) as study:
        generated_work.add_trainees(study)
        yield f"round start C newcomer {' '.join(generated_work.TRAINEES)}"
        generated_work.answer_round(study)
        yield from ("round list", "round result", "round export --out out/round.csv")
        generated_work.fill_other_pages(study)
    yield from ("dataset phase B open", "dataset phase C open", "dataset approve C")
    yield "minutes C --out out/minutes.html"
    for table in ("cases", "grades", "consensus", "predictions", "features", "proposals", "audit"):
        yield f"export {table} --out out/{table}.csv"
    for pictures in ("images", "coco", "voc", "yolo"):
        yield f"export {pictures} --dataset C --out out/{pictures}.zip"
    yield from ("report --out out/paper.docx", "check", "backup out/study.zip")


def _changing(case: str, patient: str) -> Iterator[str]:
    """On a restored copy, so that the pages find the study as it was built."""
    yield from (
        "restore out/study.zip",
        "round end 1",
        "model adapt --dataset C",
        "model delete default-1",
        "model import out/model.zip",
        "predict --dataset C",
        "model check --dataset C",
        "user change reader-1 --level expert",
        "user reset reader-1 --password-stdin",
        "user disable reader-1",
        "user enable reader-1",
        "dataset keep-blind C newcomer",
        "dataset seen C newcomer --yes",
        "dataset blindness C",
        "dataset withdraw A newcomer",
        "dataset phase A setup",
        "case split A=90 D=10 --from A --dry-run",
        "case split-by-date A D=2025-12-01 --from A --dry-run",
        f"case correct {case} --size-mm 5",
        f"case add {case} --box 20,20,40,40",
        "case delete --dataset A --where histology_class=unknown --yes",
        f"case exclude {case} --reason blurred",
        f"case include {case}",
        f"case move {case} D",
        "dataset practice D",
        f"case erase --patient {patient} --yes",
        "case erasures",
        "import cases out/clip.csv --dataset Clips",
        "case trim clip 10 40",
        "case doubts",
    )
