"""An evaluation as tables worded for people: the same on the page, in a terminal and on paper.

Those made here are for adenoma against hyperplastic. `clinical` makes those for neoplasia.
"""

from collections.abc import Iterable, Sequence

import pandas as pd

from niceai.analysis.cut_offs import CutOff
from niceai.analysis.evaluation import Evaluation, Portion
from niceai.analysis.keys import Rule
from niceai.analysis.readers import Reader
from niceai.analysis.sample import Calls
from niceai.analysis.subgroups import Subgroups
from niceai.model.answer import AnswerKind
from niceai.nice import LABELS
from niceai.report import clinical
from niceai.report.clinical import SERIOUS, size_of, two_classes
from niceai.report.table import ResultTable, figure, p_value
from niceai.stats.accuracy import MEASURES

RULES = {Rule.TUNED: "chosen on the training cases", Rule.FORMULA: "fixed at 0.5"}
ANSWERS = {
    AnswerKind.HIGH: "High confidence",
    AnswerKind.LOW: "Low confidence",
    AnswerKind.NONE: "No answer",
}

_MAIN = ("accuracy", "sensitivity", "specificity")


def everything(evaluation: Evaluation, subgroups: Subgroups | None = None) -> list[ResultTable]:
    """Every table that has a row, the headline first."""
    makers = (
        *(clinical.neoplasia, clinical.levels, clinical.each_reader, clinical.benchmarks),
        *(clinical.surveillance, diagnosis, answers, readers),
        lambda each: correlations(each, each.evidence.readers),
        *(fidelity, comparators, comparators_at_cut_offs, clinical.size_thirds, cut_offs),
        *(calibration, lambda each: clinical.subgroups(each, subgroups)),
    )
    tables = [make(evaluation) for make in makers]
    return [table for table in tables if not table.cells.empty]


def diagnosis(evaluation: Evaluation) -> ResultTable:
    performances = {
        "All lesions": evaluation.overall,
        "High confidence": evaluation.answers[AnswerKind.HIGH].performance,
        "Surface alone": evaluation.parts["surface"],
        "Vessels alone": evaluation.parts["vessel"],
    }
    columns = {
        name: {
            **{unit: str(n) for unit, n in size_of(evaluation, each.auroc).items()},
            "AUROC": figure(each.auroc),
            "Cut-off": _cut_off(each.cut_off),
            **_measured(evaluation, each.calls, MEASURES),
            "Adenomas found": each.calls and f"{each.calls.tp} of {each.calls.sensitivity.n}",
            "Hyperplastic found": each.calls and f"{each.calls.tn} of {each.calls.specificity.n}",
        }
        for name, each in performances.items()
        if each.auroc.n or each is evaluation.overall
    }
    note = (
        "Every cut-off was chosen on the training cases. PPV and NPV are the shares of adenoma "
        "calls and of hyperplastic calls that were right."
    )
    table = pd.DataFrame(columns).fillna("").reset_index(names="Figure")
    return ResultTable(
        f"{two_classes(evaluation)}, as published",
        table,
        (note, *_two_cut_offs(evaluation)),
        key="diagnosis",
    )


def answers(evaluation: Evaluation) -> ResultTable:
    def row(name: str, portion: Portion, *, called: bool = True) -> dict[str, object]:
        calls = portion.performance.calls
        assert calls
        right = {"Right": calls.accuracy, "Adenoma calls right": calls.ppv}
        right["Hyperplastic calls right"] = calls.npv
        size = {"Answer": name, "Lesions": calls.accuracy.n, "Share": figure(portion.share, ".1%")}
        shares = {k: figure(v, ".1%") if called and v.n else "" for k, v in right.items()}
        return size | shares | _serious(evaluation, calls)

    evidence, published = evaluation.evidence, evaluation.published_rule
    rows = [
        row(ANSWERS[kind], portion, called=kind is not AnswerKind.NONE)
        for kind, portion in evaluation.answers.items()
    ]
    if _two_cut_offs(evaluation):
        rows.append(row("Published rule: all lesions", published["all"]))
    rows.append(row("Published rule: top 90%", published["top_90"]))
    notes = (
        *_only_two_classes(evaluation),
        "A lesion with no answer counts in the AUROC, and as wrong in accuracy, sensitivity "
        "and specificity.",
        "The published rule is for comparison with the niceAI study, and no user is told its "
        f"calls. It cuts the score at {evidence.cut_off:.3f}, and calls confident what lies as far "
        "from that as 90% of the training cases did.",
    )
    return ResultTable("Each kind of answer", pd.DataFrame(rows), notes, key="answers")


