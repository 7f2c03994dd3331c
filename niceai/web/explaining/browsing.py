"""Moving among a dataset's cases. The address names the case, so that it can be passed on."""

import pandas as pd
import streamlit as st

from niceai.errors import UserError
from niceai.study import access
from niceai.study.actor import Actor
from niceai.study.blinding import DatasetAccess
from niceai.study.explaining import case, caselist
from niceai.study.explaining.caselist import Only
from niceai.study.modelling import models
from niceai.study.modelling.models import StoredModel
from niceai.study.workspace import Study
from niceai.web.navigation import page
from niceai.web.text import plain

MENU_LENGTH = 1000
"""A menu of more cases than this is slow to send and to open."""

_CASE, _FILTER, _ADDRESS, _KEPT = "compared case", "case filter", "compared address", "kept list"


def open_case(alias: str, only: Only) -> None:
    st.switch_page(page("compare"), query_params={"case": alias, "only": only.name.lower()})


def shown_model(study: Study, user: Actor) -> StoredModel:
    """The one that `?model=` names, or else the active one."""
    return models.get_model(study, user, st.query_params.get("model"))


def follow_link(study: Study, user: Actor, model: StoredModel) -> None:
    """Point the menus at `?case=`, unless it was they that put it there."""
    alias = st.query_params.get("case")
    if alias and (alias != st.session_state.get(_ADDRESS) or _CASE not in st.session_state):
        permit, _ = access.require_case(study, user, alias, *case.COMPARED)
        # An unscored case says so; another must not stand in.
        case.explained(study, user, alias, model)
        only = Only.__members__.get(st.query_params.get("only", "").upper(), Only.ALL)
        st.session_state.update({"dataset": permit.name, _FILTER: only, _CASE: alias})


def leave_case() -> None:
    """While the menus give no case. An address that still named one would lead back to it."""
    st.query_params.pop("case", None)


def choose_filter() -> Only:
    options = list(Only)
    return st.selectbox("Show", options, key=_FILTER, width=320)


def case_ids(study: Study, permit: DatasetAccess, only: Only, model: StoredModel) -> pd.Series:
    """By alias. A step to the next case reuses the list, unless the user's standing changed."""
    made_for, kept = st.session_state.pop(_KEPT, (None, None))
    if made_for == (permit, only, model):
        return kept
    try:
        return caselist.case_ids(study, permit.user, permit.name, only, model)
    except UserError:
        leave_case()
        raise


def choose_case(ids: pd.Series, permit: DatasetAccess, only: Only, model: StoredModel) -> str:
    """The arrow keys step through `case_ids`. Past the menu's end, an id can be typed in full."""
    chosen = st.session_state.get(_CASE)
    matching = (ids.index == chosen) | (ids == chosen).to_numpy()
    if chosen and not matching.any() and chosen != st.session_state.get(_ADDRESS):
        st.toast("There is no such case in this list.")
    place = int(matching.argmax())
    st.session_state[_CASE] = st.session_state[_ADDRESS] = alias = str(ids.index[place])
    other = {} if model.active else {"model": model.name}
    st.query_params.from_dict({"case": alias, "only": only.name.lower(), **other})

    def step(by: int) -> None:
        st.session_state[_CASE] = ids.index[(place + by) % len(ids)]
        st.session_state[_KEPT] = ((permit, only, model), ids)

    start = place - place % MENU_LENGTH
    menu = ids.iloc[start : start + MENU_LENGTH].to_dict()
    longer = len(ids) > MENU_LENGTH
    st.selectbox("Case", menu, format_func=menu.get, key=_CASE, accept_new_options=longer)
    st.button("Previous", on_click=step, args=(-1,), shortcut="Left")
    st.button("Next", on_click=step, args=(1,), shortcut="Right")
    st.text(f"{place + 1:,} of {len(ids):,}")
    return alias


def choose_view(study: Study, user: Actor, alias: str) -> str:
    """This case, or another view of its lesion. The place in the list stays as it is."""
    lights = case.views(study, user, alias)
    if len(lights) < 2:
        return alias
    distinct = all(lights.values()) and len(set(lights.values())) == len(lights)
    labels = {
        view: plain(light if distinct else f"View {number} {light}")
        for number, (view, light) in enumerate(lights.items(), 1)
    }
    return st.segmented_control(
        "View of this lesion",
        list(labels),
        default=alias,
        format_func=labels.__getitem__,
        required=True,
        key=f"view of {alias}",
        label_visibility="collapsed",
    )
