"""What the component is told about a case."""

from collections.abc import Iterable, Sequence
from typing import Any

from niceai.box import Box
from niceai.nice import CATEGORIES, adenoma_score, grade_diagnosis
from niceai.report import meeting as wording
from niceai.report.figures.theme import AI, CONSENSUS, IMAGE_GROUND, reader_colour
from niceai.study import meeting
from niceai.study.actor import Actor
from niceai.study.disputes import DISPUTED_SPREAD
from niceai.study.images import CleanCopy
from niceai.study.meeting import DecisionState, MeetingCase, RevealedTruth
from niceai.study.meeting.choices import Choices
from niceai.study.reading.answers import GRADE_ROWS, GradeRow, row_of
from niceai.study.workspace import Study
from niceai.web import clips

Json = dict[str, Any]


def content_for(study: Study, user: Actor, alias: str, *, hide_names: bool) -> Json:
    """What this user may see of the case, whoever chose it."""
    case = meeting.meeting_case(study, user, alias, hide_names=hide_names)
    return content(case, meeting.verdict(study, user, alias))


def content(case: MeetingCase, verdict: RevealedTruth | None) -> Json:
    """`verdict` is given only for an open dataset."""
    last, revote = case.standing, case.fresh_revote
    agreed = last if last and last.outcome is DecisionState.AGREED else None
    readers, labels = _readers(case), {each.key: each.label for each in case.questions}
    median = _choice("Median", "the median box", case.median_box, case.median_frame)
    imported = _choice("Imported", "the imported box", case.imported_box, case.image.frame)
    before = [_choice("As decided", "the same box", agreed.box, agreed.frame)] if agreed else []
    start, *_ = [*before, median if any(each.box for each in case.opinions) else imported]
    own = (reader | {"phrase": f"the box of {reader['name']}"} for reader in readers)
    given = list(revote.votes.values()) if revote else [each.choices for each in case.opinions]
    history = [(each.at, wording.history_line(each, labels)) for each in case.history]
    history += [(each.at, wording.revote_line(each)) for each in case.revotes[-1:]]
    remarks = [(o, f"{wording.call(o)} {wording.remarks(o)}".strip()) for o in case.calls]
    remarks += [(o, wording.remarks(o)) for o in case.opinions]
    return {
        "alias": case.alias,
        "name": case.name,
        "revision": len(case.history),
        "revote": revote.id if revote else 0,
        "views": [
            _view(case.alias, case.image, case.light, None),
            *(_view(each.alias, each.image, each.light, each.box) for each in case.other_views),
        ],
        "ground": IMAGE_GROUND,
        "rows": [_row(row, given) for row in (*GRADE_ROWS, *map(row_of, case.questions))],
        "columns": [*readers, *_ai_column(verdict)],
        "diagnosesDiffer": len({o.diagnosis for o in case.opinions if o.diagnosis}) > 1,
        "standing": _standing(case),
        "grades": case.starting_choices,
        "box": start["box"],
        "frame": start["frame"] if start["box"] else None,
        "boxes": [choice for choice in (*before, median, *own, imported) if choice["box"]],
        "verdicts": _verdicts(verdict),
        "remarks": [
            {"name": o.reader, "colour": reader_colour(o.number), "text": text}
            for o, text in remarks
            if text
        ],
        "history": [line for _, line in sorted(history, reverse=True)],
    }


def _standing(case: MeetingCase) -> str:
    if case.fresh_revote:
        return "Median of the votes"
    last = case.standing_revision
    if last and last.decision.outcome is DecisionState.AGREED:
        return "Consensus" if last.quorate else "Adjudicator"
    return "Median"


def _readers(case: MeetingCase) -> list[Json]:
    """A column for each reader, and for each voter who did not read this case."""
    votes = case.revotes[-1].votes if case.revotes else {}
    reads = {each.reader: each for each in case.opinions}
    return [
        {
            "name": name,
            "colour": reader_colour(number),
            "grades": read.choices if read else {},
            "votes": votes.get(name),
            "box": read and read.box,
            "frame": read and read.frame,
            "diagnosis": read and read.diagnosis,
            "stated": read and read.stated,
            "sure": read and read.high_confidence,
        }
        for name, number in case.colours.items()
        if (read := reads.get(name)) or name in votes
    ]


def _choice(name: str, phrase: str, box: Box | None, frame: int | None) -> Json:
    return {"name": name, "phrase": phrase, "box": box, "frame": frame}


def _view(alias: str, copy: CleanCopy, light: str, box: Box | None) -> Json:
    clip = clips.source(copy, alias)
    return {"alias": alias, "copy": copy.version, "clip": clip, "light": light, "box": box}


def _row(row: GradeRow, given: Sequence[Choices]) -> Json:
    values = {each[row.name] for each in given if row.name in each}
    disputed, leaning = len(values) > 1, 0
    if row.name in CATEGORIES:
        grades = sorted(map(int, values))
        disputed = disputed and grades[-1] - grades[0] >= DISPUTED_SPREAD
        # The sign of the category in the diagnosis formula, for the consensus as it is typed.
        score = adenoma_score({other: int(other == row.name) for other in CATEGORIES})
        leaning = int(score > 0.5) - int(score < 0.5)
    return {
        "key": row.name,
        "label": row.label,
        "wording": row.wording,
        "options": [vars(option) for option in row.options],
        "own": row.name not in CATEGORIES,
        "asked": bool(values),
        "disputed": disputed,
        "leaning": leaning,
    }


def _ai_column(verdict: RevealedTruth | None) -> Iterable[Json]:
    if verdict and (call := verdict.ai):
        grades = {category: f"{score:.1f}" for category, score in call.scores.items()}
        yield {
            "name": "AI",
            "colour": AI,
            "grades": grades,
            "diagnosis": grade_diagnosis(adenoma_score(call.scores)),
            "box": None,
        }


def _verdicts(verdict: RevealedTruth | None) -> list[Json]:
    if verdict is None:
        return []
    return [
        {"name": "Histology", "colour": CONSENSUS, "text": wording.histology(verdict)},
        {"name": "AI", "colour": AI, "text": wording.ai_call(verdict)},
    ]
