"""A reader's assisted round: answer, see the AI, answer again."""

import streamlit as st

from niceai.study.assisted import trials
from niceai.web import assisted
from niceai.web.explaining.answer import show_answer, show_picture
from niceai.web.session import current

study, user = current()
standing = trials.standing(study, user)

if (turn := standing.turn) is None:
    st.title("Assisted reading")
    if standing.cases:
        st.success(f"You have finished all {standing.cases} cases. Thank you.")
    else:
        st.info("You are not in a round. A coordinator starts one under AI, Does it help?")
    st.stop()

st.progress(standing.done / standing.cases, f"Case {standing.done + 1} of {standing.cases}")
if turn.advice is None:
    picture, question = st.columns([3, 1], gap="medium")
    with picture:
        show_picture(turn.picture)
    with question:
        assisted.ask_first(study, user, turn.alias)
else:
    assisted.ask_again(study, user, turn.alias, turn.advice.first)
    show_answer(turn.advice.ai, reasons=turn.advice.with_reasons)
