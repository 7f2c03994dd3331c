"""The coordinator's side of boxing: how far it has got, and which polyp a case is."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import streamlit as st

from niceai.errors import counted
from niceai.study import images
from niceai.study.actor import Actor
from niceai.study.blinding import DatasetAccess, Material
from niceai.study.boxing import standing, which_polyp
from niceai.study.workspace import Study
from niceai.web import actions
from niceai.web.navigation import page
from niceai.web.outlines import outlined
from niceai.web.text import plain
from niceai.web.widgets import grid

_ARROW = ":material/arrow_forward:"
_CLUES = {"histology": "{}", "size_mm": "{:g} mm", "location": "{}", "morphology": "{}"}


def show_boxing_progress(study: Study, user: Actor, permit: DatasetAccess) -> None:
    """Nothing, for a dataset that came with its boxes."""
    state = standing.progress(study, user, permit.name)
    if not (state.waiting or state.reviewed or state.in_doubt):
        return
    said = f"**Frames without a box: {state.waiting:,}.**"
    if state.reviewed:
        said += (
            f" Boxes drawn here: {state.drawn:,}; accepted from the finder: {state.accepted:,}. "
            f"Frames with no polyp: {state.no_polyp:,}."
        )
    st.markdown(said)
    if not permit.allows(Material.IMAGES):
        return
    with st.container(horizontal=True):
        if state.waiting:
            query = {"boxes": permit.name}
            st.page_link(page("grade"), label="Box them yourself", icon=_ARROW, query_params=query)
            if permit.name != "A":
                st.caption("Not if you will grade them: graders should see no proposals.")
        if state.in_doubt:
            label = f"Say which polyp is meant, in {counted(len(state.in_doubt), 'frame')}"
            query = {"case": state.in_doubt[0]}
            st.page_link(page("cases"), label=label, icon=_ARROW, query_params=query)


def ask_which_polyp(
    study: Study, user: Actor, alias: str, dataset: str, details: Mapping[str, Any]
) -> None:
    clues = [form.format(details[name]) for name, form in _CLUES.items() if details.get(name)]
    st.write(
        plain(
            f"This frame shows several polyps. Which is this case{': ' if clues else ''}"
            f"{', '.join(clues)}? Until you say, it is excluded. If your records do not tell, "
            "leave it so."
        )
    )
    doubt = actions.Target(f"The polyps of {alias}", which_polyp.choices, study, user, alias)
    copy = images.of_case(study, user, alias)

    def go_on(_: None) -> str:
        left = standing.progress(study, user, dataset).in_doubt
        if left:
            st.query_params["case"] = next((each for each in left if each > alias), left[0])
        return f"Saved. {'This is the next such frame.' if left else 'That was the last.'}"

    for (place, box), cell in zip(enumerate(doubt.seen), grid(2), strict=False):
        with cell:
            st.image(outlined(copy.thumbnail(), copy.width, box), width="stretch")
            settle = partial(which_polyp.settle, study, user, alias, box)
            actions.button("It is this one", doubt, settle, done=go_on, part=str(place), wary=True)
