"""Training a model, scoring the cases, and how the model was built."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import streamlit as st

from niceai.study import access, settings
from niceai.study.modelling import models, runs
from niceai.web.job_progress import job_panel
from niceai.web.model import building, running
from niceai.web.model.conclusion import show_conclusion
from niceai.web.navigation import page
from niceai.web.session import current
from niceai.web.text import plain
from niceai.web.widgets import folded, tabs


def link_logistic() -> None:
    label = "Logistic study: three classes, by a model whose weights can be read"
    st.page_link(page("logistic"), label=label, icon=":material/arrow_forward:")


study, user = current()
header = st.container(horizontal=True, vertical_alignment="bottom")
header.title("Model", width="stretch")
busy = user.is_coordinator and job_panel(study, user, runs.JOB, "Training or scoring")

known = {model.name: model for model in models.listed(study, user)}
try:
    active = models.active_model(study, user)
except models.NoModel as reason:
    if not user.is_coordinator:
        st.info(plain(reason))
    elif not busy:
        demo = settings.get(study).synthetic
        st.info(plain(reason) if demo else "There is no model yet. Train one here, or import one.")
        left, right = st.columns([3, 2], gap="large")
        with left:
            running.offer_training(study, user)
        with right:
            running.offer_import(study, user)
        link_logistic()
    st.stop()

name = header.selectbox(
    "Showing",
    known,
    list(known).index(active.name),
    # A new key for each active model, so that the page follows a switch or a finished run.
    key=f"shown model {active.name}",
    format_func=lambda each: f"{each} · active" if each == active.name else each,
    width=240,
)
model = known[name]
with suppress(access.HeldBack):  # The Card tab says why.
    show_conclusion(study, user, model)
if user.is_coordinator and not busy:
    with header.popover("Train a new model"):
        running.offer_training(study, user)
    running.show_standing(study, user, model)
    if models.is_outdated(study, user, model):
        st.warning(
            plain(
                f"Dataset {model.graded_dataset} has changed since {model.name} was fitted. "
                f"{'Adapt' if model.adapted_from else 'Train'} again to take that in: only what "
                "has changed is computed."
            )
        )

steps = {
    "Training": building.show_training,
    "Correlation map": building.show_correlations,
    "Selection": building.show_selection,
    "Interpretable values": building.show_values,
}
sections: dict[str, Callable[..., None]] = {
    "Card": building.show_card,
    "How it was built": partial(folded, steps, "model"),
}
if user.is_coordinator:
    sections["Scoring"] = partial(running.show_scoring, running=busy)
    sections["Adapt"] = partial(running.show_adapting, running=busy)
sections["All models"] = running.show_models
tabs(sections, "model tab", study, user, model)
if user.is_coordinator:
    link_logistic()
