"""What the results come to: the abstract, the limitations and the conclusion."""

from niceai.analysis.evaluation import Evaluation
from niceai.analysis.keys import Arm, Verdict
from niceai.errors import counted
from niceai.report import clinical
from niceai.report.paper import accuracy_results, cross_validated, reader_results, reading_methods
from niceai.report.paper.accuracy_results import strategy
from niceai.report.paper.blocks import Blocks, Gap, Sentences, prose, section
from niceai.report.paper.phrases import lean, mean_with_ci, opening, points
from niceai.report.paper.references import Source
from niceai.report.table import listed, named
from niceai.report.verdicts.agreement import strength
from niceai.report.verdicts.evaluation import too_little, verdict
from niceai.study.reporting.contents import ReportContents

FEW_PATIENTS = 30
"""With fewer, intervals from resampling patients tend to be too narrow."""
MANY_UNANSWERED = 0.1


def abstract(found: ReportContents) -> Blocks:
    yield from prose([Gap("why this study was needed, in a sentence."), aim(found)], "Background")
    yield from prose(_how(found), "Methods")
    yield from prose(_findings(found), "Results")
    yield from prose(conclusion(found), "Conclusions")


def introduction(found: ReportContents) -> Blocks:
    yield from prose(
        [
            "The NBI International Colorectal Endoscopic (NICE) classification tells hyperplastic "
            "polyps from adenomas by their surface, vessels and colour under narrow-band imaging "
            "(NBI).",
            Source.NICE,
            "The niceAI study had a neural network score those criteria, so that an artificial "
            "intelligence (AI) could give its reasons in the endoscopist's own terms.",
            Source.NICEAI,
            Gap("the clinical problem, earlier work, the intended use, and your hypothesis."),
            aim(found),
        ]
    )


def discussion(found: ReportContents) -> Blocks:
    for evaluation in _tested(found):
        yield from prose(verdict(evaluation))
    yield from prose([Gap("what the results mean beside other studies, and for practice.")])
    limits = list(filter(None, _limitations(found)))
    yield from section("Limitations", prose([*limits, Gap("any others, such as spectrum bias.")]))
    yield from section("Conclusion", prose(conclusion(found)))


def aim(found: ReportContents) -> str:
    aims = {
        "how accurately an explainable model diagnoses colorectal polyps": found.evaluations
        or found.cross_validation,
        "how well readers agree on polyps' surface, vessels and colour": found.agreement,
        "how well readers agree on the diagnosis": not found.agreement
        and reader_results.own_diagnoses(found),
        "whether the model helps readers": found.rounds,
    }
    said = ", and ".join(what for what, done in aims.items() if done)
    return f"We measured {said}." if said else ""


def _tested(found: ReportContents) -> list[Evaluation]:
    return [each for each in found.evaluations if not each.clinical.lesions.empty]


def _readers(found: ReportContents) -> str:
    return "model readers" if reading_methods.only_models(found) else "readers"


def _how(found: ReportContents) -> Sentences:
    if found.settings.synthetic:
        yield "All data were synthetic."
    else:
        yield Gap("the design and setting.")
    if found.reading and (graders := reading_methods.who(found)):
        yield (
            f"In all, {graders} graded {counted(found.reading.cases, 'case')} by the NBI "
            "International Colorectal Endoscopic (NICE) classification."
        )
    for column, where in (("diagnoses", ""), ("in_procedure", " during colonoscopy")):
        if people := reading_methods.who(found, column):
            yield f"Diagnoses of their own came from {people}{where}."
    if found.evaluations or found.cross_validation:
        how = "tested" if found.evaluations else "cross-validated"
        yield (
            f"A model that predicts NICE grades was {how} against the recorded histology, by the "
            "area under the receiver operating characteristic curve (AUROC) and the negative "
            "predictive value (NPV), with 95% confidence intervals (CI). Serrated lesions and "
            "cancers counted as neoplasia."
        )


