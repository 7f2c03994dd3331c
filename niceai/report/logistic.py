"""The findings as the sentences and tables that the page and the command both show."""

from collections.abc import Iterator
from typing import Final

import pandas as pd

from niceai.analysis.logistic.result import judged
from niceai.errors import counted
from niceai.model.classical import CLASSIFIERS
from niceai.model.logistic.findings import Baseline, Contest, LogisticFindings
from niceai.model.logistic.settings import LogisticSettings
from niceai.model.logistic.weights import Weights
from niceai.report.table import FigureCell, ResultTable, figure
from niceai.stats.estimate import Estimate
from niceai.stats.multiclass import MACRO, MulticlassPerformance
from niceai.stats.reshuffles import Significance

_NAMES: Final = {
    "grouped": "Logistic regression, lesions kept whole",
    "published": "Logistic regression, published protocol",
    "classifier": "{} (usual settings)",
}
_SCHEMES: Final = {"ovr": "one-vs-rest", "multinomial": "multinomial"}
_SCALINGS: Final = {
    "raw": "not normalised",
    "normalised": "normalised",
    "standard": "standardised",
    "quantile": "quantile-scaled",
    "log": "logarithms standardised",
}
_PENALTIES: Final = {"none": "no penalty", "l1": "L1", "l2": "L2", "elasticnet": "elastic net"}


def describe(model: str) -> str:
    """A model's name in words."""
    if model in CLASSIFIERS:
        return f"{CLASSIFIERS[model]} (usual settings)"
    s = LogisticSettings.parse(model)
    parts = [_SCHEMES[s.scheme], s.solver, _PENALTIES[s.penalty]]
    parts += [] if s.penalty == "none" else [f"C = {s.c:g}"]
    parts += [_SCALINGS[s.scaling], "with intercept" if s.intercept else "no intercept"]
    parts += [] if s.limit == LogisticSettings.limit else [f"{s.limit} iterations"]
    parts += ["classes weighed equally"] if s.balanced else []
    return ", ".join(parts) + (f"; without {', '.join(s.without)}" if s.without else "")


def size(found: LogisticFindings) -> str:
    patients = f" from {found.groups} patients" if found.groups < found.lesions else ""
    return (
        f"{found.recordings} images of {found.lesions} lesions{patients}, "
        f"with {found.features} features."
    )


def why_they_differ(found: LogisticFindings) -> str:
    """What the published protocol lets a model see, on this table."""
    split = found.published.lesions_split if found.published else 0
    if split:
        seen = f"puts images of {split} of the {found.lesions} lesions on both sides of a split"
    elif found.groups < found.lesions:
        seen = "lets one patient's lesions fall on both sides of a split"
    else:
        seen = "rests on a single split"
    picked = "the folds that score it" if len(found.models) > 1 else "Mesejo's table"
    return (
        f"The published protocol {seen}, and its settings were picked on {picked}; the grouped "
        "protocol scores only lesions that no fit or choice has seen, so quote that one."
    )


def by_fold(found: LogisticFindings) -> str:
    """The published protocol's two accuracies, which differ where its folds differ in size."""
    assert found.published
    best, pooled = found.published.best, found.published.performance.accuracy
    if f"{best.accuracy:.1%}" == f"{pooled.value:.1%}":
        return f"The published figure is the mean of four folds (SD {100 * best.sd:.2f})."
    return (
        f"The published protocol's {best.accuracy:.2%} (SD {100 * best.sd:.2f}) is the mean of its "
        f"four folds, as its authors report it. Counting all {pooled.n} images together, as "
        f"the table of accuracies does, gives {pooled.value:.1%}."
    )


def found_by_class(found: LogisticFindings) -> str:
    """How many lesions of each class the grouped model found."""
    if not found.grouped:
        return ""
    rows = enumerate(zip(found.classes, found.grouped.performance.confusion, strict=True))
    listed = ", ".join(f"{name} {row[place]} of {sum(row)}" for place, (name, row) in rows)
    return f"Lesions that the grouped model found: {listed}."


def cautions(found: LogisticFindings) -> Iterator[str]:
    """What an accuracy alone would hide."""
    for name, recall in found.grouped.performance.recall.items() if found.grouped else ():
        if recall.value == 0 and name in found.classes:
            yield f"The grouped model gets no {name} lesion right."
    if (
        found.published
        and sum(map(any, zip(*found.published.performance.confusion, strict=True))) == 1
    ):
        yield "The published settings do not suit these features: all calls are alike."
    if found.published and not found.published.best.converged:
        yield "The published protocol's best model did not converge in every fold."
    if found.grouped and (stalled := found.grouped.not_converged):
        folds = sum(found.grouped.chosen.values())
        yield f"{stalled} of the grouped protocol's {folds} final fits did not converge."


def who(each: Baseline) -> str:
    return _NAMES.get(each.kind, "{}").format(each.name)


def judged_on(each: Baseline) -> str:
    return counted(each.performance.accuracy.n, "image" if each.kind == "published" else "lesion")


def standings(found: LogisticFindings) -> pd.DataFrame:
    """The numbers behind `accuracy_table`, for a figure."""
    return pd.DataFrame(
        {"name": who(each), "kind": each.kind, **each.performance.accuracy.numbers()}
        for each in judged(found)
    )


