"""Unfinished work is named before an exposure spoils it, and afterwards."""

from datetime import timedelta

import pytest
from sqlalchemy import select

from niceai.errors import UserError
from niceai.store.tables import Blindfold, Consensus, Read, now
from niceai.study import access, audit_log, blindness, cases, datasets, meeting, spoiling
from niceai.study.actor import SYSTEM, NotAllowed
from niceai.study.blinding import Material, Phase
from niceai.study.reading import assignments
from tests.builders import BOX, add_case, add_consensus, add_read, assign, set_phase

HISTOLOGY, READS = Material.HISTOLOGY, Material.READS


def exposed(study, user):
    return access.permits(study, user)["C"].exposed


def so_far(study, user):
    return spoiling.so_far(study, user, access.permits(study, user)["C"])


@pytest.fixture
def disputed(study, readers):
    """Two cases that the first two readers graded far apart, locked for their meeting."""
    cases = [add_case(study), add_case(study)]
    for case in cases:
        add_read(study, case, readers[0], (1,) * 6)
        add_read(study, case, readers[1], (5,) * 6)
    assign(study, "C", *readers[:2])
    set_phase(study, "C", Phase.ADJUDICATING)
    return cases


def test_a_chair_is_told_before_and_after(study, coordinator, readers, disputed):
    assert spoiling.by_exposure(study, coordinator, "C", materials=[READS]) == []
    assert spoiling.by_exposure(study, coordinator, "C", materials=[HISTOLOGY]) == [
        "The meeting of dataset C has not finished. After this, a decision taken with you present "
        "is not blind, and is not used."
    ]
    assert not exposed(study, coordinator)
    access.reveal(study, coordinator, "C", HISTOLOGY)
    assert spoiling.by_exposure(study, coordinator, "C") == []
    assert "with you present is not blind" in so_far(study, coordinator)[0]
    assert so_far(study, readers[0]) == []
    for case in disputed:
        add_consensus(study, case)
    assert so_far(study, coordinator) == []


def test_a_visit_to_an_open_dataset_spoils_no_meeting(study, coordinator, readers, disputed):
    add_consensus(study, disputed[0], present=[coordinator.id])
    (warning,) = spoiling.by_opening(study, coordinator, "C")
    assert "Once they look, a decision taken with you, reader-1 or reader-2 present" in warning
    datasets.set_phase(study, coordinator, "C", Phase.OPEN)
    for user in (coordinator, readers[0]):
        with pytest.raises(access.HeldBack, match="meeting of dataset C has not finished") as held:
            access.require(study, user, "C", HISTOLOGY)
        assert held.value.may_ask
        assert access.grant(study, access.permits(study, user)["C"], HISTOLOGY, READS) == {READS}
        assert exposed(study, user) == {READS}
    logged = audit_log.search(study, coordinator, dataset="C")
    assert exposed(study, coordinator) == {READS}, logged
    access.require(study, readers[2], "C", HISTOLOGY)  # Not of the panel.

    datasets.set_phase(study, coordinator, "C", Phase.ADJUDICATING)
    grades = meeting.meeting_case(study, coordinator, disputed[1].alias).median
    decision = meeting.Decision(grades=grades, box=BOX)
    meeting.decide(study, coordinator, disputed[1].alias, decision, present=["reader-1"])
    assert len(meeting.agenda(study, coordinator, "C").among(meeting.DecisionState.AGREED)) == 2

    datasets.set_phase(study, coordinator, "C", Phase.OPEN)
    access.require(study, readers[0], "C", HISTOLOGY)


def test_cases_that_nobody_disputes_keep_no_meeting_unfinished(study, coordinator, readers):
    case = add_case(study)
    for reader in readers:
        add_read(study, case, reader, (1,) * 6)
    set_phase(study, "C", Phase.ADJUDICATING)
    assert spoiling.by_exposure(study, coordinator, "C") == []


