"""Assisted-reading rounds, for the coordinator: start one, follow it, and see what it found."""

import streamlit as st

from niceai.study.assisted import outcome, rounds
from niceai.web import assisted, widgets
from niceai.web.session import current

study, user = current()
st.title("Does it help?")
earlier = rounds.listed(study, user)

if not earlier:
    st.write(
        "In a round, readers diagnose each polyp, see the AI with or without its explanation, and "
        "may change their mind. They must never have seen the dataset's histology or AI output."
    )
    with st.container(border=True, width=640), widgets.reporting():
        assisted.ask_for_round(study, user)
    st.stop()

with st.container(horizontal=True, vertical_alignment="center"):
    chosen = assisted.choose_round(earlier)
    if chosen.ended_at is None:
        assisted.offer_end(study, user, chosen.number)
    with st.popover("New round", key=f"after round {earlier[0].number}"), widgets.reporting():
        assisted.ask_for_round(study, user)

result, progress, answers = st.tabs(
    ["Result", "Progress", "Answers"],
    default="Result" if chosen.ended_at else "Progress",
    key=f"tab {chosen.number} {chosen.ended_at}",
    on_change="rerun",
)
if result.open:
    with result:
        assisted.show_outcome(study, user, chosen.number)
if progress.open:
    with progress:
        done = rounds.progress(study, user, chosen.number).rename(columns=str.capitalize)
        widgets.table(done, "progress", width=480)
if answers.open:
    with answers:
        widgets.table(outcome.answers(study, user, chosen.number), "answers")
