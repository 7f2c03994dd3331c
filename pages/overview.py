"""All cases: the AI against each reader, beside how well the readers agree with each other."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from niceai import nice
from niceai.errors import NothingYet
from niceai.report.explanation import tables
from niceai.report.figures import comparison
from niceai.report.verdicts.overview import verdict
from niceai.study.actor import Actor
from niceai.study.explaining import case, caselist, feedback, overview
from niceai.study.explaining.caselist import Only
from niceai.study.modelling import models
from niceai.study.workspace import Study
from niceai.web import widgets
from niceai.web.explaining.browsing import choose_filter, open_case
from niceai.web.locks import note_post_hoc
from niceai.web.result_tables import show_verdict
from niceai.web.session import current
from niceai.web.text import plain


def show_conclusion(result: overview.Overview) -> None:
    words, figures = st.columns([4, 3], gap="large", vertical_alignment="center")
    with words:
        show_verdict(verdict(result))
    meaning = "Mean ± SD over every pair and the four scores that make the diagnosis."
    labels = ("AI with readers", "Readers with each other")
    with figures.container(horizontal=True):
        for label, mean in zip(labels, result.headline(), strict=True):
            if mean.estimate.value is not None:
                st.metric(f"{label}, Spearman", mean.text(".2f"), help=meaning)
    if result.stale:
        st.warning(
            "Cases left out because their images or boxes have changed since scoring: "
            f"{result.stale:,}."
        )


def show_agreement(result: overview.Overview, only: Only) -> None:
    with st.container(horizontal=True):
        category = choose_score(result)
        place = st.selectbox(
            "The AI against",
            range(len(result.others)),
            format_func=lambda each: result.others[each].name,
            width=280,
        )

    points, limits = result.against(result.others[place], category)
    pairs = comparison.Pairs(points, result.others[place].name)
    plots = {
        "scatter": comparison.scatter(pairs),
        "bland-altman": comparison.bland_altman(pairs, limits),
    }
    captions = (
        f"{len(pairs.cases):,} lesions, coloured by histology. Click a point to open its case.",
        f"Bias {limits.bias.text('+.2f')}; limits of agreement {limits.lower.text('+.2f')} "
        f"and {limits.upper.text('+.2f')}; n = {limits.bias.n:,}.",
    )
    for column, name, caption in zip(st.columns(2), plots, captions, strict=True):
        with column:
            event = widgets.chart(plots[name], name, on_select="rerun", selection_mode="points")
            st.caption(plain(caption))
        if event.selection.points:
            open_case(event.selection.points[0]["customdata"][0], only)


def show_pairs(result: overview.Overview) -> None:
    category = choose_score(result)
    widgets.table(tables.pairs(result, category), f"ai-against-readers-{category}", wrap=True)
    st.caption(
        "With 95 % intervals over patients, on all graded lesions whatever the filter. For kappa, "
        "scores and means are rounded to the nearest grade."
    )


def choose_score(result: overview.Overview) -> str:
    categories: list[str] = list(result.ai.table)
    return st.selectbox(
        "Score", categories, format_func=nice.LABELS.__getitem__, key="score", width=220
    )


def show_cases(study: Study, user: Actor, dataset: str, only: Only) -> None:
    listed = tables.calls(caselist.listed(study, user, dataset, only))
    st.caption(f"{len(listed):,} cases, in every light. Click one to open it.")
    digits = {
        "Probability of adenoma": st.column_config.ProgressColumn(min_value=0, max_value=1),
        "Largest gap in grades": st.column_config.NumberColumn(format="%.1f"),
    }
    event = widgets.table(
        listed.reset_index(drop=True),
        "cases",
        column_config=digits,
        on_select="rerun",
        selection_mode="single-cell",
        height=460,
    )
    if event.selection.cells:
        open_case(listed.index[event.selection.cells[0][0]], only)


def show_feedback(study: Study, user: Actor, dataset: str) -> None:
    given = feedback.opinions(study, user, dataset)
    if given.empty:
        st.info("No opinions yet. Clinicians give them on Side by side, under each case.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        rated = list(given["model"].unique())
        chosen = st.selectbox(
            "On the explanations of",
            [None, *rated],
            format_func=lambda name: name or "Every model",
            width=220,
        )
        st.caption("Each opinion counts for the features that its explanation named.")
    given = given[given["model"] == chosen] if chosen else given
    by_idea, by_feature = tables.opinions_by_reason(given)
    left, right = st.columns([2, 3])
    with left:
        widgets.table(by_idea, "feedback-by-idea")
    with right:
        widgets.table(by_feature, "feedback-by-feature")
    widgets.table(tables.opinions(given), "feedback")


study, user = current()
header = st.container(horizontal=True, vertical_alignment="bottom")
header.title("AI against readers")
model = models.active_model(study, user)
if model.label != model.name:
    st.caption(plain(f"Model {model.label}"))
with header:
    permit = widgets.choose_dataset(study, user, *case.COMPARED, prefer=("C",))
    only = choose_filter()
tabs: dict[str, Callable[[], None]] = {}
try:
    result = overview.overview(study, user, permit.name, only)
except caselist.Unscored:
    raise
except NothingYet as state:  # Without grades, the cases can still be listed.
    st.info(plain(state))
else:
    note_post_hoc(study, user, permit.name, model.name)
    show_conclusion(result)
    tabs = {
        "Agreement": partial(show_agreement, result, only),
        "Pair by pair": partial(show_pairs, result),
    }
tabs["Cases"] = partial(show_cases, study, user, permit.name, only)
if user.is_coordinator:
    tabs["Clinicians' feedback"] = partial(show_feedback, study, user, permit.name)
widgets.tabs(tabs, "overview tab")
