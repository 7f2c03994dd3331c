"""The default recipe's answers and explanations on public data, beside their targets.

    python -m benchmarks.answers DATA [--workspace FOLDER] [--test-on C]

DATA holds neopolyp/ and mesejo/, each with cases.csv and grades_model_labelled.csv. Those grades
come from a vision model, so the figures test the software and say nothing of clinical use. A
workspace that already has a model is used as it is. Choose settings with `--test-on B`, whose
figures are optimistic, and keep C for the report.
"""

import argparse
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image, ImageFilter
from sklearn.metrics import roc_auc_score

from niceai import nice
from niceai.box import Box
from niceai.imaging.crop import Crop, crop
from niceai.model import adapting, fitting, ridge, variations
from niceai.model.answer import Unmeasurable
from niceai.model.explanation import explain
from niceai.model.fitted import FittedModel, Scale
from niceai.model.folds import grouped_folds
from niceai.model.measuring import measure
from niceai.model.prediction import Prediction
from niceai.model.scoring import predict
from niceai.model.screening import ExtraCrops
from niceai.progress import silent
from niceai.study import access, cases
from niceai.study.actor import SYSTEM
from niceai.study.blinding import Material
from niceai.study.explaining import fidelity, uploads
from niceai.study.importing.cases import CaseOptions, import_cases
from niceai.study.importing.grades import import_grades
from niceai.study.importing.upload import Upload
from niceai.study.modelling import extraction, inputs, models, predictions, scoring, training
from niceai.study.modelling.models import StoredModel
from niceai.study.unchecked import model_inputs
from niceai.study.workspace import Study, open_study

FOUR = list(nice.DIAGNOSTIC_CATEGORIES)
DRAWS, LOCAL_LESIONS, RESHUFFLES = 20, 30, 8


def report(what: str, value: float, *, least: float = -np.inf, most: float = np.inf) -> None:
    target = f"≥ {least}" if least > -np.inf else f"≤ {most}" if most < np.inf else ""
    verdict = "" if not target else "reached" if least <= value <= most else "MISSED"
    print(f"{what:72} {value:7.3f}  {target:8} {verdict}", flush=True)


def blurred(image: Image.Image, polyp: Box, parts: Sequence[Box]) -> Image.Image:
    """A copy in which these parts have lost their pattern, with no edge to make a new one."""
    corners, side = (polyp.x, polyp.y, polyp.right, polyp.bottom), max(polyp.width, polyp.height)
    marked = Image.new("L", image.size)
    for part in parts:
        marked.paste(255, (part.x, part.y, part.right, part.bottom))
    soft = marked.crop(corners).filter(ImageFilter.GaussianBlur(side / 75))
    changed = image.copy()
    changed.paste(image.crop(corners).filter(ImageFilter.GaussianBlur(side / 50)), corners, soft)
    return changed


def answered(study: Study, model: StoredModel, crops: Sequence[Crop]) -> list[Prediction | None]:
    """None for a crop with nothing to measure."""
    fitted = model.fitted
    found: list[Prediction | None] = []
    network = extraction.network(fitted.recipe, study.network(model.network))
    for cut, seen in zip(crops, network(crops), strict=True):
        try:
            found.append(
                predict(fitted, cut.box, seen, measure(cut, seen, fitted.head, fitted.recipe))
            )
        except Unmeasurable:
            found.append(None)
    return found


def calls(study: Study, model: StoredModel, table: pd.DataFrame) -> None:
    right, sure = table["diagnosis"] == table["histology_class"], table["high_confidence"]
    grades = cases.reference_grades(table)
    report("AUROC", roc_auc_score(table["truth"], table["score"]), least=0.9)
    report(
        "Mean Spearman", table[FOUR].corrwith(grades[FOUR], method="spearman").mean(), least=0.88
    )
    report("Right, with no answer as not right", right.mean())
    report("Share of high confidence", sure.mean(), least=0.45)
    report(f"Right among those {sure.sum()}", right[sure].mean(), least=0.93)
    harmless = right[sure & (table["diagnosis"] == "hyperplastic")]
    report(f"Right among its {len(harmless)} hyperplastic calls", harmless.mean(), least=0.9)
    report("Polyps with no answer", table["diagnosis"].isna().mean(), most=0.03)
    if here := fidelity.on_dataset(study, SYSTEM, table["dataset"].iloc[0], model):
        report("Fidelity, the lowest of the four scores", here.lowest.value or 0, least=0.8)


