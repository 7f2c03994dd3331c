"""Set niceAI up in .venv, and run it. This needs nothing but Python.

    python start.py demo      build a synthetic study and open it
    python start.py test      run the tests; `lint` and `bench` are the other checks
    python start.py COMMAND   any other niceai command, such as serve, share or doctor

With --no-ai first, it leaves out the large packages that training and scoring need.
"""

# This file has to run on an old Python, to say that it is too old.
from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = str(VENV / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python"))
VERSIONS = ((3, 11), (3, 12), (3, 13))
CHECKS = {
    "test": ["npm test", "pytest -n 2 --dist loadfile --no-loadscope-reorder"],
    "lint": [
        "ruff check .",
        "ruff format --check .",
        "lint-imports",
        "mypy",
        "npm ci --silent",
        "npm run lint",
    ],
    "bench": ["python -m benchmarks.scale"],
}


def main(arguments: list[str]) -> int:
    with_ai = arguments[:1] != ["--no-ai"]
    arguments = arguments if with_ai else arguments[1:]
    if not arguments:
        sys.exit(__doc__)
    checks = CHECKS.get(arguments[0])
    make_environment()
    target = ".[dev]" if checks else "."
    install = [PYTHON, "-m", "pip", "install", "--only-binary", ":all:", "-e", target]
    if not once("dev" if checks else "base", install):
        sys.exit("niceAI could not be installed, for the reason above.")
    if with_ai and not once("ai", [PYTHON, "-m", "niceai.cli", "add-ai"]) and checks:
        return 1
    if checks:
        *first, last = (line.split() for line in checks)
        return int(not all(map(check, [*first, last + arguments[1:]])))
    with subprocess.Popen([PYTHON, "-m", "niceai.cli", *arguments]) as niceai:
        try:
            return niceai.wait()
        except KeyboardInterrupt:  # It has had the Ctrl+C too, and is stopping.
            return niceai.wait()


def make_environment() -> None:
    """Keep a .venv that a suitable Python made, and replace any other."""
    ask = f"import pip, sys; sys.exit(sys.version_info[:2] not in {VERSIONS})"
    made = Path(PYTHON).exists()
    if made and not subprocess.run([PYTHON, "-c", ask], capture_output=True).returncode:
        return
    if sys.version_info[:2] not in VERSIONS or sys.maxsize < 2**32:
        sys.exit(
            f"niceAI needs a 64-bit Python 3.11, 3.12 or 3.13, not {sys.version.split()[0]}. "
            "python.org has one that installs without an administrator's rights."
        )
    venv.create(VENV, clear=True, with_pip=True, symlinks=sys.platform != "win32")


def once(part: str, command: list[str]) -> bool:
    """Run an install, unless it has succeeded since the requirements last changed."""
    stamp = VENV / f"installed-{part}"
    requirements = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if not stamp.exists() or stamp.read_text() != requirements:
        if subprocess.run(command, cwd=ROOT, stdout=sys.stderr).returncode:
            return False
        stamp.write_text(requirements)
    return True


def check(command: list[str]) -> bool:
    name, *arguments = command
    print("$", *command, flush=True)
    program = shutil.which(name, path=None if name == "npm" else str(Path(PYTHON).parent))
    if program is None:
        print("Skipped: the JavaScript's checks need Node.js 20.19 or later.")
        return name == "npm" and "CI" not in os.environ
    return not subprocess.run([program, *arguments], cwd=ROOT).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
