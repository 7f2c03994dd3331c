"""Plots that set the AI beside the readers, and one polyp among the others."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from niceai.nice import GRADES, Histology
from niceai.report.figures import theme
from niceai.stats.bland_altman import BlandAltman

_JITTER = 0.03
"""Of the axis, either way. Grades are whole numbers, so their points would hide each other."""


@dataclass(frozen=True)
class Pairs:
    """The AI's scores and one reader's grades, in one category."""

    cases: pd.DataFrame
    """alias, case_id, side (adenoma, hyperplastic or missing), ai and reader."""
    reader: str


def scatter(pairs: Pairs) -> go.Figure:
    """Each point carries its case's alias as its first custom datum."""
    cases, low, high = pairs.cases, min(GRADES), max(GRADES)
    shift = np.random.default_rng(0).uniform(-_JITTER, _JITTER, len(cases)) * (high - low)
    figure = go.Figure(list(_points(cases.assign(x=cases["reader"] + shift, y=cases["ai"]))))
    figure.add_shape(type="line", x0=low, y0=low, x1=high, y1=high, opacity=1, line=_line("dot"))
    return _crowded(figure).update_layout(
        xaxis_title=f"{theme.label(pairs.reader)} (spread a little sideways)", yaxis_title="AI"
    )


def bland_altman(pairs: Pairs, limits: BlandAltman) -> go.Figure:
    ai, reader = pairs.cases["ai"], pairs.cases["reader"]
    figure = go.Figure(list(_points(pairs.cases.assign(x=(ai + reader) / 2, y=ai - reader))))
    for line, dash in ((limits.bias, "solid"), (limits.lower, "dash"), (limits.upper, "dash")):
        if line.value is not None:
            ends = {"xref": "paper", "x0": 0, "x1": 1, "y0": line.value, "y1": line.value}
            figure.add_shape(type="line", opacity=1, line=_line(dash), **ends)
    return _crowded(figure).update_layout(
        xaxis_title="Mean of the two", yaxis_title=f"AI − {theme.label(pairs.reader)}"
    )


def distribution(by_class: Mapping[str, pd.Series], value: float, axis: str) -> go.Figure:
    """One feature among the polyps of each class, with a line at this polyp's value."""
    figure = go.Figure(
        [
            go.Box(
                x=values,
                name=f"{name.capitalize()}<br>n = {len(values)}",
                marker={"color": theme.CLASSES[name], "size": 5, "opacity": 0.55},
                boxpoints="all",
                pointpos=0,
                jitter=0.8,
                fillcolor="rgba(0, 0, 0, 0)",
                hoverinfo="x",
            )
            for name, values in by_class.items()
        ]
    )
    ends = {"yref": "paper", "x0": value, "x1": value, "y0": 0, "y1": 1}
    figure.add_shape(type="line", opacity=1, line={"color": theme.AI, "width": 3}, **ends)
    figure.add_annotation(
        x=value, y=1, yref="paper", yanchor="bottom", text="<b>This polyp</b>", showarrow=False
    )
    return theme.styled(figure, height=250).update_layout(showlegend=False, xaxis_title=axis)


def _points(cases: pd.DataFrame) -> Iterator[go.Scatter]:
    for side, rows in cases.groupby(cases["side"].fillna("other")):
        yield go.Scatter(
            x=rows["x"],
            y=rows["y"],
            name=side.capitalize(),
            mode="markers",
            marker={
                "color": theme.CLASSES.get(side, theme.NEUTRAL),
                "symbol": "diamond" if side == Histology.ADENOMA else "circle",
                "size": 8,
                "opacity": 0.7,
            },
            # Plotly checks and copies a list item by item, and an array at once.
            customdata=rows[["alias", "ai", "reader"]].to_numpy(),
            text=rows["case_id"].map(theme.label).to_numpy(),
            hovertemplate="%{text}<br>AI %{customdata[1]:.2f}, graded %{customdata[2]:.2f}",
        )


def _crowded(figure: go.Figure) -> go.Figure:
    """Each margin that Plotly fits for itself has it draw thousands of points again."""
    return theme.styled(figure, height=420).update_layout(
        margin={"l": 64, "b": 56, "autoexpand": False},
        xaxis_automargin=False,
        yaxis_automargin=False,
    )


def _line(dash: str) -> dict[str, object]:
    return {"color": theme.NEUTRAL, "width": 1.5, "dash": dash}
