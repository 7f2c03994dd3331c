"""People, Datasets, the password and a job, each as a second thought or a second tab finds it."""

from playwright.sync_api import expect
from sqlalchemy import update

from benchmarks.harness import settle, visit
from niceai.store.tables import Job
from niceai.study import access, accounts, blindness, datasets, sessions
from niceai.study.accounts import Level
from niceai.study.actor import SYSTEM, Role
from niceai.study.blinding import Material, Phase
from tests import builders
from tests.browser.devices.webdriver import until
from tests.browser.menus import pick


def press(page, label, *, confirm=False):
    settle(page)
    page.get_by_role("button", name=label, exact=True).click()
    if confirm:
        page.get_by_role("dialog").get_by_role("button", name=label, exact=True).click()
        expect(page.get_by_role("dialog")).to_have_count(0)


def test_people_saves_what_it_shows(study, coordinator, server, open_page):
    accounts.add(study, SYSTEM, "second", Role.COORDINATOR, years_experience=9, level=Level.EXPERT)
    page = open_page(server.url, coordinator.name)
    # Typing is kept from when the page's own scripts have run, and this is the last of them.
    with page.expect_request("**/orphaned-drafts.js"):
        visit(page, f"{server.url}/people")
    form = page.get_by_test_id("stForm").locator("visible=true")

    form.get_by_label("Name", exact=True).fill("newcomer")
    form.get_by_label("Years of experience").fill("3")
    expect(form.locator("[data-unsaved]")).to_have_count(2)
    page.get_by_role("link", name="Home").click()
    expect(page.get_by_role("heading", name="Welcome")).to_be_visible()
    page.go_back()
    expect(form.get_by_label("Name", exact=True)).to_have_value("newcomer")
    pick(page, form.get_by_role("combobox").first, "guest")
    press(page, "Invite")
    expect(page.get_by_text("Send this link to newcomer alone")).to_be_visible()
    assert accounts.get(study, SYSTEM, "newcomer").years_experience == 3
    expect(form.get_by_role("combobox").first).to_have_value("reader")
    expect(form.get_by_label("Years of experience")).to_have_value("")

    page.get_by_role("tab", name="Change someone").click()
    pick(page, page.get_by_role("combobox", name="Who"), "second")
    expect(form).to_have_count(1)
    settle(page)
    expect(form.get_by_label("Years of experience")).to_have_value("9")
    pick(page, form.get_by_role("combobox").first, "reader")
    pick(page, form.get_by_role("combobox").last, "not stated")
    form.get_by_label("Years of experience").fill("")
    press(page, "Save")
    expect(page.get_by_text("Saved second.")).to_be_visible()
    settle(page)
    form.get_by_label("Years of experience").fill("2")
    accounts.update(study, SYSTEM, "second", role=Role.GUEST, years_experience=None, level=None)
    press(page, "Save")
    expect(page.get_by_text("The account of second changed after you saw it")).to_be_visible()
    expect(form.get_by_role("combobox").first).to_have_value("guest")
    assert accounts.get(study, SYSTEM, "second").years_experience is None
    press(page, "Save")
    # The first save's message may still be there, so only the account tells that this one is done.
    until(lambda: accounts.get(study, SYSTEM, "second").years_experience, "the second save")
    expect(page.get_by_text("Saved second.").last).to_be_visible()
    assert accounts.get(study, SYSTEM, "second") == accounts.Account(
        "second", Role.GUEST, has_password=False, disabled=False, years_experience=2, level=None
    )

    visit(page, f"{server.url}/account")
    page.get_by_label("Present password").fill(builders.PASSWORD)
    page.get_by_label("New password", exact=True).fill("a better password")
    page.get_by_label("New password again").fill("a better password")
    page.get_by_role("button", name="Change it").dblclick()
    expect(page.get_by_text("Your password is changed")).to_be_visible()
    expect(page.get_by_role("link", name="Sign in again")).to_be_visible()
    assert sessions.sign_in(study, coordinator.name, "a better password")


def test_blindness_is_lost_only_knowingly(study, coordinator, readers, server, open_page):
    case = builders.add_case(study)
    builders.add_read(study, case, readers[0], (1,) * 6)
    builders.add_read(study, case, readers[1], (5,) * 6)
    builders.assign(study, "C", *readers[:2])
    builders.set_phase(study, "C", Phase.ADJUDICATING)
    page = open_page(server.url, coordinator.name)
    dialog = page.get_by_role("dialog")

    visit(page, f"{server.url}/cases?dataset=C")
    press(page, "Show it to me")
    expect(dialog).to_contain_text("The meeting of dataset C has not finished")
    assert Material.HISTOLOGY not in access.permits(study, coordinator)["C"].exposed
    dialog.get_by_role("button", name="Show it to me").click()
    expect(dialog).to_have_count(0)
    visit(page, server.url)
    expect(page.get_by_text("a decision taken with you present is not blind")).to_be_visible()

    visit(page, f"{server.url}/datasets")
    page.get_by_text("Who is blind to it: 3 of 4").click()
    pick(page, page.get_by_role("combobox", name="People"), "reader-3")
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Keep them blind")).to_be_enabled()
    press(page, "Keep them blind")
    expect(page.get_by_text("Kept blind to dataset C: reader-3.")).to_be_visible()
    page.get_by_text("Open", exact=True).click()
    press(page, "Open the dataset")
    expect(dialog).to_contain_text("Kept blind: reader-3.")
    expect(dialog).to_contain_text("Once they look, a decision taken with reader-1 or reader-2")
    dialog.get_by_role("button", name="Open the dataset").click()
    expect(page.get_by_text("Dataset C is now in the open phase.")).to_be_visible()

    reader = open_page(server.url, "reader-1")
    visit(reader, f"{server.url}/meeting?dataset=C")
    expect(reader.get_by_text("would spoil unfinished work")).to_be_visible()
    datasets.set_phase(study, SYSTEM, "C", Phase.ADJUDICATING)
    seen = {each.name: set(each.seen) for each in blindness.listed(study, SYSTEM, "C")}
    assert seen["reader-1"] <= {Material.READS}
    assert seen["reader-2"] == seen["reader-3"] == set()


def test_the_end_of_a_job_is_told_once(study, coordinator, server, open_page):
    def run_ends(state):
        with study.write() as session:
            session.execute(update(Job).values(state=state))

    page = open_page(server.url, coordinator.name)
    visit(page, server.url)
    with study.write() as session:
        session.add(Job(kind="backup", work="", options={}))
    visit(page, f"{server.url}/settings")
    press(page, "Cancel")
    expect(page.get_by_text("Stopping")).to_be_visible()
    run_ends("cancelled")
    expect(page.get_by_text("was cancelled")).to_be_visible()
    visit(page, f"{server.url}/settings")
    expect(page.get_by_text("was cancelled")).to_have_count(0)

    run_ends("interrupted")
    visit(page, f"{server.url}/settings")
    expect(page.get_by_text("was interrupted at")).to_be_visible()
    press(page, "Dismiss")
    expect(page.get_by_text("was interrupted at")).to_have_count(0)

    with study.write() as session:
        session.add(Job(kind="backup", work="", options={}))
    visit(page, f"{server.url}/settings")
    page.get_by_role("link", name="Home").click()
    expect(page.get_by_role("heading", name="Welcome")).to_be_visible()
    run_ends("done")
    page.go_back()
    expect(page.get_by_test_id("stToast")).to_contain_text("finished at")
