"""What a dataset's meeting has before it, whoever asks. Blinding goes by whether any is left."""

import pandas as pd
from sqlalchemy.orm import Session

from niceai.store import queries
from niceai.study.disputes import disputes
from niceai.study.unchecked import criteria


def blind_reads(session: Session, dataset_id: int) -> pd.DataFrame:
    """Each reader's last blind read of each case, with the cases that the meeting excluded.

    A read that was not blind may reflect the histology, so it never reaches the panel.
    """
    return queries.last_blind(queries.reads_for_agreement(session, [dataset_id]))


def of_dataset(session: Session, dataset_id: int) -> pd.DataFrame:
    """`disputes`, with the `outcome`, `blind` and `quorate` of each case's last decision."""
    asked = [question for question in criteria.questions(session) if not question.retired]
    last = queries.consensus(session, [dataset_id])[["outcome", "blind", "quorate"]]
    return disputes(blind_reads(session, dataset_id), asked).join(last)


def left_to_decide(session: Session, dataset_id: int) -> int:
    """How many cases are deferred, or disputed and without a decision."""
    cases = of_dataset(session, dataset_id)
    waiting = cases["outcome"].isna() & (cases["reasons"] != "")
    return int((waiting | (cases["outcome"] == "deferred")).sum())
