"""Moving among a dataset's cases. The address names the case, so that it can be passed on."""

import pandas as pd
import streamlit as st

from niceai.study import access
from niceai.study.actor import Actor
from niceai.study.explaining.case import COMPARED
from niceai.study.explaining.caselist import Only
from niceai.study.workspace import Study
from niceai.web.navigation import page

_CASE, _FILTER, _ADDRESS = "compared case", "case filter", "compared address"


def open_case(alias: str, only: Only = Only.ALL) -> None:
    st.session_state.pop(_ADDRESS, None)
    st.switch_page(page("compare"), query_params={"case": alias, "only": only.name.lower()})


def follow_link(study: Study, user: Actor) -> None:
    """Point the menus at `?case=`, unless it was they that put it there."""
    alias = st.query_params.get("case")
    if alias and alias != st.session_state.get(_ADDRESS):
        view, _ = access.require_case(study, user, alias, *COMPARED)
        only = Only.__members__.get(st.query_params.get("only", "").upper(), Only.ALL)
        st.session_state.update({"dataset": view.name, _FILTER: only, _CASE: alias})


def choose_filter() -> Only:
    return st.selectbox("Show", list(Only), key=_FILTER, width=320)


def choose_case(case_ids: pd.Series) -> str:
    """`case_ids` is indexed by alias. The arrow keys step through it."""
    aliases = list(case_ids.index)
    if st.session_state.get(_CASE) not in case_ids.index:
        st.session_state[_CASE] = aliases[0]

    def step(by: int) -> None:
        place = aliases.index(st.session_state[_CASE]) + by
        st.session_state[_CASE] = aliases[place % len(aliases)]

    alias: str = st.selectbox("Case", aliases, format_func=case_ids.to_dict().get, key=_CASE)
    st.button("Previous", on_click=step, args=(-1,), shortcut="Left")
    st.button("Next", on_click=step, args=(1,), shortcut="Right")
    st.text(f"{aliases.index(alias) + 1} of {len(aliases)}")
    st.query_params.from_dict({"case": alias})
    st.session_state[_ADDRESS] = alias
    return alias