def _findings(found: ReportContents) -> Sentences:
    for evaluation in _tested(found):
        yield accuracy_results.headline(evaluation)
        if (lesions := evaluation.clinical.lesions)["patient_pk"].notna().all():
            yield f"The lesions came from {counted(lesions['group'].nunique(), 'patient')}."
        if evaluation.scope.lock and not evaluation.scope.lock.pre_specified:
            yield "This analysis was not pre-specified."
        if (calls := evaluation.neoplasia.calls) and calls.indeterminate:
            yield f"The model gave no answer for {calls.indeterminate:,}, which counted as wrong."
        yield accuracy_results.serious(evaluation)
    if found.cross_validation and not found.evaluations:
        yield cross_validated.headline(found.cross_validation)
    if found.agreement:
        kappa = mean_with_ci(found.agreement.means["weighted_kappa"])
        yield f"Between the {_readers(found)}, the mean weighted kappa was {kappa}."
    if not found.evaluations:
        yield reader_results.own_diagnoses(found)
        yield from (
            each for each in reader_results.against_histology(found) if isinstance(each, str)
        )
    for outcome in found.rounds:
        if (change := outcome.arms[Arm.BOTH].change).value is not None:
            yield f"After seeing the model, the readers' accuracy changed by {points(change)}."


def conclusion(found: ReportContents) -> Sentences:
    """Each claim rests on a whole confidence interval, and none is one of equivalence."""
    tested = _tested(found)
    for evaluation in tested:
        yield from _of_model(evaluation, with_name=len(tested) > 1)
    internal = None if tested else found.cross_validation
    if internal:
        yield from cross_validated.conclusion(internal)
    kappas = {
        "the NICE grades": found.agreement and found.agreement.means["weighted_kappa"].estimate,
        "the diagnosis": reader_results.kappa_of_diagnoses(found),
    }
    if judged := [
        f"on {what} {'was ' + strength(kappa) if strength(kappa) else 'could not be judged'}"
        for what, kappa in kappas.items()
        if kappa
    ]:
        yield f"Agreement between the {_readers(found)} {', and '.join(judged)}."
    for outcome in found.rounds:
        effect = ("was not shown to change", "rose", "fell")[lean(outcome.arms[Arm.BOTH].change)]
        yield f"The readers' accuracy {effect} when they saw the model's answer."
    if not (tested or internal or judged):
        yield "There is no result yet to draw a conclusion from."
    elif found.settings.synthetic:
        yield "As the data were synthetic, nothing follows for patients."
    else:
        yield reading_methods.model_labelled(found)
        if tested:
            passed = all(set(_verdicts(each).values()) == {Verdict.MET} for each in tested)
            yield (
                "This needs confirming prospectively, during colonoscopy."
                if passed and not any(map(too_little, tested))
                else "These results do not show that the model can replace histology."
            )


