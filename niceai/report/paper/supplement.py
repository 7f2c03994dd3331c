"""Everything that the main text has no room for."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

import pandas as pd

from niceai import nice
from niceai.analysis.evaluation import Evaluation
from niceai.model.vocabulary import TERMS
from niceai.report import account, cohort, cross_validation, lock, model_card, plan
from niceai.report import agreement as agreement_tables
from niceai.report import evaluation as evaluation_tables
from niceai.report import rounds as round_tables
from niceai.report.figures import evaluation as charts
from niceai.report.figures import model as model_charts
from niceai.report.minutes import counts_table
from niceai.report.paper import cross_validated, datasets, guidelines, model_methods, plates, tables
from niceai.report.paper.blocks import Block, Blocks, Heading, Plate, prose, section
from niceai.report.paper.reading_methods import model_labelled
from niceai.report.table import ResultTable
from niceai.study.reporting.contents import ReportContents

_VALUES_SHOWN = 15
_READERS = {
    "name": "Reader",
    "level": "Level",
    "years": "Years of experience",
    "cases": "Cases graded",
    "imported": "Imported reads",
    "repeats": "Repeated reads",
    "diagnoses": "Own diagnoses",
    "in_procedure": "Calls during colonoscopy",
}


def supplement(found: ReportContents, in_main: Collection[str]) -> Blocks:
    """`in_main` has the keys of the tables and figures that the main text shows."""

    def rest(blocks: Iterable[Block]) -> Blocks:
        for block in blocks:
            empty = isinstance(block, ResultTable) and block.cells.empty
            if not (empty or (isinstance(block, ResultTable | Plate) and block.key in in_main)):
                yield block

    yield Heading("Supplement")
    yield from prose(
        [
            "In the tables, AI and niceAI both mean this study's model. A case is one image of one "
            "lesion. After an estimate, brackets hold its 95% confidence interval.",
            model_labelled(found),
        ]
    )
    if found.plan:
        yield from section("Sample size", [plan.needs(found.plan), plan.assumptions(found.plan)])
    yield from section("Cases", rest(_cases(found)))
    yield from section("Readers", rest(_readers(found)))
    yield from section("The model", model_methods.in_full(found), rest(_model(found)))
    for each in found.evaluations:
        yield from section(f"Test dataset {each.scope.dataset}", rest(_tested(found, each)))
    if result := found.cross_validation:
        shown = (*cross_validated.displays(result), cross_validation.learning_curve(result))
        yield from section("Cross-validation", rest(shown))
    yield from section("Assisted reading", _rounds(found))
    yield from section("Reporting guidelines", guidelines.checklists(found))


def _cases(found: ReportContents) -> Iterator[ResultTable]:
    yield cohort.flow(found.flow)
    yield from cohort.tables(found.cohort) if found.cohort else ()


def _readers(found: ReportContents) -> Iterator[ResultTable]:
    if found.reading and not found.reading.readers.empty:
        readers = found.reading.readers.rename(columns=_READERS)
        readers = readers.loc[:, (readers != 0).any()]
        worded = readers.map(lambda n: f"{n:g}" if isinstance(n, float) else n, na_action="ignore")
        yield ResultTable("Readers", worded.astype(object).fillna("not recorded"), key="readers")
    if result := found.agreement:
        yield from tables.agreement(found)
        # Every pair in every category is too much for paper, and drift means little without a plot.
        skipped = ["by-category", "each-pair", "bias-by-category", "drift", "against-histology"]
        skipped += [] if found.reading and found.reading.with_box else ["boxes"]
        for table in agreement_tables.everything(result):
            if table.key not in skipped:
                yield replace(table, title=f"Agreement. {table.title}".replace(". Agreement", ""))
        yield from tables.against_histology(found)
    elif found.answers:
        yield from agreement_tables.answers(found.answers)
    held = {f"Dataset {name}": counts_table(each) for name, each in found.meetings.items()}
    if any(m.discussed + m.accepted_together + m.excluded for m in found.meetings.values()):
        steps = next(iter(held.values())).iloc[:, :1]
        counts = steps.assign(**{name: table.iloc[:, 1] for name, table in held.items()})
        yield ResultTable("The meeting's decisions, in cases", counts, key="adjudication")


def _model(found: ReportContents) -> Blocks:
    if not (model := found.model):
        return
    facts = pd.DataFrame(model.card.facts().items(), columns=["Model", model.name])
    yield ResultTable("The model's card", facts, key="card")
    yield model_card.nice_scores(model.card)
    if model.diagnostics is None:
        return
    if model.card.epochs and not model.diagnostics.curves.empty:
        curves = model_charts.curves(model.diagnostics.curves, model.card.best_epoch)
        legend = "The dotted line marks the epoch that was kept."
        yield plates.redrawn("loss", "Loss while the network was fine-tuned", legend, curves)
    values = model.diagnostics.interpretable_values.head(_VALUES_SHOWN)
    cells = pd.DataFrame(
        {"Feature": [f"{TERMS[name].label} ({name})" for name in values["feature"]]}
        | {nice.LABELS[c]: values[c].map("{:+z.2f}".format) for c in nice.DIAGNOSTIC_CATEGORIES}
    )
    note = (
        "Each value is (feature → deep feature) × (deep feature → NICE score), summed over the "
        "deep features, in standardised units. It counts correlated features many times over, and "
        "shows association, not cause."
    )
    yield ResultTable("The largest interpretable values", cells, (note,), key="values")


def _tested(found: ReportContents, evaluation: Evaluation) -> Blocks:
    dataset = f"dataset {evaluation.scope.dataset}"
    yield from prose([account.basis(evaluation)])
    yield from plates.roc(evaluation)
    # These would hold no figure, or only one that another table has.
    bare = {
        "benchmarks": not evaluation.confident_neoplasia.performance.auroc.n,
        "comparators-at-cut-offs": not any(c.performance.calls for c in evaluation.comparisons),
    }
    for table in evaluation_tables.everything(
        evaluation, found.subgroups[evaluation.scope.dataset]
    ):
        if not bare.get(table.key):
            yield tables.for_paper(table, evaluation)
        if table.key == "calibration":
            yield plates.redrawn(
                datasets.key(evaluation, "reliability"),
                f"Calibration, {dataset}",
                "Points on the diagonal are well calibrated. Lines are 95% confidence intervals.",
                charts.reliability(evaluation),
                height=3.6,
            )
    if evaluation.scope.lock:
        yield tables.for_paper(lock.changes(evaluation.scope.lock), evaluation)
    if later := found.post_hoc.get(evaluation.scope.dataset):
        yield tables.accuracy(later)


def _rounds(found: ReportContents) -> Iterator[ResultTable]:
    for each in found.rounds:
        yield replace(
            round_tables.arm_table(each),
            title=f"Round {each.round.number}, on dataset {each.round.dataset}",
            notes=tuple(round_tables.remarks(each)),
            key=datasets.round_key(each),
        )
