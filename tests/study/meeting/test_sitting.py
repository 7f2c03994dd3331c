"""A meeting across browsers: attendance, the chair, the quorum and re-votes."""

import pytest
from sqlalchemy import func, select

from niceai.errors import UserError
from niceai.nice import CATEGORIES
from niceai.report.minutes import minutes
from niceai.store import broadcast, queries
from niceai.store.tables import Case, Revote, Vote
from niceai.study import access, audit_log, blindness, cases, datasets, meeting, settings
from niceai.study.actor import SYSTEM, NotAllowed
from niceai.study.blinding import Material, Phase
from niceai.study.casework import erasing
from niceai.study.meeting import ChairsView, Decision, MeetingSeat, QuorumCounts
from tests.builders import BOX, add_case, add_read, add_user, assign, set_phase

DRAFT = {"choices": {}, "box": None, "frame": None, "reason": "x", "excluding": False, "cursor": 0}


def grades(first):
    return dict(zip(CATEGORIES, (first, 5, 2, 4, 3, 3), strict=True))


@pytest.fixture(autouse=True)
def _connections_last(monkeypatch):
    monkeypatch.setattr(broadcast, "LIFETIME_SECONDS", 3600)


@pytest.fixture
def case(study, readers):
    added = add_case(study, patient_id="patient-1")
    for reader, grade in zip(readers, (1, 2, 5), strict=True):
        add_read(study, added, reader, grades(grade).values())
    assign(study, "C", *readers)
    set_phase(study, "C", "adjudicating")
    return added


def connect(study, user, phase="adjudicating"):
    """The user's browser, in a tab that has the user's name."""
    seat = MeetingSeat(study, user, "C", phase, user.name)
    seat.say_here()
    return seat


def sit(study, chair, *members, phase="adjudicating"):
    meeting.start(study, chair, "C", [], chair.name)
    for member in members:
        meeting.join(study, member, "C")
    seats = [connect(study, user, phase) for user in (chair, *members)]
    for seat in seats:
        seat.refresh()
    return seats


def decide(study, chair, case, first=2, **options):
    present = meeting.chaired(study, chair, "C", chair.name).present
    decision = Decision(grades=grades(first), box=BOX, reason=options.pop("reason", ""))
    meeting.decide(study, chair, case.alias, decision, present=present, **options)


def call(study, chair, case):
    meeting.call_revote(study, chair, case.alias, chair.name)
    return meeting.room(study, chair, "C").revote.id


def source(study):
    return cases.table(study, SYSTEM, "C", Material.READS)["reference_source"].item()


def test_a_member_counts_only_while_their_screen_is_connected(study, readers, case, monkeypatch):
    _, member = sit(study, *readers[:2])
    meeting.join(study, readers[1], "C", ["reader-3"])
    assert meeting.room(study, readers[0], "C").present == ("reader-1", "reader-2", "reader-3")
    monkeypatch.setattr(broadcast, "LIFETIME_SECONDS", 0)
    room = meeting.room(study, readers[0], "C")
    assert (room.away, room.quorate) == (("reader-2", "reader-3"), False)
    with pytest.raises(UserError, match="lost its quorum"):
        decide(study, readers[0], case, as_quorate=True)
    monkeypatch.setattr(broadcast, "LIFETIME_SECONDS", 3600)
    member.say_here()
    decide(study, readers[0], case, as_quorate=True)
    assert source(study) == "consensus"


def test_less_than_a_quorum_of_readers_is_one_adjudicator(study, coordinator, readers, case):
    sit(study, coordinator, readers[0])
    decide(study, coordinator, case)
    assert source(study) == "adjudicator"
    assert meeting.agenda(study, coordinator, "C").cases["alone"].item()
    assert meeting.quorum_counts(study, coordinator, "C") == QuorumCounts(0, 1, 0, (2,))
    page = minutes(study, coordinator, "C")
    assert "one adjudicator&#39;s decision 2 5 2 4 3 3" in page
    assert "agreed 2" not in page

    sit(study, coordinator, readers[1])
    decide(study, coordinator, case, after=1)
    assert not meeting.agenda(study, coordinator, "C").cases["alone"].item()
    settings.change(study, SYSTEM, quorum=3)
    assert meeting.quorum_counts(study, coordinator, "C") == QuorumCounts(1, 0, 0, (2,))
    decide(study, coordinator, case, 3, after=2, reason="again")
    assert meeting.quorum_counts(study, coordinator, "C") == QuorumCounts(0, 1, 0, (3,))
    with pytest.raises(UserError, match="takes 2 readers or more"):
        settings.change(study, SYSTEM, quorum=1)


@pytest.mark.parametrize(("present", "by"), [([], "one adjudicator"), (["reader-2"], "consensus")])
def test_accepting_together_needs_a_quorum_too(study, readers, present, by):
    close = add_case(study)
    for reader in readers:
        add_read(study, close, reader)
    assign(study, "C", readers[0])  # The others' reads make them readers.
    set_phase(study, "C", "adjudicating")
    meeting.accept_together(study, readers[0], "C", tolerance=0, present=present)
    assert source(study) in by
    assert f"Accepted together at the median by {by}," in minutes(study, readers[0], "C")


