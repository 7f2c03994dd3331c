import pytest
from playwright.sync_api import expect

from benchmarks.boxing_screen import BoxingScreen
from niceai.box import BOX_COLUMNS, Box
from niceai.study import cases
from niceai.study.actor import SYSTEM
from niceai.study.boxing import reviewing, standing
from niceai.study.reading import assignments
from tests import builders
from tests.proposed import propose

LEFT, RIGHT, BELOW = Box(10, 10, 30, 30), Box(70, 10, 40, 30), Box(40, 60, 30, 30)


@pytest.fixture
def cut_off():
    """While this list holds anything, no save reaches the server."""
    return []


@pytest.fixture
def enter(study, readers, server, open_page, cut_off):
    errors = []

    def entered():
        assignments.assign(study, SYSTEM, "A", [readers[0].name], boxes_only=True)
        page = open_page(server.url, readers[0].name)
        page.on("pageerror", lambda error: errors.append(str(error)))
        # Before the page loads: a request made just after its first route can slip past it.
        page.route("**/boxing/saves", lambda route: route.abort() if cut_off else route.continue_())
        return BoxingScreen(page).open(server.url)

    yield entered
    assert errors == []


def stored(study):
    table = cases.table(study, SYSTEM, "A", with_excluded=True).dropna(subset="x")
    return {
        row["alias"]: (Box(*row[list(BOX_COLUMNS)]), row["box_origin"])
        for _, row in table.iterrows()
    }


def test_from_a_sheet_to_blank_frames_with_nothing_lost_or_done_twice(study, enter, cut_off):
    *sure, doubtful, blank = (builders.add_case(study, "A", box=None) for _ in range(5))
    found = {case: [(LEFT, 0.95)] for case in sure} | {doubtful: [(LEFT, 0.55)]}
    propose(study, found, candidates=[(RIGHT, 0.1)])
    screen = enter()
    page = screen.page

    *right, wrong = screen.look()
    assert {*right, wrong} == {case.alias for case in sure}
    screen.press("3")
    # The page's clock stands still, so that this is a double press however slow the machine is.
    page.evaluate("() => { const stopped = performance.now(); performance.now = () => stopped; }")
    screen.press("Enter")
    assert screen.painted() == wrong
    screen.press("Enter")
    page.evaluate("delete performance.now")
    assert screen.look() == [wrong]
    screen.wait_until_saved()
    assert stored(study) == dict.fromkeys(right, (LEFT, "accepted"))

    screen.press("u")
    assert screen.look() == [*right, wrong]
    screen.wait_until_saved()
    assert stored(study) == {}
    for expected in ([LEFT, RIGHT], [LEFT]):
        screen.right_click_on_sheet(right[0], RIGHT, frame_width=128)
        assert screen.on_sheet(right[0]) == (expected, False)
    screen.draw_on_sheet(right[0], BELOW, frame_width=128)
    (kept, drawn), marked = screen.on_sheet(right[0])
    assert (kept, marked) == (LEFT, False)
    assert drawn.iou(BELOW) > 0.9
    screen.press("Enter")

    assert screen.look() == [wrong]
    screen.click_on(RIGHT)
    assert screen.boxes() == [RIGHT]
    screen.draw(BELOW, adds=True)
    cut_off.append(True)
    screen.press("Enter")
    expect(screen.part("saving")).to_contain_text("No connection. 1 unsaved")
    page.reload()
    assert screen.painted() == doubtful.alias
    cut_off.clear()
    screen.wait_until_saved()
    assert list(stored(study).values())[-1] == (BELOW, "drawn")
    assert stored(study)[wrong] == (RIGHT, "accepted")

    theirs = {"alias": doubtful.alias, "polyps": [{"box": BELOW, "drawn": True}]}
    reviewing.receive(study, SYSTEM, [{"key": "0" * 32, "dataset": "A", "frames": [theirs]}])
    screen.look()
    screen.press("Enter")
    expect(screen.part("notice")).to_contain_text("Not saved: 1 frame that somebody has boxed")
    assert stored(study)[doubtful.alias] == (BELOW, "drawn")

    assert screen.look() == [blank.alias]
    screen.press("Enter")
    expect(screen.part("notice")).to_contain_text("There is no box")
    screen.press("n")
    expect(screen.part("curtainTitle")).to_contain_text("No frame of dataset A is waiting")
    screen.wait_until_saved()
    in_doubt = sorted([right[0], wrong])
    assert standing.progress(study, SYSTEM, "A") == standing.BoxingProgress(0, 5, 1, 3, 3, in_doubt)


def test_home_sends_unsent_boxes_and_refused_ones_can_be_deleted(
    study, enter, readers, server, cut_off
):
    propose(study, {builders.add_case(study, "A", box=None): [(LEFT, 0.55)] for _ in range(2)})
    screen = enter()
    page, line = screen.page, screen.page.locator(".waiting-reads")

    def accept_and_go_home():
        cut_off.append(True)
        screen.look()
        screen.press("Enter")
        page.goto(server.url)
        expect(line).to_contain_text("for the server: your boxing of 1 frame")

    accept_and_go_home()
    cut_off.clear()
    expect(line).to_contain_text("Now saved: your boxing of 1 frame")
    assert len(stored(study)) == 1

    screen.open(server.url)
    accept_and_go_home()
    assignments.withdraw(study, SYSTEM, "A", [readers[0].name])
    cut_off.clear()
    expect(line).to_contain_text("Not accepted, and kept in this browser")
    line.get_by_role("link").click()
    page.on("dialog", lambda dialog: dialog.accept())
    screen.part("drop").click()
    page.wait_for_function("!Object.keys(localStorage).some(key => key.includes('.boxes.'))")
    assert len(stored(study)) == 1
