"""The parts of the evaluation page."""

import math

import streamlit as st

from niceai.model.comparators import LABELS, NETWORKS
from niceai.study import jobs
from niceai.study.actor import Actor
from niceai.study.evaluation import comparators, mistakes, wording
from niceai.study.evaluation.evaluating import Evaluation
from niceai.study.workspace import Study
from niceai.web import navigation, widgets
from niceai.web.text import plain

_GALLERY = 12
_ACROSS = 6


def offer_training(study: Study, user: Actor, evaluation: Evaluation) -> None:
    running = user.is_coordinator and widgets.job_panel(study, user, comparators.JOB)
    if running or not evaluation.untrained:
        return
    if not user.is_coordinator or evaluation.model.imported:
        st.caption(wording.untrained(evaluation.untrained))
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.multiselect(
            "Not trained yet, or without a current score for every case",
            evaluation.untrained,
            [name for name in evaluation.untrained if name not in NETWORKS] or evaluation.untrained,
            format_func=LABELS.__getitem__,
            help="The classical ones are quick once A and B are scored, which is done first. "
            "Without a GPU, a network takes minutes to hours.",
        )
        if st.button("Train", type="primary", disabled=not chosen):
            model = evaluation.model.name
            jobs.start(study, user, comparators.JOB, comparators.train, names=chosen, model=model)
            st.rerun()


def show_mistakes(study: Study, user: Actor, evaluation: Evaluation) -> None:
    wrong = mistakes.listed(study, user, evaluation)
    if wrong.empty:
        st.info("The AI called every case right.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        kinds = wrong["Mistake"].value_counts().to_dict()
        kind = st.pills(
            "Kind", kinds, format_func=lambda k: f"{k} ({kinds[k]})", label_visibility="collapsed"
        )
        st.caption("The most confident mistakes come first.")
    shown = wrong[wrong["Mistake"] == kind] if kind else wrong
    gallery = st.container()
    pages = math.ceil(len(shown) / _GALLERY)
    page = st.number_input(f"Page, of {pages}", 1, pages, width=140) if pages > 1 else 1
    part = shown.iloc[(page - 1) * _GALLERY : page * _GALLERY]
    with gallery, widgets.reporting():
        crops = mistakes.crops(study, user, evaluation.dataset, list(part.index))
        for place, (alias, case) in enumerate(part.iterrows()):
            if place % _ACROSS == 0:
                columns = st.columns(_ACROSS)
            with columns[place % _ACROSS].container(gap=None):
                st.image(crops[alias], width="stretch")
                where = {"dataset": evaluation.dataset, "case": alias}
                st.page_link(
                    navigation.page("compare"),
                    label=plain(case["Case"]),
                    query_params=where,
                    icon=":material/open_in_new:",
                )
                sure = "high" if case["High confidence"] else "low"
                st.caption(f"{case['Mistake']}, {sure} confidence")
    widgets.table(shown, "mistakes", height=220)
