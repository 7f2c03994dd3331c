"""Drawing boxes on an image with streamlit-drawable-canvas, for work done at leisure.

The canvas reports a box some 200 ms after it is drawn. Show the box that came back, and enable
the button that saves it only then.
"""

import hashlib
import io

import streamlit as st
from PIL import Image, ImageOps
from streamlit.delta_generator import DeltaGenerator

from niceai.box import Box
from niceai.report.figures.theme import IMAGE_GROUND
from niceai.web.outlines import OUTLINE

_STROKE = 2
_STRAY = 2 * _STROKE
"""The size that the canvas gives a click, in screen pixels."""
_MARGIN = 14
"""A drag stops where it leaves the canvas, so reaching the image's edge takes room around it."""
_STEP = 4
"""In percent, between the sizes that a canvas shrinks to."""
_CLEAR = "rgba(0, 0, 0, 0)"


def draw_boxes(
    image: Image.Image,
    *,
    key: str,
    max_width: int = 720,
    max_height: int = 540,
    fill: str = _CLEAR,
) -> list[Box]:
    """Show `image` on a canvas; return the boxes on it, oldest first, in its own pixels.

    Boxes are cut to the image. Another image or another `key` starts a fresh canvas.
    """
    # It registers its component on import, which only works while Streamlit is running.
    from streamlit_drawable_canvas import st_canvas

    zoom = min((max_width - 2 * _MARGIN) / image.width, (max_height - 2 * _MARGIN) / image.height)
    width, height = max(1, round(image.width * zoom)), max(1, round(image.height * zoom))
    across, down = width / image.width, height / image.height
    framed = ImageOps.expand(image.convert("RGB").resize((width, height)), _MARGIN, IMAGE_GROUND)
    shown = io.BytesIO()
    framed.save(shown, "JPEG", quality=92, subsampling=0)
    with _shrinking(*framed.size, key):
        canvas = st_canvas(
            background_image=shown.getvalue(),
            width=framed.width,
            height=framed.height,
            drawing_mode="labeled_rect",
            stroke_width=_STROKE,
            stroke_color=OUTLINE,
            fill_color=fill,
            key=f"{key}-{hashlib.sha256(shown.getvalue()).hexdigest()[:12]}",
        )
    # The background is sent at the canvas's size, so the way back to source pixels is ours.
    boxes = (
        Box.from_corners(
            (drawn["left"] - _MARGIN) / across,
            (drawn["top"] - _MARGIN) / down,
            (drawn["left"] + drawn["width"] - _MARGIN) / across,
            (drawn["top"] + drawn["height"] - _MARGIN) / down,
        ).clamped(*image.size)
        for drawn in canvas.boxes
        if max(drawn["width"], drawn["height"]) > _STRAY
    )
    return [box for box in boxes if box]


def _shrinking(width: int, height: int, key: str) -> DeltaGenerator:
    """A container that scales the canvas, whose size is fixed, down to the room that there is.

    The canvas takes its scale on screen into account when it follows the pointer.
    """
    name = f"canvas-{hashlib.sha256(key.encode()).hexdigest()[:12]}"
    canvas = f".st-key-{name} > div:has(.stBidiComponent)"
    steps = (
        f"@container (max-width: {width * (percent + _STEP) / 100 - 1}px) {{ {canvas} {{"
        f" scale: {percent}%; margin-bottom: {height * (percent - 100) / 100}px }} }}"
        for percent in range(100 - _STEP, 20, -_STEP)
    )
    st.html(
        f"<style>.st-key-{name} {{ container-type: inline-size }}"
        f"{canvas} {{ min-width: {width}px; transform-origin: 0 0 }} {' '.join(steps)}</style>"
    )
    return st.container(key=name)


def draw_box(
    image: Image.Image, *, key: str, max_width: int = 720, max_height: int = 540
) -> Box | None:
    """The last box drawn on `image`, if any."""
    boxes = draw_boxes(image, key=key, max_width=max_width, max_height=max_height)
    return boxes[-1] if boxes else None
