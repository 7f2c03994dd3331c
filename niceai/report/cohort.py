"""The datasets' make-up, and the flow of their cases, as tables."""

from collections.abc import Mapping

import pandas as pd

from niceai.analysis.characteristics import FEWEST_PATIENTS, USUAL
from niceai.analysis.cohort import Cohort, ColumnSummary, TraitCounts
from niceai.analysis.keys import Trait
from niceai.analysis.traits import OTHERS
from niceai.nice import Histology
from niceai.report.table import FigureCell, ResultTable, p_value
from niceai.stats.contingency import ChiSquare, Contrast
from niceai.stats.estimate import Estimate

TRAITS = {**{trait: trait.capitalize() for trait in Trait}, Trait.LIKENESS: "Training data"}

_FLOW = {
    "imported": "Cases imported",
    "coordinator": "Cases excluded by a coordinator",
    "which_polyp": "Cases not matched to one of a frame's several polyps",
    "meeting": "Cases excluded at adjudication",
    "other_light": "Cases in a light that does not count",
    "counted": "Cases that count",
    "clips": "Cases that are clips",
    "grades_consensus": "Cases graded by consensus",
    "grades_adjudicator": "Cases graded by one adjudicator",
    "grades_mean": "Cases graded by the mean of the blind reads",
    "grades_none": "Cases without grades",
    "box_consensus": "Cases boxed by consensus",
    "box_adjudicator": "Cases boxed by one adjudicator",
    "box_readers": "Cases boxed by the readers' median",
    "box_imported": "Cases with an imported box",
    "box_drawn": "Cases boxed by hand",
    "box_accepted": "Cases with the polyp finder's box, confirmed",
    "box_none": "Cases without a box",
    "box_proposed": "Of those, with a proposed box that nobody has reviewed",
    "lesions": "Lesions",
    **{each.value: f"Lesions: {each}" for each in Histology},
}


def trait_name(key: str) -> str:
    """Of a `Trait`, or of an imported column, which keeps its own."""
    return TRAITS[key] if isinstance(key, Trait) else key


def flow(counts: pd.DataFrame) -> ResultTable:
    """From `reporting.facts.flow`, without the steps that no dataset has."""
    shown = counts[counts.fillna(1).any(axis=1)].rename(_FLOW)
    cells = shown.map(lambda n: "held back" if pd.isna(n) else f"{n:,.0f}").add_prefix("Dataset ")
    note = "A case is one image of one lesion. A locked dataset is counted as it was locked."
    return ResultTable(
        "Each dataset", cells.reset_index(names="Count"), (note,), key="flow-of-cases"
    )


def tables(found: Cohort) -> list[ResultTable]:
    """The counts, and with two datasets or more, the tests between them."""
    sizes: dict[str, Mapping[str, object]] = {
        "Patients": {dataset: n or "no ids" for dataset, n in found.patients.items()},
        "Lesions": found.lesions,
        "Images": found.images,
        "Cases (one image of one lesion)": found.cases,
    }
    rows: dict[str, Mapping[str, object]] = {
        name: {dataset: str(n) for dataset, n in each.items()} for name, each in sizes.items()
    }
    described: list[TraitCounts | ColumnSummary] = [
        *(column for column in found.columns if column.unit == "patient"),
        *found.traits,
        *(column for column in found.columns if column.unit != "patient"),
    ]
    for each in described:
        name, share = trait_name(each.name), found.share
        if isinstance(each, ColumnSummary):
            rows |= _quartiles(each)
            share = each.share
        for level, counts in each.counts.items():
            rows[f"{name}: {level}"] = {
                dataset: FigureCell(part := share(n, dataset), f"{n:,} ({part.text('.1%')})")
                for dataset, n in counts.items()
            }
    cells = pd.DataFrame(rows).T.fillna("").add_prefix("Dataset ").reset_index(names="Trait")
    tests = pd.DataFrame(
        {
            trait_name(each.name): {pair: _p_values(test) for pair, test in each.tests.items()}
            for each in described
        }
    ).reset_index(names="Datasets")
    both = (
        ResultTable("Cohort", cells, _notes(found), key="cohort"),
        ResultTable("Do the datasets differ?", tests, (_method(found),), key="cohort-differences"),
    )
    return [table for table in both if len(table.cells)]


def _p_values(test: Contrast) -> str:
    plain = "" if test.p == test.p_independent else f" ({p_value(test.p_independent)})"
    sparse = "†" if isinstance(test, ChiSquare) and test.sparse else ""
    return f"{p_value(test.p, test.reason)}{plain}{sparse}"


def _quartiles(column: ColumnSummary) -> dict[str, dict[str, FigureCell]]:
    cells = {
        dataset: FigureCell(
            Estimate(each.median, each.n),
            f"{each.median:.4g} ({each.lower:.4g} to {each.upper:.4g})",
        )
        for dataset, each in column.quartiles.items()
    }
    return {f"{column.name}: median (quartiles)": cells} if cells else {}


def _notes(found: Cohort) -> tuple[str, ...]:
    per_patient = ", ".join(each.name for each in found.columns if each.unit == "patient")
    lacking = [name.lower() for name in USUAL if name not in (each.name for each in found.columns)]
    pooled = any(OTHERS in each.counts for each in found.columns)
    late = ", ".join(each.name for each in found.columns if each.after_lock)
    lit = any(each.name == Trait.LIGHT for each in found.traits)
    notes = (
        f"Counted by patient: {per_patient}. A lesion with no patient id counts as a patient. "
        "Every other trait counts lesions."
        if per_patient
        else "Each trait counts lesions.",
        "A lesion's light is that of its analysed images." if lit else "",
        f"Imported after the analysis was locked: {late}." if late else "",
        f"Values that fewer than {FEWEST_PATIENTS} patients share are under {OTHERS}."
        if pooled
        else "",
        f"Not recorded: {', '.join(lacking)}." if lacking else "",
    )
    return (" ".join(filter(None, notes)),)


def _method(found: Cohort) -> str:
    ranked = any(column.quartiles for column in found.columns)
    other = ", or the Mann-Whitney test for numbers" if ranked else ""
    return (
        f"p from Pearson's chi-square test{other}, where the trait is recorded. Where a patient "
        "has several lesions it has Rao and Scott's correction, and brackets hold the p that takes "
        "them to be independent, if that is lower. † An expected count is below 5, so p is rough."
    )
