from io import BytesIO

import pandas as pd
import pytest

from niceai import nice
from niceai.box import Box
from niceai.errors import UserError
from niceai.model.features import RADIOMICS
from niceai.study import access, cases
from niceai.study.actor import SYSTEM, Role
from niceai.study.casework import erasing
from niceai.study.exporting import exports
from niceai.study.exporting.selection import Request
from niceai.study.modelling import predictions
from tests import builders
from tests.study.evaluation.changes import case


def exported(study, kind):
    export = exports.prepare(study, SYSTEM, kind)
    written = BytesIO(b"".join(export.stream(".csv")))
    return pd.read_csv(written, index_col="case_id"), export.notes


def test_predictions_and_features_are_each_cases_own_at_full_precision(trained):
    builders.add_case(trained, "C")
    (scores, notes), (features, _) = (exported(trained, k) for k in ("predictions", "features"))
    _, case_pk = access.require_case(trained, SYSTEM, cases.alias_of(trained, SYSTEM, "C-007"))
    stored = predictions.case_prediction(trained, SYSTEM, case_pk).prediction

    row = scores.loc["C-007"]
    assert row[list(nice.CATEGORIES)].to_dict() == stored.scores
    assert (row["score"], row["diagnosis"]) == (stored.score, stored.diagnosis)
    assert (row["high_confidence"], row["fitted_on"]) == (stored.high_confidence, False)
    assert scores.loc["B-007", "fitted_on"]
    radiomics = list(RADIOMICS)
    assert features.loc["C-007", radiomics].tolist() == stored.features[radiomics].tolist()
    assert notes == ["Cases that the model has not scored, so are left out: 1."]


@pytest.mark.parametrize("kind", ["predictions", "features"])
def test_they_need_a_model_and_leave_to_see_its_output(study, kind):
    builders.add_case(study)
    coordinator = builders.add_user(study, "coordinator", Role.COORDINATOR)
    with pytest.raises(access.HeldBack):
        exports.prepare(study, coordinator, kind, Request(aliases=True))
    with pytest.raises(UserError, match="no model"):
        exports.prepare(study, SYSTEM, kind)


def test_erasing_names_the_models_fitted_on_the_patient_and_takes_their_rows(trained):
    for case_id, fitted in (("B-003", ["default-1"]), ("C-003", [])):
        alias = cases.alias_of(trained, SYSTEM, case_id)
        assert erasing.erase(trained, SYSTEM, alias=alias).extent.models == fitted
        assert case_id not in exported(trained, "features")[0].index
        left = [path.read_bytes() for path in trained.folder.rglob("*") if path.is_file()]
        assert not any(case_id.encode() in each or alias.encode() in each for each in left)


def test_stale_features_are_marked(trained):
    builders.add_consensus(trained, case(trained, "C-000"), box=Box(5, 5, 90, 90))
    features, _ = exported(trained, "features")
    assert list(features.index[features["stale"]]) == ["C-000"]
