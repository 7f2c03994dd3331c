import pytest

from niceai.nice import CATEGORIES
from niceai.store.tables import Case
from niceai.study import meeting
from niceai.study.actor import SYSTEM
from niceai.study.modelling import predictions
from tests.builders import set_phase


def test_the_replay_has_the_stored_scores_and_only_once_the_dataset_is_open(trained):
    stored = predictions.prediction_table(trained, SYSTEM, "B").iloc[0]
    with trained.read() as session:
        case = session.get_one(Case, int(stored.name))
    found = meeting.verdict(trained, SYSTEM, case.alias)
    assert found.scores == pytest.approx(stored[list(CATEGORIES)].dropna().to_dict())
    assert found.histology.startswith(case.histology_class)
    assert found.ai.startswith(stored["diagnosis"])
    assert "fitted on this case" in found.ai

    set_phase(trained, "B", "adjudicating")
    assert meeting.verdict(trained, SYSTEM, case.alias) is None
