"""Planning which cases go to which dataset, always by whole patients."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import pairwise

import numpy as np
import pandas as pd
from sqlalchemy import select

from niceai.analysis.plan import Reach, reach
from niceai.errors import NothingYet, UserError, some
from niceai.stats.split import balanced_split
from niceai.store import groups
from niceai.store.included import is_included
from niceai.store.tables import Case, Dataset, Exposure, Lesion, User
from niceai.study import access, cases, names, planning, spoiling
from niceai.study.actor import Actor, require_coordinator
from niceai.study.blinding import DatasetAccess, Material
from niceai.study.casework.moving import in_setup, move_cases, require_setup
from niceai.study.datasets import UNASSIGNED, is_training
from niceai.study.workspace import Study

_FACTS = (Lesion.histology_class, Lesion.size_mm, Lesion.location)


@dataclass(frozen=True)
class Plan:
    """Where cases would go. Nothing has moved until `carry_out`."""

    moves: Mapping[str, str]
    """From a case's alias to its dataset."""
    sources: Mapping[str, str]
    """And to the dataset that it is in now."""
    summary: pd.DataFrame = field(compare=False)
    """A row for each dataset: patients, lesions, cases and, if allowed, lesions by histology."""
    notes: tuple[str, ...]
    method: str
    reach: tuple[Reach, ...] = field(default=(), compare=False)
    """What each test dataset that gains cases could then show."""


@dataclass(frozen=True)
class _Pool:
    """The cases to share out."""

    user: Actor
    permits: Sequence[DatasetAccess]
    cases: pd.DataFrame
    """`bound_to` is the dataset outside the pool that a case's patient is in already, if any."""
    doubts: pd.DataFrame


def at_random(
    study: Study,
    user: Actor,
    sources: Sequence[str],
    shares: Sequence[tuple[str, float]],
    *,
    seed: int = 0,
) -> Plan:
    """Share the patients of `sources` out, so that each dataset has its share of each histology."""
    if not shares or not all(math.isfinite(share) and share > 0 for _, share in shares):
        raise UserError("Name at least one dataset, and give each a share above 0.")
    if seed < 0:
        raise UserError(f"The seed is {seed}; it must be 0 or more.")
    targets = _targets(study, user, [name for name, _ in shares])
    pool = _pool(study, user, sources)
    free = pool.cases[pool.cases["bound_to"].isna()]
    # A lesion weighs the same however many views it has.
    lesions = free.sort_values("included", ascending=False, kind="stable").drop_duplicates(
        "lesion_pk"
    )
    classes = lesions["histology_class"].where(lesions["included"], "excluded")
    part = balanced_split(lesions["group"], classes, [share for _, share in shares], seed=seed)
    of_group = dict(zip(lesions["group"], (targets[index] for index in part), strict=True))
    method = ", ".join(f"{name} {share:g}" for name, share in shares)
    going = free["group"].map(of_group)
    return _plan(study, pool, targets, going, f"at random ({method}), seed {seed}")


def by_date(
    study: Study, user: Actor, sources: Sequence[str], first: str, later: Sequence[tuple[str, date]]
) -> Plan:
    """Place each patient by their earliest examination: `later` datasets start on their dates."""
    starts = [start for _, start in later]
    if not starts or any(a >= b for a, b in pairwise(starts)):
        raise UserError("Each dataset after the first needs a start date, later than the last.")
    targets = _targets(study, user, [first, *(name for name, _ in later)])
    pool = _pool(study, user, sources)
    free = pool.cases[pool.cases["bound_to"].isna()]
    days = free["exam_date"].map(date.toordinal, na_action="ignore").astype(float)
    earliest = days.groupby(free["group"]).transform("min")
    if len(free) and earliest.isna().all():
        raise UserError("None of these cases has a date. Import a table with an exam_date column.")
    cuts = [start.toordinal() for start in starts]
    part = np.searchsorted(cuts, earliest, side="right")
    dated = earliest.notna()
    notes = []
    if undated := int((~dated).sum()):
        notes.append(f"Cases that stay where they are, as their patient has no date: {undated}.")
    if late := int((days.notna() & (np.searchsorted(cuts, days, side="right") != part)).sum()):
        notes.append(f"Later cases that go with their patient's first examination: {late}.")
    method = ", ".join(["by date", *(f"{name} from {start}" for name, start in later)])
    going = pd.Series([targets[index] for index in part], free.index)[dated]
    return _plan(study, pool, targets, going, method, notes)


