"""Who may see what of a dataset, as one rule without any storage."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum

from niceai.study.actor import Actor


class Phase(StrEnum):
    SETUP = "setup"
    READING = "reading"
    ADJUDICATING = "adjudicating"
    OPEN = "open"


class Material(StrEnum):
    PROGRESS = "progress"
    """The dataset's name and counts."""
    IMAGES = "images"
    """Any clean image, by alias. A reader's own queue does not need this."""
    READS = "reads"
    """Everyone's reads and boxes, agreement and consensus."""
    HISTOLOGY = "histology"
    """With size, location and morphology, which hint at it."""
    AI = "AI output"
    CASE_IDS = "case ids"
    IDENTIFIERS = "file names and patient ids"
    """With lesion ids, dates and a table's other columns."""


EVERYTHING = frozenset(Material)
UNBLINDING = EVERYTHING - {Material.PROGRESS, Material.IMAGES}
"""To have seen any of these is an exposure: later reads are not blind."""
TELLING = UNBLINDING - {Material.READS}
"""These can tell the diagnosis, so a consensus made after seeing one is not blind."""


class Stake(StrEnum):
    """Work that needs the people who do it to be blind."""

    READING = "reading"
    MEETING = "meeting"
    ROUND = "assisted round"

    def is_lost(self, exposed: Collection[Material]) -> bool:
        """Whether somebody who has seen these can no longer do it blind."""
        # A round shows the AI's answers itself, one at a time.
        harmless = {Material.AI} if self is Stake.ROUND else set()
        return not (self.spoilers - harmless).isdisjoint(exposed)

    def is_spoiled_by(self, seeing: Collection[Material], *, after: Collection[Material]) -> bool:
        """Whether seeing these costs anything to somebody who has already seen `after`."""
        return not self.is_lost(after) and not self.spoilers.isdisjoint(seeing)

    @property
    def spoilers(self) -> frozenset[Material]:
        return UNBLINDING if self is Stake.READING else TELLING

    def warning(
        self, permit: "DatasetAccess", names: Sequence[str], when: str = "After this"
    ) -> str:
        *others, last = ("you" if name == permit.user.name else name for name in names)
        who = f"{', '.join(others)} or {last}" if others else last
        loss = {
            Stake.READING: f"a new read by {who} is not blind, and is left out of the statistics",
            Stake.MEETING: f"a decision taken with {who} present is not blind, and is not used",
            Stake.ROUND: f"an answer by {who} is not blind",
        }
        unfinished = f"The {self} of dataset {permit.name} has not finished."
        return f"{unfinished} {when}, {loss[self]}."


@dataclass(frozen=True)
class DatasetAccess:
    """One user's standing towards one dataset."""

    user: Actor
    dataset_id: int
    name: str
    phase: Phase
    approved: bool = False
    practice: bool = False
    unchecked: bool = False
    """Some of its images await the check for lettering, so an approval does not count yet."""
    assigned: bool = False
    blindfolded: bool = False
    exposed: frozenset[Material] = frozenset()
    kept_blind: bool = False
    """By a coordinator. They can still read it, and sit in its meeting if they did."""

    @property
    def allowed(self) -> frozenset[Material]:
        if self.user.is_system:
            return EVERYTHING
        # A coordinator who reads still runs the study, and counts give nothing away.
        base = frozenset({Material.PROGRESS} if self.user.is_coordinator else ())
        if self.blindfolded:
            return base
        if self.phase is Phase.OPEN and not self.kept_blind:
            if self.user.is_coordinator:
                return EVERYTHING
            shown = EVERYTHING - {Material.IDENTIFIERS}
            waits = self.unchecked or (self.user.is_guest and not self.approved)
            return shown - {Material.IMAGES} if waits else shown
        meeting = {Material.PROGRESS, Material.IMAGES, Material.READS}
        earned = meeting if self.phase is Phase.ADJUDICATING else set()
        if self.assigned:
            return base if self.user.is_guest else base | earned
        if not self.user.is_coordinator:
            return base
        return base | {Material.IMAGES} | (set() if self.kept_blind else earned | self.exposed)

    @property
    def may_ask(self) -> bool:
        """Whether one click would show what is held back."""
        barred = self.assigned or self.blindfolded or self.kept_blind
        return self.user.is_coordinator and not barred

    @property
    def hides_names(self) -> bool:
        return self.user.hides_names

    def allows(self, *materials: Material) -> bool:
        return self.allowed.issuperset(materials)

    def why_not(self, *materials: Material) -> str:
        """Why these are held back, and what would open them."""
        missing = [material for material in Material if material in set(materials) - self.allowed]
        held = f"Held back for dataset {self.name}: {', '.join(missing)}."
        if self.blindfolded:
            return f"{held} You are in an assisted-reading round on it, until the round ends."
        if self.kept_blind:
            return f"{held} You are kept blind to it, until a coordinator lifts that on Datasets."
        if self.phase is Phase.OPEN:
            if Material.IDENTIFIERS in missing:
                return f"{held} Only coordinators see these."
            if self.unchecked:
                return f"{held} Its images are still being checked for lettering."
            return f"{held} A coordinator has yet to approve its images for guests."
        state = f"It is in the {self.phase} phase"
        if self.may_ask:
            return f"{held} {state}. Open the dataset, or ask to see this now."
        if self.assigned and not TELLING.intersection(missing):
            return f"{held} You are one of its readers; this shows once adjudication starts."
        who = " and you are one of its readers" if self.assigned else ""
        return f"{held} {state}{who}; this shows once a coordinator opens it."
