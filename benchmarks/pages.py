"""The pages' half of `benchmarks.scale`: every page and each of its tabs, timed in Chromium."""

import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from playwright.sync_api import Browser, Locator, Page, ViewportSize, sync_playwright

from benchmarks import harness
from benchmarks.reading_room import ReadingRoom
from niceai.box import Box
from niceai.web.navigation import SCREENS, Screen

PASSWORD = "only-for-a-benchmark"
MB = 1e6
VISITS = 2
SCREEN: ViewportSize = {"width": 1366, "height": 768}
CHOOSING_MS = 2000
"""As long as a person takes to choose a page."""

# From the click, or else from asking for the address, until the page has run, with its charts,
# tables and pictures, and stayed so for 300 ms.
_UNTIL_DRAWN = """link => new Promise(done => {
    const within = (root, selector) => [...root.querySelectorAll(selector),
        ...[...root.querySelectorAll('[data-testid="stBidiComponentIsolated"]')]
            .flatMap(host => host.shadowRoot ? within(host.shadowRoot, selector) : [])];
    const unfinished = `[data-testid="stSkeleton"], [data-stale="true"],
        [data-testid="stPlotlyChart"]:not(:has(.main-svg))`;
    const decoded = new Map();
    const decoding = image => {
        const source = image.src ?? image.href.baseVal, finish = () => decoded.set(source, true);
        if (!decoded.has(source)) image.decode().then(finish, finish), decoded.set(source, false);
        return !decoded.get(source);
    };
    const busy = () => !document.querySelector('[data-test-script-state=notRunning] .niceai-study')
        || within(document, unfinished).length
        || within(document, 'img[src]:not([loading="lazy"]), image[href]').filter(decoding).length;
    const start = link ? performance.now() : 0;
    let started = !link, changed = performance.now();
    new MutationObserver(() => { started = true; })
        .observe(document, {subtree: true, attributeFilter: ['data-test-script-state']});
    new MutationObserver(() => { changed = performance.now(); })
        .observe(document, {childList: true, subtree: true});
    link?.click();
    (function watch() {
        const now = performance.now();
        if (busy()) changed = now;
        // A quick run can end before the page has shown that it began.
        if (now - changed > (started ? 300 : 2000)) done((changed - start) / 1000);
        else if (now - start > 60000) done(null);
        else requestAnimationFrame(watch);
    })();
})"""


def time_pages(workspace: Path) -> None:
    start = time.perf_counter()
    with harness.Server(workspace) as server, sync_playwright() as playwright:
        print(f"\nSign-in page after a start: {time.perf_counter() - start:.2f} s")
        browser = harness.launch(playwright)
        _time_reader(browser, server)
        with _signed_in(browser, server) as page:
            page.wait_for_timeout(CHOOSING_MS)
            _open(page, SCREENS[-1])
            first, *later = (_tour(page) for _ in range(VISITS))
        cold = {screen.title: by_address(browser, server, screen.name) for screen in SCREENS}
    again = {name: statistics.median(each[name] for each in later) for name in first}
    print(f"\n{'Page':<72}{'First visit':>12}{'Again':>8}{'Ratio':>8}{'By address':>12}")
    for name, seconds in again.items():
        ratio = seconds / again[SCREENS[-1].title]
        address = f"{cold[name]:12.2f}" if name in cold else ""
        print(f"{name[:71]:<72}{first[name]:12.2f}{seconds:8.2f}{ratio:8.1f}{address}", flush=True)


def time_agreement(workspace: Path) -> None:
    """That page alone, and its tabs, for a study that has gained readers."""
    screen = next(each for each in SCREENS if each.name == "agreement")
    with harness.Server(workspace) as server, sync_playwright() as playwright:
        page = _signed_in(harness.launch(playwright), server)
        page.wait_for_timeout(CHOOSING_MS)
        for name, seconds in [(screen.title, _open(page, screen)), *_parts(page, screen)]:
            print(f"{name:<72}{seconds:12.2f}", flush=True)


