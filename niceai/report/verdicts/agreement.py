"""What the readers' agreement comes to."""

from collections.abc import Collection, Set

from niceai.analysis.agreement import AnswerAgreement, BetweenReaders, TableAgreement
from niceai.analysis.agreement.answers import DIAGNOSIS
from niceai.analysis.keys import Diagnosed
from niceai.errors import counted
from niceai.nice import LABELS
from niceai.stats.agreement import Agreement
from niceai.stats.bootstrap import NO_SPREAD
from niceai.stats.estimate import Estimate

FEWEST_CASES = 20
FEWEST_PATIENTS = 10
WIDEST = 0.3
"""With fewer, or a wider interval, a kappa is given no word."""

_WORDS = ((0.8, "almost perfect"), (0.6, "substantial"), (0.4, "moderate"), (0.2, "fair"))
"""Those of Landis and Koch (Biometrics 1977;33:159), for a kappa above each number."""


def verdict(between: BetweenReaders, answers: AnswerAgreement | None = None) -> list[str]:
    """On the grades, and on the diagnosis: the readers' own, where `answers` has it."""
    diagnosis, models = [], between.models
    if own := own_diagnosis(answers):
        diagnosis = _on_classes(own, "their own diagnosis", "case", models)
    if not between.shared:
        return diagnosis or [
            "No case has blind grades or a diagnosis from two readers yet.",
            "Nothing can be said of their agreement until some have.",
        ]
    if not diagnosis:
        derived = between.diagnoses[Diagnosed.FROM_GRADES]
        diagnosis = _on_classes(derived, "the diagnosis that their grades favour", "case", models)
    kappa = between.grades.means["weighted_kappa"].estimate
    about = f"{_the(between.readers, models)} on the NICE grades"
    return [
        _strength(about, "weighted kappa", kappa, counted(between.shared, "case")),
        diagnosis[0],
        *([] if _is_vague(kappa) else _weakest(between)),
    ]


def of_table(found: TableAgreement) -> list[str]:
    if "weighted_kappa" not in found.means:
        return _on_classes(found, "the class", "item")
    kappa, exact = (found.means[key].estimate for key in ("weighted_kappa", "exact"))
    about = f"{_the(_readers(found))} on the grade"
    return [
        _strength(about, "weighted kappa", kappa, counted(exact.n, "item")),
        _alike(exact, "item"),
    ]


def own_diagnosis(answers: AnswerAgreement | None) -> Agreement | None:
    """None unless two readers stated a diagnosis for some case."""
    item = answers.items.get(DIAGNOSIS) if answers else None
    return item.agreement if item else None


def _on_classes(
    found: Agreement, what: str, unit: str, models: Set[str] = frozenset()
) -> list[str]:
    exact, about = found.means["exact"].estimate, f"{_the(_readers(found), models)} on {what}"
    kappa = found.panel["fleiss_kappa"]
    return [_strength(about, "Fleiss' kappa", kappa, counted(exact.n, unit)), _alike(exact, unit)]


def _readers(found: Agreement) -> set[str]:
    return {reader for pair in found.pairs for reader in pair}


def _the(readers: Collection[str], models: Set[str] = frozenset()) -> str:
    """Such as `the 3 readers`. Software must not pass for clinicians."""
    n, software = len(readers), sum(name in models for name in readers)
    if software == n:
        return f"the {n} model readers (software, not people)"
    some = f" ({software} of them software, not {'people' if software > 1 else 'a person'})"
    return f"the {n} readers{some if software else ''}"


def _strength(about: str, measure: str, kappa: Estimate, cases: str) -> str:
    if kappa.value is None:
        return f"Agreement between {about} cannot be measured on {cases}: {kappa.reason}."
    figure = f"{measure} {kappa.text('.2f')} on {cases}"
    if _is_vague(kappa):
        return f"The data are too few to judge the agreement between {about}: {figure}."
    return f"Agreement between {about} is {strength(kappa)}: {figure}."


def strength(kappa: Estimate) -> str:
    """Such as `substantial`. Empty where the data are too few to judge."""
    if kappa.value is None or _is_vague(kappa):
        return ""
    if kappa.low is None or kappa.low <= 0:
        return "not shown to beat chance"
    return next((word for above, word in _WORDS if round(kappa.value, 2) > above), "slight")


def _is_vague(kappa: Estimate) -> bool:
    if kappa.n < FEWEST_CASES or (kappa.groups or kappa.n) < FEWEST_PATIENTS:
        return True
    if kappa.low is None or kappa.high is None:
        # A reader who always answers the same has a kappa of 0 in every resample.
        return kappa.reason != NO_SPREAD or (kappa.value or 0) > 1e-9
    return kappa.high - kappa.low > WIDEST


def _alike(exact: Estimate, unit: str) -> str:
    if exact.value is None:
        return f"No {unit} was answered by two of them."
    return f"On average, two of them gave the same answer for {exact.value:.0%} of the {unit}s."


def kappas_by_grade(between: BetweenReaders) -> dict[str, float]:
    """Each defined mean weighted kappa, by its grade's name inside a sentence."""
    return {
        LABELS[key].lower().replace(", type", " of Type"): value
        for key, found in between.grades.categories.items()
        if (value := found.means["weighted_kappa"].estimate.value) is not None
    }


def _weakest(between: BetweenReaders) -> list[str]:
    kappas = kappas_by_grade(between)
    low, high = (pick(kappas, key=kappas.__getitem__) for pick in (min, max))
    if f"{kappas[low]:.2f}" == f"{kappas[high]:.2f}":
        return []
    return [
        f"Among the grades, kappa runs from {kappas[low]:.2f} for the {low} to "
        f"{kappas[high]:.2f} for the {high}."
    ]
