import re

import pytest
from playwright.sync_api import expect

from benchmarks import harness
from niceai.study.actor import SYSTEM
from niceai.study.assisted import outcome, rounds
from tests.browser.menus import pick


@pytest.fixture
def study(trained):
    return trained


def press(page, name):
    page.get_by_role("button", name=name).click()


def choose(page, name):
    harness.settle(page)  # Until then, the last question's choices can be there too.
    page.get_by_role("radio", name=name, exact=True).click()


def test_a_round_from_start_to_result(study, server, open_page):
    chair = open_page(server.url, "coordinator")
    harness.visit(chair, f"{server.url}/rounds")
    for name in ("reader-1", "reader-2"):
        pick(chair, chair.get_by_role("combobox", name="Readers"), name)
        chair.keyboard.press("Escape")
    # The button is enabled by the rerun that has both readers.
    expect(chair.get_by_role("button", name="Start the round")).to_be_enabled()
    chair.get_by_label("Lesions").fill("2")
    chair.keyboard.press("Enter")
    harness.settle(chair)
    press(chair, "Start the round")
    expect(chair.get_by_role("tab", name="Progress", selected=True)).to_be_visible()
    assert rounds.progress(study, SYSTEM, 1)["cases"].tolist() == [2, 2]

    page, received, sent = open_page(server.url, "reader-1"), [], {}
    page.on("websocket", lambda socket: socket.on("framereceived", lambda f: received.append(f)))
    harness.visit(page, f"{server.url}/assisted")
    for number in (1, 2):
        expect(page.get_by_text(f"Case {number} of 2")).to_be_visible()
        choose(page, "Adenoma")
        choose(page, "Low confidence")
        before = b"".join(received)
        assert b"What is the polyp" in before
        assert b"probability" not in before
        received.clear()

        press(page, "Commit")
        expect(page.get_by_text("You said")).to_be_visible()
        answer = outcome.answers(study, SYSTEM).iloc[-1]
        assert (answer["before"], answer["before_confident"]) == ("adenoma", False)
        page.reload()
        harness.settle(page)
        expect(page.get_by_role("button", name="Commit")).to_have_count(0)
        sent[answer["arm"]] = b"".join(received)
        received.clear()
        choose(page, "Hyperplastic")
        press(page, "Confirm")
    expect(page.get_by_text("You have finished all 2 cases")).to_be_visible()
    assert outcome.answers(study, SYSTEM)["after"].tolist() == ["hyperplastic"] * 2
    assert all(b"probability" in content and b"C-0" not in content for content in sent.values())
    for reason in (b"Grad-CAM", b"Surface, Type 1"):
        assert reason in sent["AI with explanation"]
        assert reason not in sent["AI alone"]

    harness.visit(page, f"{server.url}/compare?dataset=C")
    expect(page.get_by_text("You are in an assisted-reading round")).to_be_visible()

    late = open_page(server.url, "reader-2")
    harness.visit(late, f"{server.url}/assisted")
    expect(late.get_by_text("Case 1 of 2")).to_be_visible()
    press(chair, "End the round")
    expect(chair.get_by_role("dialog")).to_contain_text("2 of 4 answers are in")
    press(chair.get_by_role("dialog"), "End the round")
    expect(late.get_by_text("Round 1 was ended by a coordinator")).to_be_visible()
    expect(chair.get_by_text("the readers' accuracy went from")).to_be_visible()
    expect(chair.get_by_role("combobox", name="Round")).to_have_value(re.compile("C · ended"))
