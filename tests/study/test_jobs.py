import os
import subprocess
import sys
import time

import pytest

from niceai.errors import UserError
from niceai.study import jobs
from niceai.study.actor import NotAllowed, Role
from niceai.study.jobs import JobState
from tests import slow_work
from tests.builders import add_user
from tests.needs import ROOT


@pytest.fixture(autouse=True)
def _worker_finds_the_test_work(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))


def wait(study, user, until):
    while not until(status := jobs.status(study, user, "test")):
        time.sleep(0.05)
    return status


def test_a_job_runs_in_another_process(study, coordinator):
    jobs.start(study, coordinator, "test", slow_work.leave_pid, name="pid")
    assert wait(study, coordinator, lambda s: not s.active).state is JobState.DONE
    assert int((study.folder / "pid").read_text()) != os.getpid()


def test_a_job_reports_runs_alone_and_can_be_cancelled(study, coordinator):
    jobs.start(study, coordinator, "test", slow_work.spin)
    assert wait(study, coordinator, lambda s: s.done > 0).step == "Spinning"
    with pytest.raises(UserError, match="running already"):
        jobs.start(study, coordinator, "test", slow_work.spin)
    jobs.cancel(study, coordinator, "test")
    assert wait(study, coordinator, lambda s: not s.active).state is JobState.CANCELLED


def test_a_failure_is_told_only_to_whoever_started_it(study, coordinator):
    jobs.start(study, coordinator, "test", slow_work.fail)
    assert wait(study, coordinator, lambda s: not s.active).error == "Case 7 has no box."
    other = jobs.status(study, add_user(study, "other", Role.COORDINATOR), "test")
    assert (other.state, other.error) == (JobState.FAILED, None)


def test_a_script_that_reads_a_commands_output_does_not_wait_for_its_job(study, coordinator):
    code = (
        "import pathlib, sys; from niceai.study import actor, jobs, workspace; "
        "from tests import slow_work; study = workspace.open_study(pathlib.Path(sys.argv[1])); "
        "jobs.start(study, actor.SYSTEM, 'test', slow_work.spin)"
    )
    subprocess.run([sys.executable, "-c", code, study.folder], capture_output=True, check=True)
    assert wait(study, coordinator, lambda s: s.done > 0).active
    jobs.cancel(study, coordinator, "test")
    assert wait(study, coordinator, lambda s: not s.active).state is JobState.CANCELLED


def test_an_unexpected_fault_reaches_the_log(study, coordinator, capsys):
    jobs.start(study, coordinator, "test", slow_work.crash)
    assert "server's log" in wait(study, coordinator, lambda s: not s.active).error
    logged = ""
    while "A fault of ours." not in logged:
        logged += capsys.readouterr().err
        time.sleep(0.05)
    assert "Traceback" in logged


def test_a_killed_job_shows_as_interrupted(study, coordinator, monkeypatch):
    jobs.start(study, coordinator, "test", slow_work.die)
    wait(study, coordinator, lambda _: (study.folder / "dying").exists())
    then = jobs.now() + 10 * jobs.SILENCE
    monkeypatch.setattr(jobs, "now", lambda: then)
    assert jobs.status(study, coordinator, "test").state is JobState.INTERRUPTED
    jobs.dismiss(study, coordinator, "test")
    assert jobs.status(study, coordinator, "test").state is JobState.DISMISSED


def test_readers_start_nothing(study, readers):
    with pytest.raises(NotAllowed):
        jobs.start(study, readers[0], "test", slow_work.fail)
