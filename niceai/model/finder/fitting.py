"""Learning to find polyps: varied windows on the boxed frames, the network, then the heads."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count

import numpy as np
from PIL import Image

from niceai.batches import in_batches
from niceai.box import Box
from niceai.errors import UserError
from niceai.extras import ai_extra
from niceai.imaging.decode import Pixels
from niceai.model.finder import windows
from niceai.model.finder.card import LEAST_FRAMES
from niceai.model.finder.finding import Backbone, Look, new_heads
from niceai.model.finder.head import BoxHead, fit_head
from niceai.model.finder.windows import TrainingWindow
from niceai.progress import Progress, part, silent

with ai_extra():
    import safetensors.torch
    import torch

MOST_FRAMES = 1000
"""With more, it takes a sample, so that learning never needs much more time or memory."""

_WINDOWS = {windows.wide_example: 500, windows.tile_example: 2000, windows.close_example: 1600}
_STEPS: dict[Look, int] = {"wide": 1500, "close": 2500}
"""These two are for up to 100 frames."""
_MOST_GROWTH = 1.5
_FOR_AXES = 64


@dataclass(frozen=True)
class TrainingFrame:
    pixels: Callable[[], Pixels]
    """Raises `UserError` for a frame that cannot be read, which is then left out."""
    polyps: Sequence[Box]
    """All that it shows, which may be none."""


def fit(
    backbone: Backbone,
    frames: Mapping[int, TrainingFrame],
    *,
    seed: int = 0,
    effort: float = 1.0,
    progress: Progress = silent,
) -> tuple[bytes, list[int]]:
    """The heads' weights for a `Finder`, and the keys of the frames that they learnt from.

    `effort` scales the numbers of windows and of steps.
    """
    random = np.random.default_rng(seed)
    chosen = _sample(frames, random)
    effort *= float(np.clip(np.sqrt(len(chosen) / 100), 1, _MOST_GROWTH))
    examples, used = _examples(chosen, effort, random, part(progress, 0, 0.1))
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        heads = new_heads(backbone)
    shares: dict[Look, tuple[float, float]] = {"wide": (0.1, 0.6), "close": (0.6, 0.75)}
    reduced = {
        look: _reduced(backbone, look, head, examples[look], part(progress, *shares[look]))
        for look, head in heads.items()
    }
    steps, taken = {look: round(n * effort) for look, n in _STEPS.items()}, count()

    def on_step() -> None:
        progress("Learning", 0.75 + 0.25 * next(taken) / sum(steps.values()))

    def learn(look: Look) -> None:
        polyps = [example.polyps for example in examples[look]]
        fit_head(heads[look], reduced[look], polyps, steps=steps[look], seed=seed, on_step=on_step)

    with ThreadPoolExecutor(len(heads)) as pool:
        list(pool.map(learn, heads))
    weights = torch.nn.ModuleDict({str(k): v for k, v in heads.items()}).state_dict()
    return safetensors.torch.save({k: v.cpu().contiguous() for k, v in weights.items()}), used


def _sample(
    frames: Mapping[int, TrainingFrame], random: np.random.Generator
) -> dict[int, TrainingFrame]:
    """Frames without a polyp are held to a quarter, or they would crowd the polyps out."""
    keys = random.permutation(list(frames)).tolist()
    boxed, empty = ([k for k in keys if bool(frames[k].polyps) is has] for has in (True, False))
    allowed = {*boxed, *empty[: len(boxed) // 3]}
    return {key: frames[key] for key in [k for k in keys if k in allowed][:MOST_FRAMES]}


def _examples(
    frames: Mapping[int, TrainingFrame],
    effort: float,
    random: np.random.Generator,
    progress: Progress,
) -> tuple[dict[Look, list[TrainingWindow]], list[int]]:
    """Shuffled, with the keys of the frames that could be read."""
    # Each frame has a generator of its own, so that the threads' order changes nothing.
    plans = zip(range(len(frames)), frames, random.spawn(len(frames)), strict=True)

    def cut(place: int, key: int, own: np.random.Generator) -> list[list[TrainingWindow]] | None:
        try:
            pixels = frames[key].pixels()
        except UserError:
            return None
        frame = Image.fromarray(pixels), windows.field_of_view(pixels), frames[key].polyps
        return [
            [make(*frame, own) for _ in range(place, round(total * effort), len(frames))]
            for make, total in _WINDOWS.items()
        ]

    made = {}
    for number, (key, kinds) in enumerate(
        zip(frames, in_batches(lambda batch: [cut(*batch[0])], plans, 1), strict=True)
    ):
        progress("Reading the boxed frames", number / len(frames))
        if kinds and any(kinds):
            made[key] = kinds
    if (readable := sum(bool(frames[key].polyps) for key in made)) < LEAST_FRAMES:
        raise UserError(
            f"The finder needs {LEAST_FRAMES} boxed frames, and only {readable} could be read. "
            "`niceai check` lists the images that are missing or damaged."
        )

    def shuffled(examples: list[TrainingWindow]) -> list[TrainingWindow]:
        return [examples[place] for place in random.permutation(len(examples))]

    wide, tiles, close = (
        shuffled([example for of_frame in kind for example in of_frame])
        for kind in zip(*made.values(), strict=True)
    )
    wide += [windows.mosaic(tiles[end - 4 : end]) for end in range(4, len(tiles) + 1, 4)]
    return {"wide": shuffled(wide), "close": close}, list(made)


def _reduced(
    backbone: Backbone,
    look: Look,
    head: BoxHead,
    examples: Sequence[TrainingWindow],
    progress: Progress,
) -> torch.Tensor:
    """The network's patches of each window, on the axes that this also chooses for the head."""

    def patches(batch: list[TrainingWindow]) -> list[torch.Tensor]:
        return [backbone(look, [example.pixels for example in batch])]

    def reduced(batch: list[TrainingWindow]) -> list[torch.Tensor]:
        return [head.reduced(*patches(batch)).half().cpu()]

    first = torch.cat(list(in_batches(patches, examples[:_FOR_AXES], 8)))
    head.choose_axes(first)
    parts = [head.reduced(first).half().cpu()]
    for batch in in_batches(reduced, examples[_FOR_AXES:], 8):
        parts.append(batch)
        progress("Looking at the boxed frames", sum(map(len, parts)) / len(examples))
    return torch.cat(parts)
