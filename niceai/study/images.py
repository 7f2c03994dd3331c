"""Clean copies: the only form in which an image leaves the store."""

from collections.abc import Collection

from sqlalchemy import select

from niceai.errors import UserError
from niceai.store.tables import Case, Dataset, Image
from niceai.study import access
from niceai.study.actor import Actor
from niceai.study.blinding import Material
from niceai.study.unchecked import clean_copies, lettering_check
from niceai.study.unchecked.clean_copies import CleanCopy as CleanCopy
from niceai.study.unchecked.clean_copies import Cleaning as Cleaning
from niceai.study.workspace import Study


def of_case(study: Study, user: Actor, alias: str) -> CleanCopy:
    """The clean copy of one case's image."""
    return of_cases(study, user, [alias])[alias]


def of_cases(study: Study, user: Actor, aliases: Collection[str]) -> dict[str, CleanCopy]:
    """The clean copies of a page of cases, by alias. A clip shows the frame of its case's box.

    Only a coordinator gets one that has not been checked for lettering.
    """
    query = (
        select(Case.alias, Dataset.name, Case.frame, Image)
        .select_from(Case)
        .join(Dataset)
        .join(Image)
        .where(Case.alias.in_(aliases))
    )
    with study.read() as session:
        rows = session.execute(query).all()
    if len(rows) < len(set(aliases)):
        raise UserError("There is no such case. It may have been erased.")
    access.require(study, user, [dataset for _, dataset, *_ in rows], Material.IMAGES)
    copy_of = clean_copies.copy_of if user.is_coordinator else lettering_check.checked_copy
    if not user.is_coordinator and any(image.lettering is None for *_, image in rows):
        lettering_check.check_now(study, Case.alias.in_(aliases))
        with study.read() as session:
            rows = session.execute(query).all()
    return {alias: copy_of(study, image).at(frame) for alias, _, frame, image in rows}
