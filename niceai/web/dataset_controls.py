"""Controls for a dataset's phase, its use for practice, and who is blind to it."""

from datetime import UTC

import pandas as pd
import streamlit as st

from niceai.errors import counted
from niceai.study import access, blindness, datasets, spoiling
from niceai.study.actor import Actor
from niceai.study.blinding import UNBLINDING, DatasetAccess, Material, Phase
from niceai.study.blindness import PersonsSight
from niceai.study.next_steps import Step
from niceai.study.reading import progress
from niceai.study.workspace import Study
from niceai.web import actions, widgets
from niceai.web.next_steps import link
from niceai.web.text import plain

_PHASES = {
    Phase.SETUP: "Readers see nothing yet.",
    Phase.READING: "Each reader sees the images and their own work.",
    Phase.ADJUDICATING: "Reads are locked. Readers see each other's, but no histology or AI.",
    Phase.OPEN: "Histology and the AI show. Whoever looks is no longer blind to it.",
}
_MOVES = {
    Phase.SETUP: "Go back to setup",
    Phase.READING: "Open for reading",
    Phase.ADJUDICATING: "Lock the reads",
    Phase.OPEN: "Open the dataset",
}


def choose_phase(study: Study, user: Actor, permit: DatasetAccess) -> None:
    name = permit.name
    phase = st.radio(
        "Phase",
        _PHASES,
        list(_PHASES).index(permit.phase),
        format_func=lambda each: (
            f"**{each.title()}** (now)" if each is permit.phase else each.title()
        ),
        captions=list(_PHASES.values()),
        key=f"phase {name} {permit.phase}",
    )
    if phase is not permit.phase:
        actions.button(
            _MOVES[phase],
            _dataset(study, user, name),
            lambda: datasets.set_phase(study, user, name, phase),
            confirm=lambda: moving_warnings(study, user, name, phase),
            done=f"Dataset {name} is now in the {phase} phase.",
            type="primary",
        )


def moving_warnings(study: Study, user: Actor, dataset: str, phase: Phase) -> list[str]:
    """What to confirm before a dataset moves to this phase, from any page."""
    warnings = progress.phase_warnings(study, user, dataset, phase)
    if phase is not Phase.OPEN:
        return warnings
    kept = [each.name for each in blindness.listed(study, user, dataset) if each.kept_blind]
    return [
        f"Everybody who can sign in will be able to see the histology and AI output of dataset "
        f"{dataset}. Whoever looks is no longer blind to it, even if you go back, and cannot join "
        "an assisted round on it.",
        f"Kept blind: {', '.join(kept)}."
        if kept
        else "Nobody is kept blind. Datasets can do that.",
        *warnings,
        *spoiling.by_opening(study, user, dataset),
    ]


def show_approval(permit: DatasetAccess) -> None:
    if permit.approved:
        st.caption("Its images are approved, so guests and exports get them.")
        return
    state = "still being checked for lettering" if permit.unchecked else "not approved yet"
    st.caption(f"Its images are {state}, so guests and exports do not get them.")
    if permit.allows(Material.IMAGES):
        link(Step.REVIEW_IMAGES, permit)


def choose_practice(study: Study, user: Actor, permit: DatasetAccess) -> None:
    name = permit.name
    if datasets.is_training(name):
        return

    def offered() -> str:
        if not (agreed := progress.practice_cases(study, user, name)):
            return "Nobody can practise on it yet: have it read, hold its meeting, then open it."
        when = "" if permit.phase is Phase.OPEN else " once you open it"
        return f"Every reader can try its {counted(agreed, 'agreed case')}{when}."

    if permit.practice:
        st.caption(f"This is a practice set. {offered()}")
    leaves = f"Dataset {name} leaves every statistic and the report while it is a practice set."
    exposes = "Practising shows the consensus, so whoever practises can no longer read it blind."
    actions.button(
        "Stop using it for practice" if permit.practice else "Make it a practice set",
        _dataset(study, user, name),
        lambda: datasets.set_practice(study, user, name, not permit.practice),
        confirm=(
            f"Dataset {name} counts in the statistics again. Answers given in practice stay out."
            if permit.practice
            else lambda: [leaves, offered(), exposes]
        ),
        done=f"Dataset {name} is {'no longer' if permit.practice else 'now'} a practice set.",
    )


