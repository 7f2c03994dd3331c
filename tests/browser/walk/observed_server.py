"""`niceai`, noting what becomes of each action beside the workspace. It starts no job's process."""

import json
import sys
from pathlib import Path
from unittest.mock import MagicMock

import streamlit as st

from niceai.cli import main
from niceai.study import jobs
from niceai.web import actions, navigation
from niceai.web.session import served_study
from tests.needs import ROOT

LOG = "actions.jsonl"
NO_PROCESSES = MagicMock()


def tell(action, outcome):
    adds = action.target.look.func.__qualname__.startswith("new.")
    event = {"outcome": outcome, "label": action.label, "site": action.site, "adds": adds}
    with served_study().folder.with_name(LOG).open("a") as log:
        log.write(json.dumps(event) + "\n")


def observe():
    draw, refuse, choose_page = actions._draw, actions._Tab.refuse, navigation.choose_page

    def drawing(action, *arguments, **options):
        caller = sys._getframe(2)
        action.site = Path(caller.f_code.co_filename).relative_to(ROOT).as_posix(), caller.f_lineno
        write = action.write

        def writing():
            try:
                written = write()
            except Exception as error:
                tell(action, f"failed: {error}")
                raise
            tell(action, "written")
            return written

        action.write = writing
        return draw(action, *arguments, **options)

    def refusing(tab, action, *why):
        tell(action, "refused")
        refuse(tab, action, *why)

    def forgetting(user):
        # As good as a new tab, and much quicker.
        if "afresh" in st.query_params:
            st.session_state.clear()
        return choose_page(user)

    actions._draw, actions._Tab.refuse, navigation.choose_page = drawing, refusing, forgetting
    jobs.subprocess = NO_PROCESSES


if __name__ == "__main__":
    observe()
    main()
