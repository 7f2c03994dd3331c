"""The adjudication meeting, which settles the cases that readers graded differently."""

from niceai.study.meeting.agenda import DECIDED, LEFT, Agenda, State, agenda
from niceai.study.meeting.attendance import Person, may_record, people, start
from niceai.study.meeting.decisions import (
    TOLERANCES,
    Conflict,
    Decision,
    accept_together,
    decide,
)
from niceai.study.meeting.minutes import Tally, minutes, tally
from niceai.study.meeting.screen import MeetingCase, meeting_case
from niceai.study.meeting.verdict import Verdict, verdict

__all__ = [
    "DECIDED",
    "LEFT",
    "TOLERANCES",
    "Agenda",
    "Conflict",
    "Decision",
    "MeetingCase",
    "Person",
    "State",
    "Tally",
    "Verdict",
    "accept_together",
    "agenda",
    "decide",
    "may_record",
    "meeting_case",
    "minutes",
    "people",
    "start",
    "tally",
    "verdict",
]
