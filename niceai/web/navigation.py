"""The pages, in the order of the work, and who is offered each. `study` decides what they show."""

from typing import NamedTuple

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from niceai.paths import PAGES
from niceai.study.actor import Actor, Role
from niceai.web.text import plain

_ALL = frozenset(Role)
_TEAM = frozenset({Role.READER, Role.COORDINATOR})
_COORDINATORS = frozenset({Role.COORDINATOR})


class Screen(NamedTuple):
    section: str
    name: str
    """Its path in the address, and the name of its file."""
    title: str
    roles: frozenset[Role]
    in_menu: bool = True
    """Otherwise it is reached by a link on another page."""


SCREENS = (
    Screen("", "home", "Home", _ALL),
    Screen("Read", "grade", "Grade", _TEAM),
    Screen("Read", "assisted", "Assisted reading", _TEAM),
    Screen("Review", "agreement", "Agreement", _ALL),
    Screen("Review", "meeting", "Meeting", _ALL),
    Screen("AI", "compare", "Side by side", _ALL),
    Screen("AI", "overview", "AI against readers", _ALL),
    Screen("AI", "present", "Presentation", _ALL),
    Screen("AI", "try_image", "Try an image", _ALL),
    Screen("AI", "model", "Model", _ALL),
    Screen("AI", "evaluation", "Evaluation", _ALL),
    Screen("AI", "rounds", "Does it help?", _COORDINATORS),
    Screen("AI", "logistic", "Logistic study", _COORDINATORS, in_menu=False),
    Screen("Study", "datasets", "Datasets", _COORDINATORS),
    Screen("Study", "import", "Import", _COORDINATORS),
    Screen("Study", "images", "Review images", _COORDINATORS),
    Screen("Study", "cases", "Cases", _COORDINATORS),
    Screen("Study", "people", "People", _COORDINATORS),
    Screen("Study", "export", "Export", _COORDINATORS),
    Screen("Study", "report", "Report", _COORDINATORS),
    Screen("Study", "audit", "Audit log", _COORDINATORS),
    Screen("Study", "settings", "Settings and backup", _COORDINATORS),
    Screen("Account", "account", "Password", _ALL),
)


def page(name: str) -> StreamlitPage:
    """For `st.switch_page` and `st.page_link`."""
    screen = next(screen for screen in SCREENS if screen.name == name)
    file = PAGES / ("import_.py" if name == "import" else f"{name}.py")
    return st.Page(
        file,
        title=screen.title,
        url_path=name,
        default=name == "home",
        visibility="visible" if screen.in_menu else "hidden",
    )


def choose_page(user: Actor) -> StreamlitPage:
    sections: dict[str, list[StreamlitPage]] = {}
    for screen in SCREENS:
        if user.role in screen.roles:
            # Readers share computers, so whose session this is stays in sight.
            own = f":material/person: {plain(user.name)}"
            section = own if screen.section == "Account" else screen.section
            sections.setdefault(section, []).append(page(screen.name))
    return st.navigation(sections, position="top")
