"""What a model's card comes to."""

from niceai.errors import counted
from niceai.model.answer import EARLIER_VERSION
from niceai.model.card import ModelCard
from niceai.report.table import listed

WIDEST = 0.2
"""An interval of the AUROC that is wider than this cannot tell a useful model from a poor one."""


def verdict(card: ModelCard, label: str, *, imported: bool = False) -> list[str]:
    """`label` names the model. An `imported` one has its figures from another study."""
    auroc = card.auroc
    whose = "another study's" if imported else "its"
    lesions = counted(auroc.n, "synthetic training lesion" if card.synthetic else "training lesion")
    if auroc.low is None or auroc.high is None or auroc.high - auroc.low > WIDEST:
        reading = "too few to say how good it is"
    elif auroc.low <= 0.5:
        reading = "which is not shown to beat a guess"
    else:
        reading = "where 0.5 is a guess and 1 is perfect"
    return [
        f"Model {label} tells adenomas from hyperplastic polyps with an AUROC of "
        f"{auroc.text('.2f')} on {whose} {lesions} with grades, {reading}.",
        _confidence(card),
        "These figures are out of fold, but only an evaluation on a test dataset shows how it "
        "does on new patients.",
    ]


def _confidence(card: ModelCard) -> str:
    if card.track_record is None:
        return EARLIER_VERSION
    records = vars(card.track_record)
    if not (trusted := {name: record for name, record in records.items() if record.level}):
        return "It is never highly confident: too few of its surest calls were right in training."
    records_said = [f"{name} ({each.confident.text()} right)" for name, each in trusted.items()]
    never = "".join(f", but never of {name}" for name in records if name not in trusted)
    return f"Training allows it high confidence in calls of {listed(records_said)}{never}."
