"""Three classes by logistic regression: as published, and with lesions kept whole."""

import streamlit as st

from niceai.study import datasets
from niceai.study.logistic import runs
from niceai.web import logistic, widgets
from niceai.web.job_progress import job_panel
from niceai.web.session import current

study, user = current()
st.title("Logistic study")
earlier = runs.listed(study, user)

if earlier:
    with st.container(horizontal=True, vertical_alignment="center"):
        run = logistic.choose_run(earlier)
        form = st.popover("New run", key=f"new run {earlier[0].started_at}").container(width=640)
else:
    st.write(
        "Tell hyperplastic, serrated and adenomatous lesions apart with a model whose weights can "
        "be read, and see how it does beside the endoscopists."
    )
    form = st.container(border=True, width=760)
running = job_panel(study, user, runs.JOB, what="The logistic study")
with form, widgets.reporting():
    permits = [permit for permit in datasets.listed(study, user) if not permit.practice]
    logistic.ask_for_run(study, user, permits, running=running)
if earlier:
    logistic.show_run(study, user, run, running=running)
