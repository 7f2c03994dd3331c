"""A case's picture with its boxes drawn on it."""

from collections.abc import Sequence
from io import BytesIO

from PIL import Image, ImageDraw

from niceai.box import Box

OUTLINE = "#00E676"


def outlined(jpeg: bytes, width: int, box: Box | None, others: Sequence[Box] = ()) -> Image.Image:
    """A picture with its boxes, which are in the pixels of a source that is `width` wide."""
    picture = Image.open(BytesIO(jpeg))
    pen, scale = ImageDraw.Draw(picture), picture.width / width
    for each, colour in [*((other, "white") for other in others), (box, OUTLINE)]:
        if each:
            edges = [edge * scale for edge in (each.x, each.y, each.right, each.bottom)]
            pen.rectangle(edges, outline=colour, width=max(2, picture.width // 400))
    return picture
