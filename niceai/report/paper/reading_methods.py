"""How the polyps were graded, and how the grades were settled."""

from collections import Counter
from collections.abc import Sequence

from niceai.errors import counted
from niceai.report.lock import day
from niceai.report.paper.blocks import Blocks, Gap, Prose, See, Sentences, prose, section
from niceai.report.paper.references import Source
from niceai.report.table import listed, were
from niceai.study.accounts import Level
from niceai.study.meeting.quorum import QuorumCounts
from niceai.study.reporting.contents import ReportContents
from niceai.study.reporting.facts import Reading


def reading(found: ReportContents) -> Blocks:
    if (done := found.reading) and not done.readers.empty:
        yield from section(
            "Readers and grading",
            prose((*_grading(found, done), *_diagnoses(found, done), *_people(found, done))),
            _guidance(found),
            prose(_consensus(found)),
        )


def who(found: ReportContents, having: str = "cases") -> str:
    """Those with a count in this column of `Reading.readers`, such as `3 synthetic readers`.

    It is empty where there are none.
    """
    if not found.reading or found.reading.readers.empty:
        return ""
    names = found.reading.readers.query(f"{having} > 0")["name"]
    n, models = len(names), int(names.isin(found.reading.models).sum())
    if not n:
        return ""
    if found.settings.synthetic or models == n:
        return counted(n, "synthetic reader" if found.settings.synthetic else "model reader")
    some = f" ({models} of them {'models' if models > 1 else 'a model'})"
    return counted(n, "reader") + (some if models else "")


def only_models(found: ReportContents) -> bool:
    return bool(found.reading and 0 < len(found.reading.models) == len(found.reading.readers))


def model_labelled(found: ReportContents) -> str:
    """The sentence that goes wherever a figure rests on such grades, if any does."""
    if not (found.reading and (models := found.reading.models)):
        return ""
    graders = found.reading.readers.query("cases > 0")["name"]
    whose = "grades" if set(models) == set(graders) else f"reads of {listed(models)}"
    return (
        f"The {whose} are model-labelled: they came from software and not from people, and say "
        "nothing of how clinicians perform."
    )


def _grading(found: ReportContents, done: Reading) -> Sentences:
    if not done.cases:
        return
    yield f"In all, {who(found)} graded {counted(done.cases, 'case')}."
    yield See("readers")
    yield (
        "They graded the surface, the vessels and the colour by the NBI International Colorectal "
        "Endoscopic (NICE) classification."
    )
    yield Source.NICE
    yield (
        "As in the niceAI study, each was graded for Type 1 (hyperplastic) and for Type 2 "
        "(adenoma), from 1 (clearly absent) to 5 (clearly present)."
    )
    yield Source.NICEAI
    if done.typed and found.settings.synthetic:
        yield f"The {done.typed:,} reads were simulated."
    elif done.typed:
        yield (
            f"For {counted(done.typed, 'read')}, the reader worked alone, in an order of their "
            "own, and was shown no histology, file name, model output or other reader's work."
        )
    if done.after_proposals:
        yield (
            f"As an exception, for {counted(done.after_proposals, 'read')} the reader had earlier "
            "reviewed the boxes that a polyp finder proposed on that image."
        )
    if done.imported:
        yield f"From files we imported {counted(done.imported, 'read')}, and took them to be blind."
    if done.with_box:
        yield f"A box round the polyp was recorded with {counted(done.with_box, 'read')}."
    if done.repeats:
        repeats = counted(done.repeats, "read")
        yield f"Another {repeats} repeated a case, for agreement with oneself."
    yield "Each reader's last blind revision counted."
    if done.not_blind:
        lost = done.not_blind
        yield f"We left out {counted(lost, 'read')} that {were(lost)} not blind."


def _diagnoses(found: ReportContents, done: Reading) -> Sentences:
    for column, where in (
        ("diagnoses", "from stored images"),
        ("in_procedure", "during colonoscopy"),
    ):
        if n := done.readers[column].sum():
            stated = f"{n:,} {'diagnosis' if n == 1 else 'diagnoses'}"
            yield f"A total of {stated} of their own came from {who(found, column)}, {where}."
    if n := done.imported_diagnoses:
        yield f"Of the diagnoses, {n:,} {were(n)} imported from files."
    if done.imported or done.imported_diagnoses:
        yield Gap("who or what made the imported reads, how, and blind to what.")
    answered = found.answers.items if found.answers else {}
    if asked := [
        f"“{each.wording or each.label}”" for each in done.questions if each.key in answered
    ]:
        yield f"Readers were also asked {listed(asked)}" + ("" if asked[-1][-2] in "?." else ".")


def _people(found: ReportContents, done: Reading) -> Sentences:
    yield model_labelled(found)
    levels = Counter(done.readers["level"])
    if stated := [counted(levels[e], e) for e in (Level.EXPERT, Level.BEGINNER) if levels[e]]:
        yield f"The readers included {listed(stated)}."
    if not only_models(found) and not found.settings.synthetic:
        yield Gap("how the readers were chosen and trained, and what made one an expert.")


def _guidance(found: ReportContents) -> Blocks:
    """Every version that a read was given under, word for word."""
    if not any(each.quotation for each in found.guidance):
        return
    for each in found.guidance:
        reads = counted(sum(each.reads.values()), "read")
        if not each.quotation:
            yield from prose([f"For {reads}, the study gave no written guidance of its own."])
            continue
        since = day(str(each.guidance.since))
        yield from prose([f"For {reads}, the readers had this written guidance, dated {since}:"])
        for heading, text in each.quotation:
            yield Prose((text,), heading, "quotation")


def _consensus(found: ReportContents) -> Sentences:
    if not found.meetings:
        return
    discussed, together, excluded, not_blind = (
        sum(getattr(tally, name) for tally in found.meetings.values())
        for name in ("discussed", "accepted_together", "excluded", "not_blind")
    )
    if not discussed + together + excluded + not_blind:
        yield "No consensus was recorded, so a case's reference grade was its blind reads' mean."
        return
    steps = {
        f"decided {counted(discussed, 'case')} one by one": discussed,
        f"accepted {counted(together, 'case')} together at the median grades": together,
        f"excluded {counted(excluded, 'case')}": excluded,
    }
    if done := [step for step, n in steps.items() if n]:
        yield f"An adjudication meeting {listed(done)}."
        yield See("adjudication")
    yield from _quorum([each.quorum for each in found.meetings.values()])
    if excluded:
        yield (
            "A case that it excluded was not used for training or testing, but its reads still "
            "counted towards agreement."
        )
    if not_blind:
        yield (
            f"The last decision on {counted(not_blind, 'case')} was not blind, and so set no "
            "reference grade and changed no case's inclusion."
        )
    yield "A case's reference grade was its last blind decision, else its blind reads' mean."


def _quorum(counts: Sequence[QuorumCounts]) -> Sentences:
    quorate, alone = sum(c.with_quorum for c in counts), sum(c.by_adjudicator for c in counts)
    least = " or ".join(map(str, sorted({n for each in counts for n in each.quorums})))
    kinds = {
        f"{quorate:,} had a quorum of {least} readers": quorate,
        f"{alone:,} {were(alone)} one adjudicator's and no consensus": alone,
    }
    if said := listed(words for words, n in kinds.items() if n):
        revoted = sum(each.after_revote for each in counts)
        yield f"Of the blind decisions, {said}" + (
            f"; {revoted:,} followed a re-vote." if revoted else "."
        )
