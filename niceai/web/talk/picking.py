"""Picking a presentation's cases."""

import math
from itertools import islice

import pandas as pd
import streamlit as st

from niceai.box import Box
from niceai.study import cases, images
from niceai.study.actor import Actor
from niceai.study.blinding import Material
from niceai.study.cases.columns import MODEL_BOX
from niceai.study.explaining import presentations, suggestions
from niceai.study.explaining.case import COMPARED
from niceai.study.explaining.presentations import Deck
from niceai.study.modelling import models
from niceai.study.workspace import Study
from niceai.web import actions, widgets
from niceai.web.explaining.browsing import MENU_LENGTH, case_ids, choose_filter
from niceai.web.outlines import outlined
from niceai.web.text import plain

_ACROSS, _DOWN = 6, 2


def offer_to_add(study: Study, user: Actor, alias: str) -> None:
    """A menu on one case, for a coordinator who is browsing."""
    with st.popover("Present"), widgets.reporting():
        target = actions.Target(f"The menu for case {alias}", presentations.listed, study, user)
        decks = {deck.name: deck.aliases for deck in target.seen}
        name = st.selectbox(
            "Add this case to",
            decks,
            placeholder="Type the name of a new presentation",
            accept_new_options=True,
            width=320,
        )
        aliases, old = [*decks.get(name, ()), alias], name if name in decks else None
        actions.button(
            "Add",
            target,
            lambda: presentations.save(study, user, name or "", aliases, replacing=old),
            done=lambda saved: f"Added to {saved}.",
            disabled=not name,
        )


def edit(study: Study, user: Actor, decks: dict[str, Deck]) -> None:
    bar = st.container(horizontal=True, vertical_alignment="bottom")
    with bar:
        editing = st.selectbox(
            "Presentation", ["", *decks], format_func=lambda name: name or "A new one", width=280
        )
        permit = widgets.choose_dataset(study, user, *COMPARED, Material.IMAGES, prefer=("C",))
        only = choose_filter()
    target = actions.Target(
        f"Presentation {editing}" if editing else "A new presentation",
        lambda: [
            deck.aliases for deck in presentations.listed(study, user) if deck.name == editing
        ],
    )
    # Once somebody else has changed it, the picks start again from what it holds now.
    key = f"slides of {editing} {target.seen}"
    picked = st.session_state.get(key, list(decks[editing].aliases) if editing else [])
    if bar.button(
        "Suggest a set", help="Adds cases that the AI got right, and some that it did not"
    ):
        suggested = suggestions.for_a_talk(study, user, permit.name)
        picked = list(dict.fromkeys([*picked, *suggested.aliases]))[: presentations.MOST_CASES]
        st.info(plain(_describe(suggested, permit.name)))
    # Cases already picked stay on offer when the dataset or the filter changes.
    offered = presentations.case_ids(study, user, picked)
    listed = case_ids(study, permit, only, models.active_model(study, user))
    st.session_state[key] = picked
    offered |= listed.head(MENU_LENGTH).to_dict()
    aliases = st.multiselect(
        "Cases, in the order to show them",
        offered,
        format_func=offered.__getitem__,
        key=key,
        max_selections=presentations.MOST_CASES,
        placeholder="Tick pictures, or type a case's id",
    )

    def forget(saved: str) -> str:
        del st.session_state[key], st.session_state[f"name of {editing}"]
        return f"Saved {saved}."

    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name", editing, key=f"name of {editing}", width=400)
        actions.button(
            "Save",
            target,
            lambda: presentations.save(study, user, name, aliases, replacing=editing or None),
            done=forget,
            type="primary",
        )
        if editing:
            actions.button(
                "Delete",
                target,
                lambda: presentations.remove(study, user, editing),
                confirm=f"This removes the presentation {editing} for good. Its cases stay.",
                done=f"Deleted {editing}.",
            )
    _pictures(study, user, permit.name, listed, key)


def _describe(suggested: suggestions.SuggestedCases, dataset: str) -> str:
    held = ", ".join(f"{count} {kind}" for kind, count in suggested.kinds.items() if count)
    lacking = " and none ".join(
        kind if kind.startswith("with") else f"that is {kind}"
        for kind, count in suggested.kinds.items()
        if not count
    )
    said = [
        f"Added: {held}." if held else "",
        lacking and f"Dataset {dataset} has no case {lacking}.",
    ]
    return " ".join(filter(None, said))


def _pictures(study: Study, user: Actor, dataset: str, listed: pd.Series, key: str) -> None:
    """A page of cases to tick. The picks, in order, are in the session's state under `key`."""

    def toggle(alias: str) -> None:
        picked = st.session_state[key]
        without = [each for each in picked if each != alias]
        st.session_state[key] = without if alias in picked else [*picked, alias]

    size, picked, pictures = _ACROSS * _DOWN, st.session_state[key], st.container()
    if listed.empty:
        st.info("No case matches.")
        return
    number = st.pagination(math.ceil(len(listed) / size), key=f"pictures {len(listed)}")
    shown = listed.iloc[(number - 1) * size : number * size]
    copies = images.of_cases(study, user, shown.index.tolist())
    table = cases.table(study, user, dataset, Material.READS).set_index("alias")
    with pictures:
        cells = list(islice(widgets.grid(_ACROSS), len(shown)))
    for (alias, name), cell in zip(shown.items(), cells, strict=True):
        with cell.container(gap=None), widgets.reporting():
            row = table.loc[alias]
            box = Box(*map(int, row[MODEL_BOX])) if row[MODEL_BOX].notna().all() else None
            frame = int(row["model_frame"]) if pd.notna(row["model_frame"]) else None
            jpeg = copies[alias].at(frame).thumbnail()
            st.image(outlined(jpeg, row["image_width"], box), width="stretch")
            st.session_state[f"tick {alias}"] = alias in picked
            full = len(picked) >= presentations.MOST_CASES and alias not in picked
            st.checkbox(
                plain(name), key=f"tick {alias}", on_change=toggle, args=(alias,), disabled=full
            )
