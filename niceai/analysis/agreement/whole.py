"""All of a study's agreement as one result."""

from dataclasses import dataclass
from typing import Any

from niceai.analysis.agreement.answers import AnswerAgreement
from niceai.analysis.agreement.any_table import rows_of
from niceai.analysis.agreement.between import BetweenReaders
from niceai.analysis.agreement.each_reader import AgainstHistology, Habits
from niceai.analysis.result import Result, TidyRows, tidy
from niceai.stats.agreement import Mean


@dataclass(frozen=True, repr=False)
class StudyAgreement(Result):
    """For example `result.means["spearman"].estimate.value`."""

    between: BetweenReaders
    by_dataset: dict[str, dict[str, Mean]]
    """For each dataset on its own, what `means` is for them all."""
    habits: Habits
    histology: AgainstHistology | None
    """None where the user may see no dataset's histology."""
    answers: AnswerAgreement
    decisions: dict[str, Any]
    """How many cases were then decided with a quorum, by one adjudicator, and after a re-vote."""

    @property
    def means(self) -> dict[str, Mean]:
        """The headline: by measure, the mean over all pairs of readers and all categories."""
        return self.between.grades.means

    def _rows(self) -> TidyRows:
        yield from tidy("overall", self.means)
        for name, means in self.by_dataset.items():
            yield from tidy("dataset", means, dataset=name)
        for category, found in self.between.grades.categories.items():
            yield from rows_of(found, category=category)
        for way, found in self.between.diagnoses.items():
            yield from rows_of(found, diagnosis=way)
        for part in ("bias", "repeats", "drift"):
            for reader, figures in getattr(self.habits, part).items():
                yield from tidy(part, figures, reader=reader)
        for (first, second), iou in self.habits.overlap.items():
            yield from tidy("boxes", {"iou": iou}, reader=first, other_reader=second)
        for way, readers in self.histology.accuracy.items() if self.histology else ():
            for reader, accuracy in readers.items():
                yield from tidy("histology", accuracy, diagnosis=way, reader=reader)
        yield from self.answers._rows()

    def _published(self) -> dict[str, Any]:
        between, habits = self.between, self.habits
        return {
            "datasets": between.datasets,
            "readers": list(between.readers),
            "cases": len(between.names),
            "left_out": between.left_out,
            **vars(between.grades),
            "by_dataset": self.by_dataset,
            "diagnosis": between.diagnoses,
            **{key: getattr(habits, key) for key in ("bias", "repeats", "drift")},
            "boxes": {pair: {"iou": iou} for pair, iou in habits.overlap.items()},
            "histology": self.histology,
            "answers": self.answers,
            "decisions": self.decisions,
        }
