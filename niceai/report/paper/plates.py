"""The manuscript's figures and their legends."""

from collections.abc import Iterator

import plotly.graph_objects as go

from niceai.analysis.evaluation import Evaluation
from niceai.analysis.keys import CaseLeftOut, Rule
from niceai.errors import counted
from niceai.nice import Histology
from niceai.report import account, clinical
from niceai.report.evaluation import RULES
from niceai.report.figures import agreement as agreement_charts
from niceai.report.figures import evaluation as charts
from niceai.report.figures import printing
from niceai.report.figures.examples import example_panels
from niceai.report.figures.flow import FlowStep, flow_diagram
from niceai.report.paper import datasets, reading_methods
from niceai.report.paper.blocks import Plate
from niceai.report.table import named
from niceai.study.reporting.contents import ReportContents

_LEFT_OUT = {
    "coordinator": CaseLeftOut.BY_COORDINATOR,
    "which_polyp": CaseLeftOut.WHICH_POLYP,
    "meeting": CaseLeftOut.BY_MEETING,
    "other_light": CaseLeftOut.OTHER_LIGHT,
}


def redrawn(
    key: str, title: str, legend: str, *panels: go.Figure, height: float | None = None
) -> Plate:
    """A page's chart, for paper."""
    return Plate(key, title, legend, lambda: printing.from_plotly(*panels, height=height))


def rule_of(evaluation: Evaluation) -> Rule:
    """Cut-offs chosen in training, unless no reader has one."""
    tuned = [match.calls for match in evaluation.matches if match.rule is Rule.TUNED]
    return Rule.FORMULA if tuned and not any(tuned) else Rule.TUNED


def flow(found: ReportContents) -> Plate:
    tested = {each.scope.dataset: each for each in found.evaluations}
    columns = [list(_steps(found, name, tested.get(name))) for name in found.flow]
    legend = "A case is one image of one lesion."
    if tested:
        legend += " The last box sets the model's answers against the reference standard."
    return Plate("flow", "Flow of cases", legend, lambda: flow_diagram(columns))


def _steps(found: ReportContents, name: str, tested: Evaluation | None) -> Iterator[FlowStep]:
    counts = found.flow[name].fillna(0).astype(int)
    imported, cases, lesions = counts[["imported", "counted", "lesions"]]
    left_out = {reason: counts[row] for row, reason in _LEFT_OUT.items()}
    kinds = {each.value: counts[each.value] for each in Histology}
    if tested:
        rows = tested.evidence.lesions
        imported, cases, lesions = tested.scope.cases, rows["views"].sum(), len(rows)
        left_out = tested.scope.left_out
        kinds = {kind: (rows["histology_class"] == kind).sum() for kind in kinds}
    use = datasets.use_of(found, name)
    yield FlowStep([f"Dataset {name}", *([use] if use else []), counted(imported, "case")])
    reasons = [f"{n:,} {account.LEFT_OUT[reason]}" for reason, n in left_out.items() if n]
    yield FlowStep(
        [
            f"{counted(lesions, 'lesion')} in {counted(cases, 'case')}",
            *(
                f"{n:,} {kind.replace('unknown', 'of unknown histology')}"
                for kind, n in kinds.items()
                if n
            ),
        ],
        [f"{counted(imported - cases, 'case')} left out", *reasons] if reasons else (),
    )
    if tested and (calls := tested.neoplasia.calls) and calls.accuracy.n:
        outcomes = {
            "true positive": calls.tp,
            "false positive": calls.fp,
            "true negative": calls.tn,
            "false negative": calls.fn,
            **({"with no answer": calls.indeterminate} if calls.indeterminate else {}),
        }
        unknown = lesions - calls.accuracy.n
        yield FlowStep(
            [
                f"{calls.accuracy.n:,} tested for neoplasia",
                *(f"{n:,} {outcome}" for outcome, n in outcomes.items()),
            ],
            [f"{counted(unknown, 'lesion')} left out", "of unknown histology"] if unknown else (),
        )


def roc(evaluation: Evaluation, caveat: str = "") -> Iterator[Plate]:
    """With the readers' own diagnoses where they gave any, and else with their grades."""
    calls = evaluation.neoplasia.calls
    if not calls or evaluation.neoplasia.auroc.value is None:
        return
    panels = {}
    graded = not evaluation.levels and evaluation.matches and evaluation.auroc.value is not None
    if clinical.differs(evaluation) or not graded:
        marks = (
            " Black marks are the readers' own diagnoses, pooled by level, and small ones of the "
            "same shape are single readers."
        )
        about = "Neoplasia, with the model's answers as a diamond."
        panels[about + (marks if evaluation.levels else "")] = charts.roc(evaluation)
    if graded:
        rule = rule_of(evaluation)
        about = (
            f"{clinical.two_classes(evaluation)}, with the model and the readers' grades marked "
            f"at cut-offs {RULES[rule]}. {caveat}"
        )
        panels[about.strip()] = charts.roc_with_readers(evaluation, rule)
    legend = "Top: {} Bottom: {}".format(*panels) if len(panels) > 1 else next(iter(panels))
    legend += " The line is the model's score."
    if calls.indeterminate:
        legend += " Its mark lies below the line because no answer counts as wrong."
    title = f"Receiver operating characteristic curve, dataset {evaluation.scope.dataset}"
    key, height = datasets.key(evaluation, "roc"), 1.6 + 2.3 * len(panels)
    yield redrawn(key, title, legend, *panels.values(), height=height)


def agreement(found: ReportContents) -> Iterator[Plate]:
    if found.agreement and found.agreement.means["weighted_kappa"].estimate.value is not None:
        between = found.agreement.between
        legend = (
            f"Quadratic-weighted kappa on {named(between.datasets)}. Diamonds are means over the "
            "pairs of readers, grey marks single pairs, and lines 95% confidence intervals. "
            f"{reading_methods.model_labelled(found)}"
        )
        chart = agreement_charts.forest(between.grades, "weighted_kappa")
        yield redrawn("agreement", "Agreement between readers on each grade", legend.strip(), chart)


def examples(found: ReportContents) -> Iterator[Plate]:
    if not (shown := found.examples):
        return
    whose = "answer of the model" if shown[0].scores else "diagnosis that the grades favoured"
    legend = (
        f"For each histology and each {whose}, the lesion with the median score. Above it are its "
        "histology and that call, and below it the surface and vessels for each NICE type, from "
        "1 (clearly absent) to 5 (clearly present). The white line is its box."
    )
    if found.settings.synthetic:
        legend += " The images are synthetic."
    title = f"Example lesions of dataset {found.examples_from}"
    yield Plate("examples", title, legend, lambda: example_panels(shown))
