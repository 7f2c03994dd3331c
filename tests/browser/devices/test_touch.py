"""A tablet, both ways up, in Chromium's touch emulation. Only the sign-in is typed."""

import re

import pytest
from playwright.sync_api import expect

from benchmarks import harness
from benchmarks.boxing_screen import BoxingScreen
from niceai.box import BOX_COLUMNS, Box
from niceai.study import cases, datasets, meeting
from niceai.study.actor import SYSTEM
from niceai.study.blinding import Phase
from niceai.study.reading import assignments, queue
from tests import builders
from tests.browser.reading.test_clips import frame_on
from tests.proposed import propose

BOX = Box(50, 40, 100, 75)
FINGER_PX = 34
# An 11-inch tablet, less the browser's own bars.
SIZES = {"upright": {"width": 820, "height": 1100}, "sideways": {"width": 1180, "height": 740}}


@pytest.fixture(params=SIZES)
def tablet(request):
    return {"viewport": SIZES[request.param], "has_touch": True, "is_mobile": True}


def slide(page, *fingers):
    """Each finger is the points of the window that it passes through."""
    device = page.context.new_cdp_session(page)
    for step, places in enumerate(zip(*fingers, strict=True)):
        points = [{"id": number, "x": x, "y": y} for number, (x, y) in enumerate(places)]
        kind = "touchMove" if step else "touchStart"
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def draw(room, box):
    slide(room.page, [room.on_screen(box.x, box.y), room.on_screen(box.right, box.bottom)])


def tap(control):
    """It must be in sight without scrolling, and large enough for a finger."""
    expect(control).to_be_in_viewport(ratio=0.99)
    while (size := control.bounding_box()) is None:  # It was drawn again just now.
        expect(control).to_be_visible()
    assert min(size["width"], size["height"]) >= FINGER_PX
    control.tap()


def button(within, name):
    return within.get_by_role("button", name=name)


def choose(rows, places):
    for row, place in enumerate(places):
        tap(rows.nth(row).locator("button").nth(place - 1))


def test_a_case_is_graded_with_a_look_at_the_atlas(new_job, enter, tablet):
    practice, job = new_job(cases=0), new_job(cases=2, size=(320, 240), ask_diagnosis=True)
    agreed = builders.add_case(job.study, practice.dataset)
    builders.add_consensus(job.study, agreed)
    builders.add_read(job.study, agreed, job.reader, kind="practice")
    datasets.set_practice(job.study, SYSTEM, practice.dataset, True)
    datasets.set_phase(job.study, SYSTEM, practice.dataset, Phase.OPEN)
    room = enter(job, **tablet)
    shown, sheet = job.case_on_screen(room), room.part("sheet")
    draw(room, BOX)
    tap(room.part("atlas"))
    tap(button(sheet, "Surface, Type 2"))
    example = sheet.locator('canvas[data-drawn][aria-label="An example of clearly present"]')
    expect(example.first).to_be_in_viewport(ratio=0.99)
    tap(button(sheet, "Close"))
    tap(button(room.page, "Zoom to the box"))
    choose(room.page.locator(".room .row"), (1, 2, 3, 4, 5, 1, 2, 2))
    tap(room.part("save"))
    expect(room.part("progress")).to_contain_text("1 of 2 done")
    room.wait_until_saved()
    [read] = job.reads()
    assert (read.case_pk, read.box, tuple(read.grades.values())) == (shown, BOX, (1, 2, 3, 4, 5, 1))
    assert (read.diagnosis, read.high_confidence) == ("adenoma", True)
    datasets.set_practice(job.study, SYSTEM, practice.dataset, False)


def test_a_clip_is_paused_stepped_and_boxed(clip_job, enter, tablet):
    room = enter(clip_job, **tablet)
    token, bar = room.painted(), room.page.locator(".clip-bar")
    expect(bar.locator("output")).to_have_text(re.compile(r"Frame 2\d"))
    tap(button(bar, "Pause or play"))
    expect(button(bar, "Pause or play")).to_have_text("Play")
    slider = bar.get_by_label("Frame", exact=True).bounding_box()
    level = slider["y"] + slider["height"] / 2
    slide(room.page, [(slider["x"] + slider["width"] * share, level) for share in (0.5, 0.8, 1)])
    expect(bar.locator("output")).to_have_text("Frame 27")
    for name in ("One frame back",) * 3 + ("One frame on",):
        tap(button(bar, name))
    expect(bar.locator("output")).to_have_text("Frame 25")
    assert frame_on(room) == 25
    draw(room, BOX)
    choose(room.page.locator(".room .row"), (1, 2, 3, 4, 5, 1))
    tap(room.part("save"))
    expect(bar).to_be_hidden()
    room.wait_until_saved()
    answer = queue.details(clip_job.study, clip_job.reader, token).answer
    assert (answer["box"], answer["frame"]) == (BOX, 25)


