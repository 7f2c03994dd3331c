"""The results as prose, each table and figure after the paragraph that first points to it."""

from niceai.analysis.characteristics import USUAL
from niceai.analysis.evaluation import Evaluation
from niceai.analysis.keys import Arm, Trait
from niceai.analysis.rounds import RoundOutcome
from niceai.errors import counted
from niceai.nice import Histology
from niceai.report import lock
from niceai.report.paper import (
    accuracy_results,
    cross_validated,
    datasets,
    plates,
    published,
    reader_results,
    tables,
)
from niceai.report.paper.blocks import Blocks, Gap, Prose, See, Sentences, prose, section
from niceai.report.paper.phrases import points
from niceai.report.table import listed, were
from niceai.study.reporting.contents import ReportContents

_KINDS = {
    Histology.ADENOMA.value: "adenoma",
    Histology.HYPERPLASTIC.value: "hyperplastic polyp",
    Histology.SERRATED.value: "serrated lesion",
    Histology.CANCER.value: "cancer",
}


def results(found: ReportContents) -> Blocks:
    yield from section(
        "Patients and lesions",
        _missing(found, "cohort"),
        prose(_lesions(found)),
        [plates.flow(found), *tables.cohort(found)],
    )
    yield from _missing(found, "model", "evaluation", "cross-validation")
    for evaluation in found.evaluations:
        yield from accuracy_results.accuracy(found, evaluation)
    yield from cross_validated.results(found)
    yield from section(
        "Agreement between readers",
        _missing(found, "agreement", "adjudication"),
        reader_results.agreement(found),
    )
    yield from section(
        "NICE scores and explanations" if found.evaluations else "Examples",
        prose(accuracy_results.scores(found)),
        _missing(found, "examples"),
        plates.examples(found),
    )
    yield from section(
        "Assisted reading",
        _missing(found, "rounds"),
        *(prose(_round(each)) for each in found.rounds),
    )
    yield from section(
        "Post hoc analysis", *(prose(_post_hoc(found, e)) for e in found.evaluations)
    )
    yield from section("Beside the published niceAI study", published.comparison(found))


def _missing(found: ReportContents, *sections: str) -> Blocks:
    for reason in dict.fromkeys(line for key in sections for line in found.missing.get(key, ())):
        yield Prose((reason,), style="notice")


def _lesions(found: ReportContents) -> Sentences:
    total = found.flow.sum(axis=1).astype(int)
    lost = total["coordinator"] + total["which_polyp"] + total["meeting"]
    gone = {
        f"{lost:,} {were(lost)} excluded": lost,
        f"{total['other_light']:,} showed a lesion in a light that was not analysed": total[
            "other_light"
        ],
    }
    kept = f"{counted(total['counted'], 'case')} of {counted(total['lesions'], 'lesion')}"
    if left := listed(words for words, n in gone.items() if n):
        yield f"Of {counted(total['imported'], 'case')}, {left}, which left {kept}."
    else:
        yield f"The study held {kept}, and none was excluded."
    yield See("flow")
    if not (cohort := found.cohort):
        return
    histology = next(trait.counts for trait in cohort.traits if trait.name == Trait.HISTOLOGY)
    for name, lesions in cohort.lesions.items():
        whose = f" from {counted(n, 'patient')}" if (n := cohort.patients[name]) else ""
        kinds = [counted(n, _KINDS[k]) for k in _KINDS if (n := histology.get(k, {}).get(name, 0))]
        yield (
            f"Dataset {name} held {counted(lesions, 'lesion')}{whose}"
            + (f", with {listed(kinds)}." if kinds else ".")
        )
    yield See("cohort")
    recorded = {column.name for column in cohort.columns}
    lacking = [name.lower() for name in USUAL if name not in recorded]
    if lacking and not found.settings.synthetic:
        yield Gap(f"the patients' {listed(lacking)}; once imported, they join the table.")


def _post_hoc(found: ReportContents, primary: Evaluation) -> Sentences:
    name, locked = primary.scope.dataset, primary.scope.lock
    if locked and (since := lock.since(locked)):
        yield f"Work on dataset {name} went on after its primary analysis was fixed."
        yield from (since, See(datasets.key(primary, "changes-since-the-lock")))
        if any(not change.reason for change in locked.changes):
            yield Gap("give the reason for each change that has none.")
        if name not in found.post_hoc:
            yield "No other analysis is reported."
    if later := found.post_hoc.get(name):
        yield f"The next figures, of model {later.scope.model}, are post hoc."
        yield accuracy_results.headline(later)
        yield See(datasets.key(later, "neoplasia"))
        yield "Agreement and the counts of reads describe the study as it now stands."


def _round(outcome: RoundOutcome) -> Sentences:
    both, about = outcome.arms[Arm.BOTH], f"round {outcome.round.number}"
    if both.before.value is None:
        yield f"Nobody finished a case in {about}."
        return
    yield (
        f"In {about}, {counted(len(outcome.readers), 'reader')} gave "
        f"{counted(both.before.n, 'answer')} on {counted(outcome.ai_accuracy.n, 'lesion')} of "
        f"dataset {outcome.round.dataset}. Their "
        f"accuracy was {both.before.value:.1%} before and {both.after.value:.1%} after seeing the "
        f"model, a change of {points(both.change)}."
    )
    yield See(datasets.round_key(outcome))
    yield (
        "With the explanation too, the change differed from that with the answer alone by "
        f"{points(outcome.explanation_adds)}."
    )
    if both.misled.value is not None:
        yield (
            f"Where the model wrongly contradicted a right answer, the reader gave it up "
            f"{round(both.misled.value * both.misled.n):,} of {counted(both.misled.n, 'time')}."
        )
    if outcome.unblinded:
        seen = counted(len(outcome.unblinded), "reader")
        yield f"Some answers were not blind: {seen} had seen the histology or the cases' ids."
