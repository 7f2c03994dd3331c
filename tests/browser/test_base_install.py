"""`pip install .`, as a hospital's laptop gets it: wheels alone, no torch, and no checkout."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from pathlib import Path

import pytest
from playwright.sync_api import expect
from uv import find_uv_bin

from benchmarks import harness
from benchmarks.reading_room import ReadingRoom
from niceai.box import Box
from niceai.extras import HOW_TO_ADD_AI
from niceai.study.actor import Role
from niceai.web.navigation import SCREENS
from tests.builders import PASSWORD
from tests.http_reader import HttpReader, entry
from tests.needs import ROOT
from tests.pictures import pixels, png

SYSTEMS = (
    "x86_64-pc-windows-msvc",
    "aarch64-apple-darwin",
    "x86_64-apple-darwin",
    "x86_64-manylinux_2_28",
)
IMPORT_ALL = """
import importlib, pkgutil, niceai.api, niceai.extras
for module in pkgutil.walk_packages(niceai.__path__, "niceai.", onerror=print):
    if not module.name.startswith(("niceai.pages", "niceai.db", "niceai.cli.__main__")):
        try:
            importlib.import_module(module.name)
        except niceai.extras.NeedsAI:
            pass
"""


def uv(*arguments):
    settings = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"}
    done = subprocess.run([find_uv_bin(), *arguments], env=settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The environment's Python, cut off from the checkout and from PYTHONPATH."""
    folder = tmp_path_factory.mktemp("base")
    python = folder / Path(sys.executable).relative_to(sys.prefix)
    uv("venv", "--python", sys.executable, folder)
    uv("build", "--wheel", "--out-dir", folder / "built", ROOT)
    uv("pip", "install", "--python", python, "--no-build", *folder.glob("built/*.whl"))
    return folder, [str(python), "-I"]


def run(installed, workspace, line, check=True):
    command = [*installed[1], "-m", "niceai.cli", "--workspace", workspace, *line.split()]
    done = subprocess.run(
        command, cwd=workspace.parent, input=PASSWORD, capture_output=True, text=True
    )
    assert not check or done.returncode == 0, done.stderr
    return done


def test_it_resolves_from_wheels_without_torch():
    def resolve(system, python):
        target = ("--python-platform", system, "--python-version", python)
        pinned = uv("pip", "compile", "--no-build", *target, ROOT / "pyproject.toml")
        assert "\nstreamlit==" in pinned, target
        assert "torch" not in pinned, target

    with ThreadPoolExecutor(len(SYSTEMS)) as pool:  # Each waits on the index.
        for python in ("3.11", "3.13"):
            list(pool.map(resolve, SYSTEMS, repeat(python)))


def test_it_is_under_one_and_a_half_gigabytes(installed):
    files = [file for file in installed[0].rglob("*") if file.is_file() and file.suffix != ".pyc"]
    # pip also compiles each module, to about 1.35 times its size.
    assert sum(f.stat().st_size * (2.35 if f.suffix == ".py" else 1) for f in files) < 1.5e9


def test_whatever_needs_the_extra_says_so(installed, tmp_path):
    python = installed[1]
    subprocess.run([*python, "-c", IMPORT_ALL], check=True)
    found = json.loads(run(installed, tmp_path / "study", "doctor --json").stdout)
    states = {each["part"]: each["state"] for each in found}
    assert (states["Images and clips"], states["The AI"]) == ("works", "absent")


def test_a_reading_study_runs_in_it(installed, open_page, tmp_path):
    workspace = tmp_path / "study"
    for number, folder in enumerate(["adenoma", "adenoma", "hyperplastic"]):
        (tmp_path / "images" / folder).mkdir(parents=True, exist_ok=True)
        (tmp_path / "images" / folder / f"{number}.png").write_bytes(png(pixels(number)))
    for name in ("one", "two"):
        run(installed, workspace, f"user add {name} --password-stdin")
    run(installed, workspace, "import cases images --dataset B")
    run(installed, workspace, "dataset assign B one two")
    with harness.Server(workspace, program=[*installed[1], "-m", "niceai.cli"]) as server:
        room = ReadingRoom(open_page(server.url, "one")).open(server.url, "B")
        room.grade((1, 5, 1, 5, 1, 5, 3, 1), Box(5, 5, 30, 30))
        room.wait_until_saved()
        other = HttpReader(server.url, "two")
        assert all(other.send(server.url, entry(token)) for token in other.tokens)
    assert "Traceback" not in server.output, server.output
    run(installed, workspace, "dataset phase B open")
    run(installed, workspace, "export grades --out grades.csv")
    assert len((tmp_path / "grades.csv").read_text().splitlines()) == 1 + 1 + len(other.tokens)
    assert json.loads(run(installed, workspace, "agreement --dataset B --json").stdout)
    assert HOW_TO_ADD_AI in run(installed, workspace, "train", check=False).stderr


def test_stored_answers_show_in_it(installed, trained, open_page):
    with harness.Server(trained.folder, program=[*installed[1], "-m", "niceai.cli"]) as server:
        page, saying = open_page(server.url, "coordinator"), []
        for screen in SCREENS:
            if Role.COORDINATOR in screen.roles and screen.section in ("AI", "Study"):
                harness.visit(page, f"{server.url}/{screen.name}")
                saying += [screen.name] * page.get_by_text("niceai add-ai").count()
        harness.visit(page, f"{server.url}/compare")
        expect(page.locator(".why-fall").first).to_be_visible()
    assert {"model", "try_image"} <= set(saying) <= {"model", "try_image", "datasets"}
    assert "Traceback" not in server.output, server.output
    run(installed, trained.folder, "report --out paper.docx")
