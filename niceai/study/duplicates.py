"""Identical and near-identical images, which flatter a model when they lie in two datasets."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import select

from niceai.imaging.duplicates import near_pairs
from niceai.store.tables import Case, Dataset, Image
from niceai.study import access, datasets
from niceai.study.actor import Actor, require_coordinator
from niceai.study.blinding import Material
from niceai.study.workspace import Study

_Link = tuple[int, int, int]


class Sighting(NamedTuple):
    """A case's image."""

    label: str
    dataset: str
    sha256: str
    fingerprint: str | None
    file_name: str


@dataclass(frozen=True)
class Lookalike:
    first: str
    first_dataset: str
    second: str
    second_dataset: str
    identical: bool

    @property
    def leaks(self) -> bool:
        """Whether the model learns from one of the two and is tested on the other."""
        trained = datasets.TRAINING
        return (self.first_dataset in trained) != (self.second_dataset in trained)

    @property
    def across(self) -> bool:
        return self.first_dataset != self.second_dataset

    def __str__(self) -> str:
        likeness = "identical" if self.identical else "near-identical"
        warning = ": one is trained on and the other tested on" if self.leaks else ""
        return (
            f"{self.first} ({self.first_dataset}) is {likeness} to "
            f"{self.second} ({self.second_dataset}){warning}"
        )


def lookalikes(new: Iterable[Sighting], old: Iterable[Sighting] = ()) -> list[Lookalike]:
    """For each new image, the most alike in each dataset, if any is near. Leaks come first.

    Two polyps on one file in one dataset are one sighting.
    """
    seen: dict[tuple[str, str, str], Sighting] = {}
    start = 0
    for sightings in (old, new):
        start = len(seen)
        for each in sightings:
            if each.fingerprint:
                seen.setdefault((each.sha256, each.dataset, each.file_name), each)
    images = list(seen.values())
    nearest: dict[tuple[int, str], tuple[int, int]] = {}
    for i, j, bits in _candidates(images, start):
        if j < i and start <= i:
            apart = (bits, j)
            nearest[i, images[j].dataset] = min(apart, nearest.get((i, images[j].dataset), apart))
    found = [
        Lookalike(images[i].label, images[i].dataset, images[j].label, dataset, bits < 0)
        for (i, dataset), (bits, j) in sorted(nearest.items())
    ]
    return sorted(found, key=lambda pair: (not pair.leaks, not pair.across, not pair.identical))


def in_dataset(study: Study, user: Actor, dataset: str) -> list[Lookalike]:
    """By alias: this dataset's images against each other and all others the user may see."""
    require_coordinator(user, "look for duplicates")
    access.require_one(study, user, dataset, Material.IMAGES)
    visible = [name for name, v in access.views(study, user).items() if v.allows(Material.IMAGES)]
    query = (
        select(Case.alias, Dataset.name, Image.sha256, Image.fingerprint, Case.file_name)
        .select_from(Case)
        .join(Dataset)
        .join(Image)
        .where(Dataset.name.in_(visible), Case.excluded.is_(None))
    )
    with study.read() as session:
        everyone = sorted(map(Sighting._make, session.connection().execute(query).all()))
    ours = [each for each in everyone if each.dataset == dataset]
    return lookalikes(ours, [each for each in everyone if each.dataset != dataset])


def _candidates(images: Sequence[Sighting], start: int) -> Iterator[_Link]:
    """(i, j, bits) where j is the first in its dataset with a near print; -1 bits for one file.

    Each print is searched once, or a thousand blank frames would be half a million pairs.
    """
    if start == len(images):
        return
    having: dict[str, list[int]] = defaultdict(list)
    for i, image in enumerate(images):
        having[image.fingerprint or ""].append(i)

    def firsts(places: Sequence[int]) -> Iterable[int]:
        return {images[j].dataset: j for j in reversed(places)}.values()

    def linked(ours: Sequence[int], theirs: Sequence[int], bits: int) -> Iterator[_Link]:
        return ((i, j, bits) for j in firsts(theirs) for i in ours)

    for alike in (places for places in having.values() if len(places) > 1):
        yield from linked(alike, alike, 0)
        files = defaultdict(list)
        for i in alike:
            files[images[i].sha256].append(i)
        for same in files.values():
            yield from linked(same, same, -1)
    old = [each for each, places in having.items() if places[-1] < start]
    prints = old + [each for each, places in having.items() if places[-1] >= start]
    for a, b, bits in near_pairs(prints, len(old)).tolist():
        yield from linked(having[prints[a]], having[prints[b]], bits)
        yield from linked(having[prints[b]], having[prints[a]], bits)
