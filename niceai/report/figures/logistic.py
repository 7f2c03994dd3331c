"""Figures of the logistic-regression study."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.stats import probplot

from niceai.report.figures import theme

_KINDS = {
    "grouped": (theme.AI, "diamond"),
    "published": (theme.AI, "diamond-open"),
    "panel": (theme.CONSENSUS, "square"),
    "reader": (theme.CONSENSUS, "circle-open"),
    "classifier": (theme.NEUTRAL, "circle"),
}
_CLASSES = theme.CLASSES | {"serrated": "#009E73"}


def accuracies(standings: pd.DataFrame) -> go.Figure:
    """One line each, from the columns name, kind, estimate, lower and upper."""
    figure = go.Figure()
    for kind, rows in standings.reset_index(drop=True).groupby("kind"):
        colour, symbol = _KINDS[kind]
        value, low, high = (rows[name].astype(float) for name in ("estimate", "lower", "upper"))
        figure.add_scatter(
            x=value,
            y=rows.index,
            mode="markers",
            marker={"color": colour, "symbol": symbol, "size": 11, "line_width": 2},
            error_x={"array": high - value, "arrayminus": value - low, "color": colour, "width": 0},
            hovertemplate="%{x:.1%}<extra></extra>",
        )
    figure = theme.styled(figure, height=70 + 23 * len(standings))
    _name_rows(figure, standings["name"])
    figure.update_xaxes(title="Accuracy, with its 95 % interval", tickformat=".0%", showgrid=True)
    return figure.update_layout(showlegend=False, margin_t=5)


def confusion(
    counts: Sequence[Sequence[int]], classes: Sequence[str], called: Sequence[str]
) -> go.Figure:
    """Shaded by the share of each true class, so that a rare class's errors show."""
    table, names = np.array(counts), [theme.label(name) for name in classes]
    heatmap = go.Heatmap(
        z=table / np.maximum(table.sum(axis=1, keepdims=True), 1),
        x=[theme.label(name) for name in called],
        y=names,
        text=table,
        texttemplate="%{text}",
        textfont={"size": 20},
        colorscale=[(0, "white"), (1, theme.AI)],
        zmin=0,
        zmax=1,
        showscale=False,
        hovertemplate="%{z:.0%} of %{y} called %{x}<extra></extra>",
    )
    figure = theme.styled(go.Figure(heatmap), height=300)
    return figure.update_xaxes(title="Called").update_yaxes(title="Histology", autorange="reversed")


def weights(features: pd.DataFrame, classes: Sequence[str]) -> go.Figure:
    """From a `Feature` column and a column of weights for each class."""
    figure = go.Figure()
    for number, name in enumerate(classes, 1):
        figure.add_bar(
            x=features[name],
            y=list(range(len(features))),
            orientation="h",
            name=theme.label(name),
            marker_color=_CLASSES.get(name, theme.reader_colour(number)),
            hovertemplate="%{x:.3f}",
        )
    figure = theme.styled(figure, height=110 + 28 * len(features))
    _name_rows(figure, features["Feature"])
    return figure.update_xaxes(title="Log odds of the class for one SD more", zeroline=True)


def quantiles(models: Mapping[str, Sequence[float]]) -> go.Figure:
    """A Q-Q plot of each model's accuracies: normal ones lie along their line."""
    figure = go.Figure()
    styles = ((theme.AI, "circle"), (theme.CONSENSUS, "x-thin-open"))
    for (name, values), (colour, symbol) in zip(models.items(), styles, strict=True):
        (expected, seen), (slope, intercept, _) = probplot(values)
        marker = {"color": colour, "symbol": symbol}
        figure.add_scatter(x=expected, y=seen, mode="markers", name=name, marker=marker)
        figure.add_scatter(
            x=expected,
            y=intercept + slope * expected,
            mode="lines",
            line={"color": colour, "width": 1},
            showlegend=False,
            hoverinfo="skip",
        )
    figure = theme.styled(figure).update_xaxes(title="Normal quantile")
    return figure.update_yaxes(title="Accuracy in one reshuffle", tickformat=".0%")


def _name_rows(figure: go.Figure, names: pd.Series) -> None:
    """Rows are placed by number, since two of them may have one name."""
    figure.update_yaxes(
        tickvals=list(range(len(names))),
        ticktext=[theme.label(name) for name in names],
        range=[len(names) - 0.5, -0.5],
    )
