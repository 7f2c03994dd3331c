"""The methods. A sentence is there only when the study's records bear it out."""

from importlib.metadata import version

from niceai.analysis.keys import CaseLeftOut
from niceai.analysis.truth import NEOPLASIA
from niceai.errors import counted
from niceai.model.track import MOST_MOMENTS
from niceai.nice import Histology
from niceai.report import lock, plan
from niceai.report.paper import cross_validated, datasets, model_methods, reading_methods
from niceai.report.paper.blocks import Blocks, Gap, See, Sentences, prose, section
from niceai.report.paper.reader_results import own_diagnoses
from niceai.report.paper.references import Source
from niceai.report.table import listed, named, were
from niceai.stats import bootstrap
from niceai.study.reporting.contents import ReportContents

SERIOUS = {Histology.SERRATED.value: "serrated lesions", Histology.CANCER.value: "cancers"}


def methods(found: ReportContents) -> Blocks:
    yield from section("Design and patients", prose(_design(found)))
    yield from section("Images and reference standard", prose(_images(found)), prose(_truth(found)))
    yield from reading_methods.reading(found)
    yield from model_methods.model(found)
    yield from section(
        "Testing", prose(_testing(found)), prose(_comparisons(found)), prose(_locks(found))
    )
    yield from cross_validated.methods(found)
    yield from section("Assisted reading", prose(_assisted(found)))
    yield from section("Sample size", prose(_sample_size(found)))
    yield from section("Statistical analysis", prose(_statistics(found)))


def _design(found: ReportContents) -> Sentences:
    if found.settings.synthetic:
        yield "The images, the histology and the readers were synthetic: no patient took part."
    else:
        yield Gap(
            "the design (retrospective or prospective), the centres and dates, who was eligible, "
            "and whether patients were consecutive. Credit any public dataset."
        )
        yield Gap("the ethics committee, its approval number, and consent or its waiver.")
    if clips := int(found.flow.loc["clips"].sum()):
        yield (
            "The study used stored images and video clips. A case was one image or clip of one "
            f"lesion, and {counted(clips, 'case')} {'was a clip' if clips == 1 else 'were clips'}."
        )
    else:
        yield "The study used stored images. A case was one image of one lesion."
    yield from datasets.uses(found)
    if len(found.permits) > 1:
        yield Gap("how patients were allotted to the datasets.")
    if found.without_patient:
        yield (
            f"No patient was recorded for {counted(found.without_patient, 'lesion')}, so one "
            "patient may have been counted as several."
        )
    if found.erasures:
        yield f"The cases of {counted(found.erasures, 'patient')} were erased, and are in no count."


def _images(found: ReportContents) -> Sentences:
    pictures = found.pictures
    if not found.settings.synthetic:
        yield Gap("the endoscopes, processors and magnification, and how frames were chosen.")
    yield f"The {counted(pictures.images, 'image')} {were(pictures.images)} stripped of metadata."
    ways = {
        "any part found outside the endoscope's field of view": pictures.cleaned,
        "lettering that a text detector found": pictures.lettered,
        "areas that a coordinator marked": pictures.blacked_out,
    }
    if done := [f"{what} ({counted(n, 'image')})" for what, n in ways.items() if n]:
        yield f"We blacked out {listed(done)}."
    if found.flow.loc["other_light"].any():
        lights = " or ".join(found.settings.lights).replace("WL", "white light")
        lights = lights.replace("NBI", "narrow-band imaging (NBI)")
        yield (
            f"Where a lesion had an image in {lights.replace('BLI', 'blue-light imaging')}, its "
            "images in other lights were not analysed."
        )


def _truth(found: ReportContents) -> Sentences:
    if not any(found.flow.loc[kind].any() for kind in NEOPLASIA):
        return
    yield "The reference standard was the histology recorded for each lesion."
    if not found.settings.synthetic:
        yield Gap(
            "who made that diagnosis, by which criteria and blind to what. If it was not "
            "pathology, say so throughout."
        )
    for name, plural in SERIOUS.items():
        if found.flow.loc[name].any():
            side = getattr(found.settings, f"{name}_as")
            how = f"counted as {side}" if side else "were left out"
            yield f"Where adenomas were set against hyperplastic polyps, {plural} {how}."


def _testing(found: ReportContents) -> Sentences:
    if not (tested := found.evaluations):
        return
    yield f"The model was tested on {named(each.scope.dataset for each in tested)}."
    if any(each.scope.imported for each in tested) or (
        found.model and found.model.card.adapted_import
    ):
        yield (
            "It came without its original training cases, so we could not check that they share "
            "no patient with the test lesions."
        )
    else:
        yield "No test lesion shared an image or a recorded patient with a training case."
    if any(CaseLeftOut.FITTED_ON in each.scope.left_out for each in tested):
        yield "Cases that shared either with one of this study's training cases were left out."
    if any((each.evidence.lesions["views"] > 1).any() for each in tested):
        yield "A lesion's score was the mean over its images."
    if any(found.flow.loc["clips", each.scope.dataset] for each in tested):
        yield (
            f"In a clip, the polyp was followed from its boxed frame, up to {MOST_MOMENTS} evenly "
            "spaced frames were scored, and the score was the mean of those that could be assessed."
        )
    yield (
        "The target condition was neoplasia, meaning an adenoma, a serrated lesion or a cancer, "
        "and a call of adenoma was a positive test."
    )
    if any(each.clinical is not each.sample for each in tested):
        yield "Figures for adenoma against hyperplastic polyps are given beside these, so named."
    yield (
        "Per lesion, we measured the area under the receiver operating characteristic curve "
        "(AUROC), sensitivity, specificity, positive and negative predictive values (PPV, NPV) and "
        "accuracy."
    )
    if any(each.neoplasia.calls and each.neoplasia.calls.indeterminate for each in tested):
        yield (
            "A lesion with no answer kept its score in the AUROC, and counted as wrong in "
            "sensitivity, specificity and accuracy. It was in neither predictive value."
        )
    yield (
        "The American Preservation and Incorporation of Valuable Endoscopic Innovations (PIVI) and "
        "European Simple Optical Diagnosis Accuracy (SODA) statements set thresholds for "
        "high-confidence calls on diminutive polyps (5 mm or less)."
    )
    yield from (Source.PIVI, Source.SODA)
    if any(b.is_benchmark and b.calls.accuracy.n for each in tested for b in each.benchmarks):
        yield "A threshold counted as met only if the whole confidence interval passed it."
    if any(each.surveillance.agreement.n for each in tested):
        yield (
            "Each patient's surveillance interval was worked out from pathology, and again with "
            "those calls in its place."
        )
        yield Source.SURVEILLANCE
        yield "Patients with no such call were left out, as their two intervals cannot differ."


