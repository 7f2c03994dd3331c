"""The ROC curve, the reliability plot, and figures with their intervals side by side."""

from collections.abc import Sequence
from dataclasses import dataclass

import plotly.graph_objects as go

from niceai.errors import counted
from niceai.report.figures import theme
from niceai.stats.estimate import Estimate
from niceai.stats.reliability import Bin
from niceai.stats.roc import Curve

_PERCENT = {"range": [-0.02, 1.02], "tickformat": ".0%", "dtick": 0.2, "constrain": "domain"}


@dataclass(frozen=True)
class RocLine:
    name: str
    curve: Curve
    colour: str
    dash: str = "solid"


@dataclass(frozen=True)
class Point:
    name: str
    sensitivity: Estimate
    specificity: Estimate
    colour: str
    symbol: str = "circle"
    minor: bool = False
    """Drawn small, and left out of the legend."""


@dataclass(frozen=True)
class IntervalRow:
    name: str
    estimate: Estimate
    colour: str = theme.NEUTRAL


def roc(lines: Sequence[RocLine], points: Sequence[Point] = ()) -> go.Figure:
    """A point whose sensitivity or specificity is undefined is not drawn."""
    figure = _unit_square("1 − specificity", "Sensitivity")
    for line in lines:
        figure.add_scatter(
            x=1 - line.curve.specificity,
            y=line.curve.sensitivity,
            name=theme.label(line.name),
            mode="lines",
            line={
                "color": line.colour,
                "dash": line.dash,
                "width": 3 if line.colour == theme.AI else 1.3,
            },
            customdata=line.curve.specificity,
            hovertemplate="Sensitivity %{y:.1%}<br>Specificity %{customdata:.1%}",
        )
    for point in points:
        if point.sensitivity.value is None or point.specificity.value is None:
            continue
        figure.add_scatter(
            x=[1 - point.specificity.value],
            y=[point.sensitivity.value],
            name=theme.label(point.name),
            mode="markers",
            showlegend=not point.minor,
            marker={
                "color": point.colour,
                "symbol": point.symbol,
                "size": 8 if point.minor else 13,
                "line": {"color": "white", "width": 1},
            },
            hoverinfo="text",
            hovertext=f"{theme.label(point.name)}<br>Sensitivity {point.sensitivity.text('.1%')}"
            f"<br>Specificity {point.specificity.text('.1%')}",
        )
    return figure


def reliability(bins: Sequence[Bin]) -> go.Figure:
    figure = _unit_square("Predicted probability of adenoma", "Share that were adenomas")
    figure.add_scatter(
        x=[each.predicted for each in bins],
        y=[each.observed.value for each in bins],
        error_y=whiskers([each.observed for each in bins], theme.AI),
        mode="lines+markers",
        marker={"color": theme.AI, "size": 10},
        hoverinfo="text",
        hovertext=[
            f"Predicted {each.predicted:.1%}<br>Observed {each.observed.text('.1%')}"
            f"<br>{_lesions(each.observed)}"
            for each in bins
        ],
    )
    return figure.update_layout(showlegend=False)


def intervals(rows: Sequence[IntervalRow], title: str) -> go.Figure:
    """A forest plot, first row on top, with a line through the first row's value."""
    figure = theme.styled(go.Figure(), height=90 + 30 * len(rows))
    for place, row in enumerate(rows):
        symbol = "circle-open" if row.estimate.low is None else "circle"
        figure.add_scatter(
            x=[row.estimate.value],
            y=[place],
            error_x=whiskers([row.estimate], row.colour),
            mode="markers",
            marker={"color": row.colour, "size": 10, "symbol": symbol},
            hoverinfo="text",
            hovertext=theme.label(f"{row.name}: {row.estimate.text('.2f')}"),
        )
    if rows and rows[0].estimate.value is not None:
        line = {"color": rows[0].colour, "dash": "dot", "width": 1}
        figure.add_vline(rows[0].estimate.value, line=line, opacity=1)
    names = [f"{theme.label(row.name)} ({_lesions(row.estimate)})" for row in rows]
    return figure.update_layout(
        showlegend=False,
        margin_t=10,
        xaxis={"title": f"{title}, with its 95% interval", "tickformat": ".2f"},
        yaxis={
            "tickvals": list(range(len(rows))),
            "ticktext": names,
            "range": [len(rows) - 0.5, -0.5],
            "ticks": "",
        },
    )


def _lesions(estimate: Estimate) -> str:
    """A point without whiskers says so, or it would look like the surest of all."""
    lacking = "undefined" if estimate.value is None else "no interval"
    return counted(estimate.n, "lesion") + (f", {lacking}" if estimate.low is None else "")


def _unit_square(x_title: str, y_title: str) -> go.Figure:
    figure = theme.styled(go.Figure(), height=370)
    figure.add_shape(
        type="line",
        opacity=1,
        x0=0,
        y0=0,
        x1=1,
        y1=1,
        line={"color": theme.NEUTRAL, "dash": "dot", "width": 1},
    )
    return figure.update_layout(
        margin_t=16,
        xaxis={"title": x_title, "constraintoward": "left", **_PERCENT},
        yaxis={"title": y_title, "scaleanchor": "x", **_PERCENT},
        legend={"orientation": "v", "x": 1, "xanchor": "right", "y": 0.03, "font_size": 13},
    )


def whiskers(estimates: Sequence[Estimate], colour: str) -> dict[str, object]:
    def reach(start: float | None, end: float | None) -> float | None:
        return None if start is None or end is None else end - start

    return {
        "array": [reach(each.value, each.high) for each in estimates],
        "arrayminus": [reach(each.low, each.value) for each in estimates],
        "color": colour,
        "thickness": 1.5,
    }
