"""Pictures of agreement."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from niceai.nice import GRADES, LABELS
from niceai.report.figures.theme import CONSENSUS, NEUTRAL, label, reader_colour, styled
from niceai.stats.agreement import MEASURES, CategoryAgreement
from niceai.stats.estimate import Estimate, number

_SHADES = ["#F4F7F8", "#1F5F6B"]
_CLEAR = "rgba(0, 0, 0, 0)"
_SYMBOLS = ("circle", "square", "triangle-up", "cross", "x", "triangle-down")


def pairwise_heatmap(
    result: CategoryAgreement, pairs: Sequence[tuple[str, str]], measure: str = "spearman"
) -> go.Figure:
    """These pairs of readers by categories. A point's `y` and `x` are their positions."""
    spec = MEASURES[measure].spec.replace(".3", ".2").replace(".1", ".0")
    cells = [[found.pairs[pair][measure] for found in result.categories.values()] for pair in pairs]
    figure = _grid(
        [[cell.value for cell in row] for row in cells],
        [[_short(cell, spec) for cell in row] for row in cells],
        [[_long(cell, MEASURES[measure].spec) for cell in row] for row in cells],
        [LABELS[category].replace(", ", "<br>") for category in result.categories],
        ["<br>".join(map(label, pair)) for pair in pairs],
        top=1,
    )
    figure.update_xaxes(side="top")
    return styled(figure, height=76 + 48 * len(cells))


def cross_table(ratings: pd.DataFrame, first: str, second: str) -> go.Figure:
    """The 5 × 5 table of a pair. A point's `y` and `x` are their grades less one."""
    grades = list(GRADES)
    table = pd.crosstab(ratings[first], ratings[second]).reindex(grades, fill_value=0)
    counts = table.reindex(columns=grades, fill_value=0).to_numpy().tolist()
    names = [str(grade) for grade in grades]
    figure = _grid(
        counts,
        [[str(count or "") for count in row] for row in counts],
        [[f"{count} cases" for count in row] for row in counts],
        names,
        names,
        top=max(1, *map(max, counts)),
    )
    figure.update_layout(xaxis_title=label(second), yaxis_title=label(first))
    return styled(figure, height=340)


def mark(grid: go.Figure, row: int, column: int) -> None:
    """Outline one cell of `pairwise_heatmap` or `cross_table`."""
    corners = {"x0": column - 0.5, "x1": column + 0.5, "y0": row - 0.5, "y1": row + 0.5}
    grid.add_shape(
        type="rect", line={"color": "black", "width": 3}, fillcolor=_CLEAR, opacity=1, **corners
    )


