"""Following one polyp through a clip, from a person's box or from the finder's."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from niceai.batches import in_batches
from niceai.box import Box
from niceai.imaging.clip import Clip
from niceai.imaging.decode import Pixels
from niceai.imaging.tracking import Grey, Tracker, glance
from niceai.model.finder.found import SURE, FoundBox, Sighting
from niceai.model.track import MOST_MOMENTS

Play = Callable[[Sequence[int]], Iterator[tuple[int, Pixels]]]
"""Gives the clean pixels of these frames."""
Find = Callable[[Sequence[Pixels]], list[Sighting]]

_SCORED_A_SECOND = 3
_FEWEST_SCORED = 4
_TRACKED_A_SECOND = 12
_SAME_POLYP = 0.2
"""The least overlap (IoU) at which a box of the finder's is taken for the one that is followed."""


@dataclass(frozen=True)
class Followed:
    path: dict[int, Box | None]
    """By frame, in order."""
    samples: dict[int, Pixels]
    """The frames to score, which are among those of the path."""
    origin: str
    """As in `Track`."""


def follow(clip: Clip, play: Play, start: tuple[Box, int] | None, find: Find | None) -> Followed:
    """Without a box to `start` from, and with no polyp found, the box is the whole picture."""
    count = min(MOST_MOMENTS, max(_FEWEST_SCORED, round(_SCORED_A_SECOND * clip.seconds)))
    scored = clip.spread(count)
    if start:
        apart = [abs(number - start[1]) for number in scored]
        scored[apart.index(min(apart))] = start[1]
    tracked = clip.kept[:: max(1, round(clip.rate / _TRACKED_A_SECOND))]
    glances, samples = {}, {}
    for number, pixels in play(sorted({*tracked, *scored, clip.last})):
        glances[number] = glance(pixels)
        if number in scored:
            samples[number] = pixels
    sightings = in_batches(find, samples.values(), 1) if find else ()
    found = {number: seen.polyps for number, seen in zip(samples, sightings, strict=bool(find))}
    size = pixels.shape[1], pixels.shape[0]
    origin = "person" if start else "finder"
    if (start := start or _surest(found)) is None:
        return Followed(dict.fromkeys(glances, Box(0, 0, *size)), samples, "whole")
    box, first = start
    # Where the boxed frame shows another polyp too, one that turns up later could be either.
    alone = all(_is_same(box, polyp.box) for polyp in found.get(first, ()))
    path: dict[int, Box | None] = {first: box}
    for numbers in ([n for n in glances if n > first], [n for n in reversed(glances) if n < first]):
        tracker = Tracker(glances[first], box, size)
        path |= _onwards(tracker, ((n, glances[n]) for n in numbers), found, size, alone=alone)
    return Followed(dict(sorted(path.items())), samples, origin)


def _surest(found: Mapping[int, Sequence[FoundBox]]) -> tuple[Box, int] | None:
    tops = [(polyps[0].confidence, polyps[0].box, n) for n, polyps in found.items() if polyps]
    return max(tops)[1:] if tops else None


def _is_same(one: Box, other: Box) -> bool:
    return one.iou(other) >= _SAME_POLYP


def _onwards(
    tracker: Tracker,
    frames: Iterable[tuple[int, Grey]],
    found: Mapping[int, Sequence[FoundBox]],
    size: tuple[int, int],
    *,
    alone: bool,
) -> Iterator[tuple[int, Box | None]]:
    """The finder's boxes undo the tracker's drift, and find the polyp again once it is lost."""
    for number, frame in frames:
        box, polyps = tracker.step(frame), found.get(number, ())
        if box and (near := [polyp.box for polyp in polyps if _is_same(box, polyp.box)]):
            box = max(near, key=box.iou)
            tracker = Tracker(frame, box, size)
        elif alone and len(polyps) == 1 and (box is None or polyps[0].confidence >= SURE):
            box = polyps[0].box
            tracker = Tracker(frame, box, size)
        yield number, box
