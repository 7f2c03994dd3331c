import zipfile

import pytest
from playwright.sync_api import expect

from benchmarks import harness
from niceai.study import access
from niceai.study.actor import SYSTEM
from niceai.study.casework import browsing
from tests import builders
from tests.browser.menus import pick


def test_a_coordinator_mends_splits_exports_and_erases(
    study, coordinator, readers, server, open_page
):
    for number in range(4):
        builders.add_case(study, "New", case_id=f"**case** {number}", patient_id=f"MRN-{number}")
    builders.set_phase(study, "New", "setup", approved=True)
    page = open_page(server.url, "coordinator")

    def press(name, role="button"):
        harness.settle(page)
        page.get_by_role(role, name=name).click()

    def fill(label, text):
        harness.settle(page)
        page.get_by_label(label, exact=True).fill(text)
        page.keyboard.press("Enter")

    harness.visit(page, f"{server.url}/cases")
    expect(page.get_by_text("4 of 4 cases")).to_be_visible()
    expect(page.get_by_text("adenoma")).to_have_count(0)
    press("Show it to me")
    expect(page.get_by_text("adenoma")).to_have_count(4)
    fill("Search all datasets", "mrn-2")
    expect(page.get_by_text("1 of 4 cases")).to_be_visible()
    press("**case** 2")
    fill("Histology", "HP")
    expect(page.get_by_text("Saved.")).to_be_visible()

    press("Second polyp", "tab")
    canvas = page.locator("canvas.upper-canvas")
    canvas.hover()
    area = canvas.bounding_box()
    scale = area["width"] / 128
    page.mouse.move(area["x"] + 90 * scale, area["y"] + 60 * scale)
    page.mouse.down()
    page.mouse.move(area["x"] + 120 * scale, area["y"] + 90 * scale, steps=3)
    page.mouse.up()
    press("Add the polyp")
    expect(page.get_by_text("This is the new case")).to_be_visible()
    theirs = browsing.matching(browsing.browse(study, SYSTEM, ["New"]), "MRN-2")
    assert theirs["histology_class"].tolist() == ["hyperplastic", "unknown"]
    assert theirs.iloc[1][["x", "y", "width", "height"]].tolist() == pytest.approx(
        [90, 60, 30, 30], abs=1
    )

    harness.visit(page, f"{server.url}/export")
    page.get_by_text("Clean images").click()
    with page.expect_download() as download:
        press("Download niceai-images.zip", "link")
    with zipfile.ZipFile(download.value.path()) as archive:
        assert len(archive.namelist()) == 5
        assert b"MRN" not in archive.read("cases.csv")
    reader = open_page(server.url, readers[0].name)
    assert reader.request.get(download.value.url).status == 403

    harness.visit(page, f"{server.url}/cases")
    press("Assign datasets", "tab")
    press("Assign these patients")
    expect(page.get_by_text("Cases moved: 5.")).to_be_visible()
    expect(page.get_by_role("link", name="Assign readers")).to_be_visible()
    expect(page.get_by_role("button", name="Assign these patients")).to_be_hidden()

    press("Erase a patient", "tab")
    builders.add_case(study, "New", case_id="misspelt", patient_id="MRN02")
    fill("Patient id", "MRN-2")
    pick(page, page.get_by_role("combobox", name="Erase these too"), "differs only")
    page.keyboard.press("Escape")
    press("Erase the patient")
    page.get_by_role("dialog").get_by_role("button", name="Erase the patient").click()
    expect(page.get_by_text("The last erasure")).to_contain_text("Cases: 3")
    left = browsing.browse(study, SYSTEM, access.permits(study, SYSTEM))
    assert sorted(left["patient_id"]) == ["MRN-0", "MRN-1", "MRN-3"]


def test_a_filter_on_an_imported_column_excludes_only_what_was_on_the_screen(
    study, coordinator, server, open_page
):
    for name, centre in (("a", "Busan"), ("b", "Busan"), ("c", "Seoul")):
        builders.add_case(study, case_id=name, extra={"*centre*": centre, "other": "x"})
    builders.set_phase(study, "C", "open")
    page = open_page(server.url, "coordinator")
    harness.visit(page, f"{server.url}/cases")
    pick(page, page.get_by_role("combobox", name="Other column"), "other", exact=True)
    pick(page, page.get_by_role("combobox", name="other", exact=True), "x")
    pick(page, page.get_by_role("combobox", name="Other column"), "*centre*")
    pick(page, page.get_by_role("combobox", name="centre").last, "Busan")
    expect(page.get_by_text("2 of 3 cases")).to_be_visible()
    page.get_by_text("Exclude", exact=True).click()
    page.get_by_label("Reason").fill("no consent")
    page.get_by_role("button", name="Exclude these 2 cases").click()
    expect(page.get_by_role("dialog")).to_be_visible()
    builders.add_case(study, case_id="d", extra={"*centre*": "Busan"})
    page.get_by_role("dialog").get_by_role("button", name="Exclude these 2 cases").click()
    expect(page.get_by_text("was not done")).to_be_visible()
    assert browsing.browse(study, SYSTEM, "C")["included"].all()
    page.get_by_role("button", name="Exclude these 3 cases").click()
    page.get_by_role("dialog").get_by_role("button", name="Exclude these 3 cases").click()
    expect(page.get_by_text("Excluded 3 cases.")).to_be_visible()
    assert browsing.browse(study, SYSTEM, "C").query("included")["case_id"].tolist() == ["c"]
