"""The agreement page and the meeting, on one server, each test with a dataset of its own."""

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks import harness
from niceai.box import Box
from niceai.nice import CATEGORIES
from niceai.study import access, datasets, images, meeting
from niceai.study.actor import SYSTEM, Role
from niceai.study.blinding import UNBLINDING, Material, Phase
from niceai.study.unchecked import user_rows
from niceai.study.workspace import open_study
from tests.browser.menus import pick, unfold
from tests.builders import add_case, add_read, add_user, assign, set_phase

COMMENT = "<b>mucus</b> **here**"


@pytest.fixture(scope="module")
def served(tmp_path_factory, browser):
    study = open_study(tmp_path_factory.mktemp("review"))
    add_user(study, "chair", Role.COORDINATOR)
    readers = [add_user(study, f"reader-{number}") for number in (1, 2, 3)]
    with harness.Server(study.folder) as server:
        yield study, readers, server
    study.close()
    assert "Traceback" not in server.output, server.output


def disputed(served, dataset):
    """Three cases, worst first."""
    study, readers, _ = served
    cases = []
    for number, odd in enumerate([(5, 1, 5, 1, 3, 3), (1, 5, 2, 4, 1, 5), (1, 5, 2, 4, 3, 5)]):
        case = add_case(
            study,
            dataset,
            pixels=np.full((300, 400, 3), 90 + number, np.uint8),
            case_id=f"marked-id-{dataset}{number}",
            histology="marked-word",
            histology_class="adenoma",
        )
        add_read(study, case, readers[0], box=Box(100, 100, 80, 80), comment=COMMENT)
        add_read(study, case, readers[1], box=Box(104, 96, 80, 80))
        add_read(study, case, readers[2], odd, box=Box(110, 110, 80, 80))
        cases.append(case)
    assign(study, dataset, *readers)
    set_phase(study, dataset, "adjudicating")
    return cases


def start(page, url, dataset):
    harness.visit(page, f"{url}/meeting?dataset={dataset}")
    convene(page)


def convene(page):
    page.get_by_role("button", name="Start the meeting").click()
    page.get_by_role("button", name="Record these people").click()
    expect(page.locator(".screen .primary")).to_be_visible()
    expect(page.get_by_role("dialog")).to_have_count(0)


def showing(page, case):
    expect(page.locator(".screen .name")).to_have_text(case.alias)
    expect(page.locator(".screen")).to_have_attribute("data-ready", "true")


def decisions(study, case):
    return [r.decision for r in meeting.meeting_case(study, SYSTEM, case.alias).history]


