"""The other browser tests rest on this wait."""

import threading

import psutil

from benchmarks import harness
from tests import builders


def test_settling_waits_for_a_run_that_a_busy_server_has_not_begun(
    study, coordinator, server, open_page
):
    for name in ("first", "second"):
        builders.add_case(study, case_id=name)
    builders.set_phase(study, "C", "open")
    page = open_page(server.url, "coordinator")
    harness.visit(page, f"{server.url}/cases")
    search = page.get_by_label("Search all datasets", exact=True)
    search.fill("second")
    process = psutil.Process(server.process.pid)
    process.suspend()
    threading.Timer(1, process.resume).start()
    search.press("Enter")
    harness.settle(page)
    assert "1 of 2 cases" in page.inner_text("body")
    assert page.evaluate("window.runAwaitedUntil") == 0, "the run's end was not heard"
