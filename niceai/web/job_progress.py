"""Following work that runs in the background, and saying how it ended."""

import streamlit as st

from niceai.study import jobs
from niceai.study.actor import Actor
from niceai.study.jobs import JobState, Status
from niceai.study.workspace import Study
from niceai.web import actions
from niceai.web.text import plain

_WATCHED = "watched jobs"


def job_panel(study: Study, user: Actor, kind: str, what: str) -> bool:
    """Progress and a cancel button while this kind of job runs, and true; else how the last ended.

    `what` names the work at the start of a sentence, such as "The backup".
    """
    status = jobs.status(study, user, kind)
    if status is None:
        return False
    if status.active:
        st.session_state.setdefault(_WATCHED, {})[kind] = what
        _follow(study, user, kind, what)
    elif status.state in (JobState.FAILED, JobState.INTERRUPTED):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.error(plain(_ending(status, what)))
            actions.button(
                "Dismiss",
                _job(study, user, kind, what),
                lambda: jobs.dismiss(study, user, kind),
                part=kind,
            )
    elif status.state is JobState.DONE and status.ended_lately:
        st.caption(plain(_ending(status, what)))
    return status.active


def announce_endings(study: Study, user: Actor) -> None:
    """On whichever page the user is by now, for the jobs that this tab saw running."""
    watched = st.session_state.get(_WATCHED, {})
    for kind, what in [*watched.items()]:
        if (status := jobs.status(study, user, kind)) and not status.active:
            icon = ":material/check:" if status.state is JobState.DONE else ":material/warning:"
            st.toast(plain(_ending(status, what)), icon=icon, duration="long")
            del watched[kind]


@st.fragment(run_every=1)
def _follow(study: Study, user: Actor, kind: str, what: str) -> None:
    status = jobs.status(study, user, kind)
    if status is None or not status.active:
        st.rerun()
    stopping = status.state is JobState.CANCELLING
    st.progress(status.done, "Stopping" if stopping else plain(status.step))
    actions.button(
        "Cancel",
        _job(study, user, kind, what),
        lambda: jobs.cancel(study, user, kind),
        part=kind,
        wary=True,
        disabled=stopping,
    )


def _job(study: Study, user: Actor, kind: str, what: str) -> actions.Target[object]:
    def look() -> object:
        status = jobs.status(study, user, kind)
        return status and (status.number, status.state)

    return actions.Target(what, look)


def _ending(status: Status, what: str) -> str:
    when = f"{status.alive_at:%H:%M} UTC on {status.alive_at.day} {status.alive_at:%B}"
    match status.state:
        case JobState.DONE:
            return f"{what} finished at {when}."
        case JobState.FAILED:
            return f"{what} failed at {when}. {status.error or 'Start it again to see why.'}"
        case JobState.CANCELLED:
            return f"{what} was cancelled."
        case _:
            return f"{what} was interrupted at {when}. Start it again to go on from there."
