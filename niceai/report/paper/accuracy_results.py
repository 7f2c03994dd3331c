"""The results on a test dataset. The first one's tables are in the main text."""

from dataclasses import replace

from niceai.analysis.benchmarks import Benchmark
from niceai.analysis.evaluation import Evaluation
from niceai.analysis.keys import Covers, Rule, Verdict
from niceai.analysis.readers import REFERENCE
from niceai.errors import counted
from niceai.model.comparators import LABELS
from niceai.nice import DIAGNOSTIC_CATEGORIES
from niceai.report import clinical
from niceai.report.paper import plates, tables
from niceai.report.paper.blocks import Blocks, See, Sentences, prose, section
from niceai.report.paper.datasets import key
from niceai.report.paper.phrases import for_neoplasia, mean_with_ci, p_is, points, with_ci
from niceai.report.paper.reading_methods import model_labelled
from niceai.report.table import listed
from niceai.stats.estimate import number
from niceai.study.reporting.contents import ReportContents

_MEASURES = {"npv": "NPV", "sensitivity": "sensitivity", "specificity": "specificity"}
_VERDICTS = {
    Verdict.MET: "was met",
    Verdict.NOT_MET: "was not met",
    Verdict.TOO_FEW: "was neither met nor ruled out",
}


def accuracy(found: ReportContents, evaluation: Evaluation) -> Blocks:
    first = evaluation is found.evaluations[0]
    on = f" on dataset {evaluation.scope.dataset}" if len(found.evaluations) > 1 else ""
    if evaluation.clinical.lesions.empty:
        said = f"No lesion of dataset {evaluation.scope.dataset} had a known histology."
        yield from section(f"Diagnostic accuracy{on}", prose([said]))
        return
    caveat = model_labelled(found) if evaluation.matches else ""
    yield from section(
        f"Diagnostic accuracy{on}",
        prose(_overall(evaluation)),
        [tables.accuracy(evaluation), *plates.roc(evaluation, caveat)] if first else (),
        prose((*_confident(evaluation), *_benchmarks(evaluation))),
        prose(_comparators(evaluation)),
    )
    yield from section(
        f"The model beside the readers{on}",
        prose(_readers(evaluation)),
        (
            replace(each, notes=(*each.notes, caveat))
            for each in tables.readers(evaluation)
            if first
        ),
    )


def headline(evaluation: Evaluation) -> str:
    """The one sentence that the abstract and the results share."""
    lesions = counted(len(evaluation.clinical.lesions), "lesion")
    return (
        f"On {lesions} of dataset {evaluation.scope.dataset}, {for_neoplasia(evaluation.neoplasia)}"
    )


def serious(evaluation: Evaluation) -> str:
    calls = evaluation.neoplasia.calls
    if not (calls and calls.serrated_or_cancer):
        return ""
    silent = evaluation.serrated_or_cancer_unanswered
    rest = f", and gave no answer for {silent:,} of them" if silent else ""
    return (
        f"The model called {calls.serrated_or_cancer_called_hyperplastic:,} of "
        f"{calls.serrated_or_cancer:,} serrated lesions or cancers hyperplastic{rest}."
    )


def _overall(evaluation: Evaluation) -> Sentences:
    calls = evaluation.neoplasia.calls
    assert calls
    yield headline(evaluation)
    yield from (See(key(evaluation, each)) for each in ("neoplasia", "roc"))
    silent = f", and gave no answer for {calls.indeterminate:,}" if calls.indeterminate else ""
    right = calls.tp + calls.tn
    yield f"The model was right about {right:,}, or {with_ci(calls.accuracy)}{silent}."
    yield serious(evaluation)
    if clinical.differs(evaluation):
        yield (
            f"For {clinical.two_classes(evaluation).lower()} alone, on "
            f"{counted(evaluation.auroc.n, 'lesion')}, the AUROC was "
            f"{with_ci(evaluation.auroc, '.3f')} and the NPV {with_ci(evaluation.npv)}."
        )


def _confident(evaluation: Evaluation) -> Sentences:
    portion = evaluation.confident_neoplasia
    sure = portion.performance.calls
    assert sure
    if not sure.accuracy.n:
        yield "The model made no high-confidence call, so no clinical threshold could be tested."
        yield evaluation.scope.never_confident
        return
    yield (
        f"The model was highly confident about {counted(sure.accuracy.n, 'lesion')} "
        f"({portion.share.value:.1%}), and right about {sure.tp + sure.tn:,} of those."
    )
    if missed := sure.serrated_or_cancer_called_hyperplastic:
        yield f"Of those calls, {missed:,} took a serrated lesion or a cancer for hyperplastic."


