import re

import numpy as np
from playwright.sync_api import expect

from benchmarks import harness
from niceai.box import Box
from niceai.study import access, image_review, images, lettering
from niceai.study.actor import SYSTEM
from niceai.study.casework import moving
from niceai.study.unchecked.lettering_check import mark_as_drawn
from tests.imaging.lettered import lettered, part, tissue
from tests.study.unchecked_frames import add_frame


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def press(page, name):
    expect(button(page, name)).to_be_enabled()
    harness.settle(page)
    button(page, name).click()


def confirm(page, name):
    sure = button(page.get_by_role("dialog"), name)
    sure.hover(position={"x": 5, "y": 5})
    sure.click()


def open_image(page, alias):
    harness.settle(page)
    page.get_by_role("button", name=re.compile(alias)).click()
    expect(button(page, "Back to the gallery")).to_be_visible()


def drag(page, start, end):
    """Between two points given as shares of the canvas."""
    canvas = page.locator("canvas.upper-canvas")
    expect(canvas).to_be_visible()
    harness.settle(page)
    area = canvas.bounding_box()
    for (across, down), act in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(area["x"] + across * area["width"], area["y"] + down * area["height"])
        act()


def black(study, alias):
    return ~images.of_case(study, SYSTEM, alias).pixels().any(axis=2)


def add_checked(study, dataset, seeds):
    aliases = [add_frame(study, tissue(seed), dataset).alias for seed in seeds]
    mark_as_drawn(study)
    return aliases


def test_a_drawing_is_saved_once_and_cannot_be_approved_unsaved(
    study, coordinator, server, open_page
):
    aliases = add_checked(study, "B", range(2))
    page = open_page(server.url, coordinator.name, viewport={"width": 1024, "height": 768})
    harness.visit(page, f"{server.url}/images")
    open_image(page, aliases[0])
    page.get_by_text("All 2 images of this size").click()
    expect(page.get_by_text("Frames averaged")).to_be_visible()
    drag(page, (0.5, 0.5), (0.995, 0.995))
    expect(page.get_by_text("Your drawing is not saved")).to_be_visible()
    expect(button(page, "Approve these images")).to_have_count(0)
    canvas = page.locator("canvas.upper-canvas").bounding_box()
    assert canvas["x"] + canvas["width"] < button(page, "Black out").bounding_box()["x"]

    harness.settle(page)
    place = button(page, "Black out").bounding_box()
    button(page, "Black out").click()
    expect(page.get_by_text("Blacked out on 2 images.")).to_be_visible()
    harness.settle(page)
    page.mouse.click(place["x"] + place["width"] / 2, place["y"] + place["height"] / 2)
    press(page, "Back to the gallery")
    press(page, "Approve these images")
    expect(button(page, "Withdraw approval")).to_be_visible()
    assert access.permits(study, SYSTEM)["B"].approved
    for alias in aliases:
        assert black(study, alias)[122:, 162:].all()
        assert np.count_nonzero(black(study, alias)) < 123 * 163


def test_an_old_tab_neither_blacks_out_another_dataset_nor_approves_unseen_images(
    study, coordinator, server, open_page
):
    moved, stays = add_checked(study, "New", range(2))
    page = open_page(server.url, coordinator.name)
    harness.visit(page, f"{server.url}/images")
    open_image(page, moved)
    page.get_by_text("All 2 images of this size").click()
    expect(page.get_by_text("Frames averaged")).to_be_visible()
    drag(page, (0.1, 0.1), (0.4, 0.3))
    expect(button(page, "Black out")).to_be_enabled()
    harness.settle(page)
    moving.move_cases(study, SYSTEM, {moved: "A"}, method="by hand")
    button(page, "Black out").click()
    expect(page.get_by_text('"Black out" was not done')).to_be_visible()
    expect(button(page, "Approve these images")).to_be_enabled()
    assert not black(study, moved).any()
    assert not black(study, stays).any()

    harness.settle(page)
    [unseen] = add_checked(study, "New", [2])
    button(page, "Approve these images").click()
    expect(page.get_by_text('"Approve these images" was not done')).to_be_visible()
    expect(page.get_by_role("button", name=re.compile(unseen))).to_be_visible()
    assert not access.permits(study, SYSTEM)["New"].approved


def test_the_check_starts_by_itself_and_lettering_over_a_polyp_is_put_first(
    study, coordinator, server, open_page
):
    frame, line = lettered(tissue(), (70, 110))
    over = add_frame(study, frame, box=Box(120, 90, 60, 60)).alias
    add_frame(study, tissue(1))
    page = open_page(server.url, coordinator.name)
    harness.visit(page, f"{server.url}/images")
    expect(page.get_by_text("Lettering was painted out on 1 of 2 images.")).to_be_visible()
    expect(page.locator('[class*="st-key-open-"]').first).to_contain_text(f"{over} Over a polyp")
    assert part(black(study, over), line).all()
    press(page, "Approve these images")
    expect(page.get_by_text("You have yet to look at 1 doubtful image.")).to_be_visible()
    page.get_by_role("button", name="Go back").click()
    open_image(page, over)
    press(page, "Accept it as it is")
    expect(page.get_by_role("button", name=re.compile(f"{over} Painted out"))).to_be_visible()

    open_image(page, over)
    page.get_by_text("Get tissue back").click()
    page.get_by_text("1", exact=True).click()
    press(page, "Restore")
    confirm(page, "Restore")
    expect(page.get_by_text("Changed 1 image.")).to_be_visible()
    assert not black(study, over).any()


def test_a_missing_original_is_shown_as_that_and_holds_up_approval(
    study, coordinator, server, open_page
):
    lost = add_frame(study, tissue()).alias
    add_frame(study, tissue(1))
    lettering.finish(study, SYSTEM, ["C"])
    images.of_case(study, SYSTEM, lost).original.unlink()
    assert image_review.gallery(study, SYSTEM, "C").images[0].alias == lost
    page = open_page(server.url, coordinator.name)
    harness.visit(page, f"{server.url}/images")
    expect(page.get_by_text("Missing from the workspace: 1 image.")).to_be_visible()
    expect(button(page, "Approve these images")).to_be_disabled()
    open_image(page, lost)
    expect(page.get_by_text("importing them again brings them back")).to_be_visible()
    press(page, "Back to the gallery")
    expect(page.get_by_role("tab", name="Gallery")).to_be_visible()
