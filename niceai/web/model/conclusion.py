"""What the Model page opens with."""

import streamlit as st

from niceai.report.verdicts.model import verdict
from niceai.study.actor import Actor
from niceai.study.modelling import models
from niceai.study.modelling.models import StoredModel
from niceai.study.workspace import Study
from niceai.web.result_tables import show_figure, show_verdict


def show_conclusion(study: Study, user: Actor, model: StoredModel) -> None:
    card = models.card(study, user, model)
    show_verdict(verdict(card, model.label, imported=model.imported))
    first, second, third = st.columns(3)
    with first:
        show_figure("AUROC in training, out of fold", card.auroc)
    if (spearman := card.mean_spearman) is not None:
        meaning = "The mean over the four surface and vessel scores, in training, out of fold."
        second.metric("Spearman with the readers' grades", f"{spearman:.2f}", help=meaning)
    if shares := [each.value for each in card.fidelity.values() if each.value is not None]:
        meaning = "How much of a NICE score the named reasons account for, at its lowest."
        third.metric(
            "Explained by named reasons, at least", f"{max(0, min(shares)):.0%}", help=meaning
        )
