"""Planning a study's size, on the Datasets page."""

from dataclasses import replace
from typing import Any

import streamlit as st

from niceai.analysis import plan
from niceai.analysis.assumptions import ABOUT, Assumptions, Goal
from niceai.report import plan as wording
from niceai.report.lock import day
from niceai.study import planning
from niceai.study.actor import Actor
from niceai.study.workspace import Study
from niceai.web import actions
from niceai.web.result_tables import show_result
from niceai.web.text import plain
from niceai.web.widgets import grid

_ACROSS = 3


def show_plan(study: Study, user: Actor) -> None:
    target = actions.Target("The study's plan", planning.saved, study, user)
    saved = target.seen
    start, since = saved.assumptions if saved else Assumptions(), saved and saved.saved_at
    goals = st.pills(
        "What should the study show?",
        Goal,
        default=saved.goals if saved else [Goal.AUROC],
        format_func=wording.GOALS.__getitem__,
        selection_mode="multi",
        key=f"plan goals {since}",
    )
    if not goals:
        st.info("Choose at least one.")
        return
    asked, answer = st.columns([3, 2], gap="large")
    with asked:
        st.caption("What you expect. Until you save a plan, these values are only placeholders.")
        names = [name for name, about in ABOUT.items() if {*about.goals} & {*goals}]
        given: dict[str, Any] = {}
        for name, cell in zip(names, grid(_ACROSS, vertical_alignment="bottom"), strict=False):
            kind = int if name == "readers" else float
            given[name] = cell.number_input(
                ABOUT[name].words,
                kind(ABOUT[name].least),
                kind(ABOUT[name].most),
                kind(getattr(start, name)),
                format="%d" if kind is int else "%g",
                key=f"plan {name} {since}",
            )
    made = plan.plan(replace(start, **given), goals)
    with answer:
        st.markdown(plain("\n".join(wording.sentences(made))))
        unchanged = saved is not None and replace(saved, saved_at=None) == made
        actions.button(
            "Save the plan",
            target,
            lambda: planning.save(study, user, made),
            done="The plan is saved. Splits and the report now use it.",
            disabled=unchanged,
            type="primary",
        )
        if since:
            st.caption(
                f"{'Saved' if unchanged else 'Not the plan that was saved'} on {day(since)}."
            )
    show_result(wording.needs(made))
