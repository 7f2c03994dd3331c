"""What the AI's NICE scores come to beside the readers' grades."""

from niceai.errors import counted
from niceai.study.explaining.overview import Overview

FEWEST_LESIONS = 30
"""On fewer, a correlation of 0.7 has a 95 % interval that is about 0.4 wide or more."""


def verdict(overview: Overview) -> list[str]:
    lesions = counted(len(overview.groups), "lesion")
    with_ai, among_readers = (mean.estimate.value for mean in overview.headline())
    if with_ai is None:
        return [
            f"The AI's NICE scores cannot be correlated with the grades of these {lesions}.",
            "That takes several lesions, and grades that differ between them.",
        ]
    from_ai, between = overview.gaps()
    ranked = f"On {lesions}, the AI's NICE scores follow a reader's grades with a correlation of "
    sentences = [
        f"{ranked}{with_ai:.2f}"
        + (
            "."
            if among_readers is None
            else f", and readers follow each other with {among_readers:.2f}."
        ),
        f"On the scale of 1 to 5, the AI is on average {from_ai:.1f} of a grade from a reader"
        + ("." if between is None else f", and two readers are {between:.1f} apart."),
    ]
    if overview.fitted_on:
        sentences.append(
            f"The model was fitted on {overview.fitted_on:,} of these lesions, which flatters it: "
            "judge it on a test dataset."
        )
    elif len(overview.groups) < FEWEST_LESIONS:
        sentences.append("The lesions are too few to say how closely it follows the readers.")
    return sentences
