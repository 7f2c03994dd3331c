"""All cases: the AI against each reader, beside how well the readers agree with each other."""

import streamlit as st

from niceai import nice
from niceai.figures import comparison
from niceai.study.explaining import case, caselist, feedback, overview
from niceai.web import widgets
from niceai.web.explaining.browsing import choose_filter, open_case
from niceai.web.session import current
from niceai.web.text import plain

study, user = current()
with st.container(horizontal=True, vertical_alignment="bottom"):
    st.title("AI against readers")
    view = widgets.choose_dataset(study, user, *case.COMPARED, prefer=("C",))
    only = choose_filter()

labels = ["Agreement", "Cases", *["Clinicians' feedback"] * user.is_coordinator]
agreement, cases, *opinions = st.tabs(labels, key="overview tab", on_change="rerun")

if agreement.open:
    with agreement:
        headline, menus = st.columns(2, vertical_alignment="bottom")
        menus = menus.container(horizontal=True, horizontal_alignment="right")
        category = menus.selectbox(
            "Score", nice.CATEGORIES, format_func=nice.LABELS.__getitem__, width=220
        )
        result = overview.overview(study, user, view.name, category, only)
        place = menus.selectbox(
            "The AI against",
            range(len(result.against)),
            format_func=lambda each: result.against[each].pairs.reader,
            width=280,
        )
        with headline.container(horizontal=True):
            mean = "Mean ± SD over every pair and the four scores that make the diagnosis."
            st.metric("Spearman, AI with readers", result.ai_with_readers.text(".2f"), help=mean)
            st.metric(
                "Spearman, readers with each other",
                result.readers_with_each_other.text(".2f"),
                help=mean,
            )
        for notice in result.notices:
            st.warning(notice)

        pairs, limits = result.against[place].pairs, result.against[place].limits
        plots = {
            "scatter": comparison.scatter(pairs),
            "bland-altman": comparison.bland_altman(pairs, limits),
        }
        captions = (
            f"{len(pairs.cases)} cases, coloured by histology. Click a point to open its case.",
            f"Bias {limits.bias.text('+.2f')}; limits of agreement {limits.lower.text('+.2f')} "
            f"and {limits.upper.text('+.2f')}; n = {limits.bias.n}.",
        )
        for column, name, caption in zip(st.columns(2), plots, captions, strict=True):
            with column:
                event = widgets.chart(plots[name], name, on_select="rerun", selection_mode="points")
                st.caption(plain(caption))
            if event.selection.points:
                open_case(event.selection.points[0]["customdata"][0], only)
        widgets.table(result.table, f"ai-against-readers-{category}", wrap=True)
        st.caption(
            "With 95 % intervals over patients, on all graded cases whatever the filter. For "
            "kappa, scores and means are rounded to the nearest grade."
        )

if cases.open:
    with cases:
        listed = caselist.listed(study, user, view.name, only)
        st.caption(f"{len(listed)} cases. Click one to open it.")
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

if opinions and opinions[0].open:
    with opinions[0]:
        tally = feedback.tally(study, user, view.name)
        if tally.opinions.empty:
            st.info("No opinions yet. Clinicians give them on Side by side, under each case.")
            st.stop()
        st.caption("Each opinion counts for the features that its explanation gave as reasons.")
        left, right = st.columns([2, 3])
        with left:
            widgets.table(tally.ideas, "feedback-by-idea")
        with right:
            widgets.table(tally.features, "feedback-by-feature")
        widgets.table(tally.opinions, "feedback")
