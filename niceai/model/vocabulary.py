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
    # One idea, not "pits" and "vessels": in narrow-band light vessels show most in green, and
    # white pits on brown most in redness, so neither channel belongs to one structure.
    "detail": Idea(
        "Surface detail",
        "Lines and spots that stand out: pits and vessels, but also glare. A small or blurred "
        "polyp shows less.",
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
    """What a polyp with a low value has, compared with a typical one: `a coarser texture`."""
    high: str
    sentence: str


def _radiomics() -> Iterator[Term]:
    table = files("niceai.model").joinpath("vocabulary.csv").read_text(encoding="utf-8")
    return (Term(**row) for row in csv.DictReader(table.splitlines()))


def _colour() -> Iterator[Term]:
    for channel, noun, quantity, low, high in (
        ("red", "red", "red light", "less red", "more red"),
        ("green", "green", "green light", "less green", "more green"),
        ("blue", "blue", "blue light", "less blue", "more blue"),
        ("hue", "hue", "hue (0° is red, 60° is yellow)", "a purpler hue", "a yellower hue"),
        (
            "saturation",
            "saturation",
            "saturation (0 is grey)",
            "a greyer colour",
            "a deeper colour",
        ),
        (
            "value",
            "lightness",
            "strongest of red, green and blue",
            "a darker colour",
            "a lighter colour",
        ),
    ):
        for moment, label, ends, sentence in (
            ("mean", f"Average {noun}", (low, high), f"The average of each pixel's {quantity}."),
            (
                "spread",
                f"Unevenness of {noun}",
                (f"more even {noun}", f"less even {noun}"),
                f"How much the {quantity} varies from pixel to pixel.",
            ),
            (
                "skewness",
                f"Outlying spots of {noun}",
                (f"spots with {low}", f"spots with {high}"),
                f"Whether the pixels that stand out in their {quantity} lie above the rest "
                "(positive) or below (negative).",
            ),
        ):
            yield Term(f"colour_{channel}_{moment}", "colour", label, *ends, sentence)
    yield Term(
        "colour_background_cosine",
        "colour",
        "Same tint as the mucosa",
        "a tint less like the mucosa's",
        "a tint more like the mucosa's",
        "How closely the polyp's mix of red, green and blue matches that of the mucosa around "
        "it, however bright either is; 1 is the same mix.",
    )
    yield Term(
        "colour_background_distance",
        "colour",
        "Colour difference from the mucosa",
        "a colour closer to the mucosa's",
        "a colour farther from the mucosa's",
        "How far the polyp's average colour lies from that of the mucosa around it, whether it "
        "is browner, paler or darker.",
    )


def _detail() -> Iterator[Term]:
    sizes = dict(zip(DETAIL_SCALES, ("pinpoint", "fine", "medium", "broad"), strict=True))
    for channel, noun, quantity, lower, higher in (
        ("green", "light and dark", "green light", "dark", "pale"),
        ("redgreen", "red", "redness (red minus green)", "pale", "red"),
    ):
        for scale, size in sizes.items():
            name, detail = f"detail_{channel}_{scale}px", f"{size} {noun} detail"
            # A Laplacian of Gaussian answers most to a line 2 sigma wide, or a spot 2.8 across.
            marks = f"lines and spots about {2 * scale} to {3 * scale} pixels across"
            for measure, place, where in (
                ("strength", "", "on average over the box"),
                ("centre", " at the centre", "at a typical place in the middle of the box"),
            ):
                yield Term(
                    f"{name}_{measure}",
                    "detail",
                    f"{detail.capitalize()}{place}",
                    f"weaker {detail}{place}",
                    f"stronger {detail}{place}",
                    f"How strongly {marks} stand out in {quantity}, {where}, on a log scale.",
                )
            yield Term(
                f"{name}_skewness",
                "detail",
                f"{size.capitalize()} marks, {higher} against {lower}",
                f"{size} marks that are more often {lower}",
                f"{size} marks that are more often {higher}",
                f"Whether the boldest {marks} have more {quantity} than their surroundings "
                "(positive) or less (negative).",
            )


TERMS = {term.name: term for term in (*_radiomics(), *_colour(), *_detail())}
