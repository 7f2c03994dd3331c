"""A frame of a video as an upload of one case, which is then imported like any other."""

from collections.abc import Mapping
from pathlib import PurePosixPath

import pandas as pd

from niceai.box import Box
from niceai.formats.bundle import tidy_path
from niceai.formats.spreadsheet import to_csv
from niceai.imaging.clean import clean
from niceai.imaging.decode import encode
from niceai.imaging.video import Video
from niceai.study.importing.upload import Upload


def sharpest(video: Video, first: int, last: int) -> dict[int, bytes]:
    """The frames to offer, best first, each with a clean JPEG of it."""
    return {n: encode(clean(video.frame(n)), quality=70) for n in video.sharpest(first, last)}


def frame_upload(video: Video, number: int, details: Mapping[str, str], box: Box | None) -> Upload:
    """`details` are cells of a case table. The frame is kept without loss, the video not."""
    name = f"{PurePosixPath(tidy_path(video.name)).stem.lstrip('.~')}-frame-{number}.png"
    row = {"image": name, **details, **(box._asdict() if box else {})}
    table = to_csv(pd.DataFrame([row]))
    return Upload.of_files({name: encode(video.frame(number), "png"), "frame.csv": table})
