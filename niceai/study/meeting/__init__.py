"""The adjudication meeting, which settles the cases that readers graded differently."""

from niceai.study.meeting.agenda import DECIDED, LEFT, Agenda, DecisionState, agenda, is_withheld
from niceai.study.meeting.attendance import (
    may_record,
    people,
    shown_to_panel,
    unblinded,
)
from niceai.study.meeting.decisions import (
    TOLERANCES,
    Conflict,
    Decision,
    accept_together,
    decide,
)
from niceai.study.meeting.drafts import draft_shelf, orphaned_drafts
from niceai.study.meeting.following import ChairsView, MeetingSeat
from niceai.study.meeting.quorum import QuorumCounts, quorum_counts
from niceai.study.meeting.record import MeetingCounts, record, tally
from niceai.study.meeting.revotes import call_revote, cancel_revote, show_votes, vote
from niceai.study.meeting.room import MeetingRoom, chaired, end, hand_over, join, leave, room, start
from niceai.study.meeting.screen import MeetingCase, meeting_case
from niceai.study.meeting.verdict import RevealedTruth, verdict

__all__ = [
    "DECIDED",
    "LEFT",
    "TOLERANCES",
    "Agenda",
    "ChairsView",
    "Conflict",
    "Decision",
    "DecisionState",
    "MeetingCase",
    "MeetingCounts",
    "MeetingRoom",
    "MeetingSeat",
    "QuorumCounts",
    "RevealedTruth",
    "accept_together",
    "agenda",
    "call_revote",
    "cancel_revote",
    "chaired",
    "decide",
    "draft_shelf",
    "end",
    "hand_over",
    "is_withheld",
    "join",
    "leave",
    "may_record",
    "meeting_case",
    "orphaned_drafts",
    "people",
    "quorum_counts",
    "record",
    "room",
    "show_votes",
    "shown_to_panel",
    "start",
    "tally",
    "unblinded",
    "verdict",
    "vote",
]
