"""Agreement results as tables worded for people: the same on the page, in a terminal, on paper."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import pandas as pd

from niceai.analysis.agreement import (
    AgainstHistology,
    AnswerAgreement,
    BetweenReaders,
    Habits,
    StudyAgreement,
    TableAgreement,
)
from niceai.analysis.agreement.answers import CONFIDENCE, DIAGNOSIS
from niceai.analysis.agreement.each_reader import ALL, DISTANCE, LEAN
from niceai.analysis.agreement.reads import IN_PROCEDURE
from niceai.analysis.keys import Diagnosed, ReadLeftOut
from niceai.nice import LABELS
from niceai.report.table import FigureCell, ResultTable, by_reason, figure
from niceai.stats.agreement import MEASURES, Mean
from niceai.stats.bootstrap import NO_SPREAD
from niceai.stats.estimate import Estimate

INTERVALS = (
    "A case is one image of one lesion. In brackets are 95% intervals, which keep each patient's "
    "cases together; a lesion with no patient id counts as a patient."
)
TABLE_INTERVALS = "In brackets are 95% intervals, which keep each group of items together."
ASPECTS = {ALL: "All six", LEAN: "Towards Type 2", DISTANCE: "Distance", **LABELS}

_DIAGNOSED = {
    Diagnosed.FROM_GRADES: "from the grades",
    Diagnosed.STATED: "as stated",
    Diagnosed.IN_PROCEDURE: "during the procedure",
}
_ITEMS = {
    DIAGNOSIS: "Own diagnosis",
    CONFIDENCE: "Confidence",
    IN_PROCEDURE: "Diagnosis during the procedure",
}
_LEFT_OUT = {
    ReadLeftOut.REPEAT: "repeated on purpose",
    ReadLeftOut.PRACTICE: "given in practice",
    ReadLeftOut.ASSISTED: "given with the AI",
    ReadLeftOut.EXCLUDED: "of cases that a coordinator excluded",
    ReadLeftOut.WHICH_POLYP: "of cases that wait for somebody to say which polyp is meant",
    ReadLeftOut.OTHER_LIGHT: "of images in a light that does not count",
    ReadLeftOut.NOT_BLIND: "not blind",
    ReadLeftOut.REVISED: "revised later",
    ReadLeftOut.CANNOT_ASSESS: "marked cannot assess",
    ReadLeftOut.BOX_ONLY: "with a box only",
    ReadLeftOut.NO_GRADES: "with a diagnosis or answers but no grades",
}
_Key = TypeVar("_Key", bound=tuple[str, ...])
_Cells = Mapping[str, tuple[Estimate, str]]
"""For each column of a row, its figure and how to format it."""


def everything(result: StudyAgreement) -> list[ResultTable]:
    """Every table, the headline first."""
    of_grades = [
        headline(result.means),
        *([by_dataset(result.by_dataset)] if len(result.by_dataset) > 1 else []),
        *(table(result.between) for table in (by_category, by_pair, pairs, panel, diagnosis)),
        *(table(result.habits) for table in (bias, bias_by_category, repeats, drift, overlap)),
    ]
    return [
        *(of_grades if result.between.readers or not result.answers.items else []),
        *answers(result.answers),
        *([histology(result.histology)] if result.histology else []),
    ]


def summary(result: BetweenReaders) -> str:
    means = result.grades.means
    return (
        f"Spearman {means['spearman'].text()}, Kendall {means['kendall'].text()}\n"
        f"Datasets: {', '.join(result.datasets)}. Cases: {len(result.names):,}, of which "
        f"{result.shared:,} were graded by two or more. "
        f"Readers: {', '.join(result.readers) or 'none'}."
    )


def headline(
    means: Mapping[str, Mean], over: str = "pairs of readers and categories", unit: str = "Cases"
) -> ResultTable:
    rows = [
        {
            "Statistic": MEASURES[key].label,
            "Mean ± SD (95% interval of the mean)": _mean(mean, MEASURES[key].spec),
            "Mean of": mean.figures,
            **_size([mean.estimate], unit),
        }
        for key, mean in means.items()
    ]
    return ResultTable(f"Over all {over}", pd.DataFrame(rows), _meanings(means), key="overall")


def by_dataset(rows: Mapping[str, Mapping[str, Mean]]) -> ResultTable:
    return _of_means(
        "By dataset: mean ± SD over pairs and categories", "Dataset", rows, key="by-dataset"
    )


def by_category(result: BetweenReaders) -> ResultTable:
    rows = {LABELS[key]: found.means for key, found in result.grades.categories.items()}
    return _of_means("By category: mean ± SD over pairs", "Category", rows, key="by-category")


def by_pair(result: BetweenReaders) -> ResultTable:
    rows = {" and ".join(pair): means for pair, means in result.grades.pairs.items()}
    return _of_means("By pair: mean ± SD over categories", "Readers", rows, key="by-pair")


def pairs(result: BetweenReaders) -> ResultTable:
    rows = {
        (LABELS[key], " and ".join(pair)): _cells(figures)
        for key, found in result.grades.categories.items()
        for pair, figures in found.pairs.items()
    }
    return ResultTable(
        "Each pair in each category", _wide(["Category", "Readers"], rows), key="each-pair"
    )


def panel(result: BetweenReaders) -> ResultTable:
    categories = result.grades.categories
    rows = {(LABELS[key],): _cells(found.panel) for key, found in categories.items()}
    notes = _meanings(next(iter(categories.values())).panel)
    return ResultTable("All readers together", _wide(["Category"], rows), notes, key="all-readers")


def diagnosis(result: BetweenReaders) -> ResultTable:
    rows = {
        (_DIAGNOSED[way],): _cells({**found.panel, "exact": found.means["exact"].estimate})
        for way, found in result.diagnoses.items()
    }
    note = (
        "From the grades, a polyp is an adenoma where Type 2 outweighs Type 1 over surface and "
        "vessels; a tie is a third class, indeterminate."
    )
    notes = (note, *_meanings(["fleiss_kappa", "nominal_alpha", "gwet_ac1"]))
    return ResultTable(
        "Agreement on the diagnosis", _wide(["Diagnosis"], rows), notes, key="diagnosis"
    )


def answers(result: AnswerAgreement) -> list[ResultTable]:
    """Agreement on diagnoses and questions, and each reader's accuracy. None is empty."""
    rows: dict[bool, dict[tuple[str, str], _Cells]] = {False: {}, True: {}}
    explained: dict[bool, list[str]] = {}
    for key, item in result.items.items():
        if found := item.agreement:
            ordered = item.question.ordered
            paired = ("weighted_kappa", "exact") if ordered else ("cohen_kappa", "exact")
            figures = {**found.panel, **{name: found.means[name].estimate for name in paired}}
            rows[ordered][item_name(result, key), str(len(item.counts))] = _cells(figures)
            explained[ordered] = list(figures)
    counted = (
        "Whoever answered counts, with grades or without. Exact, and a kappa for two readers, "
        "are means over the pairs of readers."
    )
    tables = [
        ResultTable(
            title,
            _wide(["Question", "Readers"], rows[ordered]),
            (counted, *_meanings(explained[ordered])),
            key=key,
        )
        for ordered, key, title in (
            (False, "answers", "Agreement on own diagnoses and on choices"),
            (True, "scales", "Agreement on the study's own scales"),
        )
        if rows[ordered]
    ]
    right = {
        (reader, _ITEMS[key]): {"Right": (estimate, ".2%")}
        for key, readers in result.accuracy.items()
        for reader, estimate in readers.items()
    }
    note = (
        "Hyperplastic, serrated, adenoma and cancer are four classes here, so a serrated lesion "
        "that was called an adenoma is wrong. Lesions with no histology are left out."
    )
    if right:
        cells = _wide(["Reader", "Call"], right, "Lesions")
        tables.append(ResultTable("Against histology, by class", cells, (note,), key="by-class"))
    return tables


