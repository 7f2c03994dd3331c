"""Drawing boxes on an image with streamlit-drawable-canvas, for work done at leisure.

The canvas reports a box some 200 ms after it is drawn. Show the box that came back, and enable
the button that saves it only then.
"""

import hashlib
import io
from collections.abc import Sequence

from PIL import Image

from niceai.box import Box

_STROKE = 2
_LEAST_DRAG = 4
"""In screen pixels. Anything smaller is a stray click."""
_OUTLINE = "#00E676"
_CLEAR = "rgba(0, 0, 0, 0)"


def draw_boxes(
    image: Image.Image,
    *,
    key: str,
    initial: Sequence[Box] = (),
    max_width: int = 720,
    max_height: int = 540,
    fill: str = _CLEAR,
) -> list[Box]:
    """Show `image` on a canvas; return the boxes on it, oldest first, in its own pixels.

    Boxes are cut to the image. Another image or another `key` starts a fresh canvas.
    """
    # It registers its component on import, which only works while Streamlit is running.
    from streamlit_drawable_canvas import boxes_to_drawing, st_canvas

    zoom = min(max_width / image.width, max_height / image.height)
    width, height = max(1, round(image.width * zoom)), max(1, round(image.height * zoom))
    across, down = width / image.width, height / image.height
    shown = io.BytesIO()
    image.convert("RGB").resize((width, height)).save(shown, "JPEG", quality=92, subsampling=0)
    starting = [
        {
            "left": b.x * across,
            "top": b.y * down,
            "width": b.width * across,
            "height": b.height * down,
        }
        for b in initial
    ]
    canvas = st_canvas(
        background_image=shown.getvalue(),
        width=width,
        height=height,
        drawing_mode="labeled_rect",
        stroke_width=_STROKE,
        stroke_color=_OUTLINE,
        fill_color=fill,
        initial_drawing=boxes_to_drawing(
            starting, stroke_color=_OUTLINE, stroke_width=_STROKE, fill_color=fill
        ),
        key=f"{key}-{hashlib.sha256(shown.getvalue()).hexdigest()[:12]}",
    )
    # The background is sent at the canvas's size, so the way back to source pixels is ours.
    boxes = (
        Box.from_corners(
            drawn["left"] / across,
            drawn["top"] / down,
            (drawn["left"] + drawn["width"]) / across,
            (drawn["top"] + drawn["height"]) / down,
        ).clamped(*image.size)
        for drawn in canvas.boxes
        if min(drawn["width"], drawn["height"]) >= _LEAST_DRAG
    )
    return [box for box in boxes if box]


def draw_box(
    image: Image.Image, *, key: str, max_width: int = 720, max_height: int = 540
) -> Box | None:
    """The last box drawn on `image`, if any."""
    boxes = draw_boxes(image, key=key, max_width=max_width, max_height=max_height)
    return boxes[-1] if boxes else None
