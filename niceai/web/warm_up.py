"""Load the statistics and figures ahead of the first page that needs them, here and in browsers."""

import gc
import inspect
import json
from functools import cache
from importlib import import_module
from importlib.resources import files

import plotly.graph_objects as go
import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from niceai.report.figures import theme

_MODULES = (
    "niceai.report.figures.evaluation",
    "niceai.report.verdicts.evaluation",
    "niceai.web.agreement",
    "niceai.web.assisted",
    "niceai.web.evaluation",
    "niceai.web.explaining.details",
    "niceai.web.home",
    "niceai.web.meeting.screen",
    "niceai.web.rounds",
)
CHART_SCRIPTS = ("PlotlyChart", "DataFrame")
"""Streamlit fetches these only with the first chart or table, and Plotly's alone is 5 MB."""
# Running them holds up the browser for most of a second, so the page is drawn first.
_FETCH = """export default function () {{
  const folder = document.querySelector("script[type=module][src]").src;
  for (const name of {names}) setTimeout(() => import(new URL(name, folder).href), 500);
}}
"""


def load_in_server() -> None:
    """Call before serving: two threads that import one package can each see it half made."""
    for name in _MODULES:
        import_module(name)
    # Plotly reads its template and its validators on first use.
    theme.styled(go.Figure([go.Scatter(), go.Bar(), go.Heatmap()])).to_json()
    # Streamlit asks for this at its first command, which makes Python look up every module's file.
    inspect.stack()
    # All of this stays for good, so the collector need not look at it again.
    gc.freeze()


def load_in_browser() -> None:
    """For Home, while a user chooses where to go."""
    _fetcher()(key="warm-up")


@cache
def scripts(*stems: str) -> list[str]:
    """Files of Streamlit's static/js, whose names have a hash after the stem."""
    shipped = (file.name for file in files("streamlit").joinpath("static/static/js").iterdir())
    return [name for name in shipped if name.partition(".")[0] in stems]


@cache
def _fetcher() -> ComponentRenderer:
    js = _FETCH.format(names=json.dumps(scripts(*CHART_SCRIPTS)))
    return st.components.v2.component("niceai_warm_up", js=js)
