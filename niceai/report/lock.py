"""A lock in words: which analysis this is, when it was fixed, and what has been done since."""

from collections import Counter
from datetime import datetime

import pandas as pd

from niceai.analysis.evidence import Scope
from niceai.analysis.lock import Change, ChangeKind, Lock, Sight
from niceai.errors import counted, some
from niceai.report.table import ResultTable

NO_REASON = "No reason was given."
_SIGHTS = {
    Sight.EVALUATION: "an evaluation",
    Sight.CASE: "a case's explanation",
    Sight.OVERVIEW: "the comparison of the AI with the readers",
    Sight.EXPORT: "an export of the predictions",
    Sight.MEETING: "the replay of a meeting",
    Sight.ROUND: "the outcome of an assisted round",
    Sight.MODEL_CHECK: "the check of an imported model",
    Sight.ADAPTATION: "the adapting of a model",
    Sight.CROSS_VALIDATION: "a cross-validation",
    Sight.TRIED: "a trial of the image as a file",
}


def day(at: str) -> str:
    """Such as 4 January 2027."""
    moment = datetime.fromisoformat(at)
    return f"{moment.day} {moment:%B %Y}"


def label(scope: Scope) -> str:
    """What to put beside any of an evaluation's figures. Empty for a dataset with no lock."""
    if scope.lock is None:
        return ""
    if scope.post_hoc:
        return "Post hoc analysis"
    return "Primary analysis" if scope.lock.pre_specified else "Primary analysis, not pre-specified"


def standing(scope: Scope) -> str:
    """Which analysis this is. A post hoc one quotes the primary one's figures."""
    if (lock := scope.lock) is None:
        return ""
    if (first := scope.primary) is None:
        later = since(lock) and f"{since(lock)} These figures are as they were locked."
        return " ".join(filter(None, (f"{label(scope)}.", how_locked(lock), later)))
    return (
        f"{label(scope)}. {since(lock) or 'The model or its inputs are not the locked ones.'} "
        f"The primary analysis, locked on {day(lock.at)}"
        f"{'' if lock.pre_specified else ' and not pre-specified'}, is of model {first.model} on "
        f"{counted(first.neoplasia['accuracy'].n, 'lesion')}: AUROC "
        f"{first.neoplasia['auroc'].text()}, accuracy {first.neoplasia['accuracy'].text('.1%')}."
    )


def departed(dataset: str) -> str:
    """For a page with a model's answers on today's cases."""
    return (
        f"Post hoc: the model or the cases are not those that were locked for dataset {dataset}. "
        "Evaluation has the primary analysis."
    )


def how_locked(lock: Lock) -> str:
    """When the lock was taken, and whether any result could have been seen by then."""
    when = f", when the results were shown in {_SIGHTS[lock.way]}" if lock.way else ""
    if lock.pre_specified:
        when = when.replace("were", "were first") or ", before any result had been shown"
    lines = [
        f"Model {lock.model}, the {counted(lock.cases, 'case')}, their histology and the settings "
        f"were locked on {day(lock.at)}{when}."
    ]
    for sight in lock.earlier_sights:
        cases, on = counted(sight.cases, "case"), day(sight.at)
        if sight.way is Sight.EARLIER_VERSION:
            lines.append(
                f"An earlier version of niceAI, which kept no record of who saw results, had "
                f"scored {cases} with models trained from {on} on."
            )
        elif sight.way is Sight.TRAINING:
            lines.append(f"A model had learnt from {cases} on {on}.")
        else:
            lines.append(
                f"Results of {cases} had been open to view on {on}, in {_SIGHTS[sight.way]}."
            )
    if lock.erased:
        lines.append(f"Left out since, as their patient withdrew: {counted(lock.erased, 'case')}.")
    return " ".join(lines)


def since(lock: Lock) -> str:
    """The changes in one sentence. Empty if there are none."""
    totals: Counter[str] = Counter()
    for change in lock.changes:
        if change.kind is not ChangeKind.ERASURE:
            totals[change.action] += change.count or 1
    listed = ", ".join(_times(action, n) for action, n in totals.items())
    return f"Since the lock: {listed}." if listed else ""


def changes(lock: Lock, *, with_cases: bool = False) -> ResultTable:
    """A row for each change. `with_cases` adds its number, who made it, and the cases' names."""
    rows = [
        {
            "No.": change.number,
            "Date": day(change.at),
            "Change": what(change),
            "Reason": change.reason or NO_REASON,
            "By": change.by,
            "Cases": some(change.cases, 40),
        }
        for change in lock.changes
    ]
    columns = ["Date", "Change", "Reason"]
    table = pd.DataFrame(rows, columns=["No.", *columns, "By", "Cases"] if with_cases else columns)
    notes = (
        "None of these enters the primary analysis, but for an erased patient. Dates are UTC.",
    )
    return ResultTable("Changes since the lock", table, notes, key="changes-since-the-lock")


def what(change: Change) -> str:
    """Such as `34 cases excluded` or `Model trained (default-2)`."""
    done = _times(change.action, change.count) if change.count else change.action.capitalize()
    return f"{done} ({change.detail})" if change.detail else done


def _times(action: str, n: int) -> str:
    noun, _, rest = action.partition(" ")
    if action == "training cases changed":
        return f"{counted(n, 'training case')} changed"
    if noun in ("case", "model", "comparator", "polyp"):
        return f"{counted(n, noun)} {rest}"
    return action if n == 1 else f"{action} ({n:,})"
