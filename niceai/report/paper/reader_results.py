"""How well the readers agreed; and in a study with no tested model, how accurate they were."""

from niceai.analysis.agreement import StudyAgreement
from niceai.analysis.agreement.answers import DIAGNOSIS
from niceai.analysis.keys import Diagnosed
from niceai.errors import counted
from niceai.report.paper import plates, tables
from niceai.report.paper.blocks import Blocks, See, Sentences, prose
from niceai.report.paper.phrases import mean_with_ci, with_ci
from niceai.report.table import named
from niceai.report.verdicts.agreement import kappas_by_grade, own_diagnosis
from niceai.stats.estimate import Estimate, number
from niceai.study.reporting.contents import ReportContents


def agreement(found: ReportContents) -> Blocks:
    on_grades = _grades(found.agreement) if found.agreement else ()
    stated = (own_diagnoses(found), See("answers")) if own_diagnoses(found) else ()
    yield from prose((*on_grades, *stated))
    yield from plates.agreement(found)
    if not found.evaluations:
        yield from tables.agreement(found)
        yield from prose((*against_histology(found), *_pointer(found)))
        yield from tables.against_histology(found)


def kappa_of_diagnoses(found: ReportContents) -> Estimate | None:
    own = own_diagnosis(found.answers)
    return own.panel["fleiss_kappa"] if own else None


def own_diagnoses(found: ReportContents) -> str:
    if kappa := kappa_of_diagnoses(found):
        return f"For the readers' own diagnoses, Fleiss' kappa was {with_ci(kappa, '.3f')}."
    return ""


def against_histology(found: ReportContents) -> Sentences:
    own = found.answers.accuracy.get(DIAGNOSIS, {}) if found.answers else {}
    if spread := _spread(list(own.values())):
        yield f"Each reader named the right histological class for {spread} of lesions."
    if found.agreement and found.agreement.histology:
        readers = found.agreement.histology.accuracy.get(Diagnosed.FROM_GRADES, {})
        if spread := _spread([each.accuracy for each in readers.values()]):
            yield (
                "For adenoma against hyperplastic, the diagnosis that a reader's grades favoured "
                f"was right for {spread} of lesions."
            )


def _pointer(found: ReportContents) -> Sentences:
    if any(against_histology(found)):
        yield from (See("against-histology"), See("by-class"))


def _spread(shares: list[Estimate]) -> str:
    values = [each.value for each in shares if each.value is not None]
    return " to ".join(dict.fromkeys(f"{pick(values):.1%}" for pick in (min, max) if values))


def _grades(result: StudyAgreement) -> Sentences:
    between, means = result.between, result.means
    yield (
        f"Two readers or more graded {counted(between.shared, 'case')} of "
        f"{named(between.datasets)}. Their mean weighted kappa was "
        f"{mean_with_ci(means['weighted_kappa'])}, Spearman's "
        f"correlation {mean_with_ci(means['spearman'])} and Kendall's tau-b "
        f"{mean_with_ci(means['kendall'])}."
    )
    yield from (See("agreement"), See("by-category"))
    kappas = kappas_by_grade(between)
    if len(set(kappas.values())) > 1:
        low, high = (pick(kappas, key=kappas.__getitem__) for pick in (min, max))
        yield (
            f"Kappa was lowest for the {low} ({number(kappas[low], '.3f')}) and highest for the "
            f"{high} ({number(kappas[high], '.3f')})."
        )
    kappa = between.diagnoses[Diagnosed.FROM_GRADES].panel["fleiss_kappa"]
    yield f"For the diagnosis that the grades favoured, Fleiss' kappa was {with_ci(kappa, '.3f')}."
    yield See("diagnosis")
