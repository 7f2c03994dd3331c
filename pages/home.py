"""Where the study stands, and what to do next."""

import streamlit as st

from niceai.study import next_steps, spoiling
from niceai.study.blinding import Phase
from niceai.study.datasets import UNASSIGNED
from niceai.web import backups, home, warm_up
from niceai.web.next_steps import link, show_next
from niceai.web.reading.room import show_waiting_reads
from niceai.web.session import current
from niceai.web.text import plain

PURPOSES = {
    "A": "Trains the network",
    "B": "Fits the NICE scores",
    UNASSIGNED: "Not shared out yet",
}
COLOURS = {
    Phase.SETUP: "gray",
    Phase.READING: "blue",
    Phase.ADJUDICATING: "orange",
    Phase.OPEN: "green",
}

study, user = current()
st.title(f"Welcome, {plain(user.name)}")
if not user.is_guest:
    show_waiting_reads(study, user)
standings = next_steps.standings(study, user)

if user.is_coordinator:
    if not standings:
        st.write(
            "This study is empty. You will import images, review them, share the patients out "
            "among datasets and assign readers. This page always shows the next step."
        )
    show_next(*next_steps.most_pressing(standings))
elif not standings:
    st.info("There is nothing for you yet. Datasets appear here as a coordinator makes them ready.")

overview = st.container()
for each in standings:
    permit = each.permit
    purpose = "Practice" if permit.practice else PURPOSES.get(permit.name, "Tests the model")
    size = "" if each.cases is None else f" · cases: {each.cases:,}"
    row = st.container(border=True)
    name, phase, *steps = row.columns([4, 2, 4, 4], vertical_alignment="center")
    name.markdown(f"**Dataset {plain(permit.name)}** &nbsp; :small[:gray[{purpose}{size}]]")
    phase.markdown(f":{COLOURS[permit.phase]}-badge[{permit.phase}]")
    for column, step in zip(steps, each.steps, strict=False):
        with column:
            link(step, permit)
    if permit.kept_blind:
        row.caption("You are kept blind to this dataset.")
    if permit.phase is not Phase.OPEN and (lost := spoiling.so_far(study, user, permit)):
        row.caption(plain("\n".join(lost)))

if user.is_coordinator:
    backups.show_age(study, user)
if user.is_coordinator and any(each.cases for each in standings):
    # Filled last, as it is the slowest part.
    with overview:
        home.show_overview(study, user)

if user.is_coordinator or any(
    each.permit.phase in (Phase.ADJUDICATING, Phase.OPEN) for each in standings
):
    warm_up.load_in_browser()
