"""A study's plan in words and tables, and what a test dataset can and cannot show."""

import pandas as pd

from niceai.analysis.assumptions import ABOUT, Goal
from niceai.analysis.plan import BENCHMARKS, MOST_LESIONS, Need, Reach, StudyPlan
from niceai.errors import counted
from niceai.report.clinical import SURVEILLANCE, benchmark_label
from niceai.report.lock import day
from niceai.report.table import ResultTable, listed

GOALS = {
    Goal.BENCHMARK: "A clinical benchmark",
    Goal.AUROC: "The AUROC",
    Goal.KAPPA: "Readers' agreement",
    Goal.ROUND: "An assisted round's effect",
}
_AIMS = {
    **{each.key: each.name for each in BENCHMARKS},
    "pivi_discard": SURVEILLANCE,
    "auroc": "AUROC",
    "kappa": "Kappa of the diagnoses",
    "weighted_kappa": "Weighted kappa of the grades",
    "round": "Gain in accuracy with the AI",
}
_METHODS = {
    Goal.BENCHMARK: "A benchmark is met when the lower end of Wilson's 95% interval reaches it, "
    "and the power is binomial. PIVI is the ASGE's Preservation and Incorporation of Valuable "
    "endoscopic Innovations, and SODA the ESGE's Simple Optical Diagnosis Accuracy.",
    Goal.AUROC: "The AUROC's variance is Hanley and McNeil's, for the classes' mean size.",
    Goal.KAPPA: "The variance of Fleiss' kappa is by the delta method, and that of the weighted "
    "kappa is Bonett's for an intraclass correlation. Every reader reads every lesion.",
    Goal.ROUND: "The round's power is for Obuchowski and Rockette's test, with both arms together "
    "and every reader answering every lesion.",
}
_USELESS_MARGIN = 0.1


def sentences(plan: StudyPlan) -> list[str]:
    """One for each goal: what it takes."""
    given, said = plan.assumptions, []
    own = {n.key: n for n in plan.needs if n.readers in (None, given.readers)}
    panel = counted(int(given.readers), "reader")
    if Goal.BENCHMARK in plan.goals:
        each = [
            f"{benchmark_label(_AIMS[n.key])} {_size(n)}"
            for n in own.values()
            if n.goal is Goal.BENCHMARK
        ]
        said.append(f"For {given.power:.0%} power, {'; '.join(each)}.")
    if Goal.AUROC in plan.goals:
        said.append(
            f"To know an AUROC of {given.auroc:g} to within ±{given.auroc_width / 2:g} "
            f"{_size(own['auroc'])}."
        )
    if Goal.KAPPA in plan.goals:
        said.append(
            f"To know a kappa of {given.kappa:g} between the diagnoses of {panel} to within "
            f"±{given.kappa_width / 2:g} {_size(own['kappa'])}."
        )
    if Goal.ROUND in plan.goals:
        said.append(
            f"To show with {given.power:.0%} power that the AI raises the accuracy of {panel} by "
            f"{100 * given.effect:g} points {_size(own['round'])}."
        )
    return said


def needs(plan: StudyPlan) -> ResultTable:
    rows = [
        {
            "To show": _AIMS[need.key],
            "Readers": str(need.readers or ""),
            "Lesions": f"{need.lesions:,}" if need.lesions else "out of reach",
            "Patients": f"{need.patients:,}" if need.patients else "",
        }
        for need in plan.needs
    ]
    table = pd.DataFrame(rows)
    notes = [
        "These are lesions to test on; the training cases come on top. A design effect allows for "
        "several lesions from one patient.",
        *(_METHODS[goal] for goal in plan.goals),
    ]
    if not all(need.lesions for need in plan.needs):
        notes.append(
            f"Out of reach: {MOST_LESIONS:,} lesions would not do. The expected figure is too "
            "close to its threshold or below it, or the readers are too few."
        )
    shown = table if any(table["Readers"]) else table.drop(columns="Readers")
    return ResultTable("What the study needs", shown, tuple(notes), key="plan")


def assumptions(plan: StudyPlan) -> ResultTable:
    rows = [(ABOUT[name].words, f"{value:g}") for name, value in plan.used.items()]
    table = pd.DataFrame(rows, columns=["Assumption", "Value"])
    notes = (f"The plan was saved on {day(plan.saved_at)}.",) if plan.saved_at else ()
    return ResultTable("Assumptions", table, notes, key="plan-assumptions")


def reach(found: Reach) -> list[str]:
    """What a test dataset is made of, what it can show, and what it cannot."""
    given, margin = found.assumptions, found.auroc_margin
    classes = f"{found.neoplastic:,} neoplastic and {found.hyperplastic:,} hyperplastic"
    said = [
        f"Test dataset {found.dataset} would have {counted(found.lesions, 'lesion')} of "
        f"{counted(found.patients, 'patient')}: {'' if found.counted else 'at a guess, '}{classes}."
    ]
    if margin is None:
        said.append("It cannot show an AUROC, which takes several lesions of each class.")
    else:
        wanted, planned = given.auroc_width / 2, ""
        if margin > wanted and found.auroc_needs:
            planned = f"; ±{wanted:g} takes about {found.auroc_needs:,} lesions"
        can = "It can show" if margin <= _USELESS_MARGIN else "It cannot pin down"
        how = " to within" if margin <= _USELESS_MARGIN else ": the interval would be about"
        said.append(f"{can} an AUROC near {given.auroc:g}{how} ±{margin:.2f}{planned}.")
    if never := [each.criterion.name for each in found.benchmarks if not each.possible]:
        names = listed(map(benchmark_label, never)).replace(" and ESGE", " or ESGE")
        said.append(f"It cannot show {names}, even if every call is right.")
    for each in found.benchmarks:
        name, needs_ = benchmark_label(each.criterion.name), each.needs
        if each.possible and each.power >= given.power:
            said.append(f"It can show {name}, with {each.power:.0%} power.")
        elif each.possible:
            takes = f"; {given.power:.0%} takes about {needs_:,} lesions" if needs_ else ""
            said.append(f"It has {each.power:.0%} power to show {name}{takes}.")
    if found.unmeasured and len(never) < len(found.benchmarks):
        said.append("A benchmark also needs the lesions' sizes, and none has one yet.")
    if is_too_small(found):
        said.append("Collect more, or keep the cases together in B and cross-validate.")
    return said


def is_too_small(found: Reach) -> bool:
    """Not even its AUROC would say much."""
    return found.auroc_margin is None or found.auroc_margin > _USELESS_MARGIN


def _size(need: Need) -> str:
    if need.lesions is None or need.patients is None:
        return "is out of reach"
    return f"takes {counted(need.lesions, 'lesion')} of about {counted(need.patients, 'patient')}"