def by_address(browser: Browser, server: harness.Server, name: str) -> float:
    """The worst case: a server that has just started, and a browser with nothing in its cache."""
    server.kill()
    server.start()
    with browser.new_page(viewport=SCREEN) as page:
        page.goto(f"{server.url}/login", wait_until="networkidle")
        # Not by the form, which would lead to Home and so load the app's scripts.
        form = {"name": "coordinator", "password": PASSWORD}
        page.request.post(f"{server.url}/login", form=dict(form), max_redirects=0)
        page.goto(f"{server.url}/{'' if name == 'home' else name}", wait_until="commit")
        return _checked(page, page.evaluate(_UNTIL_DRAWN), name)


def _signed_in(browser: Browser, server: harness.Server) -> Page:
    page = browser.new_page(viewport=SCREEN)
    harness.sign_in(page, server.url, "coordinator", PASSWORD)
    harness.settle(page)
    return page


def _time_reader(browser: Browser, server: harness.Server) -> None:
    page = browser.new_page()
    harness.sign_in(page, server.url, "newcomer", PASSWORD)
    start = time.perf_counter()
    room = ReadingRoom(page)
    room.painted()
    print(f"A reader's first image after signing in: {time.perf_counter() - start:.2f} s")
    for _ in range(30):
        room.grade((1, 5, 2, 4, 3, 3, 2, 2), Box(500, 350, 400, 380))
    room.wait_until_saved()
    memory = psutil.Process(server.process.pid).memory_info().rss / MB
    print(f"The server's memory after 30 reads: {memory:.0f} MB")
    assisted = next(screen for screen in SCREENS if screen.name == "assisted")
    print(f"The reader's first turn in an assisted round: {_open(page, assisted):.2f} s")
    page.close()


def _tour(page: Page) -> dict[str, float]:
    """Every page, and only then the other tabs, which would otherwise do part of a page's work."""
    seconds = {screen.title: _open(page, screen) for screen in SCREENS}
    for screen in SCREENS:
        _open(page, screen)
        seconds.update(_parts(page, screen))
    return seconds


def _open(page: Page, screen: Screen) -> float:
    if not screen.in_menu:
        _open(page, next(each for each in SCREENS if each.name == "model"))
        return _click(page.get_by_role("link", name=screen.title), screen.title)
    if screen.section:
        menu = "coordinator" if screen.section == "Account" else screen.section
        page.get_by_test_id("stTopNavSection").filter(has_text=menu).last.click()
    link = page.get_by_role("menuitem" if screen.section else "link", name=screen.title, exact=True)
    return _click(link, screen.title)


def _parts(page: Page, screen: Screen) -> Iterator[tuple[str, float]]:
    """The open page's other tabs, and the folded sections of each that compute when opened."""
    yield from _sections(page, screen.title)
    if screen.name == "meeting":
        closed = page.get_by_role("radiogroup", name="View").get_by_role("radio", checked=False)
    else:
        closed = page.get_by_role("tablist").first.get_by_role("tab", selected=False)
    for label in closed.all_inner_texts():
        name = f"{screen.title} › {label}"
        yield name, _click(closed.filter(has=page.get_by_text(label, exact=True)), name)
        yield from _sections(page, name)


def _sections(page: Page, within: str) -> Iterator[tuple[str, float]]:
    for section in page.locator("[class*=st-key-folded] summary:visible").all():
        name = f"{within} › {section.locator('p').inner_text()}"
        yield name, _click(section, name)
        _click(section, name)


def _click(target: Locator, name: str) -> float:
    return _checked(target.page, target.evaluate(_UNTIL_DRAWN), name)


def _checked(page: Page, seconds: float | None, name: str) -> float:
    if seconds is None or page.get_by_test_id("stException").count():
        raise SystemExit(f"{name} failed, or was not drawn within a minute.")
    if page.get_by_role("button", name="Show it to me").count():
        raise SystemExit(f"{name} is held back, so its work was not timed.")
    return seconds