def _comparisons(found: ReportContents) -> Sentences:
    tested = found.evaluations
    if any(each.levels for each in tested):
        yield (
            "The main human comparison was with the readers' own diagnoses of the same lesions, "
            "pooled within each level of experience."
        )
    if any(each.evidence.readers for each in tested):
        yield (
            "The readers' grades were turned into diagnoses by the model's own formula, a tie "
            "counting as wrong, and compared with the model under one rule for both."
        )
    if any(each.size_thirds for each in tested):
        yield (
            "Since a larger polyp is more often an adenoma, the model was also compared with the "
            "area of the box alone, and tested within thirds of that area."
        )
    if model_methods.trained_comparators(found):
        yield "Other classifiers were trained on the model's training cases, for comparison."
        yield See(datasets.key(tested[0], "comparators"))


def _locks(found: ReportContents) -> Sentences:
    for scope in (each.scope for each in found.evaluations):
        if scope.lock:
            fixed = "" if scope.lock.pre_specified else ", which was not pre-specified,"
            yield f"One analysis of dataset {scope.dataset}{fixed} is reported as the primary one."
            yield lock.how_locked(scope.lock)
        if found.model and scope.model != found.model.name:
            yield f"That is another model than the one described above, {found.model.name}."
            yield Gap(f"describe model {scope.model}, from its card.")
    for name, other in found.unreported.items():
        yield (
            f"Dataset {name} was also a test set, whose analysis was locked on "
            f"{lock.day(other.at)}. It is not reported here."
        )
        yield Gap(f"report dataset {name} too, or say why not.")


def _assisted(found: ReportContents) -> Sentences:
    if found.rounds:
        yield (
            "In an assisted round, a reader committed a diagnosis, saw the model's answer, and "
            "gave a final diagnosis. At random, half of each reader's lesions came with the "
            "model's explanation too. Lesions with no answer from the model were not shown."
        )


def _sample_size(found: ReportContents) -> Sentences:
    if not (found.plan and (saved := found.plan.saved_at)):
        yield Gap("how the numbers of lesions and readers were chosen.")
        return
    locks = (each.scope.lock for each in found.evaluations)
    seen = any(each and (each.at < saved or not each.pre_specified) for each in locks)
    late = ", when test results may already have been seen" if seen else ""
    yield f"A plan of the sample size was recorded on {lock.day(saved)}{late}."
    yield from (See("plan"), See("plan-assumptions"))
    yield from plan.sentences(found.plan)
    yield Gap("where its assumptions came from, and why the study's size differs, if it does.")


def _statistics(found: ReportContents) -> Sentences:
    if not (found.agreement or found.evaluations or found.cross_validation or own_diagnoses(found)):
        return
    if found.agreement:
        yield (
            "Agreement on the grades was measured on the independent reads, by Spearman's "
            "correlation, Kendall's tau-b and quadratic-weighted kappa, each averaged over the "
            "pairs of readers and the six grades. A missing grade dropped the case from that "
            "reader's pairs."
        )
    if own_diagnoses(found):
        yield "Agreement on the readers' own diagnoses was measured by Fleiss' kappa."
    if found.agreement or own_diagnoses(found):
        yield from ("Words for the strength of a kappa are Landis and Koch's.", Source.LANDIS_KOCH)
    yield (
        f"The 95% confidence intervals (CI) are percentiles of {bootstrap.RESAMPLES:,} bootstrap "
        "resamples of whole patients"
        + (", a lesion with no recorded patient counting as one." if found.without_patient else ".")
    )
    yield (
        "A proportion had Wilson's interval instead where that was wider, or where no patient was "
        "known to have more than one of its lesions."
    )
    yield Source.WILSON
    scored = [each.clinical for each in found.evaluations]
    scored += [found.cross_validation.clinical] if found.cross_validation else []
    if scored:
        if any(each.lesions["group"].duplicated().any() for each in scored):
            yield "In the latter case, an AUROC had DeLong's interval."
            tests = "on paired resamples, with DeLong's test beside them"
        else:
            yield "AUROCs had DeLong's interval, which takes the lesions to be independent."
            tests = "by DeLong's test"
        yield Source.DELONG
    if found.evaluations:
        yield f"AUROCs were compared {tests}."
        yield "No p value was adjusted for multiple comparisons."
    if found.rounds or any(len(g.numbers) > 1 for e in found.evaluations for g in e.levels):
        yield (
            "Intervals for several readers together treat both readers and patients as samples "
            "(Obuchowski and Rockette's method, with Hillis's degrees of freedom)."
        )
    yield f"The analysis was made with the niceAI software, version {version('niceai')}."
