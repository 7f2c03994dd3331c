"""Results on a page: the verdict, a headline figure, and a table with its title and notes."""

from collections.abc import Iterable

import streamlit as st

from niceai.errors import counted
from niceai.report.table import NO_BREAK, ResultTable
from niceai.stats.estimate import Estimate, number
from niceai.web.text import plain
from niceai.web.widgets import table

_WRAPPED_ROWS = 40


def show_verdict(sentences: Iterable[str]) -> None:
    """The paragraph that a results page opens with."""
    st.markdown(plain(" ".join(sentences)))


def show_figure(
    title: str,
    estimate: Estimate,
    spec: str = ".3f",
    *,
    unit: str = "lesion",
    sd: float | None = None,
    caveat: str = "",
    meaning: str | None = None,
    beside: str = "",
) -> None:
    """A large number with its interval, and its n in `unit`s. `beside` is a second line."""
    with st.container(gap=None):
        if estimate.value is None:
            st.metric(title, "undefined", help=meaning)
            st.caption(plain(estimate.reason))
            return
        spread = "" if sd is None else f" ± {sd:{spec}}"
        st.metric(title, number(estimate.value, spec) + spread, help=meaning)
        parts = (f"95%: {estimate.interval(spec)}", counted(estimate.n, unit), caveat)
        st.caption(plain("\n".join(filter(None, (" · ".join(filter(None, parts)), beside)))))


def show_result(result: ResultTable, *, titled: bool = True) -> None:
    if titled:
        st.markdown(f"**{plain(result.title)}**")
    if not result.cells.empty:
        wrap = len(result.cells) <= _WRAPPED_ROWS
        table(result.words(NO_BREAK), result.key, wrap=wrap, download=result.with_numbers())
    if result.notes:
        st.caption(plain("\n".join(result.notes)))
