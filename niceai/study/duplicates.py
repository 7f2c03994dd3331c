"""Identical and near-identical images, which flatter a model when they lie in two datasets."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import select

from niceai.imaging.duplicates import nearest
from niceai.store.tables import Case, Dataset, Image
from niceai.study import access, datasets
from niceai.study.actor import Actor, require_coordinator
from niceai.study.blinding import Material
from niceai.study.workspace import Study

_nearest = lru_cache(2)(nearest)
"""It compares every pair, and a page asks again at each click."""


class ImageInUse(NamedTuple):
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
        return datasets.is_training(self.first_dataset) != datasets.is_training(self.second_dataset)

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


def lookalikes(new: Iterable[ImageInUse], old: Iterable[ImageInUse] = ()) -> list[Lookalike]:
    """For each new image, the most alike in each dataset, if any is near. Leaks come first.

    Two polyps on one file in one dataset are one sighting.
    """
    seen: dict[tuple[str, str, str], ImageInUse] = {}
    start = 0
    for sightings in (old, new):
        start = len(seen)
        for each in sightings:
            if each.fingerprint:
                seen.setdefault((each.sha256, each.dataset, each.file_name), each)
    images = list(seen.values())
    near = _nearest(
        tuple(each.fingerprint or "" for each in images),
        tuple(each.dataset for each in images),
        start,
    )
    first_use = {(each.sha256, each.dataset): j for j, each in reversed(list(enumerate(images)))}
    found = []
    for i, j, _ in near.tolist():
        # Of several with an equal print, the very same file says the most.
        same = first_use.get((images[i].sha256, images[j].dataset), i)
        ours, theirs = images[i], images[same if same < i else j]
        found.append(Lookalike(ours.label, ours.dataset, theirs.label, theirs.dataset, same < i))
    return sorted(found, key=lambda pair: (not pair.leaks, not pair.across, not pair.identical))


def in_dataset(study: Study, user: Actor, dataset: str) -> list[Lookalike]:
    """By alias: this dataset's images against each other and all others the user may see."""
    require_coordinator(user, "look for duplicates")
    access.require_one(study, user, dataset, Material.IMAGES)
    visible = [name for name, v in access.permits(study, user).items() if v.allows(Material.IMAGES)]
    query = (
        select(Case.alias, Dataset.name, Image.sha256, Image.fingerprint, Case.file_name)
        .select_from(Case)
        .join(Dataset)
        .join(Image)
        .where(Dataset.name.in_(visible), Case.excluded.is_(None))
    )
    with study.read() as session:
        everyone = sorted(map(ImageInUse._make, session.connection().execute(query).all()))
    ours = [each for each in everyone if each.dataset == dataset]
    return lookalikes(ours, [each for each in everyone if each.dataset != dataset])