def with_their_patients(study: Study, user: Actor, aliases: Collection[str], dataset: str) -> Plan:
    """Move these cases to one dataset, with all the others that are or may be their patients'."""
    (target,) = _targets(study, user, [dataset])
    everyone, doubts = _grouped(study)
    chosen = everyone["alias"].isin(aliases)
    if chosen.sum() < len(set(aliases)):
        raise UserError("There is no such case. It may have been deleted or erased.")
    moving = everyone[everyone["group"].isin(everyone.loc[chosen, "group"])]
    permits = require_setup(study, user, set(moving["dataset"]))
    pool = _Pool(user, permits, moving.assign(bound_to=None), doubts)
    notes = []
    if len(others := moving.index.difference(everyone.index[chosen])):
        notes.append(
            f"The same patients' other cases go too: {cases.listing(study, user, others)}."
        )
    return _plan(study, pool, [target], pd.Series(target, moving.index), "chosen patients", notes)


def would_spoil(study: Study, user: Actor, plan: Plan) -> list[str]:
    """The unfinished work in the plan's datasets of people who have seen the cases that arrive."""
    permits = access.permits(study, user)
    seen = (
        select(Dataset.name, User.name, Exposure.material)
        .select_from(Exposure)
        .join(User)
        .join(Dataset)
    )
    with study.read() as session:
        exposed = session.execute(seen).all()
    routes = {(plan.sources[alias], target) for alias, target in plan.moves.items()}
    lines = {
        line
        for source, person, material in exposed
        for target in permits
        if (source, target) in routes and source != target
        for line in spoiling.by_exposure(study, user, target, [person], [Material(material)])
    }
    return sorted(lines)


def carry_out(study: Study, user: Actor, plan: Plan) -> int:
    """Say how many cases moved."""
    return move_cases(study, user, plan.moves, plan.method)


def _targets(study: Study, user: Actor, wanted: Sequence[str]) -> list[str]:
    """The datasets' names as the study spells them."""
    require_coordinator(user, "assign datasets")
    known = {names.key(name): name for name in access.permits(study, user)}
    targets = [known.get(names.key(name), names.of_dataset(name)) for name in wanted]
    if len(set(map(names.key, targets))) < len(targets):
        raise UserError("A dataset is named twice.")
    require_setup(study, user, [name for name in targets if name in known.values()])
    return targets


def _grouped(study: Study) -> tuple[pd.DataFrame, pd.DataFrame]:
    """All cases, each with the `group` that it has to stay in; and the doubts behind the groups."""
    more = [Case.alias, Case.exam_date, Dataset.practice, *_FACTS]
    labelled = [Dataset.name.label("dataset"), is_included().label("included")]
    with study.read() as session:
        everyone = groups.identities(session, more=[*more, *labelled]).astype(
            {"included": bool, "practice": bool}
        )
    doubts = pd.concat([groups.alike_ids(everyone), groups.alike_images(everyone)])
    group, doubts = groups.together(everyone, doubts)
    return everyone.assign(group=group), doubts


def _pool(study: Study, user: Actor, sources: Sequence[str]) -> _Pool:
    permits = require_setup(study, user, sources)
    everyone, doubts = _grouped(study)
    inside = everyone["dataset"].isin(sources)
    if not inside.any():
        raise NothingYet("There are no cases to assign. Choose a dataset that has some.")
    placed = everyone[~inside & ~everyone["practice"] & (everyone["dataset"] != UNASSIGNED)]
    home = placed.drop_duplicates("group").set_index("group")["dataset"]
    return _Pool(
        user, permits, everyone.assign(bound_to=everyone["group"].map(home))[inside], doubts
    )