def signed_in(open_page, url, user, tablet):
    page = open_page(url, **tablet)
    page.goto(f"{url}/login")
    page.get_by_label("Name").fill(user.name)
    page.get_by_label("Password").fill(builders.PASSWORD)
    with page.expect_navigation():
        tap(button(page, "Sign in"))
    return page


def test_a_meeting_is_started_and_a_case_decided(served, disputed, open_page, tablet):
    study, server = served
    dataset, (chair, _), (first, second) = disputed
    page = signed_in(open_page, server.url, chair, tablet)
    harness.visit(page, f"{server.url}/meeting?dataset={dataset}")
    tap(button(page, "Start the meeting"))
    tap(button(page.get_by_role("dialog"), "Record these people"))
    expect(page.get_by_role("dialog")).to_have_count(0)
    screen = page.locator(f'.screen[data-painted="{first.alias}"][data-ready="true"]')
    choose(screen.locator("tbody tr"), (2, 5, 4, 4, 3, 1))
    tap(button(screen, "Draw"))
    left, top, width, height = screen.locator("canvas").bounding_box().values()
    slide(page, [(left + width * share, top + height * share) for share in (0.5, 0.75)])
    tap(screen.locator(".primary"))
    expect(page.locator(".screen")).to_have_attribute("data-painted", second.alias)
    (decided,) = meeting.meeting_case(study, SYSTEM, first.alias).history
    assert list(decided.decision.grades.values()) == [2, 5, 4, 4, 3, 1]
    assert decided.decision.box == pytest.approx(Box(200, 150, 100, 75), abs=1)


def test_a_sheet_of_proposals_is_marked_mended_and_accepted(served, open_page, tablet):
    study, server = served
    dataset = f"Boxes {tablet['viewport']['width']}"
    proposed, drawn = Box(10, 10, 40, 40), Box(20, 20, 40, 30)
    frames = [builders.add_case(study, dataset, box=None) for _ in range(20)]
    propose(study, {case: [(proposed, 0.95)] for case in frames})
    reader = builders.add_user(study, f"reader of {dataset}")
    assignments.assign(study, SYSTEM, dataset, [reader.name], boxes_only=True)
    screen = BoxingScreen(signed_in(open_page, server.url, reader, tablet)).open(server.url)
    page = screen.page
    tapped, unsteady, mended, *right = screen.look()

    def on_tile(alias, x, y):
        return screen.on_tile(alias, x, y, frame_width=128)

    x, y = on_tile(unsteady, 60, 60)
    slide(page, [(x, y), (x + 5, y + 4)])
    # Two fingers, as in an attempt to zoom, draw nothing.
    x, y = on_tile(right[0], 30, 30)
    slide(page, [(x, y), (x + 40, y + 30)], [(x + 60, y + 50), (x + 90, y + 70)])
    x, y = on_tile(mended, drawn.x, drawn.y)
    far_x, far_y = on_tile(mended, drawn.right, drawn.bottom)
    # The frame doubles about the first corner.
    slide(page, [(x, y), (x + 30, y + 30), (2 * far_x - x, 2 * far_y - y)])
    tap(page.locator(f'.tiles [data-alias="{tapped}"]'))
    expect(screen.part("acceptSheet")).to_have_text("Accept 18, then mend 2")
    tap(button(page, "Accept 18"))
    expect(page.locator(".boxing")).to_have_attribute("data-painted", tapped)
    screen.look()  # Save is where Accept was, so a quick tap would be half of a double one.
    draw(screen, drawn)
    tap(button(page, "Save"))
    expect(page.locator(".boxing")).to_have_attribute("data-painted", unsteady)
    screen.wait_until_saved()

    table = cases.table(study, SYSTEM, dataset).dropna(subset="x").set_index("alias")
    boxes = {alias: Box(*row[list(BOX_COLUMNS)]) for alias, row in table.iterrows()}
    assert boxes.pop(mended) == pytest.approx(drawn, abs=2)
    assert boxes == dict.fromkeys(right, proposed) | {tapped: drawn}
