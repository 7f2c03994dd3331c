import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from PIL import Image, ImageFilter
from skimage.data import chelsea
from sqlalchemy import select, update

from niceai import nice
from niceai.box import Box
from niceai.imaging.synthetic import draw_frame, typical_look
from niceai.model import variations
from niceai.model.limits import NOT_ENDOSCOPY, OTHER_LIGHT
from niceai.store import tables
from niceai.store.tables import Case
from niceai.study import access, cases
from niceai.study.actor import SYSTEM
from niceai.study.blinding import Material
from niceai.study.modelling import models, predictions, scoring
from niceai.study.unchecked import model_inputs
from tests import builders
from tests.trained import FRAME, train

POLYP = draw_frame(typical_look(adenoma=True, seed=5), seed=5, size=FRAME)


def case(study, case_id="C-000"):
    with study.read() as session:
        return session.scalars(select(Case).filter_by(case_id=case_id)).one()


def test_a_stored_prediction_is_what_scoring_the_image_gives_and_adds_up(trained):
    (subject,) = model_inputs.subjects(trained, cases.table(trained, SYSTEM, ["C"], *Material)[:1])
    stored = predictions.case_prediction(trained, SYSTEM, subject.case_pk)
    found, fresh = (
        stored.prediction,
        scoring.score_image(trained, SYSTEM, subject.copy.pixels(), subject.box),
    )
    assert (found.box, stored.stale) == (subject.box, False)
    assert found.scores == pytest.approx(fresh.scores, abs=1e-4)
    assert (found.mask != fresh.mask).mean() < 0.002
    np.testing.assert_allclose(found.score_map, fresh.score_map, atol=0.01)
    np.testing.assert_array_equal(found.patches.boxes, fresh.patches.boxes)
    assert (found.diagnosis, found.answer.doubts) == (fresh.diagnosis, fresh.answer.doubts)

    fitted = models.active_model(trained, SYSTEM).fitted
    assert fitted.regressions(found.deep).clip(0, 5) == pytest.approx([*found.scores.values()])
    assert found.score == nice.adenoma_score(found.scores)
    features = predictions.feature_table(trained, SYSTEM, "C")
    assert features.loc[subject.case_pk].tolist() == found.features.tolist()


@pytest.mark.parametrize("changed", ["box", "image"])
def test_a_changed_case_is_stale_and_is_the_only_one_scored_again(trained, changed):
    row = case(trained)
    before = builders.answers(trained, "C")
    if changed == "box":
        builders.add_consensus(trained, row, box=row.box._replace(width=row.box.width - 9))
    else:
        with trained.write() as session:
            session.execute(update(tables.Image).filter_by(id=row.image_id).values(clean_key="new"))
    stale = builders.answers(trained, "C")["stale"]
    assert stale[stale].index.tolist() == [row.id]
    assert predictions.case_prediction(trained, SYSTEM, row.id).stale

    done = scoring.predict(trained, SYSTEM)
    assert (done.scored, done.unchanged) == (1, 93)
    after = builders.answers(trained, "C")
    assert not after["stale"].any()
    assert after.drop(row.id).equals(before.drop(row.id))


def test_a_bad_case_gets_a_reason_and_stops_nothing(trained):
    builders.add_case(trained, "D", case_id="boxless", box=None)
    builders.add_case(trained, "D", case_id="flat", pixels=np.zeros((96, 128, 3), np.uint8))
    builders.add_case(trained, "D", case_id="speck", box=Box(5, 5, 1, 1))
    builders.add_case(trained, "D", case_id="lost")
    trained.originals.path(
        cases.table(trained, SYSTEM, ["D"], *Material)["sha256"].iloc[-1]
    ).unlink()
    builders.add_case(trained, "D", case_id="good", pixels=POLYP.pixels, box=POLYP.box)

    done = scoring.predict(trained, SYSTEM, "D")
    assert done.scored == 1
    reasons = {cases: reason for reason, cases in done.problems.items()}
    for name, words in {
        "boxless": "no box",
        "flat": "flat",
        "speck": "small",
        "lost": "missing",
    }.items():
        assert words in reasons[f"{name} (D)"]
    table = builders.answers(trained, "D")
    assert (table["score"].isna() == table["problem"].notna()).all()
    assert (table["answer"][:4] == "no_answer").all()
    assert not table[["stale", "high_confidence"]][:4].any(axis=None)
    model = models.active_model(trained, SYSTEM)
    listed = predictions.needing_attention(trained, SYSTEM, "D", model)
    assert {"boxless", "flat", "speck", "lost"} <= set(listed["case"])


