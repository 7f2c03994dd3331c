"""Making the demo's workspace, with the calls that a real study makes."""

import json
import secrets
import tempfile
from contextlib import closing
from pathlib import Path

from niceai.errors import UserError
from niceai.formats.spreadsheet import to_csv
from niceai.progress import Progress, part, silent
from niceai.store import files
from niceai.study import accounts, cases, datasets, settings
from niceai.study.actor import SYSTEM, Role
from niceai.study.blinding import Material, Phase
from niceai.study.demo.polyps import Polyp, write_cases
from niceai.study.demo.readers import READERS, grades_table, talked_over
from niceai.study.importing.cases import import_cases
from niceai.study.importing.grades import import_grades
from niceai.study.importing.upload import Upload
from niceai.study.meeting import decisions
from niceai.study.meeting.agenda import LEFT, agenda
from niceai.study.reading import assignments
from niceai.study.workspace import Study, open_study

FOLDER = "demo-workspace"
PRACTICE, NEW = "Practice", "New"
FRAMES = {"A": 60, "B": 90, "C": 70, "D": 24, "E": 20, PRACTICE: 6, NEW: 12}
_MARKER = "demo.json"
_NAMES = [reader.name for reader in READERS]


def folder_for(workspace: Path, *, named: bool) -> Path:
    """Where the demo lives: beside the user's workspace, or in one `named` for it that is free."""
    if _is_demo(workspace) or (named and _is_free(workspace)):
        return workspace
    return workspace.resolve().with_name(FOLDER)


def ensure(folder: Path, progress: Progress = silent) -> str:
    """Build the demo unless it is there already, and give its accounts' password.

    The folder appears only once the study in it is whole.
    """
    if not _is_demo(folder):
        if not _is_free(folder):
            raise UserError(
                f"{folder} holds something other than the demo, and is left as it is. "
                "Name a new folder: niceai --workspace FOLDER demo."
            )
        folder = folder.resolve()
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(files.PARTIAL, ".demo", folder.parent) as scratch:
            password = secrets.token_hex(5)
            with closing(open_study(Path(scratch, FOLDER))) as study:
                _fill(study, Path(scratch), password, progress)
            files.write(study.folder / _MARKER, json.dumps({"password": password}).encode())
            folder.mkdir(mode=0o700, exist_ok=True)
            for path in sorted(study.folder.iterdir(), key=lambda path: path.name == _MARKER):
                path.rename(folder / path.name)
    return str(json.loads((folder / _MARKER).read_bytes())["password"])


def _is_demo(folder: Path) -> bool:
    return (folder / _MARKER).is_file()


def _is_free(folder: Path) -> bool:
    return not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))


def _fill(study: Study, scratch: Path, password: str, progress: Progress) -> None:
    settings.change(study, SYSTEM, title="Synthetic demo", synthetic=True)
    for reader in READERS:
        name, years, level = reader.name, reader.years, reader.level
        accounts.add(
            study, SYSTEM, name, Role.READER, password, years_experience=years, level=level
        )
    accounts.add(study, SYSTEM, "coordinator", Role.COORDINATOR, password)
    accounts.add(study, SYSTEM, "guest", Role.GUEST, password)

    table = scratch / "sent" / "cases.csv"
    table.parent.mkdir()
    polyps = write_cases(table, FRAMES, part(progress, 0, 0.7))
    import_cases(study, SYSTEM, Upload.of_path(table), progress=part(progress, 0.7, 0.85))

    for number, name in enumerate(("B", "C", PRACTICE, "D", "E")):
        progress("Simulating the readers", 0.85 + 0.03 * number)
        _read(study, name, [polyp for polyp in polyps if polyp.dataset == name], seed=number)
    datasets.set_practice(study, SYSTEM, PRACTICE, True)
    for name in ("A", "B", "C", PRACTICE):
        datasets.approve(study, SYSTEM, name)
        datasets.set_phase(study, SYSTEM, name, Phase.OPEN)


def _read(study: Study, dataset: str, polyps: list[Polyp], seed: int) -> None:
    """Take a dataset as far as the demo shows it: E is being read, and D adjudicated."""
    grades = grades_table(polyps, repeats=dataset in ("B", "C"), seed=seed)
    if dataset == "E":
        done = grades["reader"].map(dict(zip(_NAMES, (0, 0.7, 0.3), strict=True))) * len(polyps)
        grades = grades[grades.groupby("reader").cumcount() < done]
    import_grades(study, SYSTEM, to_csv(grades), "grades.csv")
    assignments.assign(study, SYSTEM, dataset, _NAMES)
    if dataset == "E":
        return

    datasets.set_phase(study, SYSTEM, dataset, Phase.ADJUDICATING)
    if dataset != "D":
        decisions.accept_together(study, SYSTEM, dataset, tolerance=1, present=_NAMES)
    disputed = agenda(study, SYSTEM, dataset).among(*LEFT)
    listed = cases.table(study, SYSTEM, dataset, Material.CASE_IDS).set_index("alias")
    by_id = {polyp.case_id: polyp for polyp in polyps}
    for alias in disputed[-2:] if dataset == "D" else disputed:
        polyp = by_id[listed.at[alias, "case_id"]]
        decision = decisions.Decision(
            grades=talked_over(polyp, grades), box=polyp.box, reason="Settled by discussion."
        )
        decisions.decide(study, SYSTEM, alias, decision, present=_NAMES)