def test_a_meeting_is_run_from_the_keyboard(served, open_page):
    study, url = served[0], served[2].url
    first, second, third = disputed(served, "keys")
    page = open_page(url, "chair")
    start(page, url, "keys")
    showing(page, first)
    expect(page.locator(".remarks")).to_contain_text(COMMENT)
    expect(page.locator("tr.disputed")).to_have_count(5)

    page.keyboard.type("25")
    page.keyboard.press("Backspace")
    page.keyboard.type("43bbtrecord 1 case\n\n")
    showing(page, second)
    (saved,) = decisions(study, first)
    assert list(saved.grades.values()) == [2, 4, 3, 4, 3, 3]
    assert (saved.box, saved.reason) == (Box(104, 96, 80, 80), "record 1 case")
    assert decisions(study, second) == []
    recorded = "one adjudicator's decision 2 4 3 4 3 3, the box of reader-2, “record 1 case”"
    expect(page.locator(".recorded")).to_have_text(f"Recorded for {first.alias}: {recorded}")

    page.keyboard.press("d")
    showing(page, third)
    page.keyboard.type("xout of focus\n")
    showing(page, second)
    assert decisions(study, third)[0].outcome == "excluded"
    expect(page.get_by_text("1 left")).to_be_visible()

    page.keyboard.press("p")
    area = page.locator(".stage canvas").bounding_box()
    page.mouse.move(area["x"] + area["width"] * 0.75, area["y"] + area["height"] / 2)
    page.mouse.down()
    page.mouse.move(area["x"] + area["width"] / 2, area["y"] + area["height"] / 4, steps=3)
    page.mouse.up()
    expect(page.locator(".plan")).to_contain_text("the drawn box")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No dispute is left")).to_be_visible()
    assert decisions(study, second)[-1].box == pytest.approx(Box(200, 75, 100, 75), abs=1)

    page.get_by_text("Minutes", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the minutes").click()
    assert "out of focus" in download.value.path().read_text("utf-8")


def test_a_second_recorder_is_told_of_the_conflict(served, open_page):
    study, readers, server = served
    url = server.url
    first, second, _ = disputed(served, "clash")
    page = open_page(url, "chair")
    start(page, url, "clash")
    showing(page, first)
    page.keyboard.type("3")
    theirs = meeting.Decision(meeting.DecisionState.EXCLUDED, reason="a fold")
    meeting.decide(study, readers[0], first.alias, theirs, present=[])
    # Redrawing the page brings the other decision along, but must not make it ours to replace.
    page.get_by_text("Hide names").click()
    expect(page.locator("thead")).to_contain_text("Reader A")
    page.keyboard.type("tsecond look\n")
    expect(page.locator(".message")).to_contain_text("reader-1 decided this case meanwhile")
    assert decisions(study, first) == [theirs]

    showing(page, first)
    page.keyboard.press("Enter")
    showing(page, second)
    assert [d.grades.get("surface_type1") for d in decisions(study, first)] == [None, 3]


@pytest.fixture
def chairing(served, open_page):
    """`chairing(name)` gives a started meeting on a new dataset, and its three cases."""

    def started(dataset, **options):
        cases = disputed(served, dataset)
        page = open_page(served[2].url, "chair", **options)
        start(page, served[2].url, dataset)
        showing(page, cases[0])
        return page, cases

    return started


def test_an_exclusion_outlasts_clicks_in_the_middle_of_its_reason(served, chairing):
    page, (first, second, _) = chairing("detour")
    page.keyboard.type("xblurred")
    page.get_by_role("button", name="Zoom").click()
    page.keyboard.type(" and 2 ")
    page.get_by_text("Hide names").click()
    expect(page.locator("thead")).to_contain_text("Reader A")
    page.keyboard.type("dark")
    # Safari's Enter that only confirms a word.
    page.get_by_label("Reason").dispatch_event("keydown", {"key": "Enter", "keyCode": 229})
    page.keyboard.type(" folds")
    plan = page.locator(".plan").all_inner_texts()
    page.keyboard.press("Enter")
    showing(page, second)
    reason = "blurred and 2 dark folds"
    assert decisions(served[0], first) == [meeting.Decision("excluded", reason=reason)]
    assert plan == [f"Enter records: excluded by one adjudicator, “{reason}”"]


def test_a_draft_outlives_the_agenda_another_case_and_a_restart(served, chairing):
    study, _, server = served
    page, (first, second, third) = chairing("kept")
    page.keyboard.press("ArrowRight")
    showing(page, second)
    page.keyboard.type("4bbtdiscussed")
    page.get_by_text("Agenda", exact=True).click()
    expect(page.get_by_role("button", name="at the median")).to_be_visible()
    page.get_by_text("Case", exact=True).first.click()
    expect(page.get_by_label("Reason")).to_have_value("discussed", timeout=20_000)
    showing(page, second)
    server.kill()
    page.locator('[data-test-connection-state="CONNECTED"]').wait_for(state="detached")
    server.start()
    page.locator('[data-test-connection-state="CONNECTED"]').wait_for()
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.keyboard.press("Enter")
    expect(page.locator(".message")).to_contain_text("until you press Start the meeting")
    assert decisions(study, second) == []
    convene(page)
    showing(page, first)
    page.get_by_role("button", name="1 other case with unsaved changes").click()
    showing(page, second)
    page.keyboard.press("Enter")
    showing(page, third)
    (saved,) = decisions(study, second)
    assert (saved.grades["surface_type1"], saved.reason) == (4, "discussed")
    assert saved.box == Box(104, 96, 80, 80)
    assert (
        page.evaluate("Object.keys(localStorage).filter(name => /^niceai.meeting/.test(name))")
        == []
    )


def test_digits_go_to_the_grades_after_a_menu(served, chairing):
    page, (first, second, _) = chairing("menu")
    pick(page, page.get_by_role("combobox", name="Show"), "All cases")
    harness.settle(page)
    page.keyboard.type("44\n")
    expect(page.locator(".screen .name")).to_have_text(second.alias, timeout=20_000)
    assert list(decisions(served[0], first)[0].grades.values())[:2] == [4, 4]


def test_moving_on_from_a_conflict_on_the_last_case_drops_the_unsaved_grades(served, chairing):
    study, readers, _ = served
    page, (last, *others) = chairing("last")
    theirs = meeting.Decision(grades=dict.fromkeys(CATEGORIES, 1), box=Box(9, 9, 50, 50))
    for case in (last, *others):
        meeting.decide(study, readers[0], case.alias, theirs, present=[])
    page.keyboard.type("555555\n")
    expect(page.locator(".message")).to_contain_text("reader-1 decided this case meanwhile")
    page.keyboard.press("ArrowRight")
    expect(page.locator("td [aria-pressed=true]")).to_have_text(["1"] * 6, timeout=20_000)


def test_a_chair_who_has_looked_is_stopped_and_the_screen_goes_on_saying_so(served, chairing):
    study = served[0]
    page, (first, second, _) = chairing("looked")
    with study.read() as session:
        chair = user_rows.as_actor(user_rows.named(session, "chair"))
    access.reveal(study, chair, "looked", Material.HISTOLOGY)
    page.keyboard.press("Enter")
    expect(page.locator(".message")).to_contain_text("no longer blind", timeout=20_000)
    assert decisions(study, first) == []
    showing(page, first)
    page.keyboard.press("Enter")
    showing(page, second)
    expect(page.locator(".not-blind")).to_contain_text("Not blind: chair saw")
    expect(page.locator(".recorded")).to_contain_text("not blind")


def test_the_buttons_show_on_a_small_screen(chairing):
    page, _ = chairing("small", viewport={"width": 1024, "height": 640})
    for part in (".actions", "tr.diagnosis"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99, timeout=5000)


def test_close_cases_are_accepted_only_as_they_were_counted(served, chairing):
    study, readers, _ = served
    page, _ = chairing("close")

    def add_close_case():
        case = add_case(study, "close")
        for reader in readers:
            add_read(study, case, reader)
        return case

    first = add_close_case()
    page.get_by_text("Agenda", exact=True).click()
    accept = page.get_by_role("button", name="Accept 1 at the median")
    expect(accept).to_be_visible()
    harness.settle(page)
    second = add_close_case()
    accept.click()
    expect(page.get_by_text("changed after you saw it")).to_be_visible(timeout=20_000)
    assert decisions(study, first) == []
    page.get_by_role("button", name="Accept 2 at the median").dblclick()
    expect(page.get_by_role("dialog")).to_contain_text("one adjudicator's decision")
    page.mouse.move(1, 1)
    page.get_by_role("dialog").get_by_role("button", name="Accept 2").click()
    expect(page.get_by_text("Accepted at the median: 2")).to_be_visible()
    assert [len(decisions(study, case)) for case in (first, second)] == [1, 1]


def test_the_panel_can_flip_to_another_view(served, open_page):
    study, readers, server = served
    graded, white = (
        add_case(study, "views", lesion_id="7", light=light) for light in ("NBI", "WL")
    )
    add_read(study, graded, readers[0])
    set_phase(study, "views", "adjudicating")
    page = open_page(server.url, "chair")
    with page.expect_response(f"**/views/{white.alias}") as fetched:
        start(page, server.url, "views")
    assert fetched.value.body() == images.of_case(study, SYSTEM, white.alias).jpeg()
    page.keyboard.press("v")
    expect(page.locator(".screen")).to_have_attribute("data-painted", white.alias)
    expect(page.locator(".view")).to_have_text("View 2 of 2 · White light")
    outsider = open_page(server.url, readers[1].name)
    assert outsider.request.get(fetched.value.url).status == 404
    page.keyboard.press("Enter")
    expect(page.get_by_text(f"Recorded for {graded.alias}: one adjudicator")).to_be_visible()


def test_nothing_telling_reaches_the_projector_until_the_dataset_is_open(served, open_page):
    study, url = served[0], served[2].url
    first, *_ = disputed(served, "blind")
    with study.read() as session:
        chair = user_rows.as_actor(user_rows.named(session, "chair"))
    access.reveal(study, chair, "blind", *UNBLINDING)
    page, frames = open_page(url, "chair"), []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda f: frames.append(f)))
    start(page, url, "blind")
    showing(page, first)
    page.keyboard.press("Enter")
    expect(page.get_by_text("2 left")).to_be_visible()
    page.get_by_text("Agenda", exact=True).click()
    expect(page.get_by_role("button", name="at the median")).to_be_visible()
    harness.settle(page)
    sent = b"".join(frame.encode() if isinstance(frame, str) else frame for frame in frames)
    assert first.alias.encode() in sent
    assert b"marked-" not in sent

    datasets.set_phase(study, SYSTEM, "blind", Phase.OPEN)
    harness.visit(page, f"{url}/meeting?dataset=blind")
    expect(page.locator(".verdicts")).to_contain_text("Histology: adenoma (marked-word)")
    expect(page.locator(".screen .name")).to_have_text(first.case_id)
    expect(page.locator(".history")).to_contain_text("not blind")


