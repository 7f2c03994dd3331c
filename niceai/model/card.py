"""A model's card: what it was made from, how, and how it did on B."""

from dataclasses import dataclass
from datetime import datetime
from statistics import fmean

from niceai.model.answer import EARLIER_VERSION
from niceai.model.confidence import TrackRecord
from niceai.model.recipes import RECIPES, Recipe
from niceai.model.screening import LEAST_SERRATED
from niceai.nice import DIAGNOSTIC_CATEGORIES
from niceai.stats.estimate import Estimate

BOX_ORIGINS = {
    "imported": "imported",
    "drawn": "drawn by hand",
    "accepted": "proposed by the polyp finder and accepted by a person",
    "proposed": "proposed by the polyp finder and not reviewed",
}
GRADE_ORIGINS = {
    "consensus": "by consensus",
    "adjudicator": "by one adjudicator",
    "mean": "as the mean of the blind reads",
}


@dataclass(frozen=True)
class Counts:
    cases: int
    groups: int
    """Patients. Where none is known, a lesion counts as one."""
    adenoma: int
    """Lesions, like the next."""
    hyperplastic: int
    graded: int
    lesions: int | None = None
    """None on a card from niceAI 0.2, which counted each case as one."""
    boxes: dict[str, int] | None = None
    """Cases by where their box came from, a key of `BOX_ORIGINS`. None on a card from 0.2."""
    grades: dict[str, int] | None = None
    """The same for the graded cases, by a key of `GRADE_ORIGINS`."""

    def grades_text(self) -> str:
        counts = self.grades or {}
        return ", ".join(f"{counts[k]:,} {how}" for k, how in GRADE_ORIGINS.items() if k in counts)

    def boxes_text(self) -> str:
        counts = self.boxes or {}
        return ", ".join(
            f"{counts[k]:,} {words}" for k, words in BOX_ORIGINS.items() if k in counts
        )

    def text(self) -> str:
        graded = f"; {self.graded:,} cases graded" if self.graded else ""
        lesions = f"{self.lesions:,} lesions of " if self.lesions else ""
        return (
            f"{self.cases:,} cases of {lesions}{self.groups:,} patients; "
            f"{self.adenoma:,} adenoma, {self.hyperplastic:,} hyperplastic{graded}"
        )


@dataclass(frozen=True)
class ModelCard:
    recipe: Recipe
    """As it was run: `max_epochs` is the cap, where there was one."""
    seed: int
    trained_at: datetime
    synthetic: bool
    device: str
    weights: str
    """Where the pretrained weights came from."""
    data: dict[str, Counts]
    """For A and B. A is absent when the model had none, or when it is held back from the user."""
    had_a: bool
    epochs: int
    best_epoch: int
    """0 when the backbone stayed as it was pretrained."""
    auroc: Estimate
    """Of the score on B, out of fold, like the next three."""
    spearman: dict[str, Estimate]
    fidelity: dict[str, Estimate]
    uncertainty: dict[str, float]
    cut_off: float
    margin: float
    notes: tuple[str, ...]
    versions: dict[str, str]
    lights: tuple[str, ...] = ()
    """The kinds of light that it was trained on. Empty unless nearly every case stated one."""
    track_record: TrackRecord | None = None
    """None for a model from niceAI 0.2."""
    adapted_on: str | None = None
    """The dataset that an earlier model was adapted to. It then stands for B on this card."""
    adapted_import: bool = False
    """That earlier model was imported, so its training cases are unknown."""
    finds_serrated: bool = False

    @property
    def frozen(self) -> bool:
        return self.best_epoch == 0

    @property
    def mean_spearman(self) -> float | None:
        """Over the four scores that make the diagnosis. None unless all four are defined."""
        each = [self.spearman[category].value for category in DIAGNOSTIC_CATEGORIES]
        defined = [value for value in each if value is not None]
        return fmean(defined) if len(defined) == len(each) else None

    @property
    def network(self) -> str:
        """What was done to the pretrained network, in a sentence."""
        if self.adapted_on:
            return "Taken as it was, with its head, from the model that was adapted."
        if not self.had_a:
            return "Frozen, with its head cross-fitted on B, as there was no dataset A."
        if not self.recipe.max_epochs:
            capped = self.recipe.name in RECIPES and RECIPES[self.recipe.name].max_epochs
            return "Frozen, with its head fitted on A." + (
                " Epochs were capped at 0." if capped else ""
            )
        run = f"Fine-tuned on A for {self.epochs} of at most {self.recipe.max_epochs:,} epochs"
        if self.frozen:
            return f"{run}. None lowered the validation loss, so the pretrained weights were kept."
        return f"{run}; epoch {self.best_epoch} had the lowest validation loss and was kept."

    def facts(self) -> dict[str, str]:
        """Label to text, for a page, a terminal or a report."""
        return {
            "Recipe": self.recipe.name,
            "Trained": f"{self.trained_at:%Y-%m-%d %H:%M} UTC, on {self.device}",
            **(
                {"Adapted": f"To dataset {self.adapted_on}, called B here"}
                if self.adapted_on
                else {}
            ),
            "Seed": str(self.seed),
            "Pretrained weights": self.weights,
            "Network": self.network,
            **({"Data": "Synthetic"} if self.synthetic else {}),
            **{f"Dataset {name}": counts.text() for name, counts in self.data.items()},
            **{f"Boxes of {name}": n.boxes_text() for name, n in self.data.items() if n.boxes},
            **{f"Grades of {name}": n.grades_text() for name, n in self.data.items() if n.grades},
            "Light": ", ".join(self.lights) or "Not stated",
            "AUROC on B, out of fold": self.auroc.text(),
            "Cut-off": f"{self.cut_off:.3f}",
            "High confidence": self.track_record.text() if self.track_record else EARLIER_VERSION,
            "Serrated lesions": "It can call a polyp possibly serrated"
            if self.finds_serrated
            else f"It cannot tell them. That takes {LEAST_SERRATED} patients with one in training",
            **({"Notes": " ".join(self.notes)} if self.notes else {}),
            "Versions": ", ".join(f"{name} {number}" for name, number in self.versions.items()),
        }