def _of_model(evaluation: Evaluation, *, with_name: bool) -> Sentences:
    calls, on = (
        evaluation.neoplasia.calls,
        f"on dataset {evaluation.scope.dataset}, " if with_name else "",
    )
    assert calls
    if not (calls.sensitivity.n and calls.specificity.n):
        yield opening(f"{on}the test lesions were of one class, so accuracy could not be judged.")
        return
    better = lean(evaluation.neoplasia.auroc, 0.5) > 0
    skill = "told" if better else "was not shown to tell"
    few = (
        ", but the test set was too small to say by how much"
        if better and too_little(evaluation)
        else ""
    )
    what = "neoplastic from hyperplastic polyps better than chance"
    yield opening(f"{on}the model's score {skill} {what}{few}.")
    if better and (calls.sensitivity.low or 0) + (calls.specificity.low or 0) <= 1:
        yield "Its answers, however, were not shown to beat chance."
    if calls.indeterminate > MANY_UNANSWERED * calls.accuracy.n:
        yield "It gave no answer for many lesions."
    area = next((c for c in evaluation.comparisons if c.comparator.key == "area"), None)
    if better and area:
        did = "did" if lean(area.ai_less_comparator.difference) > 0 else "was not shown to do"
        yield f"The model {did} better than the polyp's apparent size alone."
    standing = ("not shown to differ from", "higher than", "lower than")
    beside: dict[str, list[str]] = {}
    for group in evaluation.levels:
        words = standing[lean(group.ai_less_readers["accuracy"])]
        beside.setdefault(words, []).append(clinical.the(group))
    if said := [f"{words} that of {listed(people)}" for words, people in beside.items()]:
        yield f"Its accuracy was {', and '.join(said)}."
    if missed := calls.serrated_or_cancer_called_hyperplastic:
        share = "most" if 2 * missed > calls.serrated_or_cancer else "some"
        share = "all" if missed == calls.serrated_or_cancer else share
        yield f"It called {share} of the serrated lesions or cancers hyperplastic."
    verdicts = _verdicts(evaluation)
    parts = [
        f"{verb} {listed(names)}"
        for verb, wanted in (("met", Verdict.MET), ("failed", Verdict.NOT_MET))
        if (names := [strategy(name) for name, each in verdicts.items() if each is wanted])
    ]
    if not parts:
        yield "Whether it meets the thresholds for optical diagnosis could not be established."
    else:
        rest = "; the others remain open" if Verdict.TOO_FEW in verdicts.values() else ""
        yield f"It {', but '.join(parts)}{rest}."


def _verdicts(evaluation: Evaluation) -> dict[str, Verdict]:
    """A benchmark that could not be tested is as open as one with too few polyps."""
    stated = {each.name: each for each in evaluation.benchmarks if not each.strict}
    every = stated | {clinical.SURVEILLANCE: evaluation.surveillance}
    return {name: e.verdict if e.is_benchmark else Verdict.TOO_FEW for name, e in every.items()}


def _limitations(found: ReportContents) -> Sentences:
    if found.settings.synthetic:
        yield "The data were synthetic."
    yield "Stored images were studied, so the results may not hold during a colonoscopy."
    yield reading_methods.model_labelled(found)
    if found.reading and found.reading.imported:
        yield "The blinding of imported reads could not be verified."
    if found.agreement and len(found.agreement.between.readers) < 5:
        yield "The readers were few, and the intervals for their agreement hold for them alone."
    if found.rounds:
        yield "The assisted round had no unaided second look to compare with."
    if found.unreported:
        yield f"The results on {named(found.unreported)}, also used for testing, are not reported."
    if found.without_patient:
        yield "Some lesions had no recorded patient, so intervals may be too narrow."
    for evaluation in _tested(found):
        yield from _of_test_set(found, evaluation)
    if found.model and found.evaluations:
        if not (found.model.imported or found.settings.synthetic):
            yield Gap("whether any test set came from another centre; if none did, say so.")
        if any((each.boxes or {}).get("proposed") for each in found.model.card.data.values()):
            yield "Some of the boxes that the model learnt from had been reviewed by nobody."
        if not found.model.card.finds_serrated:
            yield "The model had no class for serrated lesions or cancers."


def _of_test_set(found: ReportContents, evaluation: Evaluation) -> Sentences:
    lesions, name = evaluation.clinical.lesions, f"Dataset {evaluation.scope.dataset}"
    if lesions["patient_pk"].notna().all() and (n := lesions["group"].nunique()) < FEW_PATIENTS:
        yield f"{name} had only {counted(n, 'patient')}, so its intervals are themselves uncertain."
    if evaluation.scope.lock and not evaluation.scope.lock.pre_specified:
        yield f"{name} had results open to view before its analysis was fixed."
    if evaluation.sample.serrated_or_cancer.empty:
        yield f"{name} had no recorded serrated lesion or cancer, so its NPV may be too high."
    if evaluation.evidence.readers and not evaluation.levels:
        yield f"{name} had no reader's own diagnosis to compare the model with."
    if any(each.value is not None and each.value <= 0 for each in evaluation.fidelity.values()):
        yield f"{name} had a score that its explanation did not account for at all."
