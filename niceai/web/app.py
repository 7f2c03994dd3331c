"""What the app is made of: one frame round every page, the routes, and the gate before both."""

import gc
import sys
from html import escape
from pathlib import Path
from typing import Any

import streamlit as st
from starlette.middleware import Middleware
from starlette.routing import Route, WebSocketRoute

from niceai.study import sessions, settings
from niceai.web import (
    actions,
    clips,
    components,
    downloads,
    exporting,
    job_progress,
    navigation,
    sign_in,
    sign_out,
    upkeep,
    warm_up,
    widgets,
)
from niceai.web.address import Address
from niceai.web.boxing import routes as boxing
from niceai.web.gate import Gate
from niceai.web.meeting import routes as meeting
from niceai.web.reading import routes as reading
from niceai.web.session import SignedOut, current, served_study
from niceai.web.talk import routes as talk

ROUTES: list[Route] = [
    *sign_in.ROUTES,
    *components.ROUTES,
    *reading.ROUTES,
    *boxing.ROUTES,
    *clips.ROUTES,
    *meeting.ROUTES,
    *talk.ROUTES,
    *downloads.ROUTES,
    *exporting.ROUTES,
]


def main() -> None:
    """A callable, not a script: a script would let Streamlit serve pages/ around it."""
    st.set_page_config(layout="wide")
    st.html(Path(__file__).with_name("frame.css"))
    try:
        study, user = current()
    except SignedOut:
        actions.show_outcome()
        st.session_state.clear()
        st.navigation([st.Page(_signed_out, title="Signed out")], position="hidden").run()
        return
    # A tab can reconnect under the next person's cookie.
    if st.session_state.get("user", user) != user:
        st.session_state.clear()
    st.session_state["user"] = user
    page = navigation.choose_page(user)
    _show_study(settings.get(study))
    sign_out.watch_sign_out(study)
    widgets.begin_page(page.url_path)
    actions.begin_page(user.name)
    job_progress.announce_endings(study, user)
    with widgets.reporting():
        page.run()
    actions.end_page()


def parts(address: Address | None = None) -> dict[str, Any]:
    """The arguments of `st.App` beside `main`."""
    # Fetching 70,000 rows would otherwise run the collector hundreds of times.
    gc.set_threshold(50_000)
    address = address or Address()
    study = served_study()
    upkeep.start(study)
    warm_up.load_in_server()
    if sessions.needs_first_account(study):
        token = sessions.new_setup_token(study)
        print(f"One-time token for the first account: {token}", file=sys.stderr, flush=True)
    return {
        "routes": [
            *(Route(address.base + r.path, r.endpoint, methods=r.methods) for r in ROUTES),
            WebSocketRoute(address.base + meeting.LINK.path, meeting.LINK.endpoint),
        ],
        "middleware": [Middleware(Gate, study=study, address=address)],
    }


def _signed_out() -> None:
    st.title("You are signed out")
    st.html('<a href="login">Sign in again</a>')


def _show_study(chosen: settings.Settings) -> None:
    title = escape(chosen.title)
    if chosen.synthetic:
        title = "<mark>Synthetic demo: no real patients</mark>"
    st.html(f'<div class="niceai-study"><span>{title}</span><a href="logout">Sign out</a></div>')
