"""The study written up as a manuscript."""

from functools import partial

import streamlit as st

from niceai.report import cohort
from niceai.study import access
from niceai.study.blinding import Material
from niceai.study.evaluation import evaluating, locks
from niceai.study.evaluation.cohort import countable, described
from niceai.study.next_steps import Step
from niceai.study.reporting import facts
from niceai.web.next_steps import show_next
from niceai.web.result_tables import show_result
from niceai.web.session import current
from niceai.web.text import plain
from niceai.web.widgets import reporting

FILES = {
    "Manuscript for Word": "niceai-manuscript.docx",
    "As a web page": "niceai-manuscript.html",
    "Figures for print": "niceai-figures.zip",
}


def make_report(suffix: str) -> bytes:
    # These take a second to load.
    from niceai.report.paper.manuscript import WRITERS, compose
    from niceai.study.evaluation import comparators
    from niceai.study.reporting.contents import gather

    comparators.add_quick_ones(study, user)
    return WRITERS[suffix](compose(gather(study, user, chosen, columns)))


study, user = current()
st.title("Report")
st.write(
    "A draft for a journal: methods and results in prose, tables, figures, references and a "
    "supplement. What only you know is marked in yellow. It names no patient, case or reader."
)
permits = {permit.name: permit for permit in described(study, user)}
if not permits:
    st.info("There is nothing to report yet.")
    show_next(Step.IMPORT)
    st.stop()

with st.container(horizontal=True, vertical_alignment="bottom"):
    chosen = st.multiselect("Datasets", permits, facts.usual(study, user), width=420)
    seen = [name for name in chosen if Material.HISTOLOGY in permits[name].exposed]
    seen = [name for name in seen if permits[name].allows(Material.HISTOLOGY)]
    columns = []
    # Only on request, since judging each column means reading every case.
    if seen and st.toggle("Describe by imported columns"):
        label = "Columns for the cohort table and subgroups"
        columns = st.multiselect(label, countable(study, user, seen), width=420)
with st.container(horizontal=True):
    for title, name in FILES.items():
        st.download_button(
            title,
            partial(make_report, name[name.index(".") :]),
            name,
            on_click="ignore",
            type="primary" if name.endswith(".docx") else "secondary",
            icon=":material/download:",
            disabled=not chosen,
        )
if chosen:
    left, right = st.columns([3, 2], gap="large")
    with left:
        show_result(cohort.flow(facts.flow(study, user, chosen)), titled=False)
    with right:
        tested = [each.name for each in evaluating.testable(study, user) if each.name in chosen]
        for name in tested:
            if not locks.is_locked(study, user, name):
                st.info(
                    plain(f"A report with dataset {name}'s results locks its primary analysis.")
                )
        if waiting := [name for name in tested or chosen if not permits[name].approved]:
            st.caption(plain(f"No example comes from {', '.join(waiting)} until it is approved."))
        st.caption("The report leaves out whatever is held back from you, and says so.")
        for name in chosen:
            with reporting():
                access.check(study, user, name, *facts.DRAWN_ON)