def test_the_chair_is_handed_over_or_taken(study, readers, case):
    one, two, three = readers
    old, _ = sit(study, one, two)
    with pytest.raises(UserError, match="reader-3 is not following"):
        meeting.hand_over(study, one, "C", one.name, "reader-3")
    meeting.hand_over(study, one, "C", one.name, "reader-2")
    with pytest.raises(UserError, match="reader-2 has the chair now"):
        decide(study, one, case)
    with pytest.raises(NotAllowed, match="Only the chair"):
        meeting.leave(study, one, "C", "reader-2")
    new, member = sit(study, three, two)
    # Its own server has not yet heard that it lost the chair.
    old.lead(ChairsView(alias="stale", revision=0))
    assert member.view() is None
    new.lead(ChairsView(alias=case.alias, revision=0))
    assert member.view().alias == case.alias
    new.say_gone()
    assert not meeting.room(study, two, "C").chair_connected
    meeting.end(study, three, "C", three.name)
    with pytest.raises(UserError, match="has ended"):
        meeting.join(study, two, "C")


def test_pointing_writes_nothing_and_waits_for_no_write(study, readers, case, monkeypatch):
    chair, member = sit(study, *readers[:2])
    monkeypatch.setattr(study.database, "write", None)
    for x in range(3):
        chair.lead(ChairsView(alias=case.alias, revision=0, pointer=(x, 0)))
        member.say_here()
        member.refresh()
    assert member.view().pointer == (2, 0)


def test_joining_is_attendance_under_the_same_blinding(study, coordinator, readers, case):
    chair, member = sit(study, *readers[:2])
    chair.lead(ChairsView(alias=case.alias, revision=0, draft=DRAFT, recorded="Recorded"))
    assert member.view().draft.reason == "x"
    assert connect(study, readers[2]).view() is None  # They have not joined.
    with pytest.raises(access.HeldBack):
        meeting.join(study, add_user(study, "outsider"), "C")
    elsewhere = add_case(study, "D")
    with pytest.raises(UserError, match="not before this meeting"):
        member.require_case(elsewhere.alias)

    access.reveal(study, coordinator, "C", Material.HISTOLOGY)
    meeting.join(study, coordinator, "C")
    connect(study, coordinator).say_gone()  # To look something up, and still on the call.
    member.refresh()
    assert member.room.unblinded == member.room.away == ("coordinator",)
    assert (member.view().draft, member.view().recorded) == (None, "")
    with pytest.raises(UserError, match="no longer blind"):
        decide(study, readers[0], case, as_blind=True)
    meeting.leave(study, readers[0], "C", "coordinator")
    decide(study, readers[0], case, as_blind=True)


def test_opening_the_dataset_ends_the_meeting_and_exposes_nobody(study, readers, case):
    _, member = sit(study, *readers[:2])
    decide(study, readers[0], case)
    set_phase(study, "C", "open")
    with pytest.raises(UserError, match="another phase"):
        member.refresh()
    assert access.permits(study, readers[1])["C"].exposed == {Material.READS}
    assert meeting.room(study, readers[0], "C") is None


def test_a_meeting_does_not_come_back_with_its_phase(study, readers, case):
    sit(study, *readers[:2])
    for phase in (Phase.READING, Phase.ADJUDICATING):
        datasets.set_phase(study, SYSTEM, "C", phase)
    assert meeting.room(study, readers[0], "C") is None


def test_a_guest_follows_approved_images_and_is_told_no_name(study, readers, guest, case):
    sit(study, *readers[:2])
    decide(study, readers[0], case)
    set_phase(study, "C", "open")
    meeting.start(study, readers[0], "C", [], readers[0].name)
    with pytest.raises(NotAllowed, match="approve its images"):
        meeting.join(study, guest, "C")
    set_phase(study, "C", "open", approved=True)
    chair, watcher = sit(study, readers[0], guest, phase="open")
    chair.lead(ChairsView(alias=case.alias, revision=1, recorded="the box of reader-2"))
    assert watcher.view().alias == case.alias
    assert "reader-" not in repr([watcher.view(), watcher.room.chair, watcher.room.present])


def test_a_member_is_not_told_the_chairs_name_for_a_case(study, coordinator, readers, case):
    sit(study, *readers[:2])
    decide(study, readers[0], case)
    set_phase(study, "C", "open")
    chair, member = sit(study, coordinator, readers[0], phase="open")
    chair.lead(ChairsView(alias=case.alias, revision=1, recorded="Recorded for patient-1_a"))
    assert "patient-1" not in member.view().model_dump_json()


def test_a_revote_on_a_case_that_is_excluded_holds_nothing_up(study, readers, case):
    sit(study, *readers)
    call(study, readers[0], case)
    with study.write() as session:
        session.get_one(Case, case.id).excluded = "a duplicate"
    assert meeting.room(study, readers[0], "C").revote is None