def answers_in_detail(result: AnswerAgreement, key: str) -> list[ResultTable]:
    """What each reader answered to one question, and how each pair agreed on it."""
    item, name = result.items[key], item_name(result, key)
    given = pd.DataFrame.from_dict(item.counts, "index").add_prefix("Answered ")
    notes = () if item.agreement else ("No case was answered by two readers.",)
    counts = ResultTable(name, given.reset_index(names="Reader"), notes, key="answers-given")
    if not item.agreement:
        return [counts]
    rows = {(" and ".join(pair),): _cells(each) for pair, each in item.agreement.pairs.items()}
    return [counts, ResultTable("Each pair", _wide(["Readers"], rows), key="answers-by-pair")]


def item_name(result: AnswerAgreement, key: str) -> str:
    question = result.items[key].question
    return _ITEMS.get(key) or question.label + (" (retired)" if question.retired else "")


def left_out(result: BetweenReaders) -> str:
    """Which reads the figures rest on."""
    listed = by_reason(result.left_out, _LEFT_OUT)
    imported = f" {result.imported:,} of these reads were imported." if result.imported else ""
    rest = f"Reads left out: {listed}." if listed else "No read is left out."
    return f"Each reader's last blind read counts.{imported} {rest}"


def _is_habit(bias: Estimate) -> bool:
    """Its interval leaves out 0, or it has none because every patient shows the same bias."""
    if bias.reason == NO_SPREAD:
        return round(bias.value or 0, 2) != 0
    return (bias.low or 0) * (bias.high or 0) > 0