def show_blindness(study: Study, user: Actor, permit: DatasetAccess) -> None:
    people = blindness.listed(study, user, permit.name)
    if lost := spoiling.so_far(study, user, permit):
        st.warning(plain("\n".join(lost)), icon=":material/visibility:")
    blind = sum(not each.seen for each in people)
    with st.expander(f"Who is blind to it: {blind} of {len(people)}", key=f"blind {permit.name}"):
        rows = [(each.name, _standing(each), ", ".join(each.seen), each.since) for each in people]
        widgets.table(
            pd.DataFrame(rows, columns=["Person", "Standing", "Has seen", "Since (UTC)"]),
            "blindness",
            column_config={"Since (UTC)": st.column_config.DatetimeColumn(format="D MMM Y, HH:mm")},
            placeholder="",
        )
        _offer_changes(study, user, permit.name, [each.name for each in people])


def _offer_changes(study: Study, user: Actor, dataset: str, everyone: list[str]) -> None:
    names = st.multiselect("People", everyone, key=f"whose sight {dataset}")
    who = ", ".join(names)

    def standings() -> list[PersonsSight]:
        return [each for each in blindness.listed(study, user, dataset) if each.name in names]

    chosen = actions.Target(f"The blindness of {who} to dataset {dataset}", standings)
    with st.container(horizontal=True):
        actions.button(
            "Keep them blind",
            chosen,
            lambda: blindness.keep_blind(study, user, dataset, names),
            confirm=lambda: [
                f"{each.name} has already seen its {', '.join(each.seen)}. This does not undo that."
                for each in chosen.seen
                if each.seen
            ],
            done=f"Kept blind to dataset {dataset}: {who}.",
            disabled=all(each.kept_blind for each in chosen.seen),
            help="They see nothing of it once it is open, so can still read it or join a round.",
        )
        actions.button(
            "Let them look",
            chosen,
            lambda: blindness.keep_blind(study, user, dataset, names, kept=False),
            confirm=f"While dataset {dataset} is open, one visit to a page of its results ends "
            f"the blindness of {who}, and bars them from an assisted round on it.",
            done=f"No longer kept blind to dataset {dataset}: {who}.",
            disabled=not any(each.kept_blind for each in chosen.seen),
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        seen = st.multiselect(
            "What they saw on another's screen, or on paper",
            [material for material in Material if material in UNBLINDING],
            key=f"seen elsewhere {dataset}",
        )
        when = st.datetime_input(
            "When (UTC), if not just now", None, key=f"seen when {dataset}", width=220
        )
        since = when and when.replace(tzinfo=UTC)
        actions.button(
            "Record that they saw it",
            chosen,
            lambda: blindness.record_seen(study, user, dataset, names, seen, since),
            confirm=lambda: [
                f"This records that {who} saw the {', '.join(seen)} of dataset {dataset}. It "
                "cannot be undone.",
                blindness.work_lost(study, user, dataset, names, seen, since),
                *spoiling.by_exposure(study, user, dataset, names, seen),
            ],
            done=f"Recorded as an exposure of {who}.",
            disabled=not (names and seen),
        )


def _standing(person: PersonsSight) -> str:
    held = "in a round" if person.in_round else "kept blind" if person.kept_blind else ""
    if person.seen:
        return f"exposed, {held}" if held else "exposed"
    return held or "has not looked"


def _dataset(study: Study, user: Actor, name: str) -> actions.Target[tuple[Phase, bool]]:
    def look() -> tuple[Phase, bool]:
        permit = access.require_one(study, user, name, Material.PROGRESS)
        return permit.phase, permit.practice

    return actions.Target(f"Dataset {name}", look)