@pytest.mark.parametrize("phase", [Phase.ADJUDICATING, Phase.OPEN])
def test_a_reader_with_cases_left_has_to_ask(study, readers, phase):
    case = add_case(study)
    assignments.assign(study, SYSTEM, "C", ["reader-1", "reader-2"])
    add_read(study, case, readers[1])
    datasets.set_phase(study, SYSTEM, "C", phase)
    access.require(study, readers[1], "C", READS)
    with pytest.raises(access.HeldBack, match="reading of dataset C has not finished"):
        access.require(study, readers[0], "C", READS)
    assert not exposed(study, readers[0])
    access.reveal(study, readers[0], "C", READS)
    access.require(study, readers[0], "C", READS)
    assert "a new read by reader-1 is not blind" in so_far(study, SYSTEM)[0]


def test_a_sight_of_anothers_screen(study, coordinator, readers):
    case = add_case(study)
    assignments.assign(study, SYSTEM, "C", ["reader-1", "reader-2"])
    with study.write() as session:
        session.add(Blindfold(dataset_id=case.dataset_id, user_id=readers[2].id))
    names = ["reader-1", "reader-3"]
    said = spoiling.by_exposure(study, coordinator, "C", names, [HISTOLOGY])
    assert [line.split(" of ")[0] for line in said] == [
        "The reading",
        "The meeting",
        "The assisted round",
    ]
    with pytest.raises(NotAllowed):
        blindness.record_seen(study, readers[0], "C", names, [HISTOLOGY])
    with pytest.raises(UserError, match="Say what was seen"):
        blindness.record_seen(study, coordinator, "C", names, [Material.IMAGES])
    blindness.record_seen(study, coordinator, "C", names, [HISTOLOGY])
    seen = {each.name: each.seen for each in blindness.listed(study, coordinator, "C")}
    assert {name for name in seen if seen[name]} == set(names)
    assert len(so_far(study, coordinator)) == 3
    # Being recorded as exposed shows them nothing.
    assert not access.permits(study, readers[0])["C"].allows(HISTOLOGY)


def test_an_earlier_sight_spoils_what_they_have_done_since(study, coordinator, readers):
    one, two, _ = readers
    seen_at, hour = now() - timedelta(days=1), timedelta(hours=1)
    early, late, sheet, elsewhere = (add_case(study, dataset=name) for name in "CCCB")
    add_read(study, early, one, entered_at=seen_at - hour)
    add_read(study, early, one, (2,) * 6, entered_at=seen_at + hour)
    add_read(study, late, one, entered_at=seen_at + hour)
    add_read(study, late, two, entered_at=seen_at + hour)
    add_read(study, sheet, one, source="imported")
    add_read(study, elsewhere, one)
    add_consensus(study, early, present=[one.id, two.id], created_at=seen_at - hour)
    add_consensus(study, late, present=[one.id, two.id])
    add_consensus(study, sheet, present=[two.id])

    def blind(table):
        with study.read() as session:
            return list(session.scalars(select(table.blind).order_by(table.id)))

    def record(material, since):
        said = blindness.work_lost(study, coordinator, "C", [one.name], [material], since)
        blindness.record_seen(study, coordinator, "C", [one.name], [material], since)
        return said

    with pytest.raises(UserError, match="still to come"):
        record(READS, now() + hour)
    assert "stays blind" in record(READS, None)
    assert all(blind(Read))
    assert record(READS, seen_at).endswith("statistics: 2 reads.")
    assert blind(Read) == [True, False, False, True, True, True]
    assert all(blind(Consensus))
    assert record(HISTOLOGY, seen_at).endswith("statistics: 1 decision.")
    assert blind(Consensus) == [True, False, True]
    assert "spoils nothing" in record(HISTOLOGY, seen_at + hour)
    assert seen_at in [each.since for each in blindness.listed(study, SYSTEM, "C")]
    counted = cases.counted_reads(study, SYSTEM, "C")
    assert counted.loc[counted["user_id"] == one.id, "case_pk"].tolist() == [early.id, sheet.id]
