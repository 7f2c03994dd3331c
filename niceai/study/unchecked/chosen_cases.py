"""The rows of cases that somebody has chosen to act on, and taking them out of the study."""

from collections.abc import Collection, Iterator, Sequence
from typing import TypeVar

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from niceai.errors import UserError
from niceai.store.filing import drop_unused
from niceai.store.tables import Case, Image
from niceai.study import access
from niceai.study.actor import Actor
from niceai.study.blinding import Material
from niceai.study.workspace import Study

T = TypeVar("T")
_A_QUERY = 10_000


def by_alias(study: Study, user: Actor, session: Session, aliases: Collection[str]) -> list[Case]:
    """All of these cases, if the user may see their images."""
    found = [
        case
        for some in _batches(list(aliases))
        for case in session.scalars(select(Case).where(Case.alias.in_(some)))
    ]
    if len(found) < len(set(aliases)):
        raise UserError("There is no such case. It may have been deleted or erased.")
    held_in = {case.dataset_id for case in found}
    names = [name for name, p in access.permits(study, user).items() if p.dataset_id in held_in]
    access.require(study, user, names, Material.IMAGES)
    return found


def with_telling_ids(study: Study) -> set[str]:
    """The aliases of the cases whose id stays out of any file that leaves the study."""
    with study.read() as session:
        return set(session.scalars(select(Case.alias).where(Case.id_tells_patient)))


def remove(session: Session, case_pks: Sequence[int]) -> list[Image]:
    """Delete these cases, and the records that only they used. Gives the images among those."""
    for some in _batches(case_pks):
        session.execute(delete(Case).where(Case.id.in_(some)))
    drop_unused(session)
    unused = ~select(Case.id).where(Case.image_id == Image.id).exists()
    images = list(session.scalars(select(Image).where(unused)))
    session.execute(delete(Image).where(unused).execution_options(synchronize_session=False))
    return images


def _batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + _A_QUERY] for start in range(0, len(items), _A_QUERY))
