"""The explanations are real: they add up, follow the image, and depend on what was learnt."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import timm
import torch
from PIL import Image
from sklearn.metrics import r2_score
from sqlalchemy import update

from benchmarks.answers import blurred
from niceai import nice
from niceai.imaging.crop import crop
from niceai.imaging.synthetic import Look, draw_frame, typical_look
from niceai.model import maps, network
from niceai.model.explanation import Fidelity
from niceai.store.tables import Case, PredictionRow
from niceai.study.actor import SYSTEM
from niceai.study.explaining import case, uploads
from niceai.study.modelling import extraction, models, predictions, scoring
from tests import builders, postgres
from tests.study.explaining.cases import alias
from tests.trained import FRAME

MIDDLING = Look(3, 3, 3, 3, 3, 3)
SEEDS = range(4)


@postgres.not_again
def test_the_bars_sum_to_the_score_and_leave_little_over(trained):
    fitted = models.active_model(trained, SYSTEM).fitted
    stored = builders.answers(trained, "C")
    mapped = fitted.explained(predictions.feature_table(trained, SYSTEM, "C"))
    left, distances = [], []
    for case_pk, name in builders.answers(trained, "C")["alias"].items():
        explanation = case.explained(trained, SYSTEM, name).explanation
        assert explanation.overall.baseline == pytest.approx(explanation.cut_off)
        for category in (None, *nice.CATEGORIES):
            steps = explanation.waterfall(category)
            total = steps.start + sum(part.value for bar in steps.bars for part in bar.parts)
            assert total == pytest.approx(steps.levels[-2], abs=1e-12)
            assert total + steps.rest == pytest.approx(stored.at[case_pk, category or "score"])
            assert steps.rest == pytest.approx(explanation.account(category).unexplained)
            if category:
                assert total == pytest.approx(mapped.at[case_pk, category], abs=1e-9)
                deep = explanation.deep_waterfall(category)
                assert np.clip(deep.levels[-2], 0, 5) == pytest.approx(deep.end, abs=1e-9)
        four = [explanation.categories[each].unexplained for each in nice.DIAGNOSTIC_CATEGORIES]
        assert explanation.overall.unexplained == pytest.approx(np.dot(four, [-1, 1, -1, 1]) / 20)
        left.append(explanation.overall.unexplained)
        distances.append(explanation.overall.score - explanation.overall.baseline)
    assert np.linalg.norm(left) < 0.5 * np.linalg.norm(distances)


def drawn(category):
    def pair(seed):
        looks = (replace(MIDDLING, **{category: grade}) for grade in (1, 5))
        frames = [draw_frame(look, seed=seed, size=FRAME) for look in looks]
        return [(frame.pixels, frame.box) for frame in frames]

    return pair


def tinted(seed):
    """Greyer, then browner, at one brightness. (A drawn brown also makes the pits stand out.)"""
    frame, pair = draw_frame(MIDDLING, seed=seed, size=FRAME), []
    for sign in (-1, 1):
        pixels, box = frame.pixels.astype(int), frame.box
        pixels[box.y : box.bottom, box.x : box.right] += sign * np.array([10, -3, -11])
        pair.append((pixels.clip(0, 255).astype(np.uint8), box))
    return pair


@pytest.mark.parametrize(
    ("pair", "category", "idea"),
    [
        (drawn("surface_type2"), "surface_type2", "detail"),
        (drawn("vessel_type2"), "vessel_type2", "detail"),
        (drawn("surface_type1"), "surface_type1", "coarseness"),
        (tinted, "color_type2", "colour"),
    ],
    ids=["white pits", "brown vessels", "fine dots", "tint"],
)
@postgres.not_again
def test_changing_one_property_moves_the_matching_idea_most(trained, pair, category, idea):
    def ideas(pixels, box):
        return uploads.explained(trained, SYSTEM, pixels, box).explanation.account(category).ideas

    moves = pd.DataFrame(ideas(*more) - ideas(*less) for less, more in map(pair, SEEDS)).mean()
    assert moves.abs().idxmax() == idea and moves[idea] > 0, moves


@postgres.not_again
def test_blurring_the_places_for_adenoma_lowers_the_score_more_than_blurring_others(trained):
    rng, told, others = np.random.default_rng(0), [], []
    for seed in range(6):
        frame = draw_frame(typical_look(adenoma=True, seed=seed), seed=seed, size=FRAME)
        image = Image.fromarray(frame.pixels)
        found = scoring.score_image(trained, SYSTEM, image, frame.box)
        patches, raising = found.patches, found.patches.telling(raising=True)
        tiles = rng.choice(range(len(patches.effects), len(patches.boxes)), len(raising), False)
        for parts, changes in ((raising, told), (tiles, others)):
            changed = blurred(image, frame.box, [patches.box(part) for part in parts])
            changes.append(
                scoring.score_image(trained, SYSTEM, changed, frame.box).score - found.score
            )
    assert max(told) < 0 and np.mean(told) < np.mean(others) and np.less(told, others).sum() >= 5


def test_the_fidelity_beside_a_case_is_measured_on_its_own_dataset(trained):
    def fidelity(case_id):
        return case.explained(trained, SYSTEM, alias(trained, case_id)).explanation.fidelity

    fitted = models.active_model(trained, SYSTEM).fitted
    table = builders.answers(trained, "C").dropna(subset="diagnosis")
    told = fitted.explained(predictions.feature_table(trained, SYSTEM, "C")).loc[table.index]
    found = fidelity("C-000")
    assert (found.dataset, found.is_enough) == ("C", True)
    wanted = r2_score(table["vessel_type2"], told["vessel_type2"])
    assert found.by_category["vessel_type2"].value == pytest.approx(wanted)
    with trained.write() as session:
        companion = {"lesion_pk": int(table["lesion_pk"].iloc[0]), "light": "WL"}
        session.execute(update(Case).filter_by(id=int(table.index[0])).values(light="NBI"))
        session.execute(update(Case).filter_by(id=int(table.index[1])).values(**companion))
    assert fidelity("C-000").lowest.n == len(table) - 1
    assert fidelity("B-000") == Fidelity(fitted.fidelity, None)
    with trained.write() as session:
        session.execute(update(PredictionRow).values(vessel_type2=6 - PredictionRow.vessel_type2))
    assert not fidelity("C-000").is_enough


@postgres.not_again
def test_random_weights_destroy_the_maps_and_a_little_noise_does_not(trained):
    model = models.active_model(trained, SYSTEM)
    fitted, recipe = model.fitted, model.fitted.recipe
    learnt = extraction.network(recipe, trained.network(model.network))
    frames = [draw_frame(MIDDLING, seed=seed, size=FRAME) for seed in range(6)]

    def untrained(seed):
        torch.manual_seed(seed)
        blank = timm.create_model(recipe.backbone, num_classes=0, img_size=recipe.input_side)
        return network.Network(recipe, network.to_bytes(blank, recipe))

    def all_maps(net, noise=0):
        rng = np.random.default_rng(0)
        noisy = [rng.normal(f.pixels, noise).round().clip(0, 255).astype(np.uint8) for f in frames]
        return [
            grid.ravel()
            for seen in net([crop(p, f.box) for p, f in zip(noisy, frames, strict=True)])
            for grid in (
                maps.class_map(seen, fitted.head),
                maps.patch_scores(seen.grid, seen.deep, fitted.adenoma_score, recipe),
            )
        ]

    original = all_maps(learnt)

    def likeness(others):
        """For the head's map and the score's, the mean correlation with the original."""
        each = [np.corrcoef(a, b)[0, 1] for a, b in zip(original, others, strict=True)]
        return np.reshape(each, (len(frames), -1)).mean(axis=0)

    assert likeness(all_maps(learnt, noise=1)).min() > 0.8
    # Any network tells the middle from the corners, so one alone matches or opposes by chance.
    destroyed = np.mean([likeness(all_maps(untrained(seed))) for seed in range(3)], axis=0)
    assert np.abs(destroyed).max() < 0.4
