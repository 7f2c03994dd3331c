"""Agreement on the independent reads. Nothing that the meeting decides changes it."""

from niceai.study.agreement.any_table import TableAgreement, on_table
from niceai.study.agreement.between import DERIVED, BetweenReaders, between_readers, each_dataset
from niceai.study.agreement.each_reader import (
    AgainstHistology,
    Habits,
    against_histology,
    reader_habits,
)
from niceai.study.agreement.reads import graded_datasets

__all__ = [
    "DERIVED",
    "AgainstHistology",
    "BetweenReaders",
    "Habits",
    "TableAgreement",
    "against_histology",
    "between_readers",
    "each_dataset",
    "graded_datasets",
    "on_table",
    "reader_habits",
]
