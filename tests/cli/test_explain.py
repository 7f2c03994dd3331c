import json

import pytest
from typer.testing import CliRunner

from niceai import nice
from niceai.cli import app
from niceai.errors import UserError
from tests import builders


def run(study, *arguments):
    command = ["--workspace", str(study.folder), "explain", *arguments]
    return CliRunner().invoke(app, command, catch_exceptions=False).stdout


def test_json_text_and_sheet_tell_the_same_and_every_sum_comes_out(trained, tmp_path):
    record = json.loads(run(trained, "C-004", "--json", "--sheet", str(tmp_path / "sheet.html")))
    assert list(record["categories"]) == list(nice.CATEGORIES)
    for each in (record, *record["categories"].values()):
        total = each["baseline"] + sum(each["contributions"].values()) + each["unexplained"]
        assert total == pytest.approx(each["score"], abs=1e-12)
        assert set(each["contributions"]) == set(record["features"])
    assert len(record["similar"]) == 8

    text = run(trained, "C-004")
    assert all(sentence in text for sentence in record["sentences"])
    assert record["similar"][0]["case_id"] in text and "reader-3" in text
    assert record["sentences"][0] in (tmp_path / "sheet.html").read_text("utf-8")


def test_an_unknown_case_or_a_missing_model_is_named(study):
    builders.add_case(study, case_id="007")
    with pytest.raises(UserError, match="no case 7"):
        run(study, "7")
    with pytest.raises(UserError, match="no model yet"):
        run(study, "007")