def _benchmarks(evaluation: Evaluation) -> Sentences:
    if not evaluation.confident_neoplasia.performance.auroc.n:
        return
    stated = [each for each in evaluation.benchmarks if not each.strict]
    if untestable := [each for each in stated if not each.is_benchmark]:
        yield (
            "Polyp size was not recorded, so the PIVI and SODA thresholds could not be tested."
            if untestable[0].covers is Covers.ALL
            else "Location was not recorded, so leaving in place could not be tested."
        )
    yield from (_benchmark(each) for each in stated if each.is_benchmark)
    yield See(key(evaluation, "benchmarks"))
    if (found := evaluation.surveillance).agreement.n:
        judged = (
            f"PIVI's threshold for resecting and discarding {_VERDICTS[found.verdict]}."
            if found.is_benchmark
            else "This does not test PIVI's threshold, as patients may have had other polyps."
        )
        yield (
            f"The surveillance interval agreed with pathology's in {with_ci(found.agreement)} of "
            f"{counted(found.agreement.n, 'patient')} with such a call on a diminutive polyp; "
            f"{found.later:,} would have been recalled later."
        )
        yield from (See(key(evaluation, "surveillance")), judged)


def strategy(name: str) -> str:
    """For example `PIVI's leave-in-place threshold`, from a benchmark's name."""
    society, purpose = name.split(", ")
    return f"{society.split()[-1]}'s {purpose.replace(' ', '-')} threshold"


def _benchmark(each: Benchmark) -> str:
    where = (
        "diminutive rectosigmoid polyp"
        if each.covers is Covers.RECTOSIGMOID
        else "diminutive polyp"
    )
    if not (n := each.calls.accuracy.n):
        return f"No {where} had such a call, so {strategy(each.name)} was not tested."
    found = (f"{_MEASURES[m]} was {with_ci(getattr(each.calls, m))}" for m in each.least)
    return (
        f"On {counted(n, where)}, {listed(found)}: {strategy(each.name)} {_VERDICTS[each.verdict]}."
    )


def _comparators(evaluation: Evaluation) -> Sentences:
    known = [c for c in evaluation.comparisons if c.performance.auroc.value is not None]
    trained = [each for each in known if each.comparator.key in LABELS]
    best = max(trained, key=lambda each: each.performance.auroc.value or 0, default=None)
    area = next((each for each in known if each.comparator.key == "area"), None)
    if known and clinical.differs(evaluation):
        yield f"The next figures are for {clinical.two_classes(evaluation).lower()}."
    for each, name in (
        (area, "The area of the box alone"),
        (best, best and f"The best of the other classifiers ({best.comparator.name})"),
    ):
        if each:
            lead = each.ai_less_comparator
            yield (
                f"{name} had an AUROC of {with_ci(each.performance.auroc, '.3f')}; the model's "
                f"differed by {with_ci(lead.difference, '+.3f')}, {p_is(lead.p)}."
            )
            yield See(key(evaluation, "comparators"))
    thirds = [t for t in evaluation.size_thirds if t.ai.auroc.value is not None]
    if thirds:
        values = listed(f"{number(t.ai.auroc.value or 0, '.3f')} ({t.name})" for t in thirds)
        yield f"Within thirds of apparent size, the model's AUROC was {values}."
        yield See(key(evaluation, "size-thirds"))
    if len(evaluation.subgroups) > 1:
        yield "The supplement gives subgroups, which were exploratory."
        yield See(key(evaluation, "subgroups"))


def _readers(evaluation: Evaluation) -> Sentences:
    for group in evaluation.levels:
        yield (
            f"On {counted(group.lesions, 'lesion')}, {clinical.the(group)} diagnosed neoplasia "
            f"with an accuracy of {with_ci(group.readers['accuracy'])}; the model's differed by "
            f"{points(group.ai_less_readers['accuracy'])}."
        )
    if evaluation.levels:
        yield See(key(evaluation, "levels"))
    elif evaluation.matches:
        yield "No reader stated a diagnosis, so the model could be compared only with their grades."
    rule = plates.rule_of(evaluation)
    for match in evaluation.matches:
        if match.number == REFERENCE and match.rule is rule and match.calls:
            how = (
                "at cut-offs from the training lesions"
                if rule is Rule.TUNED
                else "at the formula's own cut-off"
            )
            yield (
                f"For adenoma against hyperplastic, with both {how}, the reference grades "
                f"had an accuracy of {with_ci(match.calls.accuracy)}; the model's differed by "
                f"{points(match.ai_less_reader)}."
            )
            yield See(key(evaluation, "readers" if evaluation.levels else "graded"))


def scores(found: ReportContents) -> Sentences:
    for evaluation in found.evaluations:
        on = f"On dataset {evaluation.scope.dataset}, the"
        if mean := evaluation.spearman:
            yield (
                f"{on} model's surface and vessel scores followed the reference grades with a mean "
                f"Spearman's correlation of {mean_with_ci(mean)}."
            )
            yield See(key(evaluation, "correlations"))
            on = "The"
        fidelity = [evaluation.fidelity[category].value for category in DIAGNOSTIC_CATEGORIES]
        if known := [value for value in fidelity if value is not None]:
            low, high = (number(pick(known), ".3f") for pick in (min, max))
            yield f"{on} fidelity of the explanations of those scores ranged from {low} to {high}."
            yield See(key(evaluation, "fidelity"))
    if found.examples:
        yield "Example lesions were chosen by a rule, and not by eye."
        yield See("examples")
