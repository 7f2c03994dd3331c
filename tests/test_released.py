"""A study stored by a released version opens whole in this one.

Each `released/NNNN.zip` is a backup of a small synthetic demo in that format, less its 58 MB
network. `NNNN.json` holds what that version read from it. Neither is ever rewritten.
"""

import hashlib
import json
from contextlib import closing
from zipfile import ZipFile

import pytest
from sqlalchemy import func, select, table
from typer.testing import CliRunner

from niceai.cli import app
from niceai.nice import CATEGORIES
from niceai.report import lock
from niceai.store import queries
from niceai.study import access, agreement, backup, integrity, sessions, settings
from niceai.study.actor import SYSTEM
from niceai.study.evaluation import evaluating
from niceai.study.workspace import open_study
from tests.needs import ROOT

FORMATS = sorted(path.stem for path in (ROOT / "tests" / "released").glob("*.zip"))


def observed(study, tables, case_id):
    permits = access.permits(study, SYSTEM)
    with study.read() as session:
        rows = {
            name: session.scalar(select(func.count()).select_from(table(name))) for name in tables
        }
        reads = queries.reads(session, [permit.dataset_id for permit in permits.values()])
    columns = ["reader", "kind", "blind", "revision", "x", "y", "width", "height", *CATEGORIES]
    explain = ["--workspace", str(study.folder), "explain", case_id, "--json"]
    explained = json.loads(CliRunner().invoke(app, explain, catch_exceptions=False).stdout)
    means = agreement.between_readers(study, SYSTEM, ["B", "C"]).grades.means
    return {
        "rows": rows,
        "phases": {name: permit.phase for name, permit in permits.items()},
        "reads": hashlib.sha256(
            json.dumps(reads[columns].to_numpy().tolist()).encode()
        ).hexdigest(),
        "figures": {
            "spearman": means["spearman"].estimate.value,
            **{
                f"{category} {part}": explained["categories"][category][part]
                for category in CATEGORIES
                for part in ("score", "unexplained")
            },
        },
    }


@pytest.mark.parametrize("way", ["as a workspace", "as a backup"])
@pytest.mark.parametrize("released", FORMATS)
def test_it_opens_whole(released, way, tmp_path):
    stored = ROOT / "tests" / "released" / f"{released}.zip"
    then = json.loads(stored.with_suffix(".json").read_text())
    if way == "as a backup":
        backup.restore(stored, tmp_path)
    else:
        ZipFile(stored).extractall(tmp_path)
    with closing(open_study(tmp_path)) as study:
        now = observed(study, then["rows"], then["case_id"])
        assert sessions.sign_in(study, "reader-1", then["password"])
        assert released != "0001" or not settings.get(study).ask_diagnosis
        faults = integrity.check(study, SYSTEM)
    # The model lacks its network, and so does the polyp finder, which came with format 0002.
    assert ["network" in fault for fault in faults] == [True] * (1 if released == "0001" else 2)
    # Format 0002 gave every study its secret, and wrote down that it asks for no diagnosis.
    then["rows"]["settings"] += 2 if released == "0001" else 0
    assert now.pop("figures") == pytest.approx(then["figures"], abs=1e-6)
    assert now == {key: then[key] for key in now}


@pytest.mark.parametrize("released", FORMATS[1:])
def test_a_locked_analysis_gives_the_figures_that_it_gave(released, tmp_path):
    stored = ROOT / "tests" / "released" / f"{released}.zip"
    ZipFile(stored).extractall(tmp_path)
    with closing(open_study(tmp_path)) as study:
        now = evaluating.primary(study, SYSTEM, "C").to_dict()
    for key, then in json.loads(stored.with_suffix(".json").read_text())["primary"].items():
        assert now[key] == pytest.approx(then, abs=1e-9)


def test_results_from_before_locks_existed_are_not_called_pre_specified(tmp_path):
    ZipFile(ROOT / "tests" / "released" / "0001.zip").extractall(tmp_path)
    with closing(open_study(tmp_path)) as study:
        scope = evaluating.evaluate(study, SYSTEM, "C").scope
    assert not scope.lock.pre_specified
    assert lock.standing(scope).startswith("Primary analysis, not pre-specified.")
    assert "An earlier version of niceAI" in lock.standing(scope)
    assert "first shown" not in lock.standing(scope)
