"""Making datasets, and marking their images as approved."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from niceai.store.tables import Dataset
from niceai.study import names
from niceai.study.actor import Actor
from niceai.study.unchecked import audit


def ensure(session: Session, user: Actor, name: str) -> Dataset:
    """The dataset of this name in any letter case, made if it is new."""
    name = names.of_dataset(name)
    for dataset in session.scalars(select(Dataset)):
        if names.key(dataset.name) == names.key(name):
            return dataset
    dataset = Dataset(name=name)
    session.add(dataset)
    session.flush()
    audit.record(session, user, "dataset made", dataset_id=dataset.id)
    return dataset


def set_approved(session: Session, user: Actor, dataset: Dataset, approved: bool) -> None:
    """Withdraw approval through this whenever a dataset gains pixels that nobody has reviewed."""
    if dataset.approved != approved:
        dataset.approved = approved
        action = "images approved" if approved else "approval withdrawn"
        audit.record(session, user, action, dataset_id=dataset.id)