def distributions(ratings: Mapping[str, pd.DataFrame], readers: Mapping[str, int]) -> go.Figure:
    """How often each reader gave each grade, Type 1 above Type 2."""
    categories = sorted(ratings, key=lambda category: category[-1])
    titles = [LABELS[category] for category in categories]
    figure = make_subplots(2, 3, subplot_titles=titles, shared_yaxes="all", vertical_spacing=0.18)
    for (place, category), (reader, own) in product(enumerate(categories), readers.items()):
        counts = ratings[category][reader].value_counts().reindex(list(GRADES), fill_value=0)
        bars = go.Bar(
            x=list(GRADES),
            y=counts / max(1, counts.sum()),
            customdata=counts,
            hovertemplate=f"Grade %{{x}}: %{{customdata}} of {counts.sum()} (%{{y:.0%}})",
            name=f"{label(reader)} (n = {counts.sum()})",
            marker_color=reader_colour(own),
            legendgroup=str(own),
            showlegend=place == 0,
        )
        figure.add_trace(bars, row=place // 3 + 1, col=place % 3 + 1)
    figure.update_xaxes(dtick=1).update_yaxes(tickformat=".0%")
    return styled(figure, height=430).update_layout(legend_y=1.08, margin_t=70)


def forest(result: CategoryAgreement, measure: str = "spearman") -> go.Figure:
    """Each category's mean over the pairs with its interval, and every pair below it."""
    spec = MEASURES[measure].spec
    means = [found.means[measure].estimate for found in result.categories.values()]
    figure = go.Figure()
    by_pair = {
        " and ".join(map(label, pair)): {
            row + 0.18 + 0.45 * place / len(result.pairs): found.pairs[pair][measure]
            for row, found in enumerate(result.categories.values())
        }
        for place, pair in enumerate(result.pairs)
    }
    marker = {"color": NEUTRAL, "size": 7}
    if len(by_pair) > len(_SYMBOLS):
        # No legend could tell so many apart, and one trace draws far faster than hundreds.
        figure.add_trace(_intervals(by_pair, spec, marker))
    else:
        for (name, marks), symbol in zip(by_pair.items(), _SYMBOLS, strict=False):
            figure.add_trace(_intervals({name: marks}, spec, marker | {"symbol": symbol}))
    overall = dict(enumerate([*means, result.means[measure].estimate]))
    marker = {"color": CONSENSUS, "size": 13, "symbol": "diamond"}
    figure.add_trace(_intervals({"Mean": overall}, spec, marker))
    rows = [*(LABELS[category] for category in result.categories), "<b>Overall</b>"]
    figure.update_yaxes(
        tickvals=list(range(len(rows))), ticktext=rows, range=[len(rows) - 0.4, -0.5]
    )
    figure.update_xaxes(
        title=f"{MEASURES[measure].label}, with its 95% interval",
        tickformat=".0%" if spec.endswith("%") else None,
        showgrid=True,
    )
    return styled(figure, height=400)


def drift(course: pd.DataFrame, readers: Mapping[str, int], column: str, title: str) -> go.Figure:
    """A running mean of `column` over each reader's `order` of reading."""
    figure = go.Figure()
    for reader, own in course.groupby("reader"):
        window = max(5, len(own) // 8)
        running = own[column].rolling(window, center=True, min_periods=window // 2).mean()
        colour = reader_colour(readers[reader])
        name = f"{label(reader)} (mean of {window})"
        figure.add_scatter(x=own["order"], y=running, mode="lines", line_color=colour, name=name)
    figure.add_hline(0, line_color=NEUTRAL, line_width=1, opacity=1)
    figure.update_layout(xaxis_title="Cases read", yaxis_title=title, showlegend=True)
    return styled(figure, height=320)


def _short(estimate: Estimate, spec: str) -> str:
    return "undefined" if estimate.value is None else number(estimate.value, spec)


def _long(estimate: Estimate, spec: str) -> str:
    return f"{label(estimate.text(spec))}, n = {estimate.n}"


def _intervals(
    series: Mapping[str, Mapping[Any, Estimate]], spec: str, marker: Mapping[str, object]
) -> go.Scatter:
    """One trace. `series` holds, under each name, its estimates by their place on the y axis."""
    marks = [(name, y, e) for name, own in series.items() for y, e in own.items()]
    ends = pd.DataFrame([(e.value, e.low, e.high) for _, _, e in marks], dtype=float)
    return go.Scatter(
        x=ends[0],
        y=np.array([y for _, y, _ in marks]),
        error_x={"array": ends[2] - ends[0], "arrayminus": ends[0] - ends[1], "width": 0},
        mode="markers",
        marker=marker,
        name=next(iter(series)),
        showlegend=None if len(series) == 1 else False,
        hovertext=np.array([f"{name}: {_long(e, spec)}" for name, _, e in marks]),
        hoverinfo="text",
    )


def _grid(
    values: Sequence[Sequence[float | None]],
    texts: Sequence[Sequence[str]],
    hovers: Sequence[Sequence[str]],
    columns: Sequence[str],
    rows: Sequence[str],
    *,
    top: float,
) -> go.Figure:
    # Plotly checks a list one item at a time, and an array as a whole.
    z = np.array(values, dtype=float).reshape(len(rows), len(columns))
    y, x = np.indices(z.shape).reshape(2, -1)
    shades = go.Heatmap(z=z, zmin=0, zmax=top, colorscale=_SHADES, showscale=False, xgap=2, ygap=2)
    # A heatmap's cells cannot be selected, so each has an unseen marker that can.
    targets = go.Scatter(
        x=x,
        y=y,
        mode="markers+text",
        marker={"size": 44, "symbol": "square", "opacity": 0},
        text=np.ravel(texts),
        textfont={"size": 17, "color": np.where(z.ravel() > 0.6 * top, "white", "black")},
        hovertext=np.ravel(hovers),
        hoverinfo="text",
    )
    figure = go.Figure([shades.update(hoverinfo="skip"), targets])
    plain = {
        "fixedrange": True,
        "showline": False,
        "showgrid": False,
        "zeroline": False,
        "ticks": "",
    }
    figure.update_xaxes(
        plain,
        tickvals=list(range(len(columns))),
        ticktext=columns,
        range=[-0.5, len(columns) - 0.5],
    )
    figure.update_yaxes(
        plain, tickvals=list(range(len(rows))), ticktext=rows, range=[len(rows) - 0.5, -0.5]
    )
    return figure.update_layout(showlegend=False, hoverdistance=60)
