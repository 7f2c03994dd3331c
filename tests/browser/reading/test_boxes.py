import pytest
from playwright.sync_api import expect

from niceai.box import Box

GRADES = (1, 2, 3, 4, 5, 1)


def box_on(room):
    outline = room.page.locator(".room .box").first
    if not outline.evaluate("rect => rect.style.display !== 'none'"):
        return None
    return Box(*(int(outline.get_attribute(name)) for name in Box._fields))


@pytest.mark.parametrize(
    "screen",
    [
        {"viewport": {"width": 1366, "height": 768}},
        {"viewport": {"width": 801, "height": 1013}, "device_scale_factor": 1.25},
    ],
    ids=["laptop", "upright"],
)
def test_boxes_are_exact_to_the_source_pixel(new_job, enter, screen):
    job = new_job(cases=1, size=(1280, 995))
    room = enter(job, **screen)
    for start, end, expected in [
        ((101, 203), (640, 777), Box(101, 203, 539, 574)),
        ((640, 777), (101, 203), Box(101, 203, 539, 574)),
        ((640, 203), (101, 777), Box(101, 203, 539, 574)),
        ((1001, 801), (1500, 1100), Box(1001, 801, 279, 194)),
        ((333, 333), (-90, -200), Box(0, 0, 333, 333)),
    ]:
        room.page.keyboard.press("Delete")
        room.drag(start, end)
        assert box_on(room) == expected

    room.drag((100, 100), (611, 407))
    assert box_on(room) == Box(511, 307, 333, 333)
    room.drag((844, 640), (901, 653))
    assert box_on(room) == Box(511, 307, 390, 346)
    room.drag((700, 307), (650, 700))  # The top edge, down past the bottom one.
    assert box_on(room) == Box(511, 653, 390, 47)
    room.drag((700, 676), (2000, 676))
    assert box_on(room) == Box(890, 653, 390, 47)

    room.page.keyboard.press("z")
    room.page.mouse.move(*room.on_screen(1000, 600))
    room.page.mouse.wheel(0, -200)
    room.page.mouse.down(button="right")
    room.page.mouse.move(*room.on_screen(1013, 607))
    room.page.mouse.up(button="right")
    assert room.on_screen(1, 0)[0] - room.on_screen(0, 0)[0] > 1.5
    room.drag((1003, 571), (1034, 598))
    expected = Box(1003, 571, 31, 27)
    # The outline must lie on the pixels that it names, too.
    drawn = room.page.locator(".room .box").first.evaluate(
        "rect => new DOMPoint(rect.x.baseVal.value, rect.y.baseVal.value)"
        ".matrixTransform(rect.getScreenCTM()).toJSON()"
    )
    assert (drawn["x"], drawn["y"]) == pytest.approx(room.on_screen(1003, 571), abs=1)
    room.grade(GRADES, None)
    room.wait_until_saved()
    assert [read.box for read in job.reads()] == [expected]


def test_a_stray_click_makes_no_box_and_spoils_none(new_job, enter):
    room = enter(new_job())
    for wobble in (0, 2):
        room.drag((50, 50), (50 + wobble, 50 + wobble))
    room.drag((50, 50), (200, 51))
    assert box_on(room) is None
    box = Box(100, 100, 200, 100)
    room.fill((), box)
    for x, y in [(20, 20), (150, 150), (300, 200)]:
        room.drag((x, y), (x + 1, y))
    assert box_on(room) == box

    outline = room.page.locator(".room .box").first
    room.page.keyboard.press("h")
    expect(outline).to_be_hidden()
    room.page.keyboard.press("h")
    expect(outline).to_be_visible()


def test_a_drag_that_outlasts_enter_does_not_reach_the_next_case(new_job, enter):
    job = new_job()
    room = enter(job)
    room.fill(GRADES, None)
    room.page.mouse.move(*room.on_screen(100, 100))
    room.page.mouse.down()
    room.page.mouse.move(*room.on_screen(200, 200))
    room.page.keyboard.press("Enter")
    room.painted()
    room.page.mouse.move(*room.on_screen(300, 300))
    room.page.mouse.up()
    room.wait_until_saved()
    assert box_on(room) is None
    assert [read.box for read in job.reads()] == [Box(100, 100, 100, 100)]


def test_a_tablet_draws_pinches_and_taps(new_job, enter):
    job = new_job()
    room = enter(job, viewport={"width": 820, "height": 1180}, has_touch=True)
    device = room.page.context.new_cdp_session(room.page)

    def slide(*fingers):
        """Each finger is a start and an end, on the source image."""
        paths = [[room.on_screen(*point) for point in finger] for finger in fingers]
        for kind, step in (("touchStart", 0), ("touchMove", 1)):
            points = [{"id": n, "x": p[step][0], "y": p[step][1]} for n, p in enumerate(paths)]
            device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    def scale():
        return room.on_screen(1, 0)[0] - room.on_screen(0, 0)[0]

    before = scale()
    slide([(280, 240), (240, 240)], [(360, 240), (400, 240)])
    assert scale() == pytest.approx(2 * before, rel=0.01)
    assert box_on(room) is None
    slide([(350, 280), (290, 210)])
    for row, grade in enumerate(GRADES):
        room.page.locator(".room .row").nth(row).locator("button").nth(grade - 1).tap()
    room.part("save").tap()
    expect(room.part("progress")).to_contain_text("1 of 6 done")
    room.wait_until_saved()
    [read] = job.reads()
    assert (read.box, tuple(read.grades.values())) == (Box(290, 210, 60, 70), GRADES)
