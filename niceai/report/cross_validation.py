"""A cross-validation in words and tables."""

import pandas as pd

from niceai.analysis.cross_validation import PARTS, WORTHWHILE, CrossValidation, MoreCases
from niceai.errors import counted
from niceai.report.clinical import NEOPLASIA
from niceai.report.lock import day
from niceai.report.table import ResultTable, figure, listed, named
from niceai.stats.accuracy import MEASURES


def verdict(result: CrossValidation) -> list[str]:
    """What it found, and whether more cases would help."""
    calls, scope = result.neoplasia.flat(), result.scope
    lesions = counted(calls["accuracy"].n, "synthetic lesion" if scope.synthetic else "lesion")
    return [
        f"{'Post hoc, in' if scope.post_hoc else 'In'} {scope.folds}-fold cross-validation by "
        f"patient, the model was right about {calls['tp'] + calls['tn']:,} of the {lesions} of "
        f"{named(scope.datasets)}, with an AUROC for neoplasia of {calls['auroc'].text('.2f')}.",
        more_cases(result),
    ]


def more_cases(result: CrossValidation) -> str:
    gain = result.gain
    if gain.value is None:
        return f"Whether more cases would help cannot be told, since {gain.reason}."
    half, whole = (round(result.scope.training_lesions[parts]) for parts in (PARTS // 2, PARTS))
    went = (
        f"going from {half:,} to {whole:,} training lesions changed the AUROC by "
        f"{gain.text('+.3f')}"
    )
    return {
        MoreCases.HELP: f"More cases would probably help: {went}.",
        MoreCases.LITTLE: f"More cases of this kind would improve the model little, though they "
        f"would narrow the intervals: {went}.",
        MoreCases.UNCLEAR: f"More cases would narrow the intervals, but these cannot show whether "
        f"they would improve the model: {went}.",
    }[result.more_cases]


def method(result: CrossValidation) -> str:
    """For a paper, and under the tables."""
    scope = result.scope
    lines = [
        f"The patients of {named(scope.datasets)} were dealt into {scope.folds} folds, balanced "
        f"by histology (seed {scope.seed}, {day(scope.at)}). For each fold, all that the "
        f"{scope.recipe} recipe learns after its frozen network was fitted to the other folds: the "
        "head, the scaling, the NICE regressions, the probability, and the rules for confidence "
        "and for no answer. The held-out answers were pooled. Intervals resample patients, and do "
        "not allow for other training sets. This is internal validation, and no test on "
        "patients from another time or centre."
    ]
    if scope.left_out:
        lines.append(
            f"Left out for want of a box, a label or an image: {counted(scope.left_out, 'case')}."
        )
    if scope.earlier_runs:
        lines.append(f"The study had run {counted(scope.earlier_runs, 'cross-validation')} before.")
    if scope.test_datasets:
        lines.append(f"It used test data ({listed(scope.test_datasets)}), and is on their record.")
    if scope.outdated:
        lines.append("The cases have changed since, so it should be run again.")
    return " ".join(lines)


def performance(result: CrossValidation) -> ResultTable:
    shown = {
        "Neoplasia against hyperplastic": result.neoplasia,
        "The same, high-confidence calls only": result.confident,
    }
    if result.clinical is not result.sample:
        shown["Adenoma against hyperplastic"] = result.overall
    rows = [
        {"Held-out lesions": name, "n": held["accuracy"].n, "AUROC": figure(held["auroc"])}
        | {title: figure(held[measure], ".1%") for measure, title in MEASURES.items()}
        for name, each in shown.items()
        if (held := each.flat())["accuracy"].n
    ]
    notes = (
        f"{NEOPLASIA} A missing answer is wrong.",
        "Spearman correlation of the four surface and vessel scores with the reference grades: "
        f"{result.spearman.estimate.text()}.",
    )
    return ResultTable("Cross-validation", pd.DataFrame(rows), notes, key="cross-validation")


def learning_curve(result: CrossValidation) -> ResultTable:
    rows = [
        {
            "Share of the training patients": f"{point.share:.0%}",
            "Training lesions": round(point.lesions),
            "AUROC for neoplasia": figure(point.auroc),
        }
        for point in result.curve
    ]
    notes = (
        f"Each smaller share is the mean of {PARTS} choices of patients, tested on the same "
        "lesions. More cases are said to help if the interval of the gain from half to all is "
        f"above 0, and to help little if it is below {WORTHWHILE}.",
    )
    return ResultTable("Learning curve", pd.DataFrame(rows), notes, key="learning-curve")
