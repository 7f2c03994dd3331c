"""Finding cases, as thumbnails or as a table."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from niceai.box import BOX_COLUMNS, Box
from niceai.errors import counted
from niceai.study import access, images
from niceai.study.actor import Actor
from niceai.study.blinding import DatasetAccess, Material
from niceai.study.casework import browsing
from niceai.study.workspace import Study
from niceai.web import widgets
from niceai.web.casework import bulk
from niceai.web.outlines import outlined
from niceai.web.text import plain

_ACROSS, _DOWN = 6, 2
_ROWS = 500
_FILTERS = {
    "histology_class": "Histology",
    "location": "Location",
    "morphology": "Morphology",
    "light": "Light",
}
_ONLY = {
    "Included": {"included": "True"},
    "Excluded": {"included": "False"},
    "No imported box": {"x": ""},
}


def show(study: Study, user: Actor, permits: Sequence[DatasetAccess]) -> None:
    bar = st.container(horizontal=True, vertical_alignment="bottom")
    with bar:
        permit = widgets.choose_dataset(
            study, user, Material.IMAGES, Material.HISTOLOGY, prefer=("C",), among=permits
        )
    st.session_state["browsing"] = permit.name
    with bar:
        words = st.text_input("Search all datasets", placeholder="Id or file", **_kept("search"))
    searched = [each for each in permits if each.allows(Material.IMAGES)] if words else []
    names = [each.name for each in searched or [permit]]
    table = browsing.browse(study, user, names)
    with bar:
        chosen = _ask_filter(table, words)
        found = chosen.of(table)
        style = st.segmented_control(
            "Show as", ["Gallery", "Table"], default="Gallery", required=True, **_kept("style")
        )

    size = _ACROSS * _DOWN if style == "Gallery" else _ROWS
    body = st.container()
    turner, count = st.columns(2, vertical_alignment="center")
    pages = max(1, math.ceil(len(found) / size))
    number = turner.pagination(pages, **_kept(f"page {permit.name} {len(found)} {size}"))
    count.caption(
        f"{len(found):,} of {counted(len(table), 'case')} · {browsing.lesions_and_patients(found)}",
        text_alignment="right",
    )
    with body:
        start = (number - 1) * size
        if found.empty:
            st.info("No case matches." if len(table) else "This dataset has no cases.")
        elif style == "Gallery":
            _thumbnails(study, user, found[start : start + size])
        else:
            _table(found[start : start + size])
    if len(found):
        bulk.show(study, user, len(found), lambda: chosen.of(browsing.browse(study, user, names)))
    offer_the_rest(study, user, permit)


def offer_the_rest(study: Study, user: Actor, permit: DatasetAccess) -> None:
    """Say which of a case's details are held back, with the button that would show them."""
    with widgets.reporting():
        access.check(study, user, permit.name, *browsing.DETAILS)


def _kept(name: str) -> dict[str, Any]:
    """Widget options for a choice that outlasts a visit to one case."""
    return {"key": f"cases {name}", "persist_state": "session"}


def _ask_filter(table: pd.DataFrame, words: str) -> browsing.CaseFilter:
    """The menus offer the values that `table` has."""

    def ask(column: str, label: str) -> dict[str, str]:
        values = sorted(browsing.as_text(table[column].drop_duplicates()))
        # An imported column may have any name, that of another menu too.
        kept = _kept(f"column {column}")
        value = st.selectbox(
            plain(label), values, None, lambda v: v or "(empty)", placeholder="Any", **kept
        )
        return {} if value is None else {column: value}

    values: dict[str, str] = {}
    for column, label in _FILTERS.items():
        if column in table and table[column].nunique(dropna=False) > 1:
            values |= ask(column, label)
    if others := [column for column in table if column not in browsing.COLUMNS]:
        other = st.selectbox("Other column", others, None, placeholder="None", **_kept("other"))
        values |= ask(other, other) if other else {}
    only = st.selectbox("Only", _ONLY, None, placeholder="All", **_kept("only"))
    return browsing.CaseFilter(words, values | _ONLY.get(only or "", {}))


def _thumbnails(study: Study, user: Actor, rows: pd.DataFrame) -> None:
    copies = images.of_cases(study, user, rows["alias"].tolist())
    for row, cell in zip(rows.to_dict("records"), widgets.grid(_ACROSS), strict=False):
        with cell.container(gap=None), widgets.reporting():
            alias = row["alias"]
            box = None if pd.isna(row["x"]) else Box(*(int(row[edge]) for edge in BOX_COLUMNS))
            st.image(outlined(copies[alias].thumbnail(), row["image_width"], box), width="stretch")
            known = {name: value for name, value in row.items() if pd.notna(value)}
            state = known.get("histology_class") if row["included"] else "excluded"
            label = plain(known.get("case_id", alias)) + (f" :gray[· {state}]" if state else "")
            label += " :violet-badge[Clip]" if copies[alias].clip else ""
            if st.button(label, key=f"open {alias}", type="tertiary"):
                open_case(alias)


def _table(rows: pd.DataFrame) -> None:
    st.caption("Tick a row to open its case. The Export page downloads this table.")
    shown = rows.drop(columns=["image_width", "image_height"])
    picked = st.dataframe(
        shown,
        hide_index=True,
        on_select="rerun",
        selection_mode="single-row",
        placeholder="",
    ).selection.rows
    if picked:
        open_case(rows["alias"].iloc[picked[0]])


def open_case(alias: str) -> None:
    st.query_params["case"] = alias
    st.rerun()
