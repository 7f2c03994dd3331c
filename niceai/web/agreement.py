"""The parts of the agreement page."""

from collections.abc import Collection, Iterable

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from niceai.analysis.agreement import AnswerAgreement, BetweenReaders
from niceai.analysis.keys import Diagnosed
from niceai.nice import GRADES, LABELS
from niceai.report import agreement as wording
from niceai.report.figures import agreement as figures
from niceai.report.verdicts.agreement import own_diagnosis
from niceai.stats.agreement import MEASURES, Agreement
from niceai.study import agreement, images
from niceai.study.actor import Actor
from niceai.study.workspace import Study
from niceai.web.result_tables import show_figure, show_result
from niceai.web.text import plain
from niceai.web.widgets import chart, reporting, table

_PICTURES = 12
_PAIRS_AT_ONCE = 15
"""Those of six readers. A larger panel is shown one reader's pairs at a time."""


def show_headline(result: BetweenReaders, answers: AnswerAgreement) -> None:
    *columns, last = st.columns(4)
    for column, key in zip(columns, ("spearman", "kendall", "weighted_kappa"), strict=True):
        mean, measure = result.grades.means[key], MEASURES[key]
        with column:
            show_figure(
                f"{measure.label}, mean ± SD",
                mean.estimate,
                unit="case",
                sd=mean.sd,
                caveat=mean.caveat,
                meaning=measure.meaning,
            )
    with last:
        own = own_diagnosis(answers)
        show_kappa(own, None if own else result.diagnoses[Diagnosed.FROM_GRADES])


def show_kappa(own: Agreement | None, from_grades: Agreement | None = None) -> None:
    """On the readers' own diagnoses where they gave them."""
    if found := own or from_grades:
        show_figure(
            f"Fleiss' kappa, {'own diagnosis' if own else 'diagnosis from the grades'}",
            found.panel["fleiss_kappa"],
            unit="case",
            meaning=MEASURES["fleiss_kappa"].meaning,
        )


def show_answers(
    study: Study, user: Actor, datasets: Iterable[str], readers: Collection[str] | None
) -> None:
    """Agreement on the readers' own diagnoses and on the study's questions. It needs no grades."""
    result = agreement.on_answers(study, user, datasets, readers=readers)
    if not result.items:
        st.info("Nobody has given their own diagnosis here, or answered a question of the study's.")
        return
    for each in wording.answers(result):
        show_result(each)
    keys = list(result.items)
    key = st.selectbox(
        "In detail", keys, format_func=lambda key: wording.item_name(result, key), width=340
    )
    for each in wording.answers_in_detail(result, key):
        show_result(each)


def choose_measure(result: BetweenReaders) -> str:
    return st.segmented_control(
        "Statistic",
        result.grades.means,
        default="spearman",
        format_func=lambda key: MEASURES[key].label,
        required=True,
        label_visibility="collapsed",
    )


def explore_pairs(study: Study, user: Actor, result: BetweenReaders) -> None:
    """The heatmap, the 5 × 5 table of the cell last clicked, and the cases of a cell of that."""
    pairs, categories = list(result.grades.pairs), list(result.ratings)
    left, right = st.columns([3, 2], gap="large")
    with left, st.container(horizontal=True, vertical_alignment="bottom"):
        measure, whose = choose_measure(result), None
        if len(pairs) > _PAIRS_AT_ONCE:
            whose = st.selectbox("Pairs with", result.readers, width=200)
            pairs = [pair for pair in pairs if whose in pair]
    # A click holds a position, which means something else among other readers or cases.
    scope = f"{result.datasets} {list(result.readers.values())} {whose}"
    st.session_state.setdefault(f"pairs {scope}", (0, 0))
    with left:
        heatmap = figures.pairwise_heatmap(result.grades, pairs, measure)
        with st.container(height=400 if len(pairs) > 6 else "content", border=False):
            row, column = _clicked(heatmap, "pairs", f"pairs {scope}") or (0, 0)
        st.caption(f"{MEASURES[measure].meaning} Click a cell for its table of grades.")
    (first, second), category = pairs[row], categories[column]
    ratings = result.ratings[category]
    with right:
        estimate = result.grades.categories[category].pairs[first, second][measure]
        said = plain(f"{estimate.text(MEASURES[measure].spec)}, {estimate.n:,} cases")
        st.markdown(f"**{LABELS[category]}**: {said}")
        crossed = figures.cross_table(ratings, first, second)
        cell = _clicked(crossed, "grades-of-a-pair", f"cells {scope} {row} {column}")
        st.caption("Click a cell to list its cases.")
    if cell:
        one, other = (list(GRADES)[position] for position in cell)
        cases = ratings[(ratings[first] == one) & (ratings[second] == other)]
        with left, reporting():
            st.markdown(f"**{plain(first)} gave {one} and {plain(second)} gave {other}**")
            _show_cases(study, user, cases, result.names)


def _clicked(figure: go.Figure, name: str, scope: str) -> tuple[int, int] | None:
    """Draw a grid; give the row and column last clicked, which outlast a change of statistic."""

    def remember() -> None:
        if points := st.session_state[f"chart {scope}"].selection.points:
            st.session_state[scope] = (int(points[0]["y"]), int(points[0]["x"]))

    clicked: tuple[int, int] | None = st.session_state.get(scope)
    if clicked:
        figures.mark(figure, *clicked)
    chart(figure, name, key=f"chart {scope}", on_select=remember, selection_mode="points")
    return clicked


def _show_cases(study: Study, user: Actor, cases: pd.DataFrame, names: pd.Series) -> None:
    if cases.empty:
        st.caption("No case has those grades.")
        return
    with st.expander(f"All {len(cases)} as a table, with every reader's grade"):
        listed = cases.astype("Int64").set_axis(names[cases.index].rename("Case"))
        table(listed, "cases", hide_index=False)
    copies = images.of_cases(study, user, list(cases.index[:_PICTURES]))
    with st.container(horizontal=True):
        for alias in cases.index[:_PICTURES]:
            st.image(copies[alias].thumbnail(), plain(names[alias]), width=170)