def changed_images(study: Study, model: StoredModel, table: pd.DataFrame) -> None:
    rng, rows = np.random.default_rng(1), []
    polyps = model_inputs.polyps_by_image(study, table["dataset"].unique())
    for subject in model_inputs.subjects(study, table):
        image, box = subject.copy.image(), subject.box
        own = predictions.case_prediction(study, SYSTEM, subject.case_pk, model).prediction
        if own is None or own.patches is None:
            continue
        crops, parts = {}, own.patches
        if off := variations.off_polyp(
            box, polyps[table.at[subject.case_pk, "image_id"]], image.size, rng
        ):
            crops["off"] = crop(image, off)
        if own.high_confidence:
            crops["moving the box by a tenth"] = crop(image, variations.moved(box, image.size, rng))
            turn = Image.Transpose(
                int(rng.integers(Image.Transpose.ROTATE_90, Image.Transpose.TRANSPOSE))
            )
            crops["turning the image"] = crop(*variations.turned(image, box, turn))
            crops["adding glare"] = crop(variations.with_glare(image, box, rng), box)
        for name, chosen in {
            "places that raise it": parts.telling(raising=True),
            "places that lower it": parts.telling(raising=False),
            "random places": rng.permutation(range(len(parts.effects), len(parts.boxes)))[
                :2
            ].tolist(),
        }.items():
            if chosen and own.diagnosis:
                changed = blurred(image, box, [parts.box(part) for part in chosen])
                crops[f"{own.diagnosis} calls, {name}"] = crop(changed, box)
        for name, new in zip(crops, answered(study, model, list(crops.values())), strict=True):
            call, moved = (new.diagnosis, new.score - own.score) if new else (None, np.nan)
            rows.append((name, call is None, call not in (None, own.diagnosis), moved))
    for name, found in pd.DataFrame(rows, columns=["name", "refused", "reversed", "moved"]).groupby(
        "name"
    ):
        if name == "off":
            report(
                f"No answer for {len(found)} boxes off the polyp",
                found["refused"].mean(),
                least=0.95,
            )
        elif "places" in name:
            report(
                f"Blurring, {name}: change in the score, n = {len(found)}", found["moved"].mean()
            )
            report("  Share in which it fell", (found["moved"] < 0).mean())
        else:
            report(
                f"Of {len(found)} confident calls, reversed by {name}",
                found["reversed"].mean(),
                most=0.01,
            )
            report("  Turned into no answer", found["refused"].mean())


def photographs(study: Study, model: StoredModel) -> None:
    shipped = [f for f in files("skimage.data").iterdir() if f.name.endswith((".png", ".jpg"))]
    pictures = [uploads.clean_copy(file.read_bytes(), file.name) for file in shipped]
    found = answered(study, model, [crop(p, Box(0, 0, p.shape[1], p.shape[0])) for p in pictures])
    refused = np.mean([each is None or each.diagnosis is None for each in found])
    report(f"No answer for scikit-image's {len(found)} pictures", float(refused), least=1)


def steadiness(study: Study, model: StoredModel, table: pd.DataFrame) -> None:
    """The model's scores stay, and the explanation's map is fitted to each half of the patients."""
    fitted, learnt = model.fitted, model_inputs.for_fitting(study)
    features, deep = (
        pd.concat(vectors(study, SYSTEM, name, model) for name in "AB").loc[learnt.index].to_numpy()
        for vectors in (predictions.feature_table, predictions.deep_table)
    )
    stored = (
        predictions.case_prediction(study, SYSTEM, pk, model).prediction for pk in table.index
    )
    tested, same = [each for each in stored if each and each.diagnosis], []

    def leading(rows: NDArray[np.bool_]) -> NDArray[np.str_]:
        scale, scores = Scale.fit(features[rows]), fitted.regressions(deep[rows]).clip(0, 5)
        joint = ridge.joint_map(scale(features[rows]), scores, fitted.recipe)
        half = replace(fitted, scale=scale, explanation=joint)
        return np.array([explain(half, each).overall.ideas.index[0] for each in tested])

    for seed in range(RESHUFFLES):
        first = grouped_folds(learnt["group"], 2, np.random.default_rng(seed)) == 0
        same.append(np.mean(leading(first) == leading(~first)))
    report(
        "The same leading idea from two halves of the training data",
        float(np.mean(same)),
        least=0.8,
    )


