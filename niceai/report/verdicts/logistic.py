"""What the logistic study comes to."""

from niceai.errors import counted
from niceai.model.logistic.findings import Baseline, LogisticFindings
from niceai.report.table import listed
from niceai.report.verdicts.evaluation import is_vague, standing


def verdict(found: LogisticFindings) -> list[str]:
    """For findings whose published protocol has finished."""
    assert found.published
    published = f"The published protocol gives {found.published.best.accuracy:.1%}"
    if not found.grouped:
        return [
            f"{published} on {counted(found.recordings, 'image')}.",
            "That is not a fair test, as its folds do not keep a lesion or a patient whole: only "
            "the grouped protocol shows how the model does on new lesions.",
        ]
    scored = found.grouped.performance
    rows = enumerate(zip(found.classes, scored.confusion, strict=True))
    by_class = listed([f"{row[place]} of {sum(row)} {name}" for place, (name, row) in rows])
    first = (
        f"On lesions that it never saw, logistic regression names the right class for "
        f"{scored.accuracy.text('.0%')} of {found.lesions:,}: {by_class}."
    )
    panels = [_beside(each) for each in found.rivals if each.kind == "panel" and each.lead]
    if is_vague(scored.accuracy):
        middle = ["The lesions are too few to say how good it is."]
    else:
        middle = [f"It is {listed(panels)}."] if panels else []
    return [first, *middle, f"{published} per image, but is not a fair test, so quote the first."]


def _beside(panel: Baseline) -> str:
    assert panel.lead
    return (
        f"{standing(panel.lead)} the {panel.name.lower()} ({panel.performance.accuracy.value:.0%})"
    )
