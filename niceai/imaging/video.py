"""Frames of a video, and which of them are sharpest."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from typing import Final

import av
import numpy as np
from av.container import InputContainer
from scipy import ndimage

from niceai.errors import UserError
from niceai.imaging.decode import Pixels, check_pixels

# A playlist is a video to FFmpeg too, and would have it open other files and addresses.
_CONTAINED: Final = {
    "format_whitelist": "mov,matroska,avi,mpeg,mpegts,asf",
    "protocol_whitelist": "none",
}
_SCORED_WIDTH: Final = 384
_STRETCH_FRAMES: Final = 250
_GLARE: Final = 235
_APART_SECONDS: Final = 0.4


@dataclass(frozen=True)
class Video:
    """Frames are numbered from 0 by their time, so seeking and playing agree."""

    content: bytes
    name: str
    frames: int
    rate: float

    @classmethod
    def open(cls, content: bytes, name: str) -> "Video":
        with _container(content, name) as container:
            stream = container.streams.video[0]
            check_pixels(stream.width, stream.height, name)
            rate = float(stream.guessed_rate or stream.average_rate or 25)
            # Headers misstate the length of MPEG files and of recordings that were cut off.
            packets = [packet.pts for packet in container.demux(stream) if packet.size]
            ticks = max(filter(None, packets), default=0) - (stream.start_time or 0)
            by_time = round(float(ticks * (stream.time_base or 0)) * rate) + 1
        return cls(content, name, max(len(packets), by_time), rate)

    def frame(self, number: int) -> Pixels:
        """Upright, and with square pixels."""
        for _, frame, widen in self._decoded(number, number):
            pixels = frame.to_ndarray(format="rgb24", width=round(frame.width * widen))
            return np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)), np.uint8)
        raise UserError(f"{self.name} is cut short: it has no frame {number}.")

    def stretch_at(self, number: int) -> tuple[int, int]:
        """The first and last frame of the part around this one that is quick to search."""
        parts = max(1, round(self.frames / _STRETCH_FRAMES))
        length = -(-self.frames // parts)
        first = min(number, self.frames - 1) // length * length
        return first, min(first + length, self.frames) - 1

    def sharpest(self, first: int, last: int, count: int = 4) -> list[int]:
        """The sharpest frames from `first` to `last`, best first, no two from the same moment."""
        scores = {number: _sharpness(frame) for number, frame, _ in self._decoded(first, last)}
        chosen: list[int] = []
        for number in sorted(scores, key=lambda number: -scores[number]):
            if all(abs(number - other) >= _APART_SECONDS * self.rate for other in chosen):
                chosen.append(number)
        return chosen[:count]

    def _decoded(self, first: int, last: int) -> Iterator[tuple[int, av.VideoFrame, float]]:
        """Each frame's number, the frame, and how much wider than high its pixels are."""
        with _container(self.content, self.name) as container:
            stream = container.streams.video[0]
            start, tick = stream.start_time or 0, stream.time_base or Fraction(1, 90_000)
            widen = float(stream.sample_aspect_ratio or 1)
            # Some containers seek only roughly, so start well before.
            if (seconds := first / self.rate - 2) > 0:
                container.seek(start + int(seconds / tick), stream=stream)
            number, previous = -1, None
            for frame in container.decode(stream):
                if frame.pts is None:
                    number += 1
                else:
                    number = round(float((frame.pts - start) * tick) * self.rate)
                if number > last:
                    break
                if number >= first:
                    yield number, frame, widen
                else:
                    previous = frame
            # Where a recorder dropped frames, the one before stays on screen.
            if first == last and previous is not None and first - number <= self.rate:
                yield first, previous, widen


@contextmanager
def _container(content: bytes, name: str) -> Iterator[InputContainer]:
    try:
        with av.open(io.BytesIO(content), "r", container_options=_CONTAINED) as container:
            if not container.streams.video:
                raise UserError(f"{name} holds no picture.")
            yield container
    except av.FFmpegError as error:
        raise UserError(
            f"{name} is cut short, damaged or not a video. MP4 always works."
        ) from error


def _sharpness(frame: av.VideoFrame) -> float:
    """Fine contrast in the middle, away from glare and lettering, which are always sharp."""
    height = max(8, round(_SCORED_WIDTH * frame.height / frame.width))
    grey = frame.to_ndarray(format="gray", width=_SCORED_WIDTH, height=height, interpolation="AREA")
    middle = grey[height // 5 : -height // 5, _SCORED_WIDTH // 4 : -_SCORED_WIDTH // 4]
    detail = np.abs(ndimage.gaussian_laplace(middle.astype(np.float32), 1))
    detail[ndimage.maximum_filter(middle, 9) > _GLARE] = 0
    return float(np.percentile(detail, 75))
