"""An evaluation in sentences: what it found, what it rests on, and what it leaves out."""

from collections.abc import Sequence

from niceai.analysis.evaluation import Evaluation
from niceai.analysis.evidence import Scope
from niceai.analysis.keys import CaseLeftOut
from niceai.errors import counted
from niceai.model.comparators import LABELS
from niceai.report.table import by_reason
from niceai.report.verdicts.evaluation import verdict
from niceai.study.modelling.predictions import SCORE_THEM

INTERVALS = (
    "In brackets are 95% intervals, which keep each patient's lesions together; a lesion with no "
    "patient id counts as a patient."
)
LEFT_OUT = {
    CaseLeftOut.BY_COORDINATOR: "excluded by a coordinator",
    CaseLeftOut.WHICH_POLYP: "not matched to one of a frame's several polyps",
    CaseLeftOut.BY_MEETING: "excluded at adjudication",
    CaseLeftOut.OTHER_LIGHT: "in a light that does not count",
    CaseLeftOut.FITTED_ON: "of a patient or image that the model learnt from",
    CaseLeftOut.UNSCORED: "not scored yet",
    CaseLeftOut.STALE: "changed after scoring",
    CaseLeftOut.FAILED: "that could not be scored",
}


def conclusion(evaluation: Evaluation) -> str:
    """The result in a few sentences that can be quoted alone."""
    return " ".join(verdict(evaluation))


def basis(evaluation: Evaluation) -> str:
    """What the figures rest on."""
    scope, lesions, known = (
        evaluation.scope,
        evaluation.evidence.lesions,
        evaluation.clinical.lesions,
    )
    whose = f"of {counted(known['patient_pk'].nunique(), 'patient')}"
    if nameless := known["patient_pk"].isna().sum():
        some = f"({nameless:,} with no patient id, the rest {whose})"
        whose = "with no patient ids" if nameless == len(known) else some
    lines = [
        f"Model {scope.model_label} on dataset {scope.dataset}: {counted(len(known), 'lesion')} "
        f"{whose}, seen in {known['views'].sum():,} of its {scope.cases:,} cases. A case is one "
        "image of one lesion."
    ]
    if (lesions["views"] > 1).any():
        lines.append("A lesion's score is the mean over its images that count.")
    if others := scope.left_out.get(CaseLeftOut.OTHER_LIGHT):
        lines.append(
            f"Left out because their lesion has an image in the light that counts: "
            f"{counted(others, 'case')}, with {counted(scope.reads_in_other_light, 'read')}."
        )
    if scope.synthetic:
        lines.append("The data are synthetic.")
    if scope.outside_two_classes:
        listed = by_reason(scope.outside_two_classes, {})
        lines.append(f"Not in the figures for adenoma against hyperplastic: {listed}.")
    lines += [
        f"For adenoma against hyperplastic, {name} counts as {side}."
        for name, side in scope.counted_as.items()
    ]
    lines += filter(None, [scope.never_confident])
    if unlike := int(known["unlike"].sum()):
        lines.append(
            f"Of the {len(known):,}, unlike the training data and so not confident: {unlike:,}."
        )
    return " ".join(lines)


def not_counted(scope: Scope) -> str:
    """The cases that are missing from the figures for any reason but their light, if any are."""
    lost = {key: n for key, n in scope.left_out.items() if key is not CaseLeftOut.OTHER_LIGHT}
    advice = f" {SCORE_THEM}" if lost.keys() & {CaseLeftOut.UNSCORED, CaseLeftOut.STALE} else ""
    return f"Cases in no figure: {by_reason(lost, LEFT_OUT)}.{advice}" if lost else ""


def untrained(keys: Sequence[str]) -> str:
    listed = ", ".join(LABELS[key] for key in keys)
    return f"Not trained yet, or without a current score for every lesion: {listed}."
