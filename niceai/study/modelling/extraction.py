"""Running the network and the measurements over many cases, on every core and only once.

Both results are kept in the cache under all that they depend on. The network's outlives a new
head, and the measurements outlive new regressions.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np
import safetensors.numpy
from cachetools import LRUCache, cached
from numpy.typing import NDArray
from PIL import Image
from safetensors import SafetensorError

from niceai.batches import in_batches, in_processes
from niceai.box import Box
from niceai.errors import UserError
from niceai.imaging.crop import Crop, crop
from niceai.model import variations
from niceai.model.linear import Linear
from niceai.model.maps import Activation
from niceai.model.measuring import Measurement, measure
from niceai.model.recipes import Recipe
from niceai.store import files
from niceai.study.unchecked import model_files
from niceai.study.unchecked.model_inputs import Subject
from niceai.study.workspace import Study

if TYPE_CHECKING:
    from niceai.model.network import Network

BATCH = 16
"""With fewer, torch on one thread passes over its fastest convolutions."""
METHOD = 1
"""Raise it when a crop, an activation or a measurement comes out differently."""

_OFF_POLYP = 2
_LOADING = Lock()


@dataclass(frozen=True)
class Extracted:
    subject: Subject
    activation: Activation
    measurements: list[Measurement]
    """One for each head."""


@dataclass(frozen=True)
class Failed:
    subject: Subject
    problem: str


@dataclass(frozen=True)
class Extras:
    """The deep features of further crops of one case's image, a row for each."""

    copies: NDArray[np.float32]
    off_polyp: NDArray[np.float32]


def network(recipe: Recipe, file: Path) -> Network:
    """Loaded once. torch is imported only when some case needs it."""
    with _LOADING:
        return _load(recipe, file)


@cached(LRUCache(2), key=lambda recipe, file: (_settings(recipe), file))
def _load(recipe: Recipe, file: Path) -> Network:
    from niceai.model.network import Network

    return Network(recipe, model_files.read_network(file))


def extract(
    study: Study,
    recipe: Recipe,
    network_digest: str,
    subjects: Iterable[Subject],
    heads: Sequence[Linear] = (),
) -> Iterator[Extracted | Failed]:
    """In order. Only a few batches are in memory, however many cases there are."""
    return in_processes(_Extractor(study, recipe, network_digest, heads), subjects, BATCH)


def extra_crops(
    study: Study,
    recipe: Recipe,
    network_digest: str,
    subjects: Iterable[tuple[Subject, Sequence[Box]]],
    copies: int,
) -> Iterator[Extras]:
    """In order, for each readable subject with the boxes of all the polyps on its image."""
    extractor = _Extractor(study, recipe, network_digest, ())

    def cut(subject: Subject, polyps: Sequence[Box]) -> list[Crop]:
        image, box = Image.fromarray(subject.copy.pixels()), subject.box
        rng = np.random.default_rng(int(subject.key, 16))
        varied = variations.varied(image, box, copies, rng)
        off = (variations.off_polyp(box, polyps, image.size, rng) for _ in range(_OFF_POLYP))
        return varied + [crop(image, each) for each in off if each]

    def run(batch: list[tuple[Subject, Sequence[Box]]]) -> list[Extras]:
        folder = extractor.folder / "extra"
        paths = [folder / _key(f"{each.key} {polyps} {copies}".encode()) for each, polyps in batch]
        found = {path: _read(path, Extras) for path in paths}
        new = {path: cut(*each) for path, each in zip(paths, batch, strict=True) if not found[path]}
        if new:
            seen = iter(network(recipe, extractor.file)(list(chain(*new.values()))))
            for path, crops in new.items():
                deep = np.array([activation.deep for activation in islice(seen, len(crops))])
                found[path] = Extras(deep[:copies], deep[copies:])
                _write(path, found[path])
        return [found[path] for path in paths]

    return in_batches(run, subjects, -(-BATCH // (copies + _OFF_POLYP)))


class _Extractor:
    def __init__(self, study: Study, recipe: Recipe, digest: str, heads: Sequence[Linear]) -> None:
        self.recipe = recipe
        self.file = study.network(digest)
        self.folder = model_files.feature_cache(study, digest) / _key(_settings(recipe).encode())
        self.heads = [
            (head, self.folder / _key(*(part.tobytes() for part in vars(head).values())))
            for head in heads
        ]

    def __call__(self, batch: list[Subject]) -> list[Extracted | Failed]:
        crop_of = cache(Subject.crop)
        activations = {s: _read(self.folder / s.key, Activation) for s in batch}
        problems: dict[Subject, str] = {}
        new: dict[Subject, Crop] = {}
        for subject in batch:
            try:
                if activations[subject] is None:
                    new[subject] = crop_of(subject)
            except UserError as error:
                problems[subject] = str(error)
        if new:
            answers = network(self.recipe, self.file)(list(new.values()))
            for subject, activation in zip(new, answers, strict=True):
                activations[subject] = activation
                _write(self.folder / subject.key, activation)

        def finish(subject: Subject) -> Extracted | Failed:
            if subject in problems:
                return Failed(subject, problems[subject])
            activation, measurements = activations[subject], []
            for head, folder in self.heads:
                if (measurement := _read(folder / subject.key, Measurement)) is None:
                    try:
                        measurement = measure(crop_of(subject), activation, head, self.recipe)
                    except UserError as error:
                        return Failed(subject, str(error))
                    _write(folder / subject.key, measurement)
                measurements.append(measurement)
            return Extracted(subject, activation, measurements)

        return [finish(subject) for subject in batch]


def _settings(recipe: Recipe) -> str:
    return f"{METHOD} {recipe.network} {recipe.grid_side} {recipe.without_glare}"


def _key(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:24]


def _read(path: Path, kind: type[Activation | Measurement | Extras]) -> Any:
    """None for an entry that is absent, or that a power cut left short."""
    try:
        arrays = safetensors.numpy.load(path.read_bytes())
    except (FileNotFoundError, SafetensorError):
        return None
    return kind(**arrays)


def _write(path: Path, result: Activation | Measurement | Extras) -> None:
    arrays = {name: np.ascontiguousarray(array) for name, array in vars(result).items()}
    # Without room for the cache the work is only slower.
    with suppress(OSError):
        files.write(path, safetensors.numpy.save(arrays), durable=False)
