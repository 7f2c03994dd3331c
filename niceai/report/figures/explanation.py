"""The parts of an explanation, as HTML that needs no script.

The page and the printed sheet share them. Overlays fade and bars open by CSS alone, with no trip
to the server. Everything printed in them is escaped.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from markupsafe import Markup

from niceai import nice
from niceai.report.figures import document, theme
from niceai.report.figures.overlays import Layer
from niceai.stats.waterfall import Waterfall
from niceai.study.explaining.case import Picture

_AXIS = (0.5, 5.5)
_CLOSE_UP = 1.35
"""The close-up shows this many times the box, so that the mucosa around it can be compared."""
_LEAST_CLOSE_UP = 0.22
"""Of the image. Any nearer, and a small polyp is only blur."""


@dataclass(frozen=True)
class AnswerCard:
    """One party's answer: the AI's, the readers' or the pathologist's."""

    title: str
    answer: str
    detail: str = ""
    side: str | None = None
    """The class whose colour it takes."""

    @property
    def colour(self) -> str:
        return theme.CLASSES.get(self.side or "", theme.NEUTRAL)


@dataclass(frozen=True)
class Grader:
    name: str
    colour: str
    grades: Mapping[str, float]
    """A category that was not graded is absent."""


@dataclass(frozen=True)
class Thumbnail:
    jpeg: bytes
    title: str
    detail: str
    outline: str = ""
    """A colour."""


@cache
def stylesheet() -> Markup:
    return _fragment("style.css", theme=theme, layers=("places", "map", "mask"))


def cards(answers: Sequence[AnswerCard], notices: Sequence[str] = ()) -> Markup:
    return _fragment("cards.html", cards=answers, notices=notices)


def words(sentences: Sequence[str]) -> Markup:
    return _fragment("words.html", sentences=sentences)


def viewer(
    picture: Picture, layers: Sequence[Layer], *, showing: str = "", lines: int = 0
) -> Markup:
    """A close-up with its layers hidden, but for `showing`. `switches` fades them in and out.

    It fills the window's height, less room for this many `lines` of text.
    """
    least = _LEAST_CLOSE_UP * min(picture.size)
    sides = zip((picture.box.width, picture.box.height), picture.size, strict=True)
    near = [min(max(_CLOSE_UP * side, least), whole) for side, whole in sides]
    return _fragment(
        "viewer.html", picture=picture, layers=layers, showing=showing, near=near, lines=lines
    )


def stills(picture: Picture, layers: Sequence[Layer]) -> list[Markup]:
    """For paper, where nothing fades: a close-up for each layer."""
    return [viewer(picture, [layer], showing=layer.key) for layer in layers] or [
        viewer(picture, ())
    ]


def switches(layers: Sequence[Layer]) -> Markup:
    """The same text for every answered case, so a browser keeps the choice from case to case."""
    return _fragment("switches.html", layers=layers)


def score_axes(
    scores: Mapping[str, float],
    uncertainty: Mapping[str, float],
    readers: Sequence[Grader] = (),
    reference: Grader | None = None,
) -> Markup:
    """The AI, each reader and the reference on one 1-5 axis per category. Any may be empty."""
    low, high = _AXIS

    def at(grade: float) -> str:
        return f"{100 * (min(max(grade, low), high) - low) / (high - low):.2f}%"

    graded = [set(scores), *(set(grader.grades) for grader in (*readers, reference) if grader)]
    agreed = reference.grades if reference else {}
    return _fragment(
        "axes.html",
        close={c: abs(scores[c] - agreed[c]) <= 1 for c in scores if c in agreed},
        categories=[c for c in nice.CATEGORIES if any(c in each for each in graded)],
        scores=scores,
        uncertainty=uncertainty,
        readers=readers,
        reference=reference,
        at=at,
        nice=nice,
    )


def waterfall(
    steps: Waterfall,
    *,
    title: str,
    note: str,
    category: str | None = None,
    cut_off: float | None = None,
) -> Markup:
    """A step towards Type 2 has that type's colour, and so for Type 1."""
    levels = steps.levels
    marks = levels if cut_off is None else [*levels, cut_off]
    # A least span keeps steps that are next to nothing from filling the chart.
    span = max(max(marks) - min(marks), 1.0 if category else 0.2) * 1.06
    low = (max(marks) + min(marks) - span) / 2
    rising = theme.category_colour(category) if category else theme.TYPE2
    return _fragment(
        "waterfall.html",
        steps=steps,
        levels=levels,
        title=title,
        note=note,
        cut_off=cut_off,
        rising=rising,
        falling=theme.TYPE1 if rising == theme.TYPE2 else theme.TYPE2,
        at=lambda level: f"{100 * (level - low) / span:.2f}%",
        wide=lambda value: f"{100 * abs(value) / span:.2f}%",
    )


def in_place_of_waterfall(title: str, note: str) -> Markup:
    return _fragment("unexplained.html", title=title, note=note)


def gallery(title: str, thumbnails: Sequence[Thumbnail], *, columns: int) -> Markup:
    return _fragment("gallery.html", title=title, thumbnails=thumbnails, columns=columns)


def _fragment(name: str, **context: object) -> Markup:
    return Markup(document.render(f"explanation/{name}", **context))
