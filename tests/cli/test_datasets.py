import json

import pytest
from typer.testing import CliRunner

from niceai.cli import app
from niceai.errors import UserError
from tests import builders


@pytest.fixture
def niceai(study, readers):
    for _ in range(4):
        builders.add_case(study, "C")

    def run(words):
        arguments = ["--workspace", str(study.folder), "dataset", *words.split()]
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    return run


def test_a_dataset_from_assignment_to_opening(niceai):
    assert niceai("assign C reader-1 reader-2 --boxes-only --share").stderr == ""
    progress = json.loads(niceai("progress C --json").stdout)
    assert [(row["reader"], row["work"], row["cases"]) for row in progress] == [
        ("reader-1", "boxes, shared", 2),
        ("reader-2", "boxes, shared", 2),
    ]
    niceai("withdraw C reader-2")
    assert "reader-1 has 4 of 4 cases left" in niceai("phase C open").stderr
    niceai("approve C")
    assert "nothing to practise on" in niceai("practice C").stderr
    assert json.loads(niceai("list --json").stdout) == [
        {
            "dataset": "C",
            "phase": "open",
            "cases": 4,
            "lesions": 4,
            "cases_to_grade": 4,
            "cases_read": 0,
            "readers": 1,
            "approved": True,
            "practice": True,
        }
    ]
    niceai("seen C reader-3 --what histology")
    assert "will not count as blind" in niceai("assign C reader-3").stderr
    assert "reading" in niceai("list").stdout


def test_keeping_blind_and_recording_a_sight(niceai):
    niceai("assign C reader-1")
    niceai("keep-blind C reader-2 reader-3")
    niceai("keep-blind C reader-3 --undo")
    assert "a new read by reader-1 is not blind" in niceai("phase C open").stderr
    assert "a new read by reader-1 is not blind" in niceai("seen C reader-1 --what ai").stderr
    people = json.loads(niceai("blindness C --json").stdout)
    assert [(each["name"], each["kept_blind"], each["seen"]) for each in people] == [
        ("reader-1", False, ["AI output"]),
        ("reader-2", True, []),
        ("reader-3", False, []),
    ]
    assert "from 2020-01-02 00:00 UTC" in niceai("seen C reader-1 --when 2020-01-02").stderr
    shown = niceai("blindness C")
    assert "2020-01-02" in shown.stdout
    assert "AI output" in shown.stdout
    assert "Because of what has been seen" in shown.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("assign D reader-1", "no dataset D. The datasets are: C"),
        ("assign C reader-9", "no user reader-9"),
        ("withdraw C reader-1", "not a reader of dataset C"),
        ("keep-blind C reader-9", "no user reader-9"),
        ("seen C reader-1 --what images", "takes reads, histology"),
        ("phase D open", "no dataset D"),
    ],
)
def test_mistakes_name_their_cause(niceai, words, cause):
    with pytest.raises(UserError, match=cause):
        niceai(words)
