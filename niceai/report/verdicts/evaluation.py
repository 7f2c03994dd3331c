"""What an evaluation comes to: against histology, beside the readers, and for the clinic."""

from niceai.analysis.evaluation import Evaluation
from niceai.analysis.keys import Verdict
from niceai.analysis.sample import Calls
from niceai.errors import counted
from niceai.report.clinical import SURVEILLANCE, benchmark_label, the
from niceai.report.table import listed, were
from niceai.stats.estimate import Estimate

WIDEST = 0.25
"""An interval of accuracy that is wider than this cannot tell a useful model from a poor one."""


def verdict(evaluation: Evaluation) -> list[str]:
    """Serrated lesions and cancers count as neoplasia throughout."""
    if evaluation.clinical.lesions.empty:
        return [
            f"No lesion of dataset {evaluation.scope.dataset} has a known histology.",
            "Nothing can be said of the model's accuracy until that is imported.",
        ]
    middle = (
        too_little(evaluation) or against_readers(evaluation) or _against_one_answer(evaluation)
    )
    return [
        each for each in (against_histology(evaluation), middle, for_clinic(evaluation)) if each
    ]


def against_histology(evaluation: Evaluation) -> str:
    scope, calls = evaluation.scope, evaluation.neoplasia.calls
    assert calls
    lesions = counted(calls.accuracy.n, "synthetic lesion" if scope.synthetic else "lesion")
    silent = f", and gave no answer for {calls.indeterminate:,}" if calls.indeterminate else ""
    opening = "Model"
    if scope.lock and (scope.post_hoc or not scope.lock.pre_specified):
        opening = f"{'Post hoc' if scope.post_hoc else 'Not pre-specified'}: model"
    said = (
        f"{opening} {scope.model_label} was right about {calls.tp + calls.tn:,} of the {lesions} "
        f"of dataset {scope.dataset} ({_with_interval(calls.accuracy)}){silent}"
    )
    if not (calls.sensitivity.n and calls.specificity.n):
        return f"{said}{_serious(calls, '; it')}."
    return (
        f"{said}; it recognised {calls.tp:,} of "
        f"{counted(calls.sensitivity.n, 'neoplastic lesion')} "
        f"and {calls.tn:,} of {counted(calls.specificity.n, 'hyperplastic polyp')}"
        f"{_serious(calls, ', but')}."
    )


def too_little(evaluation: Evaluation) -> str:
    """Why the figures do not show whether the model is any good; empty where they do."""
    calls, auroc = evaluation.neoplasia.calls, evaluation.neoplasia.auroc
    assert calls
    if not (calls.sensitivity.n and calls.specificity.n):
        lacking = "hyperplastic" if calls.sensitivity.n else "neoplastic"
        return f"No lesion is {lacking}, so this does not show that it can tell the two apart."
    if is_vague(calls.accuracy) or auroc.low is None:
        unit = "lesions" if calls.accuracy.groups == calls.accuracy.n else "patients"
        return f"The {unit} are too few to say how good it is."
    if auroc.low <= 0.5:
        return f"Its scores are not shown to beat a guess: the AUROC is {auroc.text('.2f')}."
    return ""


def against_readers(evaluation: Evaluation) -> str:
    """Empty where no reader stated a diagnosis. Reads of stored images are preferred."""
    groups = [each for each in evaluation.levels if not each.in_procedure] or evaluation.levels
    if not groups:
        return ""
    alike: dict[str, list[str]] = {}
    for group in groups:
        its, theirs = group.ai["accuracy"].value, group.readers["accuracy"].value
        people = f"{the(group)} ({its:.0%} against {theirs:.0%})"
        alike.setdefault(standing(group.ai_less_readers["accuracy"]), []).append(people)
    parts = [f"{words} {listed(people)}" for words, people in alike.items()]
    return f"On the same lesions it was {', and '.join(parts)}."


def for_clinic(evaluation: Evaluation) -> str:
    """The high-confidence calls, and the published benchmarks that rest on them."""
    sure = evaluation.confident_neoplasia.performance.calls
    assert sure
    if not sure.accuracy.n:
        return "It made no high-confidence call, so no clinical benchmark can be tested."
    made = counted(sure.accuracy.n, "high-confidence call")
    if not (sure.npv.n and sure.ppv.n):
        made += f", all of {'adenoma' if sure.ppv.n else 'hyperplastic'}"
    right = sure.tp + sure.tn
    said = f"Of its {made}, {right:,} {were(right)} right"
    judged = {
        each.name: each.verdict
        for each in evaluation.benchmarks
        if each.is_benchmark and not each.strict
    }
    if not judged:
        return f"{said}; no clinical benchmark can be tested without the polyps' sizes."
    if evaluation.evidence.all_polyps:
        judged[SURVEILLANCE] = evaluation.surveillance.verdict
    parts = [
        f"{verb} {listed(map(benchmark_label, names))}"
        for verb, wanted in (("meets", Verdict.MET), ("fails", Verdict.NOT_MET))
        if (names := [name for name, found in judged.items() if found is wanted])
    ]
    if not parts:
        return f"{said}; too few are on small polyps to tell whether it meets a clinical benchmark."
    rest = (
        ", with too few polyps to tell for the rest" if Verdict.TOO_FEW in judged.values() else ""
    )
    return f"{said}; it {' and '.join(parts)}{rest}."


def is_vague(share: Estimate) -> bool:
    return share.low is None or share.high is None or share.high - share.low > WIDEST


def standing(lead: Estimate) -> str:
    """A lead in accuracy, as words that go before whoever it is over."""
    if lead.low is not None and lead.low > 0:
        return "more accurate than"
    if lead.high is not None and lead.high < 0:
        return "less accurate than"
    return "not clearly better or worse than"


def _against_one_answer(evaluation: Evaluation) -> str:
    """Empty unless the same answer for every lesion would have been right more often."""
    calls = evaluation.neoplasia.calls
    assert calls
    most, kind = max((calls.sensitivity.n, "neoplastic"), (calls.specificity.n, "hyperplastic"))
    if most <= calls.tp + calls.tn:
        return ""
    return f"Calling every lesion {kind} would have been right more often, for {most:,}."


def _serious(calls: Calls, joined_by: str) -> str:
    """The serrated lesions and cancers that were called harmless, which accuracy can hide."""
    if not (missed := calls.serrated_or_cancer_called_hyperplastic):
        return ""
    serious = counted(calls.serrated_or_cancer, "serrated or cancerous lesion")
    return f"{joined_by} called {missed:,} of {serious} hyperplastic"


def _with_interval(share: Estimate) -> str:
    return f"{share.value:.0%}, 95% interval {share.interval('.0%')}"
