"""A plain name, one sentence and a visual idea for every interpretable feature.

The radiomics sentences, in vocabulary.csv, follow pyradiomics' formulas and not its prose, which
has grey-level non-uniformity the wrong way round and calls autocorrelation a measure of fineness.
"""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files

from niceai.model.features import DETAIL_SCALES

GLOSSARY = (
    "A shade is a band of 25 of the 256 grey levels. A streak is an unbroken line of pixels of "
    "one shade, and a patch is a connected area of one shade. Pixels are those of the polyp's "
    "150 × 150 crop."
)


@dataclass(frozen=True)
class Idea:
    """Something that the eye can see, and that many near-duplicate features measure."""

    label: str
    meaning: str


IDEAS = {
    "pattern": Idea("Surface pattern", "Light and dark dots, lines and ridges, such as pits."),
    "vessels": Idea(
        "Vessel-like pattern", "Lines and spots that differ in redness, as vessels do."
    ),
    "coarseness": Idea("Texture coarseness", "Whether the shade changes quickly or slowly."),
    "contrast": Idea("Contrast", "How far apart the lighter and the darker parts are."),
    "uniformity": Idea("Uniformity", "Whether the surface has a few shades or many."),
    "brightness": Idea("Brightness", "How light the surface is, and its dark and bright spots."),
    "colour": Idea("Colour", "The polyp's colour, on its own and against the mucosa around it."),
}


@dataclass(frozen=True)
class Term:
    name: str
    idea: str
    """A key of IDEAS."""
    label: str
    low: str
    """What a low value looks like, in a word or two."""
    high: str
    sentence: str


def _radiomics() -> Iterator[Term]:
    table = files("niceai.model").joinpath("vocabulary.csv").read_text(encoding="utf-8")
    return (Term(**row) for row in csv.DictReader(table.splitlines()))


def _colour() -> Iterator[Term]:
    for channel, noun, quantity, low, high in (
        ("red", "red", "red light", "little red", "much red"),
        ("green", "green", "green light", "little green", "much green"),
        ("blue", "blue", "blue light", "little blue", "much blue"),
        ("hue", "hue", "hue (an angle: 0° is red and 60° is yellow)", "to purple", "to yellow"),
        ("saturation", "colour depth", "saturation (0 is grey)", "washed out", "deep"),
        ("value", "colour brightness", "strongest of red, green and blue", "dark", "bright"),
    ):
        for moment, label, ends, sentence in (
            ("mean", f"Average {noun}", (low, high), f"The average of each pixel's {quantity}."),
            (
                "spread",
                f"Unevenness of {noun}",
                ("even", "uneven"),
                f"How much the {quantity} varies from pixel to pixel.",
            ),
            (
                "skewness",
                f"Outlying spots of {noun}",
                (f"spots: {low}", f"spots: {high}"),
                f"Whether the pixels that stand out in their {quantity} lie above the rest "
                "(positive) or below (negative).",
            ),
        ):
            yield Term(f"colour_{channel}_{moment}", "colour", label, *ends, sentence)
    yield Term(
        "colour_background_cosine",
        "colour",
        "Same tint as the mucosa",
        "different tint",
        "same tint",
        "How closely the polyp's mix of red, green and blue matches that of the mucosa around "
        "it, however bright either is; 1 is the same mix.",
    )
    yield Term(
        "colour_background_distance",
        "colour",
        "Colour difference from the mucosa",
        "blends in",
        "stands out",
        "How far the polyp's average colour lies from that of the mucosa around it, whether it "
        "is browner, paler or darker.",
    )


def _detail() -> Iterator[Term]:
    sizes = dict(zip(DETAIL_SCALES, ("Finest", "Fine", "Medium", "Broad"), strict=True))
    for channel, idea, noun, quantity, lower, higher in (
        ("green", "pattern", "light and dark", "green light", "dark", "pale"),
        ("redgreen", "vessels", "red", "redness (red minus green)", "pale", "red"),
    ):
        for scale, size in sizes.items():
            # A Laplacian of Gaussian answers most to a line 2 sigma wide, or a spot 2.8 across.
            marks = f"lines and spots about {2 * scale} to {3 * scale} pixels across"
            yield Term(
                f"detail_{channel}_{scale}px_strength",
                idea,
                f"{size} {noun} pattern",
                "faint",
                "strong",
                f"How strongly {marks} stand out from their surroundings in {quantity}.",
            )
            yield Term(
                f"detail_{channel}_{scale}px_centre",
                idea,
                f"{size} {noun} pattern at the centre",
                "faint",
                "strong",
                f"How strongly {marks} typically stand out in {quantity} in the middle of the "
                "box, away from its edges.",
            )
            yield Term(
                f"detail_{channel}_{scale}px_skewness",
                idea,
                f"{size} marks, {higher} against {lower}",
                f"{lower} marks",
                f"{higher} marks",
                f"Whether the boldest {marks} have more {quantity} than their surroundings "
                "(positive) or less (negative).",
            )


TERMS = {term.name: term for term in (*_radiomics(), *_colour(), *_detail())}
