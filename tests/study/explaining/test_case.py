import pickle
import subprocess
import sys
from dataclasses import replace

import pytest

from niceai.box import Box
from niceai.errors import UserError
from niceai.report.explanation import panels, sheet, tables
from niceai.report.explanation.sentences import notices, sentences
from niceai.report.minutes import minutes
from niceai.study import access, agreement, cases, images, settings
from niceai.study.access import HeldBack
from niceai.study.actor import SYSTEM
from niceai.study.blinding import Material
from niceai.study.explaining import (
    case,
    caselist,
    feedback,
    overview,
    presentations,
    reference,
)
from niceai.study.modelling import models, scoring
from tests import builders
from tests.study.explaining.cases import alias, change, row
from tests.trained import train


def test_the_ais_side_holds_nothing_of_histology_readers_or_ids(trained):
    change(trained, "C-000", histology="marked histology")
    name = alias(trained, "C-000")
    whole, own = (pickle.dumps(f(trained, SYSTEM, name)) for f in (case.compared, case.explained))
    for secret in (b"marked histology", b"reader-1", b"C-000", name.encode()):
        assert secret in whole and secret not in own


def test_only_each_readers_last_blind_read_is_shown(trained, people):
    polyp = row(trained, "C-000")
    builders.add_read(trained, polyp, people.reader, (5, 1, 5, 1, 2, 2), box=polyp.box)
    builders.add_read(trained, polyp, people.reader, (3,) * 6, blind=False)
    builders.add_read(trained, polyp, people.reader, (4,) * 6, kind="repeat")
    readings = case.compared(trained, SYSTEM, polyp.alias).readings
    assert [reader.name for reader in readings.readers] == ["reader-1", "reader-2", "reader-3"]
    assert list(readings.readers[0].grades.values()) == [5, 1, 5, 1, 2, 2]
    mean = sum(reader.grades["surface_type1"] for reader in readings.readers) / 3
    assert readings.source == "mean"
    assert readings.reference["surface_type1"] == pytest.approx(mean)

    for kind, said in (("diagnosis", "serrated"), ("procedure", "cancer")):
        outsider = builders.add_user(trained, kind)
        builders.add_read(trained, polyp, outsider, None, box=None, kind=kind, diagnosis=said)
    *graded, alone = case.compared(trained, SYSTEM, polyp.alias).readings.readers
    assert (tuple(graded), alone.grades, alone.diagnosis) == (readings.readers, {}, "serrated")

    builders.add_consensus(trained, polyp, (3, 3, 3, 3, 1, 2), box=polyp.box)
    builders.set_phase(trained, "B", "reading")
    readings = case.compared(trained, people.guest, polyp.alias).readings
    assert readings.source == "consensus"
    assert panels.readers_card(readings).answer == "grades favour neither type"


def test_a_training_case_without_grades_is_marked_and_still_explained(trained):
    comparison = case.compared(trained, SYSTEM, alias(trained, "A-000"))
    assert any("fitted on this case" in notice for notice in notices(comparison.explained))
    assert panels.readers_card(comparison.readings).answer == "no grades"
    assert not case.explained(trained, SYSTEM, alias(trained, "C-000")).fitted_on


def test_a_moved_box_makes_it_stale_and_the_maps_stay_on_the_old_box(trained):
    polyp = row(trained, "C-001")
    builders.add_consensus(trained, polyp, box=polyp.box._replace(x=polyp.box.x + 5))
    shown = case.explained(trained, SYSTEM, polyp.alias)
    assert any("stale" in notice for notice in notices(shown))
    assert shown.picture.box == polyp.box


def test_an_unscored_case_says_so(trained):
    with pytest.raises(UserError, match="has not scored it"):
        case.explained(trained, SYSTEM, builders.add_case(trained).alias)


def test_a_lost_image_costs_the_picture_and_not_the_explanation(trained):
    images.of_case(trained, SYSTEM, alias(trained, "C-000")).original.unlink()
    shown = case.explained(trained, SYSTEM, alias(trained, "C-000"))
    assert shown.picture is None and "missing" in shown.no_picture


def test_a_serrated_lesion_is_neither_right_nor_wrong_until_the_study_places_it(trained):
    change(trained, "C-000", histology="SSL", histology_class="serrated")
    comparison = case.compared(trained, SYSTEM, alias(trained, "C-000"))
    assert comparison.right is None
    assert "reported as SSL" in panels.histology_card(comparison).detail
    called = comparison.explained.explanation.prediction.diagnosis
    settings.change(trained, SYSTEM, serrated_as=called)
    assert case.compared(trained, SYSTEM, comparison.alias).right is True


@pytest.mark.parametrize("phase", ["setup", "reading", "adjudicating"])
def test_nothing_shows_before_a_dataset_is_open(trained, people, phase):
    name, stranger = alias(trained, "C-000"), builders.add_user(trained, "reader-4")
    builders.assign(trained, "C", people.reader)
    builders.set_phase(trained, "C", phase, approved=True)
    for user in (people.reader, stranger, people.guest, people.coordinator):
        for call in (
            lambda user: case.explained(trained, user, name),
            lambda user: case.compared(trained, user, name),
            lambda user: sheet.of_case(trained, user, name),
            lambda user: caselist.listed(trained, user, "C"),
            lambda user: overview.overview(trained, user, "C", "surface_type1"),
            lambda user: feedback.give(trained, user, name, "default-1", feedback.Opinion(True)),
        ):
            with pytest.raises(HeldBack) as held:
                call(user)
            assert held.value.may_ask == user.is_coordinator
    access.reveal(trained, people.coordinator, "C", *case.COMPARED)
    assert case.compared(trained, people.coordinator, name).case_id == "C-000"


