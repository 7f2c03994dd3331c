"""Time every command and every page on a generated study: `make bench`.

Each page is also given as a ratio to the Password page of the same run, which is all frame and
no work, and each command as a ratio to `niceai user list`, which only opens the workspace.
"""

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks import generated_study
from benchmarks.commands import time_commands
from benchmarks.pages import time_pages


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
                time_commands(folder)
            time_pages(folder / "workspace")
    print(f"\n{os.cpu_count()} cores; load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
