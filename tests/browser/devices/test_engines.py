"""The main paths in Firefox and WebKit. The other browser tests use Chromium."""

from contextlib import closing

import pytest

from niceai.box import Box
from niceai.imaging.clip_files import encode_clip
from niceai.study import meeting
from niceai.study.actor import SYSTEM
from niceai.study.explaining import case, presentations
from niceai.study.modelling import scoring
from niceai.study.reading import queue
from niceai.study.unchecked import lettering_check
from niceai.web.talk.player import offline_file
from tests.browser.devices.webdriver import ENTER, PAGE_DOWN
from tests.builders import PASSWORD, set_phase
from tests.filmed import add_clip
from tests.study.explaining.cases import alias
from tests.study.modelling.test_clip_answers import panned, true_box
from tests.trained import copy_of

ENGINES = ["firefox", "webkit"]
BOX, OTHER_BOX = Box(50, 40, 100, 75), Box(200, 130, 70, 90)
GREY = "every('.stage canvas')[0].getContext('2d').getImageData(8, 8, 1, 1).data[1]"


@pytest.fixture(params=ENGINES)
def window(request, window_of):
    return window_of(request.param)


def sign_in(window, url, user, page):
    window.open(f"{url}/login")
    for field, text in (("name", user.name), ("password", PASSWORD + ENTER)):
        window.click(f"input[name={field}]")
        window.type(text)
    window.wait("!location.pathname.endsWith('login')")
    window.open(f"{url}/{page}")


def sit_down(window, job):
    sign_in(window, job.server.url, job.reader, f"grade?dataset={job.dataset}")


def painted(window, token):
    window.shows(f'.room[data-painted="{token}"]')


def draw(window, box):
    left, top, scale = window.run(
        """every('.stage canvas').map(canvas => {
            const { left, top, width } = canvas.getBoundingClientRect();
            return [left, top, width / canvas.width];
        })[0]"""
    )
    corners = [(box.x, box.y), (box.right - 9, box.bottom - 9), (box.right, box.bottom)]
    window.drag(*((left + x * scale, top + y * scale) for x, y in corners))


def stored(window, job):
    window.shows('.saving[data-unsaved="0"]', "All saved")
    return [
        (r.case_pk, r.revision, r.box, tuple(r.grades.values()), r.diagnosis, r.high_confidence)
        for r in job.reads()
    ]


def test_reads_are_stored_as_given_corrected_and_kept_while_the_server_is_down(window, new_job):
    job = new_job(cases=4, size=(320, 240), ask_diagnosis=True)
    tokens = job.tokens
    first, second, third, _ = map(job.case_of, tokens)
    sit_down(window, job)
    painted(window, tokens[0])
    assert window.run(GREY) == pytest.approx(job.greys[first], abs=1)
    draw(window, BOX)
    window.type("12345122" + ENTER)
    painted(window, tokens[1])
    reads = [(first, 1, BOX, (1, 2, 3, 4, 5, 1), "adenoma", True)]
    assert stored(window, job) == reads

    window.type("b")
    painted(window, tokens[0])
    draw(window, OTHER_BOX)
    window.click('.row[data-name="surface_type2"] button', "5")
    window.type(ENTER)
    painted(window, tokens[1])
    reads.append((first, 2, OTHER_BOX, (1, 5, 3, 4, 5, 1), "adenoma", True))
    assert stored(window, job) == reads

    window.wait(
        """args.every(token => ["images", "cases"].every(kind => performance
            .getEntriesByType("resource").some(got => got.name.includes(`${kind}/${token}`))))""",
        *tokens[1:],
    )
    job.server.kill()
    try:
        for digits, following in (("54321511", tokens[2]), ("33333332", tokens[3])):
            draw(window, BOX)
            window.type(digits + ENTER)
            painted(window, following)
        window.shows(".saving", "2 reads unsaved, kept on this computer")
        assert len(job.reads()) == 2
    finally:
        job.server.start()
    reads.append((second, 1, BOX, (5, 4, 3, 2, 1, 5), "hyperplastic", False))
    reads.append((third, 1, BOX, (3,) * 6, "serrated", True))
    assert stored(window, job) == reads


