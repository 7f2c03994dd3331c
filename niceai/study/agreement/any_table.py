"""Agreement on a table from anywhere. It needs no workspace."""

from dataclasses import dataclass

from niceai.formats.ratings import Ratings
from niceai.stats.accuracy import proportion
from niceai.stats.agreement import Agreement, agreement
from niceai.stats.bootstrap import resample
from niceai.stats.estimate import Estimate


@dataclass(frozen=True)
class TableAgreement:
    agreement: Agreement
    accuracy: dict[str, Estimate]
    """By reader, where the table has a column of truth."""


def on_table(ratings: Ratings) -> TableAgreement:
    scale, groups = list(ratings.scale.values()), ratings.groups.to_numpy()
    found = agreement(ratings.numbers(), resample(groups), scale=scale, nominal=ratings.nominal)
    accuracy = {}
    if ratings.truth is not None:
        truth = ratings.truth.to_numpy()
        for reader, answers in ratings.answers.items():
            known = answers.notna().to_numpy() & ratings.truth.notna().to_numpy()
            accuracy[reader] = proportion((answers.to_numpy() == truth)[known], groups[known])
    return TableAgreement(found, accuracy)
