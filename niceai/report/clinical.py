"""The tables that a clinician reads first. Serrated lesions and cancers count as neoplasia."""

from collections.abc import Sequence

import pandas as pd

from niceai.analysis.benchmarks import Benchmark
from niceai.analysis.evaluation import Evaluation
from niceai.analysis.keys import Covers, Verdict
from niceai.analysis.own_diagnoses import MEASURES as COMPARED
from niceai.analysis.own_diagnoses import ReadersAndAi
from niceai.analysis.sample import Calls, Performance
from niceai.analysis.subgroups import Subgroups
from niceai.analysis.surveillance import LEAST_AGREEMENT, PatientLeftOut
from niceai.errors import counted
from niceai.model.answer import AnswerKind
from niceai.report.cohort import trait_name
from niceai.report.table import ResultTable, by_reason, figure
from niceai.stats.accuracy import MEASURES
from niceai.stats.estimate import Estimate

NEOPLASIA = "Neoplasia is an adenoma, a serrated lesion or a cancer."
PUBLISHED = "Adenoma against hyperplastic"
SERIOUS = "Serrated or cancer called hyperplastic"
SURVEILLANCE = "ASGE PIVI, resect and discard"

_VERDICTS = {Verdict.MET: "met", Verdict.NOT_MET: "not met", Verdict.TOO_FEW: "too few to tell"}
_COVERS = {
    Covers.ALL: "all polyps",
    Covers.SMALL: "polyps of 5 mm or less",
    Covers.RECTOSIGMOID: "rectosigmoid polyps of 5 mm or less",
}
_LEVELS = {"unstated": "reader", "model": "model reader"}
_PATIENTS_LEFT_OUT = {
    PatientLeftOut.NO_HISTOLOGY: "with a polyp of unknown histology",
    PatientLeftOut.NO_SIZE: "with a polyp of unknown size",
    PatientLeftOut.BEYOND_GUIDELINE: "with a cancer, or more polyps than the guideline covers",
    PatientLeftOut.NO_OPTICAL_CALL: "with no such call, who would agree whatever the AI did",
}


def differs(evaluation: Evaluation) -> bool:
    """Whether the figures for neoplasia are others than those for adenoma against hyperplastic."""
    return evaluation.clinical is not evaluation.sample


def two_classes(evaluation: Evaluation) -> str:
    """The name of the published comparison, with any class that the study has placed in it."""
    placed = ", ".join(f"{name} as {side}" for name, side in evaluation.scope.counted_as.items())
    return f"{PUBLISHED} ({placed})" if placed else PUBLISHED


def size_of(evaluation: Evaluation, estimate: Estimate) -> dict[str, object]:
    """The lesions behind a figure, and their patients where every lesion names one."""
    known = evaluation.evidence.lesions["patient_pk"].notna().all()
    return {"Lesions": estimate.n, **({"Patients": str(estimate.groups or "")} if known else {})}


def who(group: ReadersAndAi) -> str:
    """For a level, such as `4 experts` or `1 beginner during the procedure`."""
    people = counted(len(group.numbers), _LEVELS.get(group.name, group.name))
    return f"{people} during the procedure" if group.in_procedure else people


def the(group: ReadersAndAi) -> str:
    """For example `the 2 experts` or `the beginner`."""
    return f"the {who(group).removeprefix('1 ')}"


def benchmark_label(name: str) -> str:
    """For example `ASGE PIVI (leave in place)`, which reads better in a list."""
    return "{} ({})".format(*name.split(", "))


def missed(calls: Calls) -> str:
    """The cell under `SERIOUS`."""
    return f"{calls.serrated_or_cancer_called_hyperplastic} of {calls.serrated_or_cancer}"


def neoplasia(evaluation: Evaluation) -> ResultTable:
    performances = {
        "Neoplasia": evaluation.neoplasia,
        "Neoplasia, high confidence": evaluation.confident_neoplasia.performance,
    }
    notes = [f"{NEOPLASIA} NPV is the share of hyperplastic calls that were right."]
    if differs(evaluation):
        name = two_classes(evaluation)
        performances[name] = evaluation.overall
        performances[f"{name}, high confidence"] = evaluation.answers[AnswerKind.HIGH].performance
        notes.append(f"{PUBLISHED} is what the niceAI study published.")
    elif evaluation.sample.serrated_or_cancer.empty:
        notes.append(
            "No lesion here is recorded as serrated or cancer, so these are also the figures for "
            "adenoma against hyperplastic, which the niceAI study published."
        )

    def column(each: Performance) -> dict[str, object]:
        calls = each.calls
        assert calls
        return {
            **{unit: str(n) for unit, n in size_of(evaluation, calls.accuracy).items()},
            "AUROC": figure(each.auroc),
            **{name: figure(getattr(calls, key), ".1%") for key, name in MEASURES.items()},
            **({} if evaluation.sample.serrated_or_cancer.empty else {SERIOUS: missed(calls)}),
        }

    columns = {
        name: column(each)
        for name, each in performances.items()
        if each.auroc.n or each is evaluation.neoplasia
    }
    cells = pd.DataFrame(columns).reset_index(names="Figure")
    return ResultTable("Diagnosis of neoplasia", cells, tuple(notes), key="neoplasia")


