"""Identical and near-identical images, which flatter a model when they lie in two datasets."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Final

from sqlalchemy import select

from niceai.imaging.duplicates import near_pairs
from niceai.store.tables import Case, Dataset, Image
from niceai.study import access, datasets
from niceai.study.actor import Actor, require_coordinator
from niceai.study.blinding import Material
from niceai.study.workspace import Study

_MOST_PAIRS: Final = 200_000
"""A thousand blank frames are half a million pairs."""


@dataclass(frozen=True, slots=True)
class Sighting:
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


def lookalikes(new: Sequence[Sighting], old: Sequence[Sighting] = ()) -> list[Lookalike]:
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
    pairs = near_pairs([image.fingerprint or "" for image in images], start)
    for i, j, bits in islice(pairs, _MOST_PAIRS):
        apart = (-1 if images[i].sha256 == images[j].sha256 else bits, j)
        nearest[i, images[j].dataset] = min(apart, nearest.get((i, images[j].dataset), apart))
    found = [
        Lookalike(images[i].label, images[i].dataset, images[j].label, dataset, bits < 0)
        for (i, dataset), (bits, j) in nearest.items()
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
        .order_by(Case.alias)
    )
    with study.read() as session:
        everyone = [Sighting(*row) for row in session.execute(query)]
    ours = [each for each in everyone if each.dataset == dataset]
    return lookalikes(ours, [each for each in everyone if each.dataset != dataset])