def bias(habits: Habits) -> ResultTable:
    habit = {
        ALL: ("grades higher", "grades lower"),
        LEAN: ("leans more to Type 2", "leans more to Type 1"),
    }
    marked = [
        f"{name} {up if e.value > 0 else down} than the rest by {abs(e.value):.2f}."
        for name, own in habits.bias.items()
        for key, (up, down) in habit.items()
        if (e := own[key]).value and _is_habit(e)
    ]
    lean = f"{ASPECTS[LEAN]}: The mean of all six, with the signs of the Type 1 grades reversed."
    notes = (*marked, *_meanings(["bias"]), lean)
    table = _by_reader(habits.bias, "bias", habit)
    return ResultTable("Against the rest: bias, in grades", table, notes, key="bias")


def bias_by_category(habits: Habits) -> ResultTable:
    table = _by_reader(habits.bias, "bias", LABELS)
    return ResultTable("Bias in each category", table, key="bias-by-category")


def drift(habits: Habits) -> ResultTable:
    note = "A distance that grows means that a reader strayed from the others as they went on."
    ordered = {name: row for name, row in habits.drift.items() if row[DISTANCE].n}
    if unordered := [name for name in habits.drift if name not in ordered]:
        note += (
            f" Undefined for {', '.join(unordered)}: it takes cases graded here, in a known order, "
            "that others graded too."
        )
    table = _by_reader(ordered, "drift", (DISTANCE, *LABELS))
    return ResultTable("Drift", table, (*_meanings(["drift"]), note), key="drift")


def repeats(habits: Habits) -> ResultTable:
    title = "Against themselves, on repeats: mean ± SD over categories"
    without = [name for name in habits.readers if name not in habits.repeats]
    notes = [f"Undefined for {', '.join(without)}: no case was graded twice."] if without else []
    return _of_means(title, "Reader", habits.repeats, notes, key="repeats")


def overlap(habits: Habits) -> ResultTable:
    rows = {(" and ".join(pair),): _cells({"iou": iou}) for pair, iou in habits.overlap.items()}
    return ResultTable("Boxes", _wide(["Readers"], rows), _meanings(["iou"]), key="boxes")