def test_a_clip_plays_steps_and_is_boxed_on_the_frame_that_shows(window, clip_job):
    job = clip_job
    (token,) = job.tokens
    sit_down(window, job)
    painted(window, token)
    # By the picture's grey, whatever the bar says. GStreamer decodes it up to 3 too dark.
    frame = f"Math.round(({GREY} - 39) / 6)"
    for late_then_early in ("> 15", "< 12"):
        window.wait(f"{frame} {late_then_early}")
    window.type(" ")
    window.shows(".clip-bar button", "Play")
    for keys, number in (("," * 24, 4), ("......", 10), (",", 9), ("." * 24, 27), ("," * 10, 17)):
        window.type(keys)
        window.shows(".clip-bar output", f"^Frame {number}$")
        window.wait(f"{frame} === {number}")
    draw(window, BOX)
    window.type("123451" + ENTER)
    window.shows(".curtain", "You have finished")
    window.shows(".saving", "All saved")
    answer = queue.details(job.study, job.reader, token).answer
    assert (answer["box"], answer["frame"]) == (BOX, 17)


@pytest.mark.parametrize("engines", [ENGINES, ENGINES[::-1]], ids=ENGINES)
def test_the_chair_decides_by_key_and_a_member_follows(engines, window_of, served, disputed):
    study, server = served
    dataset, readers, (first, second) = disputed
    chair, member = windows = [window_of(engine) for engine in engines]
    ways_in = [("Start the meeting", "Record these people"), ("Join the meeting", "Join")]
    for window, reader, (offer, confirm) in zip(windows, readers, ways_in, strict=True):
        sign_in(window, server.url, reader, f"meeting?dataset={dataset}")
        window.shows("button", offer)
        # That button goes once the chair's browser has connected, and moves the others.
        window.wait("!visible('button').some(b => b.textContent.includes('Take the chair'))")
        window.click("button", offer)
        window.click("[role=dialog] button", confirm)
        window.wait("!every('[role=dialog]').length")
    chair.shows(".attendance", f"chairs, with {readers[1].name}")
    for window in windows:
        window.shows(f'.screen[data-painted="{first.alias}"][data-ready="true"]')
    cut_short = "visible('tbody th').filter(label => label.scrollWidth > label.clientWidth).length"
    chair.wait("document.fonts.status === 'loaded'")
    assert chair.run(cut_short) == 0

    chair.type("z254433tseen again")
    member.shows(".plan", "The chair's draft: agreed 2 5 4 4 3 3.*“seen again”")
    member.shows('[data-key="z"][aria-pressed="true"]')
    assert member.run(GREY) == pytest.approx(90, abs=1)
    chair.type(ENTER)
    for window in windows:
        window.shows(f'.screen[data-painted="{second.alias}"]')
    (decided,) = meeting.meeting_case(study, SYSTEM, first.alias).history
    assert list(decided.decision.grades.values()) == [2, 5, 4, 4, 3, 3]
    assert (decided.decision.reason, decided.quorate) == ("seen again", True)


@pytest.fixture(scope="module")
def talk(trained_folder, tmp_path_factory):
    """The offline file for a still and a clip, and the AI's call on the still."""
    with closing(copy_of(trained_folder, tmp_path_factory.mktemp("talk") / "study")) as study:
        clip = add_clip(study, encode_clip(panned()[:12], 25), frame=0, **true_box(0)._asdict())
        lettering_check.mark_as_drawn(study)
        set_phase(study, "C", "open", approved=True)
        scoring.predict(study, SYSTEM, "C")
        still = alias(study, "C-001")
        presentations.save(study, SYSTEM, "Rounds", [still, clip])
        file = study.folder / "talk.html"
        file.write_text(offline_file(study, SYSTEM, "Rounds"), "utf-8")
        return file, case.explained(study, SYSTEM, still).explanation.prediction.diagnosis


def test_the_offline_presentation_plays(window, talk):
    file, call = talk
    window.open(file.as_uri())
    for step in ("image", "readers", "ai", "reasons", "histology"):
        window.shows(f'.talk[data-step="{step}"]', "Case 1 of 2")
        outside = """visible('.why-viewer, .words > *').map(e => e.getBoundingClientRect())
            .filter(r => r.top < 0 || r.bottom > innerHeight || r.right > innerWidth).length"""
        assert window.run(outside) == 0
        said = window.run("visible('.call strong').map(e => e.textContent)")
        assert ("?" in said) == (step not in ("reasons", "histology"))
        window.type(PAGE_DOWN)
    assert said[1:] == [call.capitalize(), "Hyperplastic"]
    window.shows(".place", "Case 2 of 2")
    for time in ("> 0.3", "< 0.2", "> 0.3"):  # It starts by itself, and goes round.
        window.wait(f"every('video').some(v => v.videoWidth && v.currentTime {time})")
