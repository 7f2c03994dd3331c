"""What each dataset was used for, by the records and not by its name."""

from niceai.analysis.evaluation import Evaluation
from niceai.analysis.rounds import RoundOutcome
from niceai.report.paper.blocks import Sentences
from niceai.report.paper.phrases import opening
from niceai.report.table import named, were
from niceai.study.reporting.contents import ReportContents

_USES = {
    "Training": "used to train the model on histology",
    "Earlier training": "used to train the model that was later adapted",
    "Fitting to grades": "used to fit the model to the readers' grades",
    "Adaptation": "used to adapt the model to this study's grades",
    "Test": "used to test the model",
    "Cross-validation": "used to cross-validate the model",
    "Reading only": "used only to study the readers",
    "Not used": "described, but not used in any analysis",
}


def use_of(found: ReportContents, dataset: str) -> str:
    """One of `_USES`; nothing where that is held back from the user."""
    if model := found.model:
        if dataset in model.graded:
            return "Adaptation" if model.card.adapted_on else "Fitting to grades"
        if dataset in model.ungraded:
            return "Earlier training" if model.card.adapted_on else "Training"
    if any(each.scope.dataset == dataset for each in found.evaluations):
        return "Test"
    if found.cross_validation and dataset in found.cross_validation.scope.datasets:
        return "Cross-validation"
    if found.missing.keys() & {"model", "evaluation"} or found.flow[dataset].isna().any():
        return ""
    read = found.reading and dataset in found.reading.datasets
    return "Reading only" if read else "Not used"


def uses(found: ReportContents) -> Sentences:
    for use, words in _USES.items():
        if names := [each.name for each in found.permits if use_of(found, each.name) == use]:
            yield f"{opening(named(names))} {were(len(names))} {words}."


def key(evaluation: Evaluation, table: str) -> str:
    """Of a table or figure that each test dataset has."""
    return (
        f"{table}{' post hoc' if evaluation.scope.post_hoc else ''} of {evaluation.scope.dataset}"
    )


def round_key(outcome: RoundOutcome) -> str:
    return f"round {outcome.round.number}"