def levels(evaluation: Evaluation) -> ResultTable:
    """The main comparison with people: experts and beginners apart."""
    rows = [row for group in evaluation.levels for row in _beside_ai(who(group), group)]
    notes = [
        f"{NEOPLASIA} A reader who named any of them called neoplasia. The AI is judged on the "
        "lesions that these readers diagnosed, and its lead is above 0 where it is ahead, in "
        "percentage points. A missing answer counts as wrong. With several readers, intervals "
        "allow for which readers took part."
    ]
    if any(group.name == "unstated" for group in evaluation.levels):
        notes.append("Give readers a level on People, to see experts and beginners apart.")
    title = "The readers' own diagnoses beside the AI"
    return ResultTable(title, pd.DataFrame(rows), tuple(notes), key="levels")


def each_reader(evaluation: Evaluation) -> ResultTable:
    level = {reader.number: reader.level or "" for reader in evaluation.evidence.diagnosers}
    rows = [
        {
            "Reader": f"{each.name}, during the procedure" if each.in_procedure else each.name,
            "Level": level[each.numbers[0]],
            **{MEASURES[key]: figure(each.readers[key], ".1%") for key in COMPARED},
            "AI's accuracy": figure(each.ai["accuracy"], ".1%"),
            "AI's lead": figure(each.ai_less_readers["accuracy"], "+.1%"),
            "Lesions": each.lesions,
        }
        for each in evaluation.diagnosers
    ]
    return ResultTable("Each reader's own diagnosis of neoplasia", pd.DataFrame(rows), key="stated")


def benchmarks(evaluation: Evaluation) -> ResultTable:
    first, *others = (_benchmark_rows(evaluation, each) for each in evaluation.benchmarks)
    found = evaluation.surveillance
    intervals = {
        "Benchmark": SURVEILLANCE,
        "Verdict": _said(found.verdict, found.is_benchmark)
        if found.agreement.n
        else "no patient to judge",
        "Needs": f"Same interval ≥ {LEAST_AGREEMENT:.0%}",
        "Same interval": figure(found.agreement, ".1%") if found.agreement.n else "",
        "Covers": f"{counted(found.agreement.n, 'patient')} with a call on a polyp of 5 mm or less",
    }
    rows = [*first, intervals, *(row for each in others for row in each)]
    notes = [
        f"High-confidence calls only. {NEOPLASIA} A benchmark is met when the whole interval "
        "passes it, and not met when the whole interval fails it.",
        "PIVI is the American society's Preservation and Incorporation of Valuable Endoscopic "
        "Innovations, and SODA the European one's Simple Optical Diagnosis Accuracy. The SODA "
        "thresholds have not been checked against the statement's full text.",
    ]
    if not all(each.is_benchmark for each in evaluation.benchmarks):
        notes.append(
            "The benchmarks are for polyps of 5 mm or less, and for leaving in place, only the "
            "rectosigmoid ones. Import size_mm and location to test them."
        )
    order = ["Benchmark", "Verdict", "Needs", "Sensitivity", "Specificity", "NPV", "Same interval"]
    cells = pd.DataFrame(rows, columns=[*order, SERIOUS, "Covers", "Lesions"], dtype=object)
    cells = cells.fillna("")
    cells = cells.loc[:, (cells != "").any()]
    return ResultTable("Clinical benchmarks", cells, tuple(notes), key="benchmarks")


def surveillance(evaluation: Evaluation) -> ResultTable:
    found = evaluation.surveillance
    rows = [
        {
            "By pathology": _years(each["pathology"]),
            "With optical diagnosis": _years(each["optical"]),
            "Patients": each["patients"],
        }
        for each in found.intervals
    ]
    notes = (
        f"The same interval for {found.agreement.text('.1%')} of "
        f"{counted(found.agreement.n, 'patient')}. Optical diagnosis would recall {found.later:,} "
        f"later than pathology does, and {found.sooner:,} sooner."
        if rows
        else "No patient has an interval by optical diagnosis.",
        "A high-confidence call on a polyp of 5 mm or less takes the place of its pathology. It "
        "needs a patient id, and the size and histology of each polyp. The intervals are the US "
        "Multi-Society Task Force's of 2020. A patient counts once for each examination date.",
        found.left_out and f"Patients left out: {by_reason(found.left_out, _PATIENTS_LEFT_OUT)}.",
        found.lesions_without_patient
        and f"Lesions left out for lack of a patient id: {found.lesions_without_patient:,}.",
        found.adenomas_without_findings
        and f"For {found.adenomas_without_findings:,} of {counted(found.adenomas, 'adenoma')}, "
        "nothing says whether it is villous or high-grade. They count as neither.",
        ""
        if found.is_benchmark
        else "This means something only if the study holds every polyp of each patient, with any "
        "villous or high-grade finding. If it does, say so in Settings.",
    )
    said = tuple(str(note) for note in notes if note)
    return ResultTable("Surveillance intervals", pd.DataFrame(rows), said, key="surveillance")


