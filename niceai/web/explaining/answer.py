"""The first screenful: the polyp, who called it what, and why."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from niceai.report.explanation import panels, pictures
from niceai.report.explanation.sentences import notices, sentences
from niceai.report.figures import explanation as figures
from niceai.report.figures.overlays import Layer
from niceai.study.explaining.case import Explained, Picture, Readings
from niceai.web.explaining.clip_view import offer_clip
from niceai.web.text import plain

_LINE_LENGTH = 150
"""About how many letters a line across the page holds."""
_SENTENCE_LINES = 5


def show_title(title: str) -> None:
    """It gives up its room to an answer, which needs the whole first screenful."""
    _use_styles()
    st.container(key="why-heading").title(title)


def show_answer(
    shown: Explained,
    *,
    reasons: bool = True,
    readings: Readings | None = None,
    cards: Sequence[figures.AnswerCard] = (),
    remarks: Sequence[str] = (),
    clip: Mapping[str, Any] | None = None,
) -> None:
    """The AI's call and, with `reasons`, its explanation. Nothing else shows unless it is given.

    Without `reasons` no map and no score reaches the browser. `clip` is where a scored clip plays
    from, as `web.clips` gives it.
    """
    explanation = shown.explanation
    remarks = [*notices(shown), *remarks]
    _use_styles()
    st.html(figures.cards(cards or [panels.ai_card(shown)], remarks))
    left, right = (column.container(gap="xsmall") for column in st.columns([11, 10], gap="medium"))
    with left:
        plays = clip is not None and offer_clip(shown, clip, lines=_lines(remarks))
        if not plays:
            _show_image(shown, remarks, layers=reasons, more_lines=2 if clip else 0)
        if reasons and not plays and (said := sentences(explanation)):
            st.html(figures.words(said))
    if reasons:
        for figure in (panels.score_axes(explanation, readings), panels.waterfall(explanation)):
            if figure:
                right.html(figure)


def _show_image(
    shown: Explained, remarks: Sequence[str] = (), *, layers: bool, more_lines: int = 0
) -> None:
    if shown.picture is None:
        st.info(plain(shown.no_picture), icon=":material/hide_image:")
    else:
        drawn = pictures.layers(shown.explanation) if layers else ()
        lines = _lines(remarks) + more_lines
        show_picture(shown.picture, drawn, lines=lines + (_SENTENCE_LINES if drawn else 0))


def show_picture(picture: Picture, layers: Sequence[Layer] = (), *, lines: int = 0) -> None:
    """One to a page."""
    _use_styles()
    with st.container(key="why-picture", gap="xsmall"):
        st.html(figures.viewer(picture, layers, lines=lines))
        st.html(figures.switches(layers))


def _lines(remarks: Sequence[str]) -> int:
    return math.ceil(len(" ".join(remarks)) / _LINE_LENGTH)


def _use_styles() -> None:
    st.html(f"<style>{figures.stylesheet()}</style>")
