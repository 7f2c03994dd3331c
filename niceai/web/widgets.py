"""Widgets that most pages share."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from typing import TYPE_CHECKING, Any, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from niceai.errors import NothingYet, UserError
from niceai.formats.spreadsheet import to_csv
from niceai.study import access, datasets, spoiling
from niceai.study.actor import Actor
from niceai.study.blinding import DatasetAccess, Material
from niceai.study.workspace import Study
from niceai.web import actions
from niceai.web.next_steps import show_most_pressing
from niceai.web.session import current
from niceai.web.text import plain

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go

T = TypeVar("T")


@contextmanager
def reporting() -> Iterator[None]:
    """Show a `UserError` in place and carry on below. Every page runs inside one."""
    try:
        yield
    except access.HeldBack as held:
        _show_held_back(held)
    except NothingYet as state:
        st.info(plain(state))
    except UserError as error:
        st.error(plain(error))


def _show_held_back(held: access.HeldBack) -> None:
    st.info(plain(held), icon=":material/visibility_off:")
    if held.may_ask:
        study, user = current()
        actions.button(
            "Show it to me",
            actions.new(f"Dataset {', '.join(held.datasets)}"),
            lambda: access.reveal(study, user, held.datasets, *held.materials),
            confirm=lambda: [
                line
                for dataset in held.datasets
                for line in spoiling.by_exposure(study, user, dataset, materials=held.materials)
            ],
            part=f"{held.materials} {next(st.session_state.setdefault('held back', count()))}",
        )
        st.caption("This is recorded as an exposure: reads you give there later are not blind.")


def begin_page(name: str) -> None:
    if st.session_state.get("page") != name:
        # Streamlit would keep the last page's choice in the state, yet show the menu's first.
        st.session_state.pop("dataset", None)
    st.session_state["page"] = name
    st.session_state["download mark"] = ""
    st.session_state["held back"] = count()


def mark_downloads(mark: str) -> None:
    """Put this in the file name of every table and chart that the page draws from here on."""
    st.session_state["download mark"] = f"-{mark.replace(' ', '-')}"


def _file_name(name: str) -> str:
    return f"{name}{st.session_state.get('download mark', '')}"


def choose_dataset(
    study: Study,
    user: Actor,
    *needs: Material,
    prefer: Sequence[str] = (),
    among: Sequence[DatasetAccess] | None = None,
    key: str = "dataset",
) -> DatasetAccess:
    """A dataset menu, or else what to do next and the end of the page.

    It starts on `?dataset=`, else on one that shows what the page `needs`, by preference.
    """
    permits = datasets.listed(study, user) if among is None else among
    if not permits:
        if user.is_coordinator:
            st.info("There is no dataset for this yet.")
            show_most_pressing(study, user)
        else:
            st.info("There is nothing here for you until a coordinator opens a dataset.")
        st.stop()
    by_name = {permit.name: permit for permit in permits}
    if (before := st.session_state.get(key)) not in by_name:
        start = min(
            permits, key=lambda permit: (not permit.allows(*needs), permit.name not in prefer)
        )
        asked = st.query_params.get("dataset")
        st.session_state[key] = asked if asked in by_name else start.name
        if before is not None:
            st.rerun()  # Or a click meant for the dataset that has gone would land on this one.
    labels = {permit.name: f"{permit.name} · {permit.phase}" for permit in permits}
    return by_name[menu("Dataset", labels, key, width=220)]


def menu(label: str, labels: Mapping[T, str], key: str, **options: Any) -> T:
    """`st.selectbox` that keeps its choice when the choices' labels change.

    The browser holds the label, so it has to be told the choice again, or the next click would
    quietly go back to the first one.
    """
    relabelled = st.session_state.get(f"{key} labels") != labels
    if relabelled and st.session_state.get(key) in labels:
        st.session_state[key] = st.session_state[key]
    st.session_state[f"{key} labels"] = dict(labels)
    chosen: T = st.selectbox(label, [*labels], key=key, format_func=labels.__getitem__, **options)
    return chosen


def table(
    frame: pd.DataFrame,
    name: str,
    *,
    wrap: bool = False,
    download: pd.DataFrame | None = None,
    **options: Any,
) -> Any:
    """`st.dataframe` with a download that is safe in a spreadsheet. `name` is unique on a page.

    With `wrap`, a short table of words is shown whole, where `st.dataframe` would cut long cells.
    `download` is what the button gives, where that differs from what is shown.
    """
    shown: Any
    if wrap:
        words = frame.astype(object).fillna("")
        cells = words.map(lambda cell: plain(str(cell))).rename(columns=plain)
        shown = st.table(cells, hide_index=True, border="horizontal")
    else:
        options.setdefault("hide_index", True)
        shown = st.dataframe(frame, **options)
    if download is None:
        download = frame.reset_index() if options.get("hide_index") is False else frame
    st.download_button(
        "Download CSV",
        lambda: to_csv(download),
        f"{_file_name(name)}.csv",
        "text/csv",
        key=f"download {name}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )
    return shown


def chart(figure: go.Figure, name: str, **options: Any) -> Any:
    """`st.plotly_chart` whose camera button saves an SVG. `name` is unique on a page."""
    config = {
        "displaylogo": False,
        "modeBarButtons": [["toImage", "resetScale2d"]],
        "toImageButtonOptions": {"format": "svg", "filename": _file_name(name)},
    }
    options.setdefault("key", f"chart {name}")
    return st.plotly_chart(figure, theme=None, config=config, **options)


def grid(across: int, **options: Any) -> Iterator[DeltaGenerator]:
    """Cells without end, in rows of `st.columns`. Zip them behind whatever goes in them."""
    while True:
        yield from st.columns(across, **options)


def tabs(sections: Mapping[str, Callable[..., object]], key: str, *arguments: object) -> None:
    """Tabs of which only the open one is computed, by calling it with these arguments."""
    drawn = st.tabs(list(sections), key=key, on_change="rerun")
    for tab, show in zip(drawn, sections.values(), strict=True):
        if tab.open:
            with tab, reporting():
                show(*arguments)


def folded(sections: Mapping[str, Callable[..., object]], key: str, *arguments: object) -> None:
    """Detail inside a tab: closed sections, each computed only once it is opened."""
    for title, show in sections.items():
        section = st.expander(title, key=f"folded {key} {title}", on_change="rerun")
        if section.open:
            with section, reporting():
                show(*arguments)
