"""An answer and its reasons in the clinic's words. Each clause restates what a figure shows."""

from collections.abc import Mapping

from niceai import nice
from niceai.model.answer import Answer
from niceai.model.confidence import LEAST_CALLS, CallRecord
from niceai.model.explanation import LEAST_STEP, Explanation
from niceai.model.screening import NO_POLYP_CHECK
from niceai.model.track import Track
from niceai.model.vocabulary import IDEAS
from niceai.study.explaining.case import Explained

NOT_EXPLAINED = "The named features do not explain this model here."

_STALE = "This prediction is stale: the box or the image has changed since. Score the case again."
_FITTED_ON = "The model was fitted on this case, so its answer here is no test of it."
_POST_HOC = "Post hoc: the model or this case has changed since the analysis was locked."
_NO_CHECK_YET = "Until then it cannot tell a polyp from mucosa."
_PATTERNS = {
    "surface_type1": "even dots, or evenly without a pattern",
    "surface_type2": "oval, tubular or branched white structures",
    "vessel_type1": "none, or a few lacy ones",
    "vessel_type2": "brown, around white structures",
}
_PRESENT, _APART = 3, 1
"""A type is named outright from this grade, when it is so many grades above the other."""


def answer_text(answer: Answer) -> tuple[str, str]:
    """The call, and a line to go under it: its confidence and probability, or why there is none."""
    if answer.diagnosis is None or answer.probability_of_call is None:
        return "no answer", answer.problem or ""
    call = (
        f"{answer.diagnosis}, possibly serrated" if answer.possibly_serrated else answer.diagnosis
    )
    confidence = "High" if answer.high_confidence else "Low"
    chance = probability_text(answer.probability_of_call)
    among = f" for {answer.diagnosis}, unless it is serrated" if answer.possibly_serrated else ""
    return call, f"{confidence} confidence · probability {chance}{among}"


def notices(shown: Explained) -> list[str]:
    """Why the AI is unsure, and whatever else to know before believing it."""
    answer, fitted = shown.explanation.prediction.answer, shown.model.fitted
    flags = {
        NO_POLYP_CHECK if fitted.track_record else _NO_CHECK_YET: answer.diagnosis
        and not fitted.polyp_check,
        _STALE: shown.stale,
        _FITTED_ON: shown.fitted_on,
        _POST_HOC: shown.post_hoc,
    }
    track = shown.explanation.prediction.track
    return [
        *answer.doubts,
        *([clip_text(track, answer)] if track else []),
        *(notice for notice, applies in flags.items() if applies),
    ]


def clip_text(track: Track, answer: Answer) -> str:
    """What a clip's answer rests on, and which frame is explained."""
    start = {
        "person": "",
        "finder": " Nobody boxed it: the finder chose the polyp.",
        "whole": " No polyp was boxed or found, so the whole picture was scored.",
    }[track.origin]
    count = (
        f"A clip: {len(track.counted)} of {len(track.moments)} sampled frames could be assessed."
    )
    means = f" The scores are their mean; places and features are those of frame {track.best}."
    return count + (means if answer.diagnosis else "") + start


def sentences(explanation: Explanation) -> list[str]:
    """The NICE reading, where the call comes from, and the named features for and against it.

    A case with no answer has none.
    """
    if (call := explanation.prediction.diagnosis) is None:
        return []
    said = [_reading(explanation), _places(explanation, call), *_features(explanation, call)]
    return [sentence for sentence in said if sentence]


def other_class(diagnosis: str) -> str:
    adenoma = diagnosis == nice.Histology.ADENOMA
    return (nice.Histology.HYPERPLASTIC if adenoma else nice.Histology.ADENOMA).value


def probability_text(probability: float) -> str:
    """Never 100%: a calibration on a few hundred polyps cannot support that."""
    return "over 99%" if probability > 0.99 else f"{probability:.0%}"