def accuracy_table(found: LogisticFindings) -> ResultTable:
    table = pd.DataFrame(
        {
            "Who": who(each),
            "Judged on": judged_on(each),
            "Accuracy (95% interval)": figure(each.performance.accuracy, ".1%"),
            "Grouped model's lead": figure(each.lead, "+.1%") if each.lead else "",
        }
        for each in judged(found)
    )
    return ResultTable("Accuracy", table if found.grouped else table.iloc[:, :3], key="accuracy")


def class_table(found: LogisticFindings, *, intervals: bool = True) -> ResultTable:
    def cell(estimate: Estimate) -> FigureCell:
        whole = figure(estimate, ".2f")
        return whole if intervals or estimate.value is None else FigureCell(estimate, whole.value)

    table = pd.DataFrame(
        {
            "Who": who(each),
            "Class": "mean of the classes" if label == MACRO else label,
            "Precision": cell(each.performance.precision[label]),
            "Recall": cell(each.performance.recall[label]),
            "F1": cell(each.performance.f1[label]),
        }
        for each in judged(found)
        for label in each.performance.f1
    )
    return ResultTable("By class", table, key="by-class")


def called(found: LogisticFindings, scored: MulticlassPerformance) -> tuple[str, ...]:
    """The columns of a confusion matrix."""
    return (*found.classes, "indeterminate or other")[: len(scored.confusion[0])]


def confusion_table(found: LogisticFindings, scored: MulticlassPerformance) -> pd.DataFrame:
    table = pd.DataFrame(scored.confusion, columns=[f"Called {c}" for c in called(found, scored)])
    table.insert(0, "Histology", found.classes)
    return table


def model_table(found: LogisticFindings) -> pd.DataFrame:
    ranked = sorted(found.models, key=lambda tried: -tried.accuracy)
    return pd.DataFrame(
        [
            (t.model, round(100 * t.accuracy, 2), round(100 * t.sd, 2), _converged(t.converged))
            for t in ranked
        ],
        columns=["Model", "Accuracy, %", "SD", "Converged"],
    )


def chosen_table(found: LogisticFindings) -> pd.DataFrame:
    chosen = found.grouped.chosen if found.grouped else {}
    return pd.DataFrame({"Settings": map(describe, chosen), "Folds": chosen.values()})


def family_table(weights: Weights) -> pd.DataFrame:
    return pd.DataFrame(
        [
            (f.name, f.offered, f.used, None if f.share is None else round(100 * f.share, 1))
            for f in sorted(weights.families, key=lambda family: -(family.share or 0))
        ],
        columns=["Family", "Features", "Used", "Share of weight, %"],
    )


def feature_table(weights: Weights) -> pd.DataFrame:
    """Feature, family, a column of weights for each class and, if grouped, how steadily used."""
    return pd.DataFrame(
        {"Feature": f.name, "Family": f.family}
        | f.weights
        | ({} if f.folds is None else {"Used in folds, %": round(100 * f.folds)})
        for f in weights.features
    )


def verdict(contest: Contest) -> str:
    compared = contest.comparison
    difference = compared.difference.text("+.1%")
    if compared.corrected.p is None:
        return f"First minus second: {difference}. No test applies: {compared.corrected.reason}."
    finding = "The models differ" if compared.corrected.rejects else "No difference is shown"
    return (
        f"{finding}. First minus second: {difference}; corrected resampled t-test, "
        f"p {_p(compared.corrected.p, '= ')}."
    )


def contestant_table(contest: Contest) -> ResultTable:
    models = (contest.comparison.first, contest.comparison.second)
    means = [Estimate(model.mean, len(model.accuracies)) for model in models]
    table = pd.DataFrame(
        {
            "Order": ["First", "Second"],
            "Model": [describe(contest.first), describe(contest.second)],
            "Mean accuracy": [FigureCell(mean, mean.text(".2%")) for mean in means],
            "SD": [f"{model.sd:.2%}" for model in models],
            "Reshuffles": [mean.n for mean in means],
            "Fits not converged": contest.not_converged,
        }
    )
    return ResultTable(f"Accuracy per image, {contest.protocol} protocol", table, key="compared")


def significance_table(contest: Contest) -> ResultTable:
    compared = contest.comparison

    def row(test: Significance, remark: str, of: str = "") -> tuple[object, ...]:
        if test.p is None:
            return test.name + of, "undefined", "undefined", str(test.reason)
        statistic = Estimate(test.statistic, len(compared.first.accuracies))
        return test.name + of, FigureCell(statistic, statistic.text()), _p(test.p), remark

    rows = [
        row(test, "not normal" if test.rejects else "may be normal", of)
        for test, of in (
            (compared.first.normality, ", first"),
            (compared.second.normality, ", second"),
        )
    ]
    rows.append(
        row(compared.variances, "unequal" if compared.variances.rejects else "may be equal")
    )
    fitting = "suits the checks above"
    rows += [row(t, fitting if t == compared.suitable else "") for t in compared.unpaired]
    rows.append(row(compared.corrected, "allows for overlap: quote this"))
    table = pd.DataFrame(rows, columns=["Test", "Statistic", "p", "Reading"])
    return ResultTable("Tests", table, key="tests")


def _p(p: float, equals: str = "") -> str:
    return "≤ 0.001" if p <= 0.001 else f"{equals}{p:.3f}"


def _converged(converged: bool) -> str:
    return "yes" if converged else "NO"
