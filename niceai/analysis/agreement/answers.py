"""Agreement on what readers say beside their grades: diagnosis, confidence and own questions."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from niceai.analysis import lesions
from niceai.analysis.agreement.any_table import rows_of
from niceai.analysis.agreement.reads import IN_PROCEDURE, Reads, numbered
from niceai.analysis.result import Result, TidyRows, tidy
from niceai.nice import Histology
from niceai.own_questions import OwnQuestion, QuestionKind
from niceai.stats.accuracy import proportion
from niceai.stats.agreement import Agreement, agreement
from niceai.stats.bootstrap import resample
from niceai.stats.estimate import Estimate

DIAGNOSIS, CONFIDENCE = "diagnosis", "high_confidence"
_CLASSES = (Histology.HYPERPLASTIC, Histology.SERRATED, Histology.ADENOMA, Histology.CANCER)


@dataclass(frozen=True)
class AnsweredItem:
    question: OwnQuestion
    counts: dict[str, dict[str, int]]
    """By reader, how often they gave each choice."""
    agreement: Agreement | None
    """None where no case has two readers' answers."""


@dataclass(frozen=True, repr=False)
class AnswerAgreement(Result):
    """For example `result.items["diagnosis"].agreement.panel["fleiss_kappa"].value`."""

    items: dict[str, AnsweredItem]
    """`DIAGNOSIS`, `CONFIDENCE`, `IN_PROCEDURE` and each question's key, where anybody answered."""
    accuracy: dict[str, dict[str, Estimate]]
    """For `DIAGNOSIS` and `IN_PROCEDURE`, by reader: the share of lesions put in the very class."""

    @classmethod
    def of(
        cls,
        reads: Reads,
        questions: Sequence[OwnQuestion],
        judged: Collection[str],
        measured: Callable[..., Agreement],
    ) -> "AnswerAgreement":
        """`reads` come from `with_ungraded`. `judged` names the datasets whose histology is shown.

        `measured` is `measure`, or a function that remembers its results.
        """
        given = reads.primary
        answers = pd.DataFrame([a if isinstance(a, dict) else {} for a in given["answers"]])
        given = given.join(answers.set_axis(given.index)).assign(
            **{CONFIDENCE: given[CONFIDENCE].map({False: "low", True: "high"})}
        )
        items, accuracy = {}, {}
        for question in (*_asked_of_all(given), *questions):
            if question.key not in given or given[question.key].isna().all():
                continue
            table = reads.table(given[question.key]).dropna(how="all").dropna(axis=1, how="all")
            items[question.key] = _item(question, table, reads.cases["group"], measured)
            if question.key in (DIAGNOSIS, IN_PROCEDURE) and judged:
                accuracy[question.key] = _accuracy(table, reads.cases, judged)
        return cls(items, {key: readers for key, readers in accuracy.items() if readers})

    def _rows(self) -> TidyRows:
        for key, item in self.items.items():
            yield from rows_of(item.agreement, question=key) if item.agreement else ()
        for key, readers in self.accuracy.items():
            for reader, estimate in readers.items():
                yield from tidy("class", {"accuracy": estimate}, question=key, reader=reader)

    def _published(self) -> dict[str, Any]:
        return {"items": self.items, "accuracy": self.accuracy}


def measure(codes: pd.DataFrame, groups: list[int], choices: int, ordered: bool) -> Agreement:
    """Return the agreement on a table of cases by readers, whose answers count from 1."""
    scale = list(range(1, choices + 1))
    return agreement(codes, resample(groups), scale=scale, nominal=not ordered)


def _asked_of_all(given: pd.DataFrame) -> list[OwnQuestion]:
    """As questions. A class that nobody named is no choice: an imported sheet may not offer it."""

    def named(key: str) -> tuple[str, ...]:
        said = set(given[key].dropna().unique())
        return tuple(each.value for each in _CLASSES if each.value in said)

    return [
        OwnQuestion(key, "", QuestionKind.CHOICE, choices, key)
        for key, choices in (
            (DIAGNOSIS, named(DIAGNOSIS)),
            (CONFIDENCE, ("low", "high")),
            (IN_PROCEDURE, named(IN_PROCEDURE)),
        )
    ]


def _item(
    question: OwnQuestion,
    table: pd.DataFrame,
    groups: pd.Series,
    measured: Callable[..., Agreement],
) -> AnsweredItem:
    choices = question.choices
    codes = numbered(table, choices)
    given = {choice: (codes == number).sum() for number, choice in enumerate(choices, 1)}
    counts = {reader: {choice: int(given[choice][reader]) for choice in given} for reader in table}
    if not (table.count(axis=1) > 1).any():
        return AnsweredItem(question, counts, None)
    found = measured(codes, groups[table.index].to_list(), len(choices), question.ordered)
    return AnsweredItem(question, counts, found)


def _accuracy(
    calls: pd.DataFrame, views: pd.DataFrame, judged: Collection[str]
) -> dict[str, Estimate]:
    """A lesion is right where more than half of a reader's calls on its views are."""
    views = views[views["dataset"].isin(judged) & views["histology_class"].isin(_CLASSES)]
    calls = calls.reindex(views.index)
    right = calls.eq(views["histology_class"], axis=0).astype(float).where(calls.notna())
    shares, groups = lesions.mean_of_views(right, views), lesions.facts(views, "group")["group"]
    return {
        reader: proportion((own > 0.5).to_numpy(), groups[own.index].to_numpy())
        for reader in shares
        if len(own := shares[reader].dropna())
    }
