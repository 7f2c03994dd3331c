"""Cross-validation on the Evaluation page."""

import streamlit as st

from niceai.report import cross_validation as wording
from niceai.report.figures.learning_curve import learning_curve
from niceai.report.table import listed
from niceai.study import access
from niceai.study.actor import Actor
from niceai.study.evaluation import cohort, cross_validating, evaluating
from niceai.study.workspace import Study
from niceai.web import actions, widgets
from niceai.web.job_progress import job_panel
from niceai.web.result_tables import show_result
from niceai.web.text import plain


def show_cross_validation(study: Study, user: Actor) -> None:
    """The last one that was run, and for a coordinator the way to run another."""
    with widgets.reporting():
        if result := cross_validating.latest(study, user):
            if result.scope.outdated:
                st.warning("The cases have changed since this was run.")
            st.markdown(plain(" ".join(wording.verdict(result))))
            show_result(wording.performance(result), titled=False)
            left, right = st.columns(2, gap="medium")
            with left:
                widgets.chart(learning_curve(result), "learning-curve")
            with right:
                show_result(wording.learning_curve(result))
            st.caption(plain(wording.method(result)))
        else:
            st.write(
                "A study that is too small to split can be cross-validated: each patient is scored "
                "by a model that was fitted to the others. It also tells whether more cases would "
                "help. It takes a few minutes, and changes no model."
            )
    if user.is_coordinator:
        with widgets.reporting():
            _offer(study, user)


def _offer(study: Study, user: Actor) -> None:
    if job_panel(study, user, cross_validating.JOB, what="The cross-validation"):
        return
    known = [permit.name for permit in cohort.described(study, user)]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        usual = cross_validating.usual(study, user)
        chosen = st.multiselect("Datasets to cross-validate on", known, usual, width=360)
        access.check(study, user, chosen, *evaluating.NEEDS)
        spent = cross_validating.held_out(study, user, chosen)
        actions.button(
            "Cross-validate",
            actions.new(f"A cross-validation of {listed(chosen)}"),
            lambda: cross_validating.start(study, user, chosen),
            confirm=f"Held out for testing: {listed(spent)}. This counts as seeing the results. "
            "What a model has scored is locked now, and no later analysis of the rest can be "
            "called pre-specified."
            if spent
            else "",
            disabled=not chosen,
        )