def histology(result: AgainstHistology) -> ResultTable:
    rows = {
        (reader, _DIAGNOSED[way], str(found.indeterminate)): {
            "Accuracy": (found.accuracy, ".1%"),
            "Sensitivity": (found.sensitivity, ".1%"),
            "Specificity": (found.specificity, ".1%"),
        }
        for way, readers in result.accuracy.items()
        for reader, found in readers.items()
    }
    notes = [
        "Sensitivity is the share of adenomas called adenoma, and specificity the share of "
        "hyperplastic polyps called hyperplastic. An indeterminate call counts as wrong. "
        "Diagnoses from the grades use the cut-off of 0.5. Where a reader read several images "
        "of a lesion, their mean counts."
    ]
    if result.left_out:
        notes.append(f"Lesions left out for their histology: {by_reason(result.left_out, {})}.")
    table = _wide(["Reader", "Diagnosis", "Indeterminate"], rows, "Lesions")
    return ResultTable(
        f"Against histology: {', '.join(result.datasets)}",
        table,
        tuple(notes),
        key="against-histology",
    )


def any_table(found: TableAgreement) -> list[ResultTable]:
    together = {(MEASURES[key].label,): {"Value": (e, ".3f")} for key, e in found.panel.items()}
    each_pair = {(" and ".join(pair),): _cells(figures) for pair, figures in found.pairs.items()}
    each: dict[tuple[str], dict[str, tuple[Estimate, str]]] = {
        (reader,): dict(_cells({"bias": estimate})) for reader, estimate in found.bias.items()
    }
    for reader, estimate in found.accuracy.items():
        each.setdefault((reader,), {})["Accuracy"] = (estimate, ".2%")
    tables = [
        headline(found.means, "pairs of readers", "Items"),
        *(
            ResultTable(title, _wide([heading], rows, "Items"), _meanings(explained), key=key)
            for key, title, heading, rows, explained in (
                ("all-readers", "All readers together", "Statistic", together, list(found.panel)),
                ("each-pair", "Each pair", "Readers", each_pair, []),
                ("each-reader", "Each reader", "Reader", each, ["bias"] if found.bias else []),
            )
        ),
    ]
    return [table for table in tables if not table.cells.empty]


def _meanings(keys: Iterable[str]) -> tuple[str, ...]:
    return tuple(f"{MEASURES[key].label}: {MEASURES[key].meaning}" for key in keys)


def _cells(figures: Mapping[str, Estimate]) -> _Cells:
    return {MEASURES[key].label: (figure, MEASURES[key].spec) for key, figure in figures.items()}


def _by_reader(
    figures: Mapping[str, Mapping[str, Estimate]], measure: str, aspects: Collection[str]
) -> pd.DataFrame:
    spec = MEASURES[measure].spec
    rows = {(name,): {ASPECTS[k]: (own[k], spec) for k in aspects} for name, own in figures.items()}
    return _wide(["Reader"], rows)


def _mean(mean: Mean, spec: str) -> FigureCell:
    cell = figure(mean.estimate, spec, mean.caveat and f"({mean.caveat})")
    return cell if mean.sd is None else replace(cell, value=f"{cell.value} ± {mean.sd:{spec}}")


def _of_means(
    title: str,
    heading: str,
    rows: Mapping[str, Mapping[str, Mean]],
    notes: Sequence[str] = (),
    *,
    key: str,
) -> ResultTable:
    table = [
        {heading: name}
        | {MEASURES[m].label: _mean(mean, MEASURES[m].spec) for m, mean in means.items()}
        | _size([mean.estimate for mean in means.values()])
        for name, means in rows.items()
    ]
    return ResultTable(title, pd.DataFrame(table), tuple(notes), key=key)


def _size(estimates: Iterable[Estimate], unit: str = "Cases") -> dict[str, int]:
    largest = max(estimates, key=lambda estimate: estimate.n)
    return {
        unit: largest.n,
        "Groups" if unit == "Items" else "Patients, else lesions": largest.groups or 0,
    }


def _wide(
    headings: Sequence[str], rows: Mapping[_Key, _Cells], unit: str = "Cases"
) -> pd.DataFrame:
    """A row for each key, with its n. A figure that rests on fewer states its own."""
    table = []
    for names, cells in rows.items():
        size = _size([estimate for estimate, _ in cells.values()], unit)
        figures = {
            column: figure(each, spec, "" if each.n == size[unit] else f"n = {each.n}")
            for column, (each, spec) in cells.items()
        }
        table.append(dict(zip(headings, names, strict=True)) | figures | size)
    return pd.DataFrame(table)