def test_a_large_panel_is_shown_one_readers_pairs_at_a_time(served, open_page):
    study, readers, server = served
    panel = [*readers, *(add_user(study, f"member-{number}") for number in range(4))]
    for grade in (1, 2, 3, 5):
        case = add_case(study, "panel")
        for reader in panel:
            add_read(study, case, reader, [6 - grade if reader is panel[-1] else grade] * 6)
    assign(study, "panel", *panel)
    set_phase(study, "panel", "adjudicating")
    page = open_page(server.url, "reader-1")
    harness.visit(page, f"{server.url}/agreement?dataset=panel")
    expect(page.get_by_text("Surface, Type 1: 1.000")).to_be_visible()
    pick(page, page.get_by_role("combobox", name="Pairs with"), "member-3")
    expect(page.get_by_text("Surface, Type 1: -1.000")).to_be_visible()
    expect(page.locator(".js-plotly-plot").first.locator(".point")).to_have_count(6 * 6)


def test_the_agreement_page_lists_the_cases_of_a_cell(served, open_page):
    study, readers, server = served
    url = server.url
    cases = [add_case(study, "pairs") for _ in range(4)]
    for case, grades in zip(cases, [(1, 1, 1), (2, 2, 4), (3, 3, 2), (5, 5, 5)], strict=True):
        for reader, grade in zip(readers, grades, strict=True):
            add_read(study, case, reader, [grade] * 6)
    assign(study, "pairs", *readers)
    set_phase(study, "pairs", "adjudicating")
    page = open_page(url, "reader-1")
    harness.visit(page, f"{url}/agreement?dataset=pairs")
    expect(page.get_by_text("0.867 ± 0.097")).to_be_visible()

    def click(chart, cell):
        target = page.locator(".js-plotly-plot").nth(chart).locator(".point").nth(cell)
        target.hover(force=True)
        target.click(force=True)

    click(0, 6 + 2)
    expect(page.get_by_text("Vessels, Type 1: 0.800")).to_be_visible()
    harness.settle(page)
    click(1, 5 + 3)
    expect(page.get_by_text("reader-1 gave 2 and reader-3 gave 4")).to_be_visible()
    expect(page.get_by_test_id("stImageCaption")).to_have_text([cases[1].alias])

    for tab, section, words in [
        ("Pairs", "Every pair's figures", "Each pair in each category"),
        ("Categories", None, "By category"),
        ("Diagnosis and questions", None, "Agreement on the diagnosis"),
        ("Diagnosis and questions", "Against histology", "Held back for dataset pairs"),
        ("Each reader", None, "Against the rest"),
        ("Each reader", "How often each grade was given", "reader-3 (n = 4)"),
        ("Datasets", None, "By dataset"),
    ]:
        page.get_by_role("tab", name=tab).click()
        if section:
            unfold(page, section)
        expect(page.get_by_text(words)).to_be_visible()
