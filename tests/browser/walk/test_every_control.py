"""Every control that writes, double-clicked in one tab and then clicked in an older one.

The grading and meeting components write by their own routes, and have their own tests of this.
"""

import json
import sys
import time
from dataclasses import dataclass, field

import pytest
from playwright.sync_api import Error as BrowserError
from playwright.sync_api import expect

from benchmarks import harness
from niceai.study import jobs
from tests.browser.conftest import PATIENCE_MS
from tests.browser.reading.recording import Recording
from tests.browser.walk import observed_server, world
from tests.browser.walk.controls import CHAIRS, CONTROLS
from tests.builders import PASSWORD
from tests.trained import copy_of
from tests.web.test_writes import controls, sources

pytestmark = pytest.mark.timeout(1800)
QUICK = """* { animation: none !important; transition: none !important }
[data-testid="stToastContainer"] { display: none }"""


class Tab(Recording):
    """It waits for the server as a recording does, and keeps nothing."""

    def __init__(self, page, url):
        super().__init__(page, url)
        page.context.unroute_all(behavior="ignoreErrors")  # The last page may still be fetching.
        harness.visit(page, f"{url}/account")
        page.add_style_tag(content=QUICK)

    def _keep(self, content):
        pass

    def reach(self, control, made):
        self.page.bring_to_front()  # A tab behind another draws once a second.
        self._go("account?afresh=1")
        self._go(control.address.format(**made.aliases))
        for step in control.steps:
            step(self.page, made)
            self._settle()
        expect(self.button(control)).to_be_enabled(timeout=PATIENCE_MS)
        self._settle()

    def button(self, control, within="body"):
        drawn = self.page.locator(f'{within} [class*="st-key-action-"] button:visible')
        return drawn.filter(has=self.page.get_by_text(control.label, exact=True)).first

    def press(self, control, clicks, has_ended):
        """Press it, and the same in a confirmation, each with this many quick clicks."""
        self.page.bring_to_front()
        sure = self.page.locator('[class*="st-key-action-wary-sure-"] button')
        self.page.mouse.move(0, 0)
        self.button(control).click(click_count=clicks)
        self._until(lambda: has_ended() or sure.count())
        if not has_ended():
            self._settle()
            self.page.mouse.move(0, 0)
            sure.click(click_count=clicks)
            self._until(has_ended)
        self._rest()
        if clicks > 1:  # One more, on whatever the page has put under the pointer by now.
            self.page.mouse.down(click_count=clicks + 1)
            self.page.mouse.up(click_count=clicks + 1)
            self._rest()
        assert not self.page.get_by_test_id("stException").count(), "the page crashed"

    def _rest(self):
        self._until(lambda: not self._running)
        self.page.wait_for_timeout(60)
        self._until(lambda: not self._running)

    def _until(self, condition):
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while not condition():
            assert time.monotonic() < deadline, "the click had no effect, and nothing said why"
            self.page.wait_for_timeout(20)


@dataclass
class Findings:
    double_click: dict = field(default_factory=dict)
    old_tab: dict = field(default_factory=dict)
    sites: set = field(default_factory=set)


def outcomes(study):
    """A function that gives what the server has noted of actions since this call."""
    log = study.folder.with_name(observed_server.LOG)
    log.write_text("")
    return lambda: [json.loads(line) for line in log.read_text().split("\n")[:-1]]


def try_control(control, made, tabs, found):
    new, old = tabs
    if control.arrange:
        control.arrange(made)
    for tab in tabs if control.old_tab else [new]:
        tab.reach(control, made)
    events = outcomes(made.study)
    new.press(control, 2, events)
    found.sites.update(tuple(event["site"]) for event in events())
    assert [event["outcome"] for event in events()] == ["written"]
    if not control.old_tab:
        assert events()[0]["adds"] or control.label in ("Cancel", *CHAIRS), "it needs an old tab"
        return
    try:
        if control.meanwhile:
            control.meanwhile(made)
        events = outcomes(made.study)
        old.press(control, 1, events)
        assert [event["outcome"] for event in events()] == ["refused"]
    except (AssertionError, BrowserError) as fault:
        found.old_tab[str(control)] = str(fault)


@pytest.fixture(scope="module")
def walked(trained_folder, browser, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("walk")
    study = copy_of(trained_folder, scratch / "study")
    made, found = world.build(study, scratch), Findings()
    program = (sys.executable, "-m", observed_server.__name__)
    with (
        pytest.MonkeyPatch.context() as patch,
        harness.Server(study.folder, program=program) as server,
        browser.new_context(viewport={"width": 1366, "height": 768}) as context,
    ):
        patch.setattr(jobs, "subprocess", observed_server.NO_PROCESSES)
        context.set_default_timeout(PATIENCE_MS)
        harness.watch_runs(context)
        first, second = context.new_page(), context.new_page()
        harness.sign_in(first, server.url, "coordinator", PASSWORD)
        tabs = Tab(first, server.url), Tab(second, server.url)
        snapshot = world.Snapshot(study, scratch / "snapshot")
        for control in CONTROLS:
            snapshot.restore()
            try:
                try_control(control, made, tabs, found)
            except (AssertionError, BrowserError) as fault:
                found.double_click[str(control)] = str(fault)
    study.close()
    yield found
    assert "Traceback" not in server.output, server.output


def test_a_double_click_does_one_thing(walked):
    assert walked.double_click == {}


def test_an_old_tab_is_refused(walked):
    assert walked.old_tab == {}


def test_no_control_was_missed(walked):
    missed = [
        f"{module}:{call.lineno}"
        for module, tree in sources("pages", "niceai/web")
        for call in controls(tree)
        if not any(
            file == f"{module.replace('.', '/')}.py" and call.lineno <= line <= call.end_lineno
            for file, line in walked.sites
        )
    ]
    assert missed == []