def test_a_guest_gets_no_names_and_no_image_before_approval(trained, people):
    name = alias(trained, "C-000")
    assert case.explained(trained, people.guest, name).picture is not None
    builders.set_phase(trained, "C", "open", approved=False)
    comparison = case.compared(trained, people.guest, name)
    assert comparison.explained.picture is None and "approve" in comparison.explained.no_picture
    assert b"reader-1" not in pickle.dumps(comparison)
    assert (
        "reader-1"
        not in tables.pairs(overview.overview(trained, people.guest, "C"), "vessel_type2").to_csv()
    )


def test_the_sheet_tells_the_same_and_takes_no_unapproved_image_out(trained, people):
    name = alias(trained, "C-000")
    change(trained, "C-000", case_id="<img src=x>", histology="<script>")
    html = sheet.of_case(trained, people.coordinator, name)
    assert sentences(case.explained(trained, SYSTEM, name).explanation)[0] in html
    assert "data:image/jpeg" in html and "<img src=x>" not in html and "<script>" not in html
    builders.set_phase(trained, "C", "open", approved=False)
    assert "data:image" not in sheet.of_case(trained, people.coordinator, name)


def test_showing_a_stored_case_never_imports_torch(trained):
    script = f"""
import sys
from pathlib import Path
from niceai.study.actor import SYSTEM
from niceai.report.explanation import sheet, summary
from niceai.study.explaining import case, overview, uploads
from niceai.study.workspace import open_study
from niceai.web.explaining import browsing, details
from niceai.web.talk import picking, player
study = open_study(Path({str(trained.folder)!r}))
summary.summarise(study, SYSTEM, case.compared(study, SYSTEM, {alias(trained, "C-000")!r}))
sys.exit(" ".join({{"torch", "radiomics", "sklearn"}} & set(sys.modules)) or None)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_an_id_that_holds_the_patients_reaches_only_those_who_may_see_that(trained, people):
    name = alias(trained, "C-000")
    change(trained, "C-000", case_id="h1234567-2", patient_id="H1234567")
    builders.add_consensus(trained, polyp := row(trained, "h1234567-2"), box=polyp.box)
    for number in range(40):
        change(trained, f"B-{number:03}", case_id=f"h1234567-B{number}", patient_id="1234567")
    explained = case.explained(trained, SYSTEM, name)

    def tells(user):
        shown = [
            tables.calls(caselist.listed(trained, user, "C")).to_csv(),
            presentations.case_ids(trained, user, [name])[name],
            reference.similar(trained, user, explained)["adenoma"][0].case_id,
            agreement.between_readers(trained, user, "C").names.to_csv(),
            cases.table(trained, user, "C", Material.CASE_IDS).to_csv(),
        ]
        return {"h1234567" in text for text in shown}

    assert (tells(people.coordinator), tells(people.guest)) == ({True}, {False})
    chief = people.coordinator
    assert "h1234567" not in sheet.of_case(trained, chief, name) + minutes(trained, chief, "C")
    assert case.compared(trained, people.reader, name).case_id == name
    assert cases.alias_of(trained, people.coordinator, "h1234567-2") == name
    with pytest.raises(UserError, match="no case"):
        cases.alias_of(trained, people.reader, "h1234567-2")


@pytest.mark.parametrize("unfamiliar", [False, True])
def test_the_fidelity_is_disowned_for_a_case_unlike_the_training_data(trained, unfamiliar):
    shown = case.explained(trained, SYSTEM, alias(trained, "C-000")).explanation
    shown = replace(shown, prediction=replace(shown.prediction, unfamiliar=unfamiliar))
    for category in (None, "vessel_type2"):
        assert ("may not hold for this polyp" in panels.waterfall(shown, category)) == unfamiliar


def test_no_answer_shows_its_reason_and_no_call_probability_or_waterfall(trained):
    polyp = row(trained, "C-000")
    builders.add_consensus(trained, polyp, box=Box(max(0, polyp.box.x - 45), polyp.box.y, 40, 40))
    scoring.predict(trained, SYSTEM, "C")
    comparison = case.compared(trained, SYSTEM, polyp.alias)
    ai, _, histology = panels.all_cards(comparison)
    assert (ai.answer, histology.detail) == ("no answer", "The AI gave no answer")
    html = sheet.of_case(trained, SYSTEM, polyp.alias).partition("</style>")[2]
    assert ai.detail in html
    assert not [word for word in ("robability", "why-bar", "why-ai", "why-layer") if word in html]
    assert polyp.alias in caselist.case_ids(trained, SYSTEM, "C", caselist.Only.NO_ANSWER)


def test_a_model_that_is_not_active_gives_its_own_answer_and_is_named(trained):
    train(trained, seed=1)
    earlier = models.get_model(trained, SYSTEM, "default-1")
    comparison = case.compared(trained, SYSTEM, alias(trained, "C-000"), earlier)
    assert "model default-1, not the active one" in panels.ai_card(comparison.explained).detail
    assert reference.closest_patches(trained, SYSTEM, comparison.explained)
