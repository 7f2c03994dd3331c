"""The AI beside the readers: their diagnoses under one rule, and their NICE scores."""

from dataclasses import dataclass, replace

import pandas as pd

from niceai.analysis.cut_offs import CutOff
from niceai.analysis.keys import Rule
from niceai.analysis.sample import Calls, Sample, sides
from niceai.nice import DIAGNOSTIC_CATEGORIES, EVEN_SCORE
from niceai.stats.accuracy import wilson
from niceai.stats.agreement import Mean, sample_series
from niceai.stats.agreement.tally import ratio
from niceai.stats.bootstrap import NO_SPREAD, Resamples
from niceai.stats.estimate import Estimate

REFERENCE = 0
"""The number of the reference grades: the blind consensus, else the mean of the blind reads."""


@dataclass(frozen=True)
class Reader:
    """Someone whose grades the AI is set beside, or the reference grades."""

    name: str
    number: int
    tuned: CutOff
    """Chosen on their grades of the training lesions."""
    level: str | None = None

    def column(self, what: str) -> str:
        """Of the lesions' frame: a category, `score`, or their own diagnosis.

        That is `stated` for adenoma against hyperplastic, `neoplasia` for clinical figures, and
        `procedure` for neoplasia as it was called during the colonoscopy.
        """
        return reader_column(self.number, what)


def reader_column(number: int, what: str) -> str:
    return f"reader {number} {what}"


@dataclass(frozen=True)
class ReaderAgainstAi:
    """A reader and the AI on the same lesions. A reader with no cut-off has no calls."""

    reader: str
    number: int
    rule: Rule
    auroc: Estimate
    cut_off: CutOff
    calls: Calls | None
    ai_cut_off: float
    ai_calls: Calls
    ai_less_reader: Estimate
    """In accuracy, paired."""


@dataclass(frozen=True)
class OwnDiagnosis:
    reader: str
    number: int
    calls: Calls
    ai_accuracy: Estimate
    """Of the AI's answers for the same lesions."""


@dataclass(frozen=True)
class Correlation:
    """Of the AI's scores with one reader's grades."""

    reader: str
    measure: str
    mean: Mean
    """Over the four categories that make the diagnosis."""
    categories: dict[str, Estimate]

    def flat(self) -> dict[str, object]:
        """With the mean's numbers at the top level."""
        held = {"figures": self.mean.figures, "left_out": self.mean.left_out}
        about = {"reader": self.reader, "measure": self.measure}
        return {**about, **vars(self.mean.estimate), **held, "categories": self.categories}


def matches(sample: Sample, reader: Reader, ai_cut_off: float) -> list[ReaderAgainstAi]:
    """One for each rule. Tuning the AI's cut-off and not the reader's would invent a win."""
    column = reader.column("score")
    graded = sample.having(column)
    area = graded.auroc(column)
    found = []
    for rule, own, ai in (
        (Rule.TUNED, reader.tuned, ai_cut_off),
        (Rule.FORMULA, CutOff(EVEN_SCORE), EVEN_SCORE),
    ):
        calls, lead = None, Estimate.undefined(own.reason or "")
        if own.value is not None:
            calls = graded.calls(column, own.value, ties_undecided=True)
            lead = _lead(graded, ("score", ai), (column, own.value))
        ai_calls = graded.calls("score", ai, ties_undecided=True)
        found.append(
            ReaderAgainstAi(reader.name, reader.number, rule, area, own, calls, ai, ai_calls, lead)
        )
    return found


def own_diagnosis(sample: Sample, reader: Reader) -> OwnDiagnosis | None:
    """None for a reader who was not asked for one."""
    column = reader.column("stated")
    if column not in sample.lesions or sample.lesions[column].isna().all():
        return None
    read = sample.having(column)
    calls = read.calls(column, EVEN_SCORE, ties_undecided=True)
    return OwnDiagnosis(reader.name, reader.number, calls, read.answers().accuracy)


def correlations(
    lesions: pd.DataFrame,
    draws: Resamples,
    reader: Reader,
    categories: tuple[str, ...],
    measures: tuple[str, ...],
) -> list[Correlation]:
    """One for each measure. These need no histology, so every graded lesion counts."""
    names = ("the AI", reader.name)
    sampled = {
        key: sample_series(
            lesions[key], lesions[reader.column(key)], draws, measures=measures, names=names
        )
        for key in categories
    }
    return [
        Correlation(
            reader.name,
            measure,
            Mean.of([sampled[category][measure] for category in DIAGNOSTIC_CATEGORIES], draws),
            {category: sampled[category][measure].estimate(draws) for category in categories},
        )
        for measure in measures
    ]


def _lead(sample: Sample, first: tuple[str, float], second: tuple[str, float]) -> Estimate:
    """The first (column, cut-off)'s accuracy less the second's."""
    one, other = (
        1.0 * (sides(sample.lesions, column, cut_off, ties_undecided=True) == sample.truth)
        for column, cut_off in (first, second)
    )
    weights = sample.draws.weights
    lead = sample.draws.estimate(
        ratio(weights @ (one - other), weights.sum(axis=1)), "they share no lesion"
    )
    if lead.value is None or lead.reason != NO_SPREAD:
        return lead
    # Every patient gave the same difference. This share of others could still give any.
    others = wilson(0, len(set(sample.draws.group)))[1]
    usual = lead.value * (1 - others)
    return replace(lead, low=usual - others, high=usual + others, reason=None)
