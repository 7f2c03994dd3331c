"""The parts of the evaluation page."""

import math

import pandas as pd
import streamlit as st

from niceai.analysis.evaluation import Evaluation
from niceai.extras import has_ai
from niceai.model.comparators import LABELS, NETWORKS
from niceai.report import account, clinical
from niceai.report import evaluation as wording
from niceai.report.cohort import tables as cohort_tables
from niceai.report.figures import evaluation as charts
from niceai.study import access, jobs
from niceai.study.actor import Actor
from niceai.study.blinding import Material
from niceai.study.datasets import TRAINING
from niceai.study.evaluation import cohort, comparators, locks, mistakes
from niceai.study.workspace import Study
from niceai.web import actions, navigation, widgets
from niceai.web.job_progress import job_panel
from niceai.web.result_tables import show_figure, show_result
from niceai.web.text import plain

_GALLERY = 12
_ACROSS = 6


def show_headline(evaluation: Evaluation) -> None:
    """Four figures for neoplasia, over those for adenoma against hyperplastic if they differ."""
    shown = {
        "auroc": (
            "AUROC for neoplasia",
            "The chance that a neoplastic lesion scores above a hyperplastic one; 0.5 is a guess.",
        ),
        "sensitivity": ("Sensitivity", "The share of neoplastic lesions that were found."),
        "specificity": ("Specificity", "The share of hyperplastic polyps that were called so."),
        "npv": ("Negative predictive value", "The share of hyperplastic calls that were right."),
    }
    clinic, published = evaluation.neoplasia.flat(), evaluation.overall.flat()
    for column, (key, (title, meaning)) in zip(st.columns(4), shown.items(), strict=True):
        spec, other = ".3f" if key == "auroc" else ".1%", published[key].value
        differs = other is not None and other != clinic[key].value
        with column:
            show_figure(
                title,
                clinic[key],
                spec,
                meaning=f"{meaning} {clinical.NEOPLASIA}",
                beside=f"{clinical.two_classes(evaluation)}: {other:{spec}}" if differs else "",
            )


def show_cohort(study: Study, user: Actor, evaluation: Evaluation) -> None:
    """Who was studied, and the AI's figures by subgroup. Imported columns can join both."""
    dataset = evaluation.scope.dataset
    permits = {permit.name: permit for permit in cohort.described(study, user)}
    usual = [name for name in permits if name in (*TRAINING, dataset)]
    shown = [name for name in usual if access.grant(study, permits[name], Material.HISTOLOGY)]
    with st.container(horizontal=True):
        chosen = st.multiselect("Datasets", permits, shown, width=320)
        offered = cohort.countable(study, user, [dataset])
        columns = st.multiselect(
            "Also describe and divide by",
            offered,
            placeholder="An imported column" if offered else "No other column was imported",
            help="Columns that could identify a patient are not offered.",
            disabled=not offered,
            width=420,
        )
    for name in sorted(set(usual) - {*shown, *chosen}):
        st.caption(plain(f"The histology of dataset {name} is held back. Choose it to see why."))
    with widgets.reporting():
        for table in (
            cohort_tables(
                cohort.cohort(study, user, chosen, columns, as_locked=not evaluation.scope.post_hoc)
            )
            if chosen
            else ()
        ):
            show_result(table)
    found = cohort.subgroups(study, user, evaluation, columns)
    if not found.neoplasia:
        st.info("For subgroups, import a size, location, morphology or light, or choose a column.")
        return
    show_result(clinical.subgroups(evaluation, found))
    widgets.chart(charts.subgroups(evaluation, found), "subgroups")


def offer_training(study: Study, user: Actor, evaluation: Evaluation) -> None:
    scope = evaluation.scope
    running = user.is_coordinator and job_panel(
        study, user, comparators.JOB, what="Training the comparators"
    )
    if running or not scope.untrained:
        return
    if scope.lock and not scope.post_hoc and locks.has_moved_on(study, user, scope.dataset):
        st.caption("To add a comparator, choose a post hoc analysis above.")
        return
    if not user.is_coordinator or scope.imported or not has_ai():
        st.caption(account.untrained(scope.untrained))
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.multiselect(
            "Not trained yet, or without a current score for every lesion",
            scope.untrained,
            [name for name in scope.untrained if name not in NETWORKS] or scope.untrained,
            format_func=LABELS.__getitem__,
            help="The classical ones are quick once A and B are scored, which is done first. "
            "Without a GPU, a network takes minutes to hours.",
        )
        actions.button(
            "Train",
            actions.new(f"The comparators of {scope.model}"),
            lambda: jobs.start(
                study, user, comparators.JOB, comparators.train, names=chosen, model=scope.model
            ),
            type="primary",
            disabled=not chosen,
        )


def show_mistakes(study: Study, user: Actor, evaluation: Evaluation) -> None:
    scope, wrong = evaluation.scope, mistakes.listed(study, user, evaluation)
    if wrong.empty:
        st.info("The AI called every lesion right.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        wrong["kind"] = wording.mistake_kinds(wrong)
        kinds = wrong["kind"].value_counts().to_dict()
        kind = st.pills(
            "Kind", kinds, format_func=lambda k: f"{k} ({kinds[k]})", label_visibility="collapsed"
        )
        st.caption("One image of each lesion. The most confident mistakes come first.")
    shown = wrong[wrong["kind"] == kind] if kind else wrong
    gallery = st.container()
    pages = math.ceil(len(shown) / _GALLERY)
    page = st.number_input(f"Page, of {pages}", 1, pages, width=140) if pages > 1 else 1
    part = shown.iloc[(page - 1) * _GALLERY : page * _GALLERY]
    with gallery, widgets.reporting():
        crops = mistakes.crops(study, user, scope.dataset, list(part.index))
        for (alias, case), cell in zip(part.iterrows(), widgets.grid(_ACROSS), strict=False):
            with cell.container(gap=None):
                st.image(crops[alias], width="stretch")
                where = {"dataset": scope.dataset, "case": alias, "model": scope.model}
                st.page_link(
                    navigation.page("compare"),
                    label=plain(case["name"]),
                    query_params=where,
                    icon=":material/open_in_new:",
                )
                st.caption(_caption(case))
    widgets.table(wording.mistakes(shown), "mistakes", height=220)


def _caption(case: pd.Series) -> str:
    sure = "" if pd.isna(case["diagnosis"]) else f", {wording.ANSWERS[case['answer']].lower()}"
    return f"{case['kind']}{sure}" + (f", over {case['views']} images" if case["views"] > 1 else "")
