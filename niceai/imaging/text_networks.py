"""PaddleOCR's two networks, whose files come inside the `rapidocr` wheel.

One marks lines of text in any script. The other reads Latin, Chinese and Japanese, and is asked
only how many characters it is sure of: what they are is never worked out.
"""

import os
from functools import cache
from importlib.metadata import distribution
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

_STRIDE: Final = 32
_LINE_HEIGHT: Final = 48
_LONGEST_LINE: Final = 640
_SURE: Final = 0.8


def text_map(image: Image.Image, zoom: float) -> NDArray[np.float32]:
    """For each pixel of the image at about this zoom, the chance that it is mid-line."""
    width, height = (max(1, round(side * zoom / _STRIDE)) * _STRIDE for side in image.size)
    # Given a picture with no text, the network takes the field of view for one huge character,
    # and finds nothing within it. A line of our own below the picture prevents that.
    sheet = Image.new("RGB", (width, height + _STRIDE))
    sheet.paste(image.resize((width, height), Image.Resampling.BICUBIC))
    ImageDraw.Draw(sheet).text((8, height + 10), "Sample 0123456789", "white", font_size=16)
    return _run("det", sheet)[0, :height]


def legible_characters(line: Image.Image) -> int:
    """How many characters of one line can be read with confidence. It may run up or down."""
    turns = (90, 270) if line.height > line.width else (0,)
    return max(_legible_upright(line.rotate(turn, expand=True)) for turn in turns)


def _legible_upright(line: Image.Image) -> int:
    width = min(max(round(_LINE_HEIGHT * line.width / line.height), _STRIDE), _LONGEST_LINE)
    chances = _run("rec", line.resize((width, _LINE_HEIGHT)))
    best = chances.argmax(axis=1)
    # The first class is "nothing" and the last a space. A character can last several steps.
    starts = (best > 0) & (best < chances.shape[1] - 1) & (np.diff(best, prepend=0) != 0)
    return int((chances.max(axis=1)[starts] > _SURE).sum())


def _run(network: str, image: Image.Image) -> NDArray[np.float32]:
    blue_first = np.asarray(image).transpose(2, 0, 1)[None, ::-1]
    values = blue_first.astype(np.float32, order="C") / 127.5 - 1
    return np.asarray(_session(network).run(None, {"x": values})[0][0])


@cache
def _session(network: str) -> Any:
    # Otherwise ONNX Runtime reports its use to Microsoft. It reads this once, as it loads.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Callers run a frame on each core, which is quicker.
    options.enable_mem_pattern = False  # It would keep a plan for every size of picture.
    file = distribution("rapidocr").locate_file(f"rapidocr/models/PP-OCRv6_{network}_small.onnx")
    return onnxruntime.InferenceSession(str(file), options, providers=["CPUExecutionProvider"])