def cut_offs(evaluation: Evaluation) -> ResultTable:
    evidence = evaluation.evidence
    calls = evaluation.cut_offs | {evidence.even_odds: evaluation.calls}
    named = {evidence.cut_off: "the published rule's", evidence.even_odds: "as the AI answers"}
    rows = [
        {"Cut-off": f"{at:.3f}, {named[at]}" if at in named else f"{at:.2f}"}
        | _measured(evaluation, calls[at], MEASURES)
        for at in sorted(calls)
    ]
    note = (
        f"On {evaluation.auroc.n:,} lesions. Report the AI's answers, whose cut-off was chosen on "
        "the training cases: to pick the best row here would be to tune on the test set."
    )
    return ResultTable(
        "Every cut-off", pd.DataFrame(rows), (*_only_two_classes(evaluation), note), key="cut-offs"
    )


def calibration(evaluation: Evaluation) -> ResultTable:
    found = evaluation.calibration
    rows = [
        {"Predicted": f"{each.predicted:.1%}", "Were adenomas": figure(each.observed, ".1%")}
        | size_of(evaluation, each.observed)
        for each in found.bins
    ]
    notes = (
        *_only_two_classes(evaluation),
        f"Brier score {figure(found.brier)}, on the lesions with an answer: 0 is perfect, and "
        "always saying 50% gives 0.25.",
        f"Mean probability minus the share of adenomas: {figure(found.excess, '+.1%')}. The "
        "probability assumes the share of adenomas that the graded training cases had.",
    )
    return ResultTable("Calibration", pd.DataFrame(rows), notes, key="calibration")


def readers(evaluation: Evaluation) -> ResultTable:
    rows = [
        {"Both cut-offs": RULES[rule], "Reader": match.reader, "Cut-off": _cut_off(match.cut_off)}
        | _measured(evaluation, match.calls)
        | {
            "Ties": str(match.calls.indeterminate) if match.calls else "",
            "AI's accuracy": figure(match.ai_calls.accuracy, ".1%"),
            "AI's lead": figure(match.ai_less_reader, "+.1%") if match.calls else "",
            "Lesions": match.auroc.n,
        }
        for rule in Rule
        for match in evaluation.matches
        if match.rule == rule
    ]
    notes = (
        *_only_two_classes(evaluation),
        "A diagnosis here is what a reader's grades amount to by the AI's own formula, not what "
        "they said. Each row holds the reader and the AI to one rule, on the lesions that the "
        "reader graded. A tie, or no answer, counts as wrong.",
        "The reference grades are the blind decision, by consensus or by one adjudicator, else the "
        "mean of the blind reads.",
        *_two_cut_offs(evaluation),
    )
    return ResultTable(
        "The readers' grades and the AI under one rule", pd.DataFrame(rows), notes, key="readers"
    )


def correlations(evaluation: Evaluation, chosen: Sequence[Reader]) -> ResultTable:
    rows = []
    for reader in chosen:
        spearman, kendall = evaluation.correlations(reader)
        mean = f"Mean of surface and vessels {spearman.mean.caveat}".strip()
        pairs = {mean: (spearman.mean.estimate, kendall.mean.estimate)} | {
            LABELS[key]: (rho, kendall.categories[key]) for key, rho in spearman.categories.items()
        }
        rows += [
            {"Reader": reader.name, "NICE score": name, "Spearman": figure(rho)}
            | {"Kendall tau-b": figure(tau), **size_of(evaluation, rho)}
            for name, (rho, tau) in pairs.items()
        ]
    note = "NICE is the NBI International Colorectal Endoscopic classification of polyps."
    title = "The AI's scores against the grades"
    return ResultTable(title, pd.DataFrame(rows), (note,), key="correlations")


def fidelity(evaluation: Evaluation) -> ResultTable:
    rows = [
        {
            "NICE score": LABELS[category],
            "Fidelity (R²)": figure(value),
            **size_of(evaluation, value),
        }
        for category, value in evaluation.fidelity.items()
    ]
    note = (
        "How much of each AI score the named features account for: 1 is all of its variance, and "
        "0 or less is none. The explanation was fitted without these lesions."
    )
    return ResultTable("Fidelity of the explanations", pd.DataFrame(rows), (note,), key="fidelity")


