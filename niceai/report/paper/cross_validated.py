"""A cross-validation's part of the manuscript. With no test dataset, it is the main result."""

from collections.abc import Iterator
from dataclasses import replace

from niceai.analysis.cross_validation import CrossValidation
from niceai.errors import counted
from niceai.model.recipes import RECIPES
from niceai.report import cross_validation as wording
from niceai.report.figures.learning_curve import learning_curve
from niceai.report.paper import plates, tables
from niceai.report.paper.blocks import Blocks, Plate, See, Sentences, prose, section
from niceai.report.paper.phrases import for_neoplasia, lean
from niceai.report.table import ResultTable, named
from niceai.study.reporting.contents import ReportContents


def methods(found: ReportContents) -> Blocks:
    if not (result := found.cross_validation):
        return
    recipe = RECIPES.get(result.scope.recipe)
    described = found.model and found.model.card.recipe.name == result.scope.recipe
    graded = "There, dataset B means all of the graded cases outside a fold."
    yield from section(
        "Cross-validation",
        prose([recipe.method, graded] if recipe and not described else []),
        prose([wording.method(result)]),
    )


def results(found: ReportContents) -> Blocks:
    if result := found.cross_validation:
        said = (headline(result), See("cross-validation"), wording.more_cases(result))
        yield from section(
            "Cross-validation",
            prose((*said, See("curve"))),
            () if found.evaluations else displays(result),
        )


def displays(result: CrossValidation) -> Iterator[ResultTable | Plate]:
    table = wording.performance(result)
    yield replace(table, notes=(tables.INTERVALS, *table.notes, tables.ABBREVIATIONS))
    if result.neoplasia.auroc.value is not None:
        legend = "The cross-validated AUROC for neoplasia, as each fold's training set grows."
        yield plates.redrawn("curve", "Learning curve", legend, learning_curve(result))


def headline(result: CrossValidation) -> str:
    calls, scope = result.neoplasia.calls, result.scope
    assert calls
    return (
        f"In {'post hoc ' if scope.post_hoc else ''}cross-validation on "
        f"{counted(calls.accuracy.n, 'lesion')} of {named(scope.datasets)}, "
        f"{for_neoplasia(result.neoplasia)}"
    )


def conclusion(result: CrossValidation) -> Sentences:
    skill = "found" if lean(result.neoplasia.auroc, 0.5) > 0 else "was not shown to find"
    yield f"In cross-validation, the model {skill} neoplasia better than chance."
    yield "It has not been tested on a separate dataset."
