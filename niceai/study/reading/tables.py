"""Progress as the tables that the page and the command line both show."""

from collections.abc import Sequence

import pandas as pd

from niceai.study.reading.progress import DatasetSummary, ReaderProgress


def of_datasets(summaries: Sequence[DatasetSummary]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Dataset": each.view.name,
            "Phase": each.view.phase.value,
            "Cases": each.cases,
            "Cases with a read": each.cases_read,
            "Readers": each.readers,
            "Images approved": each.view.approved,
            "Practice": each.view.practice,
        }
        for each in summaries
    )


def of_readers(readers: Sequence[ReaderProgress]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Reader": each.reader,
            "Progress": 100 * each.tally.done // max(1, each.tally.total),
            "Done": each.tally.done,
            "Of": each.tally.total,
            "For later": each.tally.skipped,
            "Work": f"{each.asks}, shared" if each.shared else each.asks.value,
            "Blind": each.blind,
            "Seconds a case": each.seconds_per_case,
            "Last read": each.last_read,
            "Level": each.level,
            "Years": each.years_experience,
        }
        for each in readers
    )