def comparators(evaluation: Evaluation) -> ResultTable:
    ai = {"Method": "niceAI", "AUROC": figure(evaluation.auroc)}
    blank = dict.fromkeys(("Difference", "p", "DeLong p"), "")
    rows = [{**ai, **blank, "Lesions": evaluation.auroc.n}] + [
        {
            "Method": each.comparator.name,
            "AUROC": figure(each.performance.auroc),
            "Difference": figure(each.ai_less_comparator.difference, "+.3f"),
            "p": p_value(each.ai_less_comparator.p),
            "DeLong p": p_value((delong := each.ai_less_comparator.delong).p, delong.reason),
            "Lesions": each.performance.auroc.n,
        }
        for each in evaluation.comparisons
    ]
    note = (
        "The difference is above 0 where niceAI is ahead, on the lesions that both scored. "
        "DeLong's test takes lesions to be independent. Where a patient has several, p and the "
        "interval come from resampling whole patients instead. No p is adjusted for the number of "
        "comparisons."
    )
    return ResultTable(
        "Comparators by AUROC",
        pd.DataFrame(rows),
        (*_only_two_classes(evaluation), note),
        key="comparators",
    )


def comparators_at_cut_offs(evaluation: Evaluation) -> ResultTable:
    rows = [
        {"Method": name, "Learnt from": training, "Cut-off": _cut_off(each.cut_off)}
        | _measured(evaluation, each.calls)
        for name, training, each in (
            ("niceAI", "", evaluation.published_rule["all"].performance),
            *(
                (c.comparator.name, c.comparator.training, c.performance)
                for c in evaluation.comparisons
            ),
        )
    ]
    title = "Comparators at cut-offs chosen on the training cases"
    return ResultTable(
        title, pd.DataFrame(rows), _two_cut_offs(evaluation), key="comparators-at-cut-offs"
    )


def mistake_kinds(wrong: pd.DataFrame) -> pd.Series:
    """For the rows of `mistakes.listed`, such as `Adenoma called hyperplastic`."""
    outcome = ("called " + wrong["diagnosis"].astype("string")).fillna("with no answer")
    return wrong["histology_class"].astype("string").str.capitalize() + " " + outcome


def mistakes(wrong: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Case": wrong["name"],
            "Mistake": mistake_kinds(wrong),
            "Answer": wrong["answer"].map(ANSWERS),
            "Score": wrong["score"],
            "Probability of adenoma": wrong["probability"],
            "Images of the lesion": wrong["views"],
            "Unlike the training data": wrong["unlike"],
        }
    )


def _only_two_classes(evaluation: Evaluation) -> tuple[str, ...]:
    """A note where these figures could be mistaken for those of neoplasia; else nothing."""
    note = f"{two_classes(evaluation)}, as published. The figures for neoplasia differ."
    return (note,) if clinical.differs(evaluation) else ()


def _two_cut_offs(evaluation: Evaluation) -> tuple[str, ...]:
    """A note for a model whose answers change elsewhere than at its cut-off; else nothing."""
    compared, told = (
        f"{at:.3f}" for at in (evaluation.evidence.cut_off, evaluation.evidence.even_odds)
    )
    note = (
        f"Beside readers and comparators, the AI's score is cut at {compared}, which was chosen as "
        f"theirs were. The answers that it gives change at {told}, so their figures can differ."
    )
    return () if compared == told else (note,)


def _cut_off(chosen: CutOff) -> str:
    if chosen.value is None:
        return f"none: {chosen.reason}"
    return f"{chosen.value:z.3f}" if chosen.value <= 1 else f"{chosen.value:,.0f}"


def _measured(
    evaluation: Evaluation, calls: Calls | None, measures: Iterable[str] = _MAIN
) -> dict[str, object]:
    cells: dict[str, object] = {
        MEASURES[m]: figure(getattr(calls, m), ".1%") if calls else "" for m in measures
    }
    return cells | _serious(evaluation, calls) if "npv" in measures else cells


def _serious(evaluation: Evaluation, calls: Calls | None) -> dict[str, object]:
    """The cell that stands beside every NPV, in a dataset that has such lesions."""
    if evaluation.sample.serrated_or_cancer.empty:
        return {}
    return {SERIOUS: clinical.missed(calls) if calls else ""}
