"""Time every command, Python call and page on a generated study: `make bench`.

Each page is also given as a ratio to the Password page of the same run, which is all frame and
no work, and each command as a ratio to `niceai user list`, which only opens the workspace.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from benchmarks import generated_study, harness
from benchmarks.commands import time_building, time_commands
from benchmarks.multiplying import multiply
from benchmarks.pages import time_agreement, time_pages
from benchmarks.python_calls import time_calls


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, nargs="+", default=[1, 10], help="the study's size")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder, whose studies a later run reuses")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = (options.keep or Path(scratch)).resolve()
        inputs = root / "inputs"
        if not inputs.exists():
            generated_study.write(inputs, seed=options.seed)
            time_building(inputs)
        for times in options.times:
            print(f"\n=== {times} × the study's size ===")
            workspace = root / f"times-{times}" / "workspace"
            if not workspace.exists():
                shutil.copytree(inputs / "workspace", workspace)
                multiply(workspace, times)
                time_commands(workspace.parent, inputs, multiplied=times > 1)
            time_calls(workspace)
            time_pages(workspace)
        _time_large_panel(inputs, Path(scratch, "panel"))
    print(f"\n{os.cpu_count()} cores; load average {os.getloadavg()[0]:.1f}")


def _time_large_panel(inputs: Path, workspace: Path) -> None:
    print(f"\n=== {len(generated_study.LARGE_PANEL)} readers ===")
    shutil.copytree(inputs / "workspace", workspace)
    for command in (
        ["import", "grades", str(inputs / "panel.csv")],
        *(["dataset", "phase", name, "open"] for name in "BC"),
    ):
        niceai = [*harness.NICEAI, "--workspace", str(workspace)]
        subprocess.run([*niceai, *command], check=True, capture_output=True)
    time_agreement(workspace)


if __name__ == "__main__":
    main()