def test_a_damaged_cache_is_made_again(trained):
    before = builders.answers(trained, "C")["score"]
    for path in (trained.cache / "features").rglob("*"):
        if path.is_file():
            path.unlink()
            path.write_bytes(b"cut short")
    with trained.write() as session:
        session.execute(
            update(tables.PredictionRow).filter_by(case_pk=case(trained).id).values(x=0)
        )
    assert scoring.predict(trained, SYSTEM).scored == 1
    after = builders.answers(trained, "C")["score"]
    np.testing.assert_allclose(after, before, atol=1e-5)


def glaring(pixels, box):
    pixels = pixels.copy()
    pixels[box.y : box.y + box.height * 2 // 3] = 250
    return pixels, box


def test_a_case_unlike_the_training_data_is_marked_and_never_confident(trained):
    pixels, box = POLYP.pixels, POLYP.box
    squares = (np.indices(pixels.shape[:2]) // 12).sum(axis=0) % 2
    unlike = {
        "does not look like": ((squares[..., None] * pixels.mean(axis=(0, 1))).astype("u1"), box),
        "kind of light": (pixels[..., ::-1], box),
        "blurred": (Image.fromarray(pixels).filter(ImageFilter.GaussianBlur(4)), box),
        "glare": glaring(pixels, box),
        "too small": (pixels, Box(box.x + 20, box.y + 20, 10, 10)),
    }
    for words, (image, where) in unlike.items():
        found = scoring.score_image(trained, SYSTEM, image, where)
        assert words in " ".join(found.warnings)
        assert not found.high_confidence
    table = builders.answers(trained, "C")
    assert (table["warnings"] == "").mean() > 0.8
    assert table["high_confidence"].mean() > 0.6


def test_mucosa_and_a_photograph_get_no_answer_and_keep_their_score(trained):
    rng, polyps = np.random.default_rng(0), [POLYP.box]
    boxes = [variations.off_polyp(POLYP.box, polyps, FRAME, rng) for _ in range(10)]
    for box in boxes:
        builders.add_case(trained, "D", pixels=POLYP.pixels, box=box)
    builders.add_case(trained, "D", case_id="cat", pixels=chelsea(), box=Box(0, 0, 451, 300))
    done = scoring.predict(trained, SYSTEM, "D")
    table = builders.answers(trained, "D")
    assert table[["diagnosis", "probability"]].isna().all(axis=None)
    assert table["problem"].notna().all() and table["score"].notna().sum() > 5
    assert table["problem"].iloc[-1] == NOT_ENDOSCOPY and NOT_ENDOSCOPY in done.unanswered
    assert builders.answers(trained, "C")["diagnosis"].notna().mean() > 0.9


def test_a_stated_light_that_training_lacked_is_marked(trained):
    sure = builders.answers(trained, "C").query("high_confidence").index[0]
    with trained.write() as session:
        session.execute(update(Case).values(light="NBI"))
    assert train(trained).lights == ("NBI",)
    scoring.predict(trained, SYSTEM, "C")
    before = builders.answers(trained, "C")
    with trained.write() as session:
        session.execute(update(Case).filter_by(id=int(sure)).values(light="WL"))
    found = predictions.case_prediction(trained, SYSTEM, int(sure)).prediction
    assert (found.warnings, found.high_confidence) == ((OTHER_LIGHT,), False)
    after = builders.answers(trained, "C")
    assert (after["high_confidence"] != before["high_confidence"]).sum() == 1


def test_a_training_patients_later_case_is_marked_as_fitted_on(trained):
    builders.add_case(trained, "C", patient_id=builders.answers(trained, "A")["patient_id"].iloc[3])
    scoring.predict(trained, SYSTEM, "C")
    assert builders.answers(trained, "B")["fitted_on"].all()
    marks = builders.answers(trained, "C")["fitted_on"]
    assert marks.tolist() == [False] * 24 + [True]


def test_predictions_obey_the_phase(trained):
    reader = builders.add_user(trained, "reader-4")
    builders.set_phase(trained, "C", "adjudicating")
    builders.assign(trained, "C", reader)
    for table in (
        partial(cases.table, model=models.active_model(trained, SYSTEM)),
        predictions.feature_table,
        predictions.deep_table,
    ):
        with pytest.raises(access.HeldBack):
            table(trained, reader, "C")
    with pytest.raises(access.HeldBack):
        predictions.case_prediction(trained, reader, case(trained).id)


def test_showing_a_prediction_needs_no_torch(trained):
    script = f"""
import pathlib, sys
from niceai.study.actor import SYSTEM
from niceai.study.modelling import comparing, exchange, predictions, runs
from niceai.study.workspace import open_study
study = open_study(pathlib.Path(sys.argv[1]))
assert predictions.case_prediction(study, SYSTEM, {case(trained).id}).prediction
assert len(comparing.overview(study, SYSTEM))
assert not {{"torch", "radiomics"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, trained.folder], check=True)