def fidelity_text(explanation: Explanation, category: str | None = None) -> str:
    """How well the bars follow the AI on polyps that they were not fitted to, and on which."""
    fidelity = explanation.fidelity
    share = fidelity.by_category[category] if category else fidelity.lowest
    where = (
        f"in dataset {fidelity.dataset} ({share.n:,} cases)"
        if fidelity.dataset
        else f"among the model's own graded training polyps ({share.n:,}, each held out)"
    )
    if share.value is None:
        return f"How well they follow the AI {where} is {share.text()}."
    amount = f"{share.value:.0%}" if share.value > 0 else "none"
    if fidelity.is_enough and not category:
        amount += " or more"
    what = "this score" if category else "each score" if fidelity.is_enough else "one of its scores"
    text = f"They account for {amount} of how {what} varies {where}."
    if fidelity.is_enough and explanation.prediction.unfamiliar:
        return f"{text} That may not hold for this polyp, which is unlike the training images."
    return text


def check_text(records: Mapping[str, CallRecord]) -> str:
    """The outcome of an imported model's check."""
    counts = " and ".join(f"{record.text()} {name} calls" for name, record in records.items())
    if all(record.is_trusted for record in records.values()):
        return f"Passed: of its confident calls, {counts} were right. It may now be confident here."
    return (
        f"Not passed: of its confident calls, {counts} were right, and each class takes nine in "
        f"ten of at least {LEAST_CALLS}. It stays at low confidence. Adapt it to this study."
    )


def _reading(explanation: Explanation) -> str:
    scores = explanation.prediction.scores

    def read(criterion: str) -> str:
        first, second = (scores[f"{criterion}_type{number}"] for number in (1, 2))
        number = 1 if first > second else 2
        if round(first, 1) == round(second, 1):
            return "between the two types"
        if max(first, second) < _PRESENT or abs(first - second) < _APART:
            return f"leaning to Type {number}"
        return f"NICE Type {number} ({_PATTERNS[f'{criterion}_type{number}']})"

    said = f"The AI reads the surface as {read('surface')}, and the vessels as {read('vessel')}."
    browner = scores.get("color_type2", 0) - scores.get("color_type1", 0)
    if abs(browner) >= _APART and (browner > 0) != (nice.adenoma_score(scores) > nice.EVEN_SCORE):
        return f"{said} Its colour score favours Type {2 if browner > 0 else 1}, but never counts."
    return said


def _places(explanation: Explanation, call: str) -> str:
    count, against = len(explanation.places(for_call=True)), explanation.places(for_call=False)
    if not count:
        return f"Place 1 speaks most for {other_class(call)}." if against else ""
    numbers = " and ".join(str(number) for number in range(1, count + 1))
    sentence = f"Places {numbers} speak" if count > 1 else "Place 1 speaks"
    other = f", and place {count + 1} for {other_class(call)}" if against else ""
    # Blurring singles out the places of an adenoma call only: see docs/validation.md.
    limit = "" if call == nice.Histology.ADENOMA else ", but no place is shown to cause this call"
    return f"{sentence} most for {call}{other}{limit}."


def _features(explanation: Explanation, call: str) -> list[str]:
    if not explanation.fidelity.is_enough:
        return []
    account = explanation.overall

    def listed(*, for_call: bool) -> str:
        return " and ".join(
            f"its {IDEAS[idea].label.lower()} ({explanation.look(account.leading(idea))})"
            for idea in explanation.reasons(for_call=for_call)
        )

    reasons, against = listed(for_call=True), listed(for_call=False)
    towards = 1 if call == nice.Histology.ADENOMA else -1
    told, left = towards * account.contributions.sum(), towards * account.unexplained
    return [
        f"Measured features for {call}: {reasons}."
        if reasons
        else f"No measured feature speaks for {call}.",
        f"Against it: {against}." if against else "",
        "The call rests mostly on what they do not capture."
        if left > max(told, LEAST_STEP)
        else "",
    ]
