"""An explanation in words. Each clause restates a number that the figures show."""

from niceai import nice
from niceai.model.explanation import Explanation
from niceai.model.vocabulary import IDEAS

_LEAST_SHOWN = 0.005
"""A smaller step would be printed as 0.00."""
_NAMED_IDEAS = 2


def sentences(explanation: Explanation) -> tuple[str, str, str]:
    """The call, what goes with it, and how much of it that leaves unexplained."""
    return _call(explanation), _reasons(explanation), _remainder(explanation)


def named_ideas(explanation: Explanation) -> list[str]:
    """The visual ideas that the sentences give as reasons."""
    ideas = explanation.overall.ideas
    return list(ideas[ideas.abs() >= _LEAST_SHOWN].index[:_NAMED_IDEAS])


def probability_text(probability: float) -> str:
    """Never 0% or 100%: a calibration on a few hundred polyps cannot support either."""
    if probability > 0.99:
        return "over 99%"
    return "under 1%" if probability < 0.01 else f"{probability:.0%}"


def fidelity_text(explanation: Explanation, category: str | None = None) -> str:
    """How well the bars follow the AI on polyps that they were not fitted to."""
    if category:
        fidelity = explanation.fidelity[category]
        return f"Fidelity {fidelity.text('.2f')}, n = {fidelity.n}"
    four = [explanation.fidelity[category] for category in nice.DIAGNOSTIC_CATEGORIES]
    values = [fidelity.value for fidelity in four if fidelity.value is not None]
    if len(values) < len(four):
        return f"Fidelity {next(each for each in four if each.value is None).text()}"
    return f"Fidelity {min(values):.2f} to {max(values):.2f} over the four scores, n = {four[0].n}"


def _call(explanation: Explanation) -> str:
    prediction = explanation.prediction
    adenoma = prediction.diagnosis == nice.Histology.ADENOMA
    score, cut_off = _told_apart(prediction.score, explanation.cut_off)
    side = "above" if adenoma else "at" if score == cut_off else "below"
    return (
        f"The AI calls this polyp {'an adenoma' if adenoma else 'hyperplastic'} with "
        f"{'high' if prediction.high_confidence else 'low'} confidence: its score of {score} is "
        f"{side} the cut-off of {cut_off}."
    )


def _told_apart(first: float, second: float) -> tuple[str, str]:
    """Both with two decimals, or as many more as show the difference."""
    places = next((n for n in range(2, 7) if f"{first:.{n}f}" != f"{second:.{n}f}"), 2)
    return f"{first:.{places}f}", f"{second:.{places}f}"


def _reasons(explanation: Explanation) -> str:
    account = explanation.overall
    sides: dict[str, list[str]] = {}
    for idea in named_ideas(explanation):
        step, look = account.ideas[idea], explanation.look(account.leading(idea))
        reason = f"its {IDEAS[idea].label.lower()} ({step:+.2f}, led by {look})"
        sides.setdefault("adenoma" if step > 0 else "hyperplastic", []).append(reason)
    if not sides:
        return "No visual idea sets its score apart from the average polyp's."
    clauses = (
        f"{' and '.join(reasons)} {'points' if len(reasons) == 1 else 'point'} to {side}"
        for side, reasons in sides.items()
    )
    return f"Compared with a typical polyp, {', while '.join(clauses)}."


def _remainder(explanation: Explanation) -> str:
    account = explanation.overall
    told, left = account.contributions.sum(), account.unexplained
    sentence = (
        f"All the measured features together give {told:+z.2f} and leave {left:+z.2f} unexplained"
    )
    if abs(left) > max(abs(told), _LEAST_SHOWN):
        return f"{sentence}, which is the larger part."
    return f"{sentence}."
