"""How well the readers agree."""

import streamlit as st

from niceai.nice import CATEGORIES
from niceai.report import agreement as wording
from niceai.report.figures import agreement as figures
from niceai.report.meeting import how_decided
from niceai.report.verdicts.agreement import own_diagnosis, verdict
from niceai.study import access, agreement, meeting
from niceai.study.blinding import Material
from niceai.web.agreement import (
    choose_measure,
    explore_pairs,
    show_answers,
    show_headline,
    show_kappa,
)
from niceai.web.next_steps import show_most_pressing
from niceai.web.result_tables import show_result, show_verdict
from niceai.web.session import current
from niceai.web.text import plain
from niceai.web.widgets import chart, folded, tabs


def show_pairs() -> None:
    explore_pairs(study, user, result)
    folded({"Every pair's figures": show_every_pair}, "agreement")


def show_every_pair() -> None:
    show_result(wording.by_pair(result))
    show_result(wording.pairs(result))


def show_categories() -> None:
    chart(figures.forest(result.grades, choose_measure(result)), "forest")
    show_result(wording.headline(result.grades.means))
    show_result(wording.by_category(result))
    show_result(wording.panel(result))


def show_diagnosis() -> None:
    if result.shared:
        show_result(wording.diagnosis(result))
    show_answers(study, user, chosen, readers)
    folded({"Against histology: adenoma or hyperplastic": show_histology}, "agreement")


def show_each_reader() -> None:
    habits = agreement.reader_habits(study, user, chosen, readers=readers)
    for table_of in (wording.bias, wording.bias_by_category, wording.repeats, wording.overlap):
        show_result(table_of(habits))
    show_result(wording.drift(habits))
    if not habits.course.empty:
        keys = next(iter(habits.drift.values()))
        column = st.selectbox("Drift in", keys, format_func=wording.ASPECTS.__getitem__, width=260)
        axis = "Grades above the others" if column in CATEGORIES else "Grades from the others"
        chart(figures.drift(habits.course, habits.readers, column, axis), "drift")
    folded({"How often each grade was given": show_grades}, "agreement")


def show_grades() -> None:
    chart(figures.distributions(result.ratings, result.readers), "grades")


def show_histology() -> None:
    allowed = {
        permit.name
        for permit in permits
        if permit.name in chosen and access.grant(study, permit, Material.HISTOLOGY)
    }
    if known := [name for name in chosen if name in allowed]:
        against = agreement.against_histology(study, user, known, readers=readers)
        show_result(wording.histology(against))
    if held := [name for name in chosen if name not in allowed]:
        access.require(study, user, held, Material.HISTOLOGY)


def show_datasets() -> None:
    show_result(wording.by_dataset(agreement.each_dataset(study, user, chosen, readers=readers)))


study, user = current()
bar = st.container(horizontal=True, vertical_alignment="bottom")
bar.title("Agreement", width="stretch")
permits = agreement.answered_datasets(study, user)
if not permits:
    st.info(
        "Nobody has read a dataset yet. Assign readers, or import their reads, under Study."
        if user.is_coordinator
        else "Agreement shows here once a dataset has been read and a coordinator moves it on."
    )
    if user.is_coordinator:
        show_most_pressing(study, user)
    st.stop()

names = [permit.name for permit in permits]
asked = [name for name in names if name == st.query_params.get("dataset")]
shown = asked or [permit.name for permit in permits if access.grant(study, permit, Material.READS)]
chosen = bar.multiselect("Datasets", names, shown or names[:1], width=300)
if not chosen:
    st.info("Choose one dataset or more.")
    st.stop()
result, answers = agreement.on_grades_and_diagnoses(study, user, chosen)
everyone = dict.fromkeys(
    [*result.readers, *(r for item in answers.items.values() for r in item.counts)]
)
readers = bar.multiselect("Readers", everyone, placeholder="All", width=360) or None
if readers:
    result, answers = agreement.on_grades_and_diagnoses(study, user, chosen, readers=readers)

show_verdict(verdict(result, answers))
if not result.shared:
    show_kappa(own_diagnosis(answers))
    show_diagnosis()
    st.caption(plain(wording.left_out(result) if result.readers else wording.INTERVALS))
    st.stop()
show_headline(result, answers)
sections = {
    "Pairs": show_pairs,
    "Categories": show_categories,
    "Diagnosis and questions": show_diagnosis,
    "Each reader": show_each_reader,
    "Datasets": show_datasets,
}
tabs(sections, "agreement tab")
decided = how_decided(meeting.quorum_counts(study, user, chosen))
st.caption(plain(f"{wording.INTERVALS} {wording.left_out(result)} {decided}"))
