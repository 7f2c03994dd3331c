"""How a cross-validated AUROC grows with the number of training lesions."""

import plotly.graph_objects as go

from niceai.analysis.cross_validation import CrossValidation
from niceai.report.figures import theme
from niceai.report.figures.curves import whiskers


def learning_curve(result: CrossValidation) -> go.Figure:
    areas = [point.auroc for point in result.curve]
    figure = go.Figure(
        go.Scatter(
            x=[point.lesions for point in result.curve],
            y=[area.value for area in areas],
            error_y=whiskers(areas, theme.AI),
            mode="lines+markers",
            line_color=theme.AI,
            hovertemplate="%{x:.0f} lesions: %{y:.3f}<extra></extra>",
        )
    )
    figure.update_layout(
        xaxis_title="Training lesions",
        xaxis_rangemode="tozero",
        yaxis_title="Held-out AUROC, with its 95% interval",
    )
    return theme.styled(figure, height=320)
