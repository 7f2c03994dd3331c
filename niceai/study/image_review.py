"""The coordinator's look over a dataset's clean copies, the doubtful ones first."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from functools import cached_property, lru_cache
from typing import Any, Final

import numpy as np
from sqlalchemy import Text, cast, select

from niceai.box import Box
from niceai.errors import UserError, some
from niceai.imaging.decode import Pixels
from niceai.imaging.layout import touches
from niceai.store.included import is_included
from niceai.store.tables import Case, Consensus, Image
from niceai.study import access, images
from niceai.study.actor import Actor, require_coordinator
from niceai.study.blinding import Material
from niceai.study.images import Cleaning
from niceai.study.unchecked import clean_copies
from niceai.study.unchecked.lettering_check import Lettering
from niceai.study.workspace import Study

_AVERAGED: Final = 24
_REMEMBERED: Final = 20_000


class Finding(IntEnum):
    """What there is to know of one image, the most pressing first."""

    MISSING = auto()
    """Its original is not in the workspace."""
    OVER_POLYP = auto()
    IN_THE_MIDDLE = auto()
    """Lettering was painted where the polyp of an image with no box probably is."""
    SUSPECT = auto()
    BY_LAYOUT = auto()
    """Painted where other frames have a line, though none was found on this one."""
    UNCHECKED = auto()
    PAINTED = auto()
    NOTHING = auto()

    @property
    def is_doubt(self) -> bool:
        return Finding.MISSING < self < Finding.UNCHECKED


@dataclass(frozen=True)
class ReviewedImage:
    image_id: int
    aliases: tuple[str, ...]
    """Of its cases in this dataset."""
    size: tuple[int, int]
    key: str
    cleaning: Cleaning
    lettering: Lettering | None
    polyps: tuple[Box, ...]
    missing: bool

    @property
    def alias(self) -> str:
        return self.aliases[0]

    @property
    def suspects(self) -> list[Box]:
        """Those that still show, and that nobody has dismissed."""
        if self.lettering is None or self.lettering.reviewed:
            return []
        hidden = self.cleaning.lettering + self.cleaning.areas + self.cleaning.layout_areas
        return [box for box in self.lettering.suspects if not touches(box, hidden)]

    @cached_property
    def finding(self) -> Finding:
        painted = self.cleaning.lettering
        if self.missing:
            return Finding.MISSING
        if self.lettering is None:
            return Finding.UNCHECKED
        if (painted or self.lettering.suspects) and not self.lettering.reviewed:
            if self.reaches_polyp(painted):
                return Finding.OVER_POLYP
            width, height = self.size
            middle = Box(width // 3, height // 3, width // 3, height // 3)
            if not self.polyps and any(area.overlap(middle) for area in painted):
                return Finding.IN_THE_MIDDLE
            if self.suspects:
                return Finding.SUSPECT
            if not all(touches(area, self.lettering.lines) for area in painted):
                return Finding.BY_LAYOUT
        return Finding.PAINTED if painted else Finding.NOTHING

    def reaches_polyp(self, areas: Sequence[Box]) -> bool:
        return any(area.overlap(polyp) for area in areas for polyp in self.polyps)


@dataclass(frozen=True)
class Gallery:
    dataset: str
    images: tuple[ReviewedImage, ...]
    """The doubtful first."""
    excluded: frozenset[int] = frozenset()
    """The images, by id, of which every case is excluded."""

    @property
    def awaited(self) -> list[ReviewedImage]:
        """Those that an approval has to wait for."""
        unseen = self.having(Finding.UNCHECKED, Finding.MISSING)
        return [image for image in unseen if image.image_id not in self.excluded]

    @property
    def sizes(self) -> Counter[tuple[int, int]]:
        """One processor makes frames of one size, with its lettering in the same places."""
        return Counter(image.size for image in self.images)

    def of_size(self, size: tuple[int, int]) -> "Gallery":
        return replace(self, images=tuple(image for image in self.images if image.size == size))

    def only(self, image: ReviewedImage) -> "Gallery":
        return replace(self, images=(image,))

    def find(self, alias: str | None) -> ReviewedImage | None:
        return next((image for image in self.images if alias in image.aliases), None)

    def having(self, *findings: Finding) -> list[ReviewedImage]:
        return [image for image in self.images if image.finding in findings]


def gallery(study: Study, user: Actor, dataset: str) -> Gallery:
    require_coordinator(user, "review the images")
    permit = access.require_one(study, user, dataset, Material.IMAGES)
    here = Case.dataset_id == permit.dataset_id
    aliases, polyps = defaultdict(list), defaultdict(list)
    in_use = set()
    with study.read() as session:
        fetch = session.connection().execute
        named = select(Case.image_id, Case.alias, is_included()).where(here).order_by(Case.alias)
        for image_id, alias, included in fetch(named).all():
            aliases[image_id].append(alias)
            if included:
                in_use.add(image_id)
        boxes = [select(Case.image_id, Case.x, Case.y, Case.width, Case.height)]
        # The panel's boxes are among the reads, which not every coordinator may see yet.
        if permit.allows(Material.READS):
            agreed = (Consensus.x, Consensus.y, Consensus.width, Consensus.height)
            boxes.append(select(Case.image_id, *agreed).join_from(Case, Consensus))
        for query in boxes:
            for image_id, x, y, width, height in fetch(query.where(here)).all():
                if x is not None and y is not None and width and height:
                    polyps[image_id].append(Box(x, y, width, height))
        stored = select(Image.sha256, Image.id, Image.width, Image.height, Image.clean_key)
        stored = stored.add_columns(cast(Image.cleaning, Text), cast(Image.lettering, Text))
        stored = stored.where(Image.id.in_(select(Case.image_id).where(here)))
        rows: Sequence[Any] = fetch(stored).all()
    kept, found = study.originals.listed(), []
    for sha256, image_id, width, height, key, cleaning, lettering in rows:
        cases, boxed = tuple(aliases[image_id]), tuple(polyps[image_id])
        how, seen = _parsed(cleaning, lettering)
        missing = sha256 not in kept
        found.append(
            ReviewedImage(image_id, cases, (width, height), key, how, seen, boxed, missing)
        )
    found.sort(key=lambda image: (image.finding, image.alias))
    return Gallery(dataset, tuple(found), frozenset(aliases.keys() - in_use))


@lru_cache(maxsize=_REMEMBERED)
def _parsed(cleaning: str, lettering: str | None) -> tuple[Cleaning, Lettering | None]:
    """Remembered, as every click on the page asks again for thousands, and most are alike."""
    found = None if lettering is None else Lettering.from_stored(json.loads(lettering))
    return Cleaning.from_stored(json.loads(cleaning)), found


def keys(study: Study, user: Actor, dataset: str, size: tuple[int, int]) -> dict[int, str]:
    """The key of each clean copy of this size, by `image_id`: quicker to ask for than a gallery."""
    require_coordinator(user, "review the images")
    dataset_id = access.require_one(study, user, dataset, Material.IMAGES).dataset_id
    query = select(Image.id, Image.clean_key).where(clean_copies.of_size(dataset_id, *size))
    with study.read() as session:
        return dict(session.execute(query).all())


def warnings(study: Study, user: Actor, dataset: str) -> list[str]:
    """For somebody who approves a dataset without the page in front of them."""
    found = gallery(study, user, dataset)
    kinds = {
        "The image is missing from the workspace": found.having(Finding.MISSING),
        "Lettering was painted out over a polyp": found.having(Finding.OVER_POLYP),
        "Lettering was painted out in the middle of an image with no box": found.having(
            Finding.IN_THE_MIDDLE
        ),
        "What may be lettering still shows": [image for image in found.images if image.suspects],
    }
    return [
        f"{what} in {some(image.alias for image in which)}. Review images shows these first."
        for what, which in kinds.items()
        if which
    ]


def before_painting(study: Study, user: Actor, alias: str) -> Pixels:
    """The clean copy with its lettering left on, to judge whether that is lettering."""
    require_coordinator(user, "see what was painted out")
    copy = images.of_case(study, user, alias)
    return replace(copy, cleaning=replace(copy.cleaning, lettering=())).pixels()


def average(study: Study, user: Actor, alike: Gallery) -> Pixels:
    """The mean of some clean copies of one size. Tissue blurs away, and fixed lettering stays."""
    total, count = np.zeros((*alike.images[0].size[::-1], 3), np.uint16), 0
    for copy in images.of_cases(study, user, [i.alias for i in alike.images[:_AVERAGED]]).values():
        with suppress(UserError):  # A missing original, which the gallery reports.
            total += copy.pixels()
            count += 1
    return (total // max(1, count)).astype(np.uint8)