def _plan(
    study: Study,
    pool: _Pool,
    targets: Sequence[str],
    going: pd.Series,
    method: str,
    notes: Sequence[str] = (),
) -> Plan:
    """`going` has the dataset of each case that is free to go anywhere, and does."""
    bound, notes = pool.cases["bound_to"].dropna(), list(notes)
    following = bound[bound.isin(in_setup(study, pool.user))]
    for which, note in (
        (following.index, "Cases that join their patient in a dataset that you did not choose"),
        (
            bound.index.difference(following.index),
            "Cases that stay, as their patient is in a dataset that can take no more",
        ),
    ):
        if len(which):
            notes.append(f"{note}: {cases.listing(study, pool.user, which)}.")
    moving = pool.cases.assign(dataset=pd.concat([going, following])).dropna(subset="dataset")

    counted = moving[moving["included"]].assign(person=groups.certain(moving[moving["included"]]))
    summary = counted.groupby("dataset").agg(
        patients=("person", "nunique"), lesions=("lesion_pk", "nunique"), cases=("alias", "size")
    )
    sees = all(access.grant(study, permit, Material.HISTOLOGY) for permit in pool.permits)
    if sees:
        lesions = counted.drop_duplicates("lesion_pk")
        summary = summary.join(pd.crosstab(lesions["dataset"], lesions["histology_class"]))
    shown = pd.Index(dict.fromkeys([*targets, *following]), name="dataset")
    summary = summary.reindex(shown, fill_value=0)

    if unnamed := int(moving["patient_pk"].isna().sum()):
        notes.append(
            f"Cases with no patient id: {unnamed:,}. They are kept together by lesion, image and "
            "look-alike image, and each such lesion or image is counted as a patient."
        )
    doubts = pool.doubts[pool.doubts[["first", "second"]].isin(moving.index).any(axis=1)]
    for (joined, why), pairs in doubts.groupby(["joined", "why"]):
        what = "Kept together" if joined else "Not kept together, to leave a usable split"
        named = cases.listing(study, pool.user, pd.unique(pairs[["first", "second"]].stack()))
        notes.append(f"{what}, {'as' if joined else 'although'} {why}: {named}.")
    if empty := list(summary.index[summary["cases"] == 0]):
        notes.append(f"No patient would go to {some(empty)}.")
    moves = dict(zip(moving["alias"], moving["dataset"], strict=True))
    sources = dict(zip(moves, pool.cases.loc[moving.index, "dataset"], strict=True))
    practice = {name for name, p in access.permits(study, pool.user).items() if p.practice}
    shows = tuple(
        _reach(study, pool, moving, name, sees=sees)
        for name in summary.index[summary["cases"] > 0]
        if not is_training(name) and name not in {UNASSIGNED, *practice}
    )
    return Plan(moves, sources, summary.reset_index(), tuple(notes), method, shows)


def _reach(study: Study, pool: _Pool, moving: pd.DataFrame, dataset: str, *, sees: bool) -> Reach:
    """Of the cases that would go to a dataset, together with those that stay in it."""
    with study.read() as session:
        there = groups.identities(session, Dataset.name == dataset, is_included(), more=_FACTS)
    if len(staying := there.drop(index=moving.index, errors="ignore")):
        permit = access.permits(study, pool.user)[dataset]
        sees = sees and bool(access.grant(study, permit, Material.HISTOLOGY))
    arriving = moving[(moving["dataset"] == dataset) & moving["included"]]
    views = pd.concat([arriving, staying]) if len(staying) else arriving
    lesions = views.assign(person=groups.certain(views)).drop_duplicates("lesion_pk")
    shown = ["person", *(fact.key for fact in _FACTS if sees)]
    return reach(dataset, lesions[shown], planning.assumed(study, pool.user))