def test_votes_show_together_start_the_decision_and_stay_in_the_minutes(
    study, coordinator, readers, case
):
    sit(study, coordinator, *readers)
    with study.read() as session:
        reads = queries.reads(session, [case.dataset_id])
    revote = call(study, coordinator, case)
    for reader, grade in ((readers[0], 1), (readers[0], 4), (readers[1], 4)):
        meeting.vote(study, reader, "C", revote, grades(grade))
    for user, choices, message in (
        (coordinator, grades(1), "not among the readers"),
        (readers[2], {"surface_type1": 4}, "A grade is missing"),
        (readers[2], grades(6), "6 is not a grade"),
    ):
        with pytest.raises(UserError, match=message):
            meeting.vote(study, user, "C", revote, choices)
    with pytest.raises(UserError, match="re-vote on this case is under way"):
        decide(study, coordinator, case)
    seen = meeting.meeting_case(study, coordinator, case.alias)
    assert (seen.revotes, seen.starting_choices) == ((), grades(2))
    assert meeting.room(study, coordinator, "C").revote.waiting == ("reader-3",)
    assert "surface" not in audit_log.search(study, coordinator).to_csv()
    assert "4 5 2 4 3 3" not in minutes(study, coordinator, "C")

    meeting.vote(study, readers[2], "C", revote, grades(5))
    assert meeting.meeting_case(study, coordinator, case.alias).starting_choices == grades(4)
    with pytest.raises(UserError, match="re-vote is over"):
        meeting.vote(study, readers[0], "C", revote, grades(1))
    assert meeting.agenda(study, coordinator, "C").within(2) == []
    decide(study, coordinator, case, 3)
    assert meeting.meeting_case(study, coordinator, case.alias).starting_choices == grades(3)
    assert meeting.tally(study, coordinator, "C").quorum == QuorumCounts(1, 0, 1, (2,))
    page = minutes(study, coordinator, "C")
    assert (page.count("4 5 2 4 3 3"), page.count("5 5 2 4 3 3")) == (2, 1)
    assert "agreed 3 5 2 4 3 3 (after a re-vote)" in page
    with study.read() as session:
        assert queries.reads(session, [case.dataset_id]).equals(reads)


def test_the_chair_can_go_on_without_a_voter_or_cancel(study, readers, case):
    one, two, _ = readers
    sit(study, one)
    with pytest.raises(UserError, match="takes 2 of the dataset's readers"):
        call(study, one, case)
    sit(study, *readers)
    revote = call(study, one, case)
    meeting.vote(study, two, "C", revote, grades(1))
    with pytest.raises(UserError, match="takes 2 votes"):
        meeting.show_votes(study, one, "C", revote, one.name)
    meeting.cancel_revote(study, one, "C", revote, one.name)

    revote = call(study, one, case)
    for reader in (one, two):
        meeting.vote(study, reader, "C", revote, grades(5))
    with pytest.raises(UserError, match="reader-1 has the chair"):
        meeting.show_votes(study, two, "C", revote, two.name)
    meeting.show_votes(study, one, "C", revote, one.name)
    (shown,) = meeting.meeting_case(study, one, case.alias).revotes
    assert (list(shown.votes.values()), shown.absent) == ([grades(5)] * 2, ("reader-3",))
    assert "did not vote" in minutes(study, one, "C")
    hidden = meeting.meeting_case(study, one, case.alias, hide_names=True).revotes
    assert "reader-" not in repr(hidden)


def test_nobody_votes_while_somebody_present_has_seen_the_histology(
    study, coordinator, readers, case
):
    chair, _, third = readers
    blindness.record_seen(study, coordinator, "C", [third.name], [Material.HISTOLOGY])
    sit(study, *readers)
    with pytest.raises(UserError, match="Nobody can vote blind with reader-3 present"):
        call(study, chair, case)
    meeting.leave(study, third, "C")
    revote = call(study, chair, case)
    meeting.join(study, third, "C")
    with pytest.raises(UserError, match="Nobody can vote blind with reader-3 present"):
        meeting.vote(study, chair, "C", revote, grades(1))
    meeting.leave(study, third, "C")
    meeting.vote(study, chair, "C", revote, grades(1))
    assert meeting.room(study, chair, "C").revote.waiting == ("reader-2",)


def test_erasure_takes_votes_and_names_the_drafts_to_forget(study, coordinator, readers, case):
    other = add_case(study)
    sit(study, *readers)
    meeting.vote(study, readers[0], "C", call(study, readers[0], case), grades(1))
    shelf = meeting.draft_shelf(study, access.permits(study, readers[0])["C"])
    drafts = [f"{shelf}.{case.alias}", f"{shelf}.{other.alias}", "another-study.1.PZZZZZZZZZ"]
    assert meeting.orphaned_drafts(study, readers[1], drafts) == []
    erasing.erase(study, coordinator, patient_id="patient-1")
    assert meeting.orphaned_drafts(study, readers[1], drafts) == drafts[:1]
    with study.read() as session:
        assert [session.scalar(select(func.count()).select_from(t)) for t in (Revote, Vote)] == [
            0,
            0,
        ]
