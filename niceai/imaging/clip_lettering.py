"""Lines of text anywhere in a clip. One that shows on any frame is painted out on all."""

from collections.abc import Iterator
from typing import Final

import numpy as np
from PIL import Image

from niceai.batches import in_batches
from niceai.box import Box
from niceai.imaging.clean import clean
from niceai.imaging.clip import Clip
from niceai.imaging.decode import Pixels
from niceai.imaging.layout import covered, joined, touches
from niceai.imaging.lettering import FoundLettering, find_lettering
from niceai.imaging.text_networks import legible_characters
from niceai.imaging.video import Video

SECONDS_APART: Final = 0.5

_LEGIBLE: Final = 3
_CUT: Final = 40
"""From one frame to the next, a mean change of this many levels is another scene."""


def find_in_clip(video: Video, clip: Clip, *, cut: bool = True) -> FoundLettering:
    """Searches the kept part: both its ends, two frames a second, and each new scene."""

    def search(pixels: Pixels) -> FoundLettering:
        left = clean(pixels, cut=False, black_out=clip.surround if cut else ())
        seen = find_lettering(pixels, left)
        for line in seen.lines:
            if not covered(line, legible) and _is_legible(pixels, line):
                legible.append(line)
        return seen

    legible: list[Box] = []
    found = list(in_batches(lambda batch: [search(*batch)], _searched(video, clip), 1))
    # Of many frames, a few have glare that passes for a line. It must not cost every frame a polyp.
    marked = [line for each in found for line in each.lines]
    lines = joined(
        [
            line
            for line in marked
            if touches(line, legible)
            or sum(touches(line, each.lines) for each in found) >= len(found) / 2
        ]
    )
    lasting = [
        suspect
        for each in found
        for suspect in each.suspects
        if sum(touches(suspect, other.suspects) for other in found) >= len(found) / 2
    ]
    return FoundLettering(lines, joined([b for b in marked + lasting if not touches(b, lines)]))


def _is_legible(pixels: Pixels, line: Box) -> bool:
    picture = Image.fromarray(pixels[line.y : line.bottom, line.x : line.right])
    return legible_characters(picture) >= _LEGIBLE


def _searched(video: Video, clip: Clip) -> Iterator[Pixels]:
    due = {*clip.kept[:: max(1, int(SECONDS_APART * clip.rate))], clip.last}
    before = None
    for number, pixels in video.play(clip.kept):
        small = pixels[::16, ::16].astype(np.int16)
        if number in due or (before is not None and np.abs(small - before).mean() > _CUT):
            yield pixels
        before = small
