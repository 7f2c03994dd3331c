"""One colour per reader, one for the AI and one per NICE type, safe for colour-blind eyes."""

from html import escape

import plotly.graph_objects as go

# From the palettes of Okabe and Ito, and of Paul Tol.
_READERS = ("#56B4E9", "#E69F00", "#009E73", "#CC79A7", "#999933", "#44AA99", "#882255", "#AA8866")
AI = "#7B4FD6"
CONSENSUS = "#333333"
TYPE1 = "#0072B2"
TYPE2 = "#D55E00"
CLASSES = {"hyperplastic": TYPE1, "adenoma": TYPE2}
NEUTRAL = "#8A8F98"
IMAGE_GROUND = "#16181C"


def reader_colour(number: int) -> str:
    """The colour for a reader's number, which counts from 1."""
    return _READERS[(number - 1) % len(_READERS)]


def category_colour(category: str) -> str:
    return TYPE1 if category.endswith("1") else TYPE2


def label(text: object) -> str:
    """Users' text for a figure, where Plotly would otherwise read tags and templates."""
    return escape(str(text), quote=False).replace("%{", "%&#123;")


def styled(figure: go.Figure, *, height: int = 360) -> go.Figure:
    """The look that every figure shares, on a page and in a report."""
    return figure.update_layout(
        template="simple_white",
        height=height,
        font={"family": "Source Sans, Helvetica, Arial, sans-serif", "size": 14},
        margin={"l": 10, "r": 10, "t": 36, "b": 10},
        legend={"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        xaxis_automargin=True,
        yaxis_automargin=True,
    )
