"""The check for lettering, which every image passes before a guest or an export can have it."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Final

from sqlalchemy import select

from niceai.errors import UserError, some
from niceai.progress import Progress, silent
from niceai.store.included import is_included
from niceai.store.tables import Case, Image
from niceai.study import access, jobs
from niceai.study.actor import Actor, require_coordinator
from niceai.study.blinding import Material
from niceai.study.unchecked import awaiting_check, clean_copies, lettering_check
from niceai.study.workspace import Study

JOB: Final = "check for lettering"


def start(study: Study, user: Actor) -> bool:
    """Check in the background whatever is unchecked, unless that is under way. True if it runs."""
    require_coordinator(user, "check the images")
    with study.read() as session:
        if not awaiting_check.dataset_ids(session, with_excluded=True):
            return False
    try:
        jobs.start(study, user, JOB, check_all)
    except UserError:
        if not _is_running(study, user):
            raise
    return True


@contextmanager
def paused(study: Study, user: Actor) -> Iterator[None]:
    """Stop the background check, waiting up to a minute for that, and resume it afterwards."""
    was_running, deadline = _is_running(study, user), time.monotonic() + 60
    if was_running:
        jobs.cancel(study, user, JOB)
    while _is_running(study, user) and time.monotonic() < deadline:
        time.sleep(0.2)
    try:
        yield
    finally:
        if was_running:
            start(study, user)


def check_all(study: Study, user: Actor, *, progress: Progress = silent) -> None:
    """The background job. It also takes images that are imported while it runs."""
    require_coordinator(user, "check the images")
    _refuse_unreadable(study, lettering_check.check(study, None, progress))
    with study.read() as session:
        clips = session.scalars(select(Image.id).where(Image.clip.is_not(None))).all()
    # Or a clip's first reader would wait for this.
    for number, copy in enumerate(clean_copies.copies(study, clips).values()):
        progress("Preparing the clips for browsers", number / len(clips))
        with suppress(UserError):
            copy.mp4()


def finish(study: Study, user: Actor, datasets: Iterable[str], progress: Progress = silent) -> None:
    """Check now what is still unchecked in these datasets. It does nothing if all is checked."""
    require_coordinator(user, "check the images")
    ids = [permit.dataset_id for permit in access.require(study, user, datasets, Material.PROGRESS)]
    _refuse_unreadable(study, lettering_check.check(study, ids, progress))


def _is_running(study: Study, user: Actor) -> bool:
    return (status := jobs.status(study, user, JOB)) is not None and status.active


def _refuse_unreadable(study: Study, image_ids: list[int]) -> None:
    if not image_ids:
        return
    included = select(Case.alias, Case.image_id).where(is_included()).order_by(Case.alias)
    lost = set(image_ids)
    with study.read() as session:
        aliases = [alias for alias, image_id in session.execute(included) if image_id in lost]
    if aliases:
        raise UserError(
            f"These cases' images are missing from the workspace or damaged, so they cannot be "
            f"checked for lettering: {some(aliases)}. Import them again, or exclude the cases."
        )