def size_thirds(evaluation: Evaluation) -> ResultTable:
    def cells(name: str, found: Performance) -> dict[str, object]:
        accuracy = figure(found.calls.accuracy, ".1%") if found.calls else "no cut-off"
        return {f"{name}: AUROC": figure(found.auroc), f"{name}: accuracy": accuracy}

    rows = [
        {"Third": each.name, "Box, in pixels": f"{each.smallest:,.0f} to {each.largest:,.0f}"}
        | cells("AI", each.ai)
        | cells("Box area alone", each.box_area)
        | {"Lesions": each.ai.auroc.n}
        for each in evaluation.size_thirds
    ]
    if rows and (area := evaluation.by_box_area):
        whole = cells("AI", evaluation.overall) | cells("Box area alone", area)
        rows.append({"Third": "all", "Box, in pixels": "", **whole, "Lesions": area.auroc.n})
    note = (
        f"{two_classes(evaluation)}. Adenomas tend to look larger, so a model could do well by "
        "measuring the box. Within a third size tells less, so a lead over box area there comes "
        "from the picture. Box area's cut-off was chosen on the training cases."
    )
    title = "Within thirds of apparent size"
    return ResultTable(title, pd.DataFrame(rows), (note,), key="size-thirds")


def subgroups(evaluation: Evaluation, found: Subgroups | None = None) -> ResultTable:
    """`found` adds imported columns to the evaluation's own subgroups."""
    found, rows = found or Subgroups.of(evaluation), []
    for (trait, level), each in found.neoplasia.items():
        row: dict[str, object] = {"Trait": trait_name(trait), "Subgroup": level}
        row["AUROC"] = figure(each.auroc)
        row |= {MEASURES[key]: figure(getattr(each.calls, key), ".1%") for key in COMPARED}
        if differs(evaluation):
            plain = found.adenoma_against_hyperplastic.get((trait, level))
            row[f"{two_classes(evaluation)}: AUROC"] = figure(plain.auroc) if plain else ""
        rows.append(row | size_of(evaluation, each.auroc))
    note = "For neoplasia. Among many subgroups, some will differ by chance."
    return ResultTable("Subgroups", pd.DataFrame(rows), (note,), key="subgroups")


def _beside_ai(name: str, group: ReadersAndAi) -> Sequence[dict[str, object]]:
    parts = (
        (name, group.readers, ".1%"),
        ("The AI, on their lesions", group.ai, ".1%"),
        ("The AI's lead", group.ai_less_readers, "+.1%"),
    )
    return [
        {"Diagnosis by": label}
        | {MEASURES[key]: figure(figures[key], spec) for key in COMPARED}
        | {"Lesions": group.lesions}
        for label, figures, spec in parts
    ]


def _benchmark_rows(evaluation: Evaluation, each: Benchmark) -> list[dict[str, object]]:
    """Its own row, and under it the published kind of figure where that is another."""

    def measured(calls: Calls) -> dict[str, object]:
        asked = each.least if calls.accuracy.n else {}
        figures = {MEASURES[m]: figure(getattr(calls, m), ".1%") for m in asked}
        return {**figures, "Lesions": calls.accuracy.n}

    calls, sign = each.calls, ">" if each.strict else "≥"
    unplaced = f"; {each.unplaced} left out, of unknown size or segment" if each.unplaced else ""
    row = measured(calls) | {
        "Benchmark": each.name,
        "Verdict": _said(each.verdict, each.is_benchmark)
        if calls.accuracy.n
        else "no high-confidence call",
        "Needs": " and ".join(f"{MEASURES[m]} {sign} {at:.0%}" for m, at in each.least.items()),
        "Covers": _COVERS[each.covers] + unplaced,
    }
    if calls.accuracy.n and not evaluation.sample.serrated_or_cancer.empty:
        row[SERIOUS] = missed(calls)
    if not calls.serrated_or_cancer:
        return [row]
    beside = {
        "Benchmark": f"The same for {PUBLISHED.lower()}, as published",
        "Verdict": "for comparison",
    }
    return [row, measured(each.adenoma_against_hyperplastic.calls) | beside]


def _said(verdict: Verdict, is_benchmark: bool) -> str:
    said = _VERDICTS[verdict]
    return said if is_benchmark else f"not a benchmark result (here: {said})"


def _years(interval: str | int) -> str:
    return {"cancer": "treat a cancer", "1": "1 year"}.get(str(interval), f"{interval} years")
