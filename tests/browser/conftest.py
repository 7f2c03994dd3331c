import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks import harness
from tests.builders import PASSWORD
from tests.needs import skip_outside_ci

PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def browser():
    if harness.chromium_path() is None:
        skip_outside_ci("Chromium is not installed")
    with sync_playwright() as playwright:
        yield harness.launch(playwright)


@pytest.fixture
def server(study, browser):
    """Serves the `study` fixture. A module that can share one uses `harness.Server` itself."""
    with harness.Server(study.folder) as running:
        yield running
    assert "Traceback" not in running.output, running.output


@pytest.fixture
def open_page(browser):
    """`open_page(url, name)` gives a blank page in a profile of its own, signed in as `name`."""
    contexts = []

    def opened(url, name=None, **options):
        context = browser.new_context(**{"viewport": {"width": 1366, "height": 768}} | options)
        context.set_default_timeout(PATIENCE_MS)
        harness.watch_runs(context)
        contexts.append(context)
        if name:  # Through the form, it would load the whole app once for nothing.
            form = {"name": name, "password": PASSWORD}
            assert context.request.post(f"{url}/login", form=form, max_redirects=0).status == 303
        return context.new_page()

    yield opened
    for context in contexts:
        context.close()
