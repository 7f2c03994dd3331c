"""Models side by side. The figures come from B, so choosing by them spends no test set."""

from collections.abc import Mapping

import pandas as pd

from niceai import nice
from niceai.stats.estimate import Estimate
from niceai.study.actor import Actor
from niceai.study.modelling import models
from niceai.study.workspace import Study


def overview(study: Study, user: Actor) -> pd.DataFrame:
    """One row a model. Spearman is the mean, and fidelity the lowest, of the diagnostic scores."""
    rows = []
    for model in models.listed(study, user):
        card = models.card(study, user, model)
        rows.append(
            {
                "model": model.name,
                "active": model.active,
                "imported": model.imported,
                "trained": f"{card.trained_at:%Y-%m-%d %H:%M}",
                "seed": card.seed,
                "cases_b": card.data["B"].cases,
                "auroc_b": card.auroc.value,
                "spearman_b": card.mean_spearman,
                "fidelity_b": min(_diagnostic(card.fidelity), default=None),
            }
        )
    return pd.DataFrame(rows)


def _diagnostic(estimates: Mapping[str, Estimate]) -> list[float]:
    """Empty when any is undefined, since a summary must not silently leave one out."""
    values = [estimates[category].value for category in nice.DIAGNOSTIC_CATEGORIES]
    return [] if None in values else [value for value in values if value is not None]
