import pytest
from sqlalchemy import update

from niceai.nice import CATEGORIES
from niceai.report import meeting as wording
from niceai.store.tables import Case, PredictionRow
from niceai.study import meeting
from niceai.study.actor import SYSTEM
from tests import builders
from tests.builders import set_phase


def test_the_replay_has_the_stored_scores_and_only_once_the_dataset_is_open(trained):
    stored = builders.answers(trained, "B").iloc[0]
    with trained.read() as session:
        case = session.get_one(Case, int(stored.name))
    found = meeting.verdict(trained, SYSTEM, case.alias)
    assert found.ai.scores == pytest.approx(stored[list(CATEGORIES)].dropna().to_dict())
    assert wording.histology(found).startswith(stored["histology_class"])
    assert wording.ai_call(found).startswith(stored["diagnosis"])
    assert "fitted on this case" in wording.ai_call(found)

    set_phase(trained, "B", "adjudicating")
    assert meeting.verdict(trained, SYSTEM, case.alias) is None


def test_the_replay_says_when_the_ai_has_no_answer(trained):
    alias = builders.answers(trained, "B")["alias"].iloc[0]
    with trained.write() as session:
        session.execute(update(PredictionRow).values(problem="No polyp."))
    found = meeting.verdict(trained, SYSTEM, alias)
    assert (found.ai, wording.ai_call(found)) == (None, "No answer. No polyp.")


def test_no_patient_id_reaches_a_guest_or_the_minutes(study, readers, coordinator, guest):
    case = builders.add_case(study, "B", patient_id="7654321")
    builders.add_read(study, case, readers[0], comment="as in 7654321")
    builders.add_consensus(study, case, reason="as in 7654321")
    set_phase(study, "B", "open", approved=True)
    for user, said in ((guest, "as in [patient id]"), (coordinator, "as in 7654321")):
        shown = meeting.meeting_case(study, user, case.alias)
        (minute,) = meeting.record(study, user, "B").minutes
        assert shown.opinions[0].comment == shown.standing.reason == said
        assert minute.revision.decision.reason == "as in [patient id]"
