import re

from playwright.sync_api import expect

from benchmarks.harness import sign_in, visit
from niceai.study import accounts, settings
from niceai.study.actor import SYSTEM, Role
from tests.builders import PASSWORD, add_case, add_user

MARKUP = "![a](http://a.invalid/a.png) **b** :red[c] :smile: www.d.invalid $e$ <i>"


def test_the_first_account_invites_a_reader(study, server, open_page):
    page = open_page(server.url)
    page.goto(server.url)
    page.get_by_label("One-time token").fill(re.search(r"account: (\w+)", server.output)[1])
    page.get_by_label("Name").fill("fellow")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Make the account").click()
    expect(page.get_by_role("heading", name="Welcome, fellow")).to_be_visible()
    visit(page, f"{server.url}/people")
    page.get_by_label("Name", exact=True).fill("reader-1")
    page.get_by_label("Years of experience").first.fill("12")
    page.get_by_role("button", name="Invite", exact=True).click()
    link = page.get_by_test_id("stCode").inner_text().strip()
    expect(page.get_by_role("link", name="Import images")).to_be_visible()
    assert accounts.get(study, SYSTEM, "reader-1").years_experience == 12

    reader = open_page(server.url)
    reader.goto(link)
    reader.get_by_label("Password", exact=True).fill(PASSWORD)
    reader.get_by_label("Password again").fill("a slip of the finger")
    reader.get_by_role("button", name="Save it").click()
    expect(reader.get_by_role("alert")).to_have_text("The two passwords differ.")
    for field in reader.get_by_label("Password").all():
        field.fill(PASSWORD)
    reader.get_by_role("button", name="Save it").dblclick()
    expect(reader.get_by_role("heading", name="Welcome, reader-1")).to_be_visible()
    visit(reader, f"{server.url}/people")
    expect(reader.get_by_role("heading", name="Welcome, reader-1")).to_be_visible()

    page.goto(link)
    expect(page.get_by_role("alert")).to_contain_text("This link has been used")
    expect(page.get_by_label("Password again")).to_have_count(0)


def test_a_click_in_an_open_tab_does_nothing_once_the_session_has_ended(
    study, coordinator, server, open_page
):
    page = open_page(server.url, coordinator.name)
    visit(page, f"{server.url}/settings")
    page.get_by_label("The study's name").fill("Changed")
    accounts.set_disabled(study, SYSTEM, coordinator.name)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("heading", name="You are signed out")).to_be_visible()
    assert settings.get(study).title != "Changed"


def test_a_session_survives_a_restart_and_ends_at_sign_out(coordinator, server, open_page):
    page = open_page(server.url, coordinator.name)
    server.kill()
    server.start()
    visit(page, server.url)
    page.get_by_role("link", name="Sign out").click()
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()
    page.goto(server.url)
    expect(page).to_have_url(f"{server.url}/login")


def test_names_stay_text(study, server, open_page):
    add_user(study, MARKUP, Role.COORDINATOR)
    add_case(study, MARKUP)
    settings.change(study, SYSTEM, title=MARKUP)
    page = open_page(server.url, MARKUP)
    visit(page, server.url)
    # The user in the menu and the title, the study, and the dataset in its row and the next step.
    assert page.inner_text("body").replace("\u2060", "").count(MARKUP) == 5
    assert (
        page.locator("img[src*=invalid], a[href^='http://www'], a[href^='http://a.']").count() == 0
    )


def test_a_backup_from_the_button_downloads(coordinator, server, open_page):
    page = open_page(server.url, coordinator.name)
    visit(page, f"{server.url}/settings")
    page.get_by_role("button", name="Back up now").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.path().read_bytes().startswith(b"PK")


def test_the_large_scripts_are_fetched_before_a_page_needs_them(coordinator, server, open_page):
    page = open_page(server.url)
    with page.expect_request(re.compile(r"/static/js/index\.")):
        page.goto(f"{server.url}/login")
    with page.expect_response(re.compile(r"/static/js/PlotlyChart\.")) as plotly:
        sign_in(page, server.url, coordinator.name, PASSWORD)
    assert plotly.value.ok
