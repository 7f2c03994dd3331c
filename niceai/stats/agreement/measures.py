"""What each agreement statistic is called, and what it means."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Measure:
    label: str
    meaning: str
    spec: str = ".3f"
    """How to format a value."""


MEASURES = {
    "spearman": Measure(
        "Spearman",
        "Whether two readers put the cases in the same order (1 is the same order, 0 unrelated), "
        "even if one of them always grades higher.",
    ),
    "kendall": Measure(
        "Kendall tau-b",
        "How much more often two readers order any two cases the same way than the opposite way, "
        "allowing for ties.",
    ),
    "weighted_kappa": Measure(
        "Weighted kappa",
        "Agreement on the grade itself beyond chance (1 is perfect, 0 is chance), where two "
        "grades apart costs four times as much as one.",
    ),
    "cohen_kappa": Measure(
        "Cohen's kappa",
        "How often two readers choose the same class beyond chance (1 is always, 0 is chance).",
    ),
    "exact": Measure("Exact", "The share of cases on which two readers answered the same.", ".1%"),
    "within_one": Measure(
        "Within one", "The share of cases on which two readers are at most one grade apart.", ".1%"
    ),
    "kendall_w": Measure(
        "Kendall's W",
        "Whether all the readers put the cases in the same order, from 0 to 1; unrelated readers "
        "score about 1 divided by their number.",
    ),
    "icc": Measure(
        "ICC(2,1)",
        "The share of the variation in one reader's grades that is due to the cases, and not to "
        "who read them or to chance.",
    ),
    "ordinal_alpha": Measure(
        "Krippendorff's alpha",
        "Agreement among all readers beyond chance (1 is perfect), using the order of the grades "
        "and every case with two reads or more.",
    ),
    "nominal_alpha": Measure(
        "Krippendorff's alpha (nominal)",
        "How often readers choose the same class beyond chance, using every case with two reads "
        "or more.",
    ),
    "gwet_ac2": Measure(
        "Gwet's AC2",
        "Weighted agreement beyond chance that, unlike kappa, does not fall when most cases get "
        "the same grade.",
    ),
    "gwet_ac1": Measure(
        "Gwet's AC1",
        "Agreement beyond chance that, unlike kappa, does not fall when most cases are of one "
        "class.",
    ),
    "fleiss_kappa": Measure(
        "Fleiss' kappa",
        "How often any two of the readers give the very same answer beyond chance (1 is always, "
        "0 is chance).",
    ),
    "bias": Measure(
        "Bias",
        "How many grades higher than the others' mean a reader is on average; an interval that "
        "excludes 0 marks a habit.",
        "+.2f",
    ),
    "drift": Measure(
        "Drift",
        "How far a reader moved against the others' mean, in grades, from their first case to "
        "their last.",
        "+.2f",
    ),
    "iou": Measure(
        "Box overlap (IoU)",
        "The area that two readers' boxes share, divided by the area that they cover together, "
        "averaged over the cases.",
    ),
}
