"""Running the polyp finder over a dataset's frames, at once or in the background."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

from sqlalchemy import func, select

from niceai.errors import UserError
from niceai.model.finder.found import Sighting
from niceai.progress import Progress, part, silent
from niceai.store import groups
from niceai.store.included import is_included
from niceai.store.tables import BoxReview, Case, FinderCase, Image, Proposal
from niceai.study import access, cases, jobs
from niceai.study.actor import Actor, require_coordinator
from niceai.study.blinding import Material
from niceai.study.boxing import proposals
from niceai.study.finding import finders, learning
from niceai.study.finding.finders import StoredFinder
from niceai.study.unchecked import audit, clean_copies, unboxed
from niceai.study.workspace import Study

JOB = "finder"

_BATCH = 4
_STORED_AT_A_TIME = 40


@dataclass(frozen=True)
class Proposed:
    """Counts of frames, unless they say otherwise."""

    finder: str
    sure: int
    doubtful: int
    none_seen: int
    polyps: int
    """In all of those frames."""
    of_known_patients: int
    """The finder learnt from these frames or their patients, so they are no test of it."""
    unreadable: str
    """The names of the cases whose image is missing or damaged."""

    @property
    def frames(self) -> int:
        return self.sure + self.doubtful + self.none_seen


def propose(
    study: Study, user: Actor, dataset: str, *, boxed_too: bool = False, progress: Progress = silent
) -> Proposed:
    """Look at the frames that want a box, unless this finder has already. No case's box changes.

    With `boxed_too`, also at those that came with a box, so that the two can be compared.
    A run that was stopped goes on from where it was.
    """
    from niceai.batches import in_batches

    require_coordinator(user, "have boxes proposed")
    access.require_one(study, user, dataset, Material.PROGRESS)
    finder = finders.require(study, user)
    due = _due(study, user, dataset, finder, boxed_too)
    copies = clean_copies.copies(study, due.values())

    def look(image_ids: list[int]) -> list[tuple[int, Sighting]]:
        frames = {}
        for image_id in image_ids:
            try:
                frames[image_id] = copies[image_id].pixels()
            except UserError:
                continue
        return list(zip(frames, finder.load()(list(frames.values())), strict=True))

    progress("Loading the finder", 0.0)
    seen: dict[int, Sighting] = {}
    results = in_batches(look, copies, _BATCH)
    while some := dict(islice(results, _STORED_AT_A_TIME)):
        proposals.store(study, user, finder.name, some)
        seen |= {image_id: Sighting(each.polyps) for image_id, each in some.items()}
        progress(f"Proposing: frame {len(seen):,} of {len(copies):,}", len(seen) / len(copies))
    if seen:
        with study.write() as session:
            after = {"finder": finder.name, "dataset": dataset, "n": len(seen)}
            audit.record(session, user, "boxes proposed", after=after)
    looked_at = [case_pk for case_pk, image_id in due.items() if image_id in seen]
    unreadable = due.keys() - looked_at
    return Proposed(
        finder=finder.name,
        sure=sum(each.sure for each in seen.values()),
        doubtful=sum(bool(each.polyps) and not each.sure for each in seen.values()),
        none_seen=sum(not each.polyps for each in seen.values()),
        polyps=sum(len(each.polyps) for each in seen.values()),
        of_known_patients=len({due[pk] for pk in _of_known_patients(study, finder, looked_at)}),
        unreadable=cases.listing(study, user, list(unreadable)) if unreadable else "",
    )


def waiting(study: Study, user: Actor, dataset: str) -> tuple[int, int]:
    """How many frames want a box, and how many of those the finder has yet to look at."""
    require_coordinator(user, "see this")
    unseen = _due(study, user, dataset, finders.current(study, user), boxed_too=False)
    everything = _due(study, user, dataset, None, boxed_too=False)
    return len(set(everything.values())), len(set(unseen.values()))


def start(study: Study, user: Actor, dataset: str, *, learn: bool) -> None:
    """Propose in the background; with `learn`, after learning anew."""
    require_coordinator(user, "start the finder")
    access.require_one(study, user, dataset, Material.PROGRESS)
    # The job acts as the system user, so a refusal that names cases is worded for this user first.
    if learn:
        learning.learnable(study, user)
    else:
        finders.require(study, user)
    jobs.start(study, user, JOB, learn_and_propose, dataset=dataset, learn=learn)


def learn_and_propose(
    study: Study, user: Actor, *, dataset: str, learn: bool, progress: Progress
) -> None:
    if learn:
        learning.learn(study, user, progress=part(progress, 0, 0.6))
    done = propose(study, user, dataset, progress=part(progress, 0.6 if learn else 0, 1))
    if done.unreadable:
        raise UserError(
            "Some frames got no proposal, because their images are missing or damaged. "
            "`niceai check` lists them."
        )


def _due(
    study: Study, user: Actor, dataset: str, finder: StoredFinder | None, boxed_too: bool
) -> dict[int, int]:
    """The `image_id` of each case to look at."""
    dataset_id = access.require_one(study, user, dataset, Material.PROGRESS).dataset_id
    reviewed = select(Case.image_id).join(BoxReview).correlate(None)
    unreviewed = is_included() & Image.clip.is_(None) & Image.id.not_in(reviewed)
    query = (
        select(Case.id, Case.image_id)
        .join_from(Case, Image)
        .outerjoin(Proposal)
        .where(Case.dataset_id == dataset_id)
        .where(unboxed.wants_a_box() | unreviewed if boxed_too else unboxed.wants_a_box())
    )
    if finder:
        query = query.where(func.coalesce(Proposal.finder, "") != finder.name)
    with study.read() as session:
        return dict(session.execute(query).all())


def _of_known_patients(study: Study, finder: StoredFinder, case_pks: Collection[int]) -> list[int]:
    learnt = Case.id.in_(select(FinderCase.case_pk).filter_by(finder_id=finder.id))
    if finder.imported or not case_pks:
        return []
    with study.read() as session:
        these = groups.identities(session, Case.id.in_(case_pks))
        related = groups.related(these, groups.identities(session, learnt))
    return [int(case_pk) for case_pk in these.index[related]]
