"""How to reach each control that writes. A new `actions.button` or `form.submit` needs a line."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from benchmarks import harness
from niceai.study import accounts, datasets, invitations, questions
from niceai.study.actor import SYSTEM
from niceai.study.blinding import Phase
from niceai.study.casework import details, moving
from niceai.study.evaluation import locks
from niceai.study.importing.cases import CaseOptions, import_cases
from niceai.study.importing.upload import Upload
from tests.browser.menus import pick
from tests.browser.walk import world as has
from tests.builders import PASSWORD
from tests.pictures import clip, pixels, png, zipped


@dataclass(frozen=True)
class Control:
    label: str
    address: str
    steps: Sequence[Callable] = ()
    """What the person does on the page first. Each takes the page and the world."""
    arrange: Callable | None = None
    meanwhile: Callable | None = None
    """A further change while the old tab waits, beyond the same click in another tab."""
    old_tab: bool = True
    """False where the action only adds something, or the page keeps itself up to date."""

    def __str__(self):
        return f"{self.label} on {self.address}"


def tab(name):
    return lambda page, _: page.get_by_role("tab", name=name, exact=True).click()


def click(text):
    return lambda page, _: (
        page.get_by_text(re.compile(f"^{text}")).locator("visible=true").first.click()
    )


def press(name):
    return lambda page, _: page.get_by_role("button", name=name, exact=True).last.click()


def fill(label, text):
    def step(page, _):
        field = page.get_by_label(label, exact=True).locator("visible=true")
        field.fill(text)
        field.blur()

    return step


def choose(label, option):
    def step(page, _):
        menu = page.get_by_role("combobox", name=label).locator("visible=true").last
        several = menu.evaluate("menu => Boolean(menu.closest('.stMultiSelect'))")
        pick(page, menu, option)
        if several:  # Such a menu stays open.
            page.keyboard.press("Tab")

    return step


def upload(name, content):
    def step(page, world):
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        with page.expect_response("**/upload_file/**"):
            page.locator("input[type=file]").first.set_input_files(
                file if content else world.model_file
            )

    return step


def upload_grades(page, world):
    """By a new reader each time, so that each tab has something to import."""
    upload("g.csv", f"case_id,reader,color_type1\nD-0,{id(page)},4".encode())(page, world)


def draw(page, _):
    canvas = page.locator("canvas.upper-canvas")
    canvas.hover(position={"x": 70, "y": 60})
    page.mouse.down()
    canvas.hover(position={"x": 120, "y": 90})
    page.mouse.up()


def shorten(page, _):
    page.get_by_role("slider").last.press("ArrowLeft")


def member_connects(page, _):
    """As reader-1, in a browser of their own, for a minute."""
    member = page.context.browser.new_page()
    harness.sign_in(member, page.url.partition("/meeting")[0], "reader-1", PASSWORD)
    member.evaluate(
        """() => {
            const link = new WebSocket("meeting/link?dataset=E&phase=adjudicating&tab=theirs");
            link.onmessage = () => link.send('{"kind": "here"}');
            setTimeout(() => link.close(), 60_000);
        }"""
    )


def move_a_patient(world):
    moving.move_cases(world.study, SYSTEM, {world.aliases["plain"]: "G"}, "by hand")


def move_phase(dataset, phase):
    return lambda world: datasets.set_phase(world.study, SYSTEM, dataset, phase)


def import_it(world):
    import_cases(world.study, SYSTEM, Upload.of_files(FOLDER), CaseOptions("D"))


def add_jnet(world):
    questions.add_preset(world.study, SYSTEM, "JNET")


def retire_jnet(world):
    add_jnet(world)
    questions.retire(world.study, SYSTEM, "JNET")


def invite_reader(world):
    invitations.invite(world.study, SYSTEM, "reader-2")


def correct_after_the_lock(world):
    locks.lock(world.study, SYSTEM, "C")
    details.correct(world.study, SYSTEM, world.aliases["scored"], size_mm=4)


def disable_reader(world):
    accounts.set_disabled(world.study, SYSTEM, "reader-2")


CASE, IMAGE = "cases?case={plain}", "images?dataset=D&image="
BLINDNESS, READERS = click("Who is blind"), click("Assign or withdraw")
FOLDER = {"adenoma/1.png": png(1)}
ZIP = upload("in.zip", zipped(FOLDER))
START_MEETING = press("Start the meeting"), press("Record these people")
TAKE_CHAIR = press("Take the chair"), press("Record these people")
CHAIRS = (
    "Accept 2 at the median",
    "Take out of the meeting",
    "End the meeting",
    "Hand over the chair",
)
"""Only one tab has the chair, so no older tab has these controls."""
COPY = choose("Showing", "copy"), tab("All models")
TISSUE = click("Get tissue back")

CHANGE_READER = [tab("Change someone"), choose("Who", "reader-2")]
CONTROLS = [
    Control("Show it to me", "cases?dataset=E", old_tab=False),
    Control("Invite", "people", [fill("Name", "new")], old_tab=False),
    Control("Make a new link", "people", CHANGE_READER),
    Control("Withdraw the link", "people", CHANGE_READER, arrange=invite_reader),
    Control(
        "Save",
        "people",
        [*CHANGE_READER, fill("Years of experience", "4")],
        meanwhile=disable_reader,
    ),
    Control("Assign", "datasets?dataset=D"),
    Control("Propose boxes for 1 frame", "datasets?dataset=D", [], has.a_frame_for_the_finder),
    Control("Learn", "datasets?dataset=D", [click("Polyp finder")]),
    Control("Withdraw", "datasets?dataset=F", [READERS, choose("Readers", "reader-1")]),
    Control("Lock the reads", "datasets?dataset=F", [click("Adjudicating")]),
    Control("Make it a practice set", "datasets?dataset=E"),
    Control("Keep them blind", "datasets?dataset=F", [BLINDNESS, choose("People", "reader-2")]),
    Control("Let them look", "datasets?dataset=F", [BLINDNESS, choose("People", "reader-3")]),
    Control(
        "Record that they saw it",
        "datasets?dataset=F",
        [BLINDNESS, choose("People", "reader-1"), choose("What they saw", "histology")],
    ),
    Control("Save", "settings", [fill("The study's name", "Another")]),
    Control("Add JNET", "settings", [tab("Questions")]),
    Control("Add the question", "settings", [tab("Questions"), fill("Label", "Mucus cap")]),
    Control("Retire", "settings", [tab("Questions")], add_jnet),
    Control("Ask again", "settings", [tab("Questions")], retire_jnet),
    Control("Publish a new version", "settings", [tab("Guidance"), fill("In general", "Zoom in.")]),
    Control("Back up now", "settings", old_tab=False),
    Control("Delete this backup", "settings", arrange=has.a_backup),
    Control("Cancel", "settings", arrange=has.job("backup", "running"), old_tab=False),
    Control("Dismiss", "settings", arrange=has.job("backup", "failed")),
    Control("Save", CASE, [fill("Light", "NBI")], meanwhile=has.erase_a_patient),
    Control("Save the box", CASE, [tab("Box"), draw]),
    Control("It is this one", CASE, arrange=has.two_polyps_in_a_frame),
    Control("Add the polyp", CASE, [tab("Second polyp"), draw]),
    Control("Exclude this case", CASE, [tab("Exclude"), fill("Reason", "Dark")]),
    Control("Bring this case back", "cases?case={excluded}", [tab("Exclude")]),
    Control("Move them", CASE, [tab("Move"), fill("To dataset", "G")]),
    Control("Delete this case", CASE, [tab("Delete")]),
    Control("Erase the patient", CASE, [tab("Erase")]),
    Control(
        "Finish it", "cases?tab=Erase a patient", arrange=has.an_unfinished_erasure, old_tab=False
    ),
    Control(
        "Delete the backups that hold erased patients",
        "cases?tab=Erase a patient",
        arrange=has.a_backup_of_an_erased_patient,
    ),
    Control("Approve these images", "images?dataset=D"),
    Control("Withdraw approval", "images?dataset=C"),
    Control("Check now", "images?dataset=D", arrange=has.unchecked_images, old_tab=False),
    Control("Black out", IMAGE + "{plain}", [draw], meanwhile=move_a_patient),
    Control("Accept it as it is", IMAGE + "{doubtful}"),
    Control("Undo the black-out", IMAGE + "{painted}", [TISSUE]),
    Control("Cut to the field of view", IMAGE + "{plain}", [TISSUE]),
    Control("Trim the clip", "images?dataset=Filmed&image={filmed}", [shorten], has.a_clip),
    Control("Import", "import", [ZIP]),
    Control(
        "Show histology, ids and file names",
        "import",
        [choose("Dataset", "D"), ZIP],
        meanwhile=import_it,
    ),
    Control("Open dataset D", "import", [tab("Grades"), upload_grades, press("Import")]),
    Control("Take this frame", "import", [tab("Video"), upload("v.mp4", clip([pixels(3)] * 4))]),
    Control(
        "Record these people",
        "meeting?dataset=E",
        [press("Start the meeting")],
        meanwhile=move_phase("E", Phase.READING),
    ),
    Control("Join", "meeting?dataset=E", [press("Join the meeting")], has.a_meeting),
    Control("Chair it from here", "meeting?dataset=E", [press("Join the meeting")], has.a_meeting),
    Control(
        "Leave the meeting", "meeting?dataset=E", [press("1 present")], has.a_place_in_a_meeting
    ),
    Control(CHAIRS[0], "meeting?dataset=E", [*START_MEETING, click("Agenda")], old_tab=False),
    *(
        Control(label, "meeting?dataset=E", [*TAKE_CHAIR, *steps], has.a_meeting, old_tab=False)
        for label, steps in (
            (CHAIRS[1], [press("1 present")]),
            (CHAIRS[2], [press("1 present")]),
            (CHAIRS[3], [member_connects, press("2 present")]),
        )
    ),
    Control("Convincing", "compare?dataset=C&case={scored}", [tab("Is it convincing?")]),
    Control("Add", "compare?dataset=B", [press("Present")]),
    Control("Save", "present", [choose("Presentation", "Tour"), fill("Name", "Renamed")]),
    Control("Delete", "present", [choose("Presentation", "Tour")]),
    Control(
        "Keep it in dataset Tried",
        "try_image",
        [upload("a.png", png(5, (320, 240))), press("The whole image is the polyp")],
        old_tab=False,
    ),
    Control("Train and score", "model", [click("Train a new model")], meanwhile=has.a_second_model),
    Control("Import and use it", "model", [upload("model.zip", None)], has.no_model),
    Control("Score new and changed cases", "model", [tab("Scoring")], meanwhile=has.no_model),
    Control(
        "Adapt to dataset C and score",
        "model?dataset=C",
        [tab("Adapt")],
        meanwhile=has.a_second_model,
    ),
    Control("Check it on dataset B", "model", [tab("Adapt")], has.an_imported_model, has.no_model),
    Control("Use copy", "model", COPY, has.a_second_model),
    Control("Delete copy", "model", COPY, has.a_second_model),
    Control("Save the plan", "datasets", [click("Plan: how many")]),
    Control("Lock the analysis", "datasets?dataset=C"),
    Control(
        "Save the reason",
        "evaluation",
        [click("Changes since the lock"), fill("Why it was made", "A second look")],
        correct_after_the_lock,
    ),
    Control("Cross-validate", "evaluation", [click("Cross-validation, and")], old_tab=False),
    Control("Train", "evaluation", [tab("Comparators")], old_tab=False),
    Control("Run", "logistic", old_tab=False),
    Control("Resume this run", "logistic", arrange=has.an_unfinished_logistic_run, old_tab=False),
    Control(
        "Compare over 50 reshuffles",
        "logistic",
        [tab("Compare two")],
        has.a_logistic_run,
        old_tab=False,
    ),
    Control(
        "Start the round",
        "rounds",
        [choose("Dataset", "C"), choose("Readers", "reader-1"), choose("Readers", "reader-2")],
    ),
    Control("End the round", "rounds", arrange=has.a_round),
    Control(
        "Commit, and show the AI",
        "assisted",
        [click("Adenoma"), click("High confidence")],
        has.a_round,
    ),
    Control("Confirm, and go on", "assisted", arrange=has.a_first_answer),
    # Last, as it signs the browser out.
    Control(
        "Change it",
        "account",
        [
            fill("Present password", PASSWORD),
            fill("New password", "another password"),
            fill("New password again", "another password"),
        ],
        old_tab=False,
    ),
]
