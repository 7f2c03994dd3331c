"""How well the model does on lesions that it never learnt from."""

import streamlit as st

from niceai.analysis.keys import Rule
from niceai.errors import NothingYet
from niceai.report import account, clinical
from niceai.report import evaluation as wording
from niceai.report.figures import evaluation as charts
from niceai.report.verdicts.evaluation import verdict
from niceai.study.evaluation import evaluating
from niceai.web.cross_validation import show_cross_validation
from niceai.web.evaluation import offer_training, show_cohort, show_headline, show_mistakes
from niceai.web.locks import choose_analysis, show_standing
from niceai.web.next_steps import show_most_pressing
from niceai.web.result_tables import show_result, show_verdict
from niceai.web.session import current
from niceai.web.text import plain
from niceai.web.widgets import chart, choose_dataset, folded, reporting, tabs


def show_diagnosis() -> None:
    left, right = st.columns([1, 2], gap="medium")
    with left:
        chart(charts.roc(evaluation), "roc")
    with right:
        show_result(clinical.neoplasia(evaluation))
    show_result(clinical.benchmarks(evaluation))
    details = {
        "Surveillance intervals": lambda: show_result(
            clinical.surveillance(evaluation), titled=False
        ),
        "High confidence, low confidence and no answer": lambda: show_result(
            wording.answers(evaluation), titled=False
        ),
        "Surface alone and vessels alone": lambda: show_result(wording.diagnosis(evaluation)),
        "Every cut-off": lambda: show_result(wording.cut_offs(evaluation), titled=False),
        "Calibration": show_calibration,
    }
    folded(details, "evaluation")
    folded(cross_validation, "evaluation", study, user)


def show_readers() -> None:
    if evaluation.levels:
        show_result(clinical.levels(evaluation))
        show_result(clinical.each_reader(evaluation))
    else:
        st.info(
            "No reader stated a diagnosis of their own for these lesions. Ask for one in Settings, "
            "or import them, to set the AI beside what clinicians say."
        )
    details = (
        {"What the readers' grades amount to": show_grades} if evaluation.evidence.readers else {}
    )
    folded(details | {"NICE scores and explanations": show_scores}, "evaluation")


def show_grades() -> None:
    rule = st.segmented_control(
        "Cut-offs of AI and readers",
        Rule,
        default=Rule.TUNED,
        format_func=lambda each: f"Cut-offs {wording.RULES[each]}",
        required=True,
        label_visibility="collapsed",
    )
    chart(charts.roc_with_readers(evaluation, rule), "roc-grades", width=520)
    show_result(wording.readers(evaluation))


def show_scores() -> None:
    left, right = st.columns([3, 2], gap="large")
    with right:
        show_result(wording.fidelity(evaluation))
    if readers := {reader.name: reader for reader in evaluation.evidence.readers}:
        with left:
            name = st.selectbox("Grades of", readers, width=260, label_visibility="collapsed")
            show_result(wording.correlations(evaluation, [readers[name]]))


def show_comparators() -> None:
    left, right = st.columns([3, 2], gap="medium")
    with left:
        chart(charts.comparators(evaluation), "comparators")
        with reporting():
            offer_training(study, user, evaluation)
    with right:
        chart(charts.roc_with_comparators(evaluation), "roc-comparators", width=520)
    show_result(wording.comparators(evaluation))
    if evaluation.size_thirds:
        show_result(clinical.size_thirds(evaluation))
    show_result(wording.comparators_at_cut_offs(evaluation))


def show_calibration() -> None:
    left, right = st.columns([2, 3], gap="medium")
    with left:
        chart(charts.reliability(evaluation), "reliability")
    with right:
        show_result(wording.calibration(evaluation), titled=False)


study, user = current()
cross_validation = {"Cross-validation, and whether more cases would help": show_cross_validation}
bar = st.container(horizontal=True, vertical_alignment="bottom")
bar.title("Evaluation", width="stretch")
if not (testable := evaluating.testable(study, user)):
    st.info(
        "There is no test dataset yet. Import cases into C, or any dataset but A and B."
        if user.is_coordinator
        else "The evaluation shows here once a coordinator opens a test dataset."
    )
    if user.is_coordinator:
        show_most_pressing(study, user)
    st.subheader("Cross-validation")
    show_cross_validation(study, user)
    st.stop()
with bar:
    permit = choose_dataset(study, user, *evaluating.NEEDS, prefer=("C",), among=testable)
try:
    evaluation = choose_analysis(study, user, permit.name, bar)
except NothingYet as state:
    st.info(plain(state))
    folded(cross_validation, "evaluation", study, user)
    st.stop()

show_verdict(verdict(evaluation))
show_headline(evaluation)
show_standing(study, user, evaluation)
if missing := account.not_counted(evaluation.scope):
    st.warning(plain(missing))

sections = {
    "Diagnosis": show_diagnosis,
    "Readers": show_readers,
    "Comparators": show_comparators,
    "Cohort and subgroups": lambda: show_cohort(study, user, evaluation),
    "Mistakes": lambda: show_mistakes(study, user, evaluation),
}
tabs(sections, "evaluation tab")
st.caption(plain(f"{account.basis(evaluation)} {account.INTERVALS}"))