def other_centre(study: Study, model: StoredModel) -> None:
    fitted, source = model.fitted, (study, model.fitted.recipe, model.network)
    lesions = model_inputs.for_fitting(study, ["M"], "M").assign(dataset="B")
    table = inputs.measured(*source, lesions, [fitted.head], silent)
    every = inputs.with_extra_crops(*source, table, silent, adapting_to="M")
    seen = extraction.extract(*source, model_inputs.subjects(study, lesions), [fitted.head])
    extracted = [each for each in seen if isinstance(each, extraction.Extracted)]

    def part(rows: NDArray[np.bool_]) -> tuple[fitting.TrainingSet, pd.DataFrame]:
        number, chosen = np.cumsum(rows) - 1, lesions[rows]
        copies, off_polyp = (
            ExtraCrops(crops.of(rows), number[crops.case[rows[crops.case]]])
            for crops in (every.copies, every.off_polyp)
        )
        chosen = chosen.assign(fold=fitting.assign_folds(chosen, 0))
        data = fitting.TrainingSet(chosen, every.deep[rows], every.quality[rows], copies, off_polyp)
        return data, table.features[0][rows]

    def tested(new: FittedModel, rows: NDArray[np.bool_]) -> pd.DataFrame:
        kept = (each for each, chosen in zip(extracted, rows, strict=True) if chosen)
        found = (predict(new, e.subject.box, e.activation, e.measurements[0]) for e in kept)
        return pd.DataFrame(
            [vars(each.answer) | each.scores for each in found], lesions.index[rows]
        )

    def figures(found: pd.DataFrame) -> dict[str, float]:
        truth, errors = lesions.loc[found.index, "adenoma"], found[FOUR] - lesions[FOUR]
        return {
            "Sensitivity": (found["diagnosis"] == "adenoma")[truth == 1].mean(),
            "Specificity": (found["diagnosis"] == "hyperplastic")[truth == 0].mean(),
            "Mean absolute error in grades": errors.abs().mean().mean(),
            "Root mean squared error in grades": ((errors**2).mean() ** 0.5).mean(),
            "Polyps with an answer": found["diagnosis"].notna().mean(),
        }

    print("\nMesejo NBI, by the model as it is. No answer counts as not right.")
    for name, value in figures(tested(fitted, np.ones(len(lesions), bool))).items():
        report(name, value)
    print(
        f"\nAdapted to {LOCAL_LESIONS} of its lesions and tested on the rest, mean of {DRAWS} draws"
    )
    rng = np.random.default_rng(0)
    draws = [rng.permutation(len(lesions)) < LOCAL_LESIONS for _ in range(DRAWS)]
    means = pd.DataFrame(
        figures(tested(adapting.adapt(fitted, *part(rows)).model, ~rows)) for rows in draws
    ).mean()
    for (name, value), target in zip(
        means.items(),
        ({"least": 0.72}, {"least": 0.72}, {"most": 0.58}, {}, {"least": 0.9}),
        strict=True,
    ):
        report(name, value, **target)

    print(f"\nTrained on it alone: three classes, five folds, mean of {RESHUFFLES} reshuffles")
    truth, outcomes = (
        lesions["adenoma"].map({0: "hyperplastic", 1: "adenoma"}).fillna("serrated"),
        [],
    )
    for seed in range(RESHUFFLES):
        folds = grouped_folds(
            lesions["group"], 5, np.random.default_rng(seed), truth.factorize()[0]
        )
        for fold in range(5):
            data, features = part(folds != fold)
            stage = fitting.Stage(fitted.head, features)
            new = fitting.fit(fitted.recipe, data, [stage], pd.DataFrame(), seed=0).model
            found = tested(new, folds == fold)
            outcomes.append(found["diagnosis"].mask(found["possibly_serrated"], "serrated"))
    called = pd.concat(outcomes)
    right = called == truth[called.index]
    report("Right, with 'possibly serrated' taken as serrated", right.mean(), least=0.72)
    report("Serrated lesions found", right[truth[called.index] == "serrated"].mean(), least=0.5)


def imported(study: Study, folder: Path, dataset: str | None = None) -> None:
    import_cases(study, SYSTEM, Upload.of_path(folder / "cases.csv"), CaseOptions(dataset))
    import_grades(study, SYSTEM, (folder / "grades_model_labelled.csv").read_bytes(), "grades.csv")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--workspace", type=Path)
    parser.add_argument("--test-on", default="C")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        study = open_study(options.workspace or Path(scratch))
        if not models.listed(study, SYSTEM):
            imported(study, options.data / "neopolyp")
            start = time.perf_counter()
            training.train(study, SYSTEM)
            report("Training on NeoPolyp, in seconds", time.perf_counter() - start, most=180)
        model = models.active_model(study, SYSTEM)
        for name in {"A", "B", options.test_on}:
            scoring.predict(study, SYSTEM, name)
        seen = (Material.HISTOLOGY, Material.READS)
        table = cases.table(study, SYSTEM, options.test_on, *seen, model=model)
        print(f"\nNeoPolyp {options.test_on}, {len(table)} polyps")
        for measure_on in (calls, steadiness, changed_images):
            measure_on(study, model, table)
        photographs(study, model)
        if "M" not in access.permits(study, SYSTEM):
            imported(study, options.data / "mesejo", "M")
        other_centre(study, model)
        study.close()


if __name__ == "__main__":
    main()
