"""`niceai import`."""

from __future__ import annotations

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from niceai.cli import context
from niceai.errors import UserError

if TYPE_CHECKING:
    from niceai.formats.questions import Question
    from niceai.study.importing.outcome import ChangedValue, ImportOutcome

app = typer.Typer(help="Bring in cases and grades, all or nothing.", no_args_is_help=True)

DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would happen; change nothing.")]
SkipBad = Annotated[bool, typer.Option("--skip-bad", help="Import the good rows, list the rest.")]
Columns = Annotated[
    list[str] | None,
    typer.Option(metavar="HEADER=FIELD", help="What a header means. May be repeated."),
]
AnswerOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="QUESTION=CHOICE", help="Settles what a file leaves open. May be repeated."
    ),
]

_LISTED = 20


@app.command()
def cases(
    path: Annotated[Path, typer.Argument(help="A table, folder, zip or annotation file.")],
    dataset: Annotated[str | None, typer.Option(help="Overrides the table's column.")] = None,
    dry_run: DryRun = False,
    skip_bad: SkipBad = False,
    column: Columns = None,
    histology: Annotated[
        list[str] | None,
        typer.Option(metavar="WORD=CLASS", help="What a histology word means. May be repeated."),
    ] = None,
    answer: AnswerOption = None,
) -> None:
    """Add cases with their images, or correct those that are here."""
    from niceai.study import lettering
    from niceai.study.datasets import UNASSIGNED
    from niceai.study.importing.cases import CaseOptions, import_cases
    from niceai.study.importing.upload import Upload

    upload = Upload.of_path(path)
    options = CaseOptions(
        dataset, _pairs(column), _pairs(histology), skip_bad, show=True, answers=_pairs(answer)
    )
    study, user = context.current(create=True)

    def run() -> ImportOutcome:
        with context.progress_bar() as progress:
            return import_cases(study, user, upload, options, dry_run=dry_run, progress=progress)

    outcome = _report(run, dry_run=dry_run, skip_bad=skip_bad)
    if outcome.changes_anything and not dry_run and lettering.start(study, user):
        context.note(
            "The images are being checked for lettering in the background. "
            "`niceai dataset approve` waits for it."
        )
    if UNASSIGNED in outcome.datasets and not dry_run:
        context.note(f"To share them out: niceai case split A=60 B=20 C=20 --from {UNASSIGNED}")


@app.command("diagnoses", help="The same as `import grades`, which takes diagnoses alone too.")
@app.command()
def grades(
    file: Annotated[Path, typer.Argument(help="A CSV file or a workbook, long or wide.")],
    reader: Annotated[str | None, typer.Option(help="For a table with no reader column.")] = None,
    in_procedure: Annotated[
        bool, typer.Option("--in-procedure", help="The diagnoses were made during the colonoscopy.")
    ] = False,
    dry_run: DryRun = False,
    skip_bad: SkipBad = False,
    column: Columns = None,
    answer: AnswerOption = None,
) -> None:
    """Add readers' grades or diagnoses of cases that are here. New readers get no password."""
    from niceai.study import access
    from niceai.study.blinding import Phase
    from niceai.study.importing.grades import GradeOptions, import_grades

    study, user = context.current()
    options = GradeOptions(_pairs(column), reader, skip_bad, _pairs(answer), in_procedure)
    outcome = _report(
        lambda: import_grades(study, user, file, options=options, dry_run=dry_run),
        dry_run=dry_run,
        skip_bad=skip_bad,
    )
    permits = access.permits(study, user)
    waiting = (Phase.SETUP, Phase.ADJUDICATING)
    closed = [name for name in outcome.datasets if permits[name].phase in waiting]
    if closed and not dry_run:
        commands = " && ".join(f"niceai dataset phase {shlex.quote(n)} open" for n in closed)
        context.note(f"If nobody else is to read these blind, show their results with: {commands}")


def _pairs(options: list[str] | None) -> dict[str, str]:
    if wrong := [option for option in options or () if "=" not in option]:
        raise UserError(f'"{wrong[0]}" needs an equals sign, as in "Lipoma=unknown".')
    split = (option.rpartition("=") for option in options or ())
    return {left.strip(): right.strip() for left, _, right in split}


def _report(run: Callable[[], ImportOutcome], *, dry_run: bool, skip_bad: bool) -> ImportOutcome:
    from niceai.formats.cells import UnclearColumns
    from niceai.formats.questions import OpenQuestion
    from niceai.study.importing.outcome import BadRows

    try:
        outcome = run()
    except UnclearColumns as error:
        raise UserError(f'{error} To map one: --column "HEADER=FIELD".') from error
    except OpenQuestion as error:
        raise UserError(f"Nothing was imported. {_asking(error.question)}") from error
    except BadRows as error:
        raise UserError(f"{error}\n{_advice(error.outcome)}") from error
    context.say(outcome.summary(done=not dry_run))
    if outcome.cases:
        context.say(outcome.extent())
    lines = [x for x in (*outcome.cases, *outcome.reads) if x.why]
    _list([f"{x.where}: {x.action}: {x.why}" for x in lines], None if dry_run else _LISTED)
    _list([f"{problem.where}: bad: {problem.cause}" for problem in outcome.problems], None)
    if outcome.changes:
        context.say("Values that differ from the study's:")
        _list([_old_and_new(change) for change in outcome.changes], None if dry_run else _LISTED)
    if outcome.new_readers:
        context.say(outcome.readers_made())
    if outcome.lookalikes:
        across = sum(pair.across for pair in outcome.lookalikes)
        context.say(f"Look-alike images: {len(outcome.lookalikes):,} ({across:,} across datasets).")
        _list([str(pair) for pair in outcome.lookalikes], None if dry_run else _LISTED)
    for note in (*outcome.doubts, *outcome.notes):
        context.say(note)
    for question, answer in outcome.questions:
        if answer == question.default and answer not in ("read", "refuse"):
            context.say(_asking(question))
    if outcome.unmapped:
        context.say(f'To map one: --column "HEADER={outcome.unmapped[0]}".')
    if dry_run and outcome.problems and not skip_bad:
        raise UserError(f"The bad rows would stop this import. {_advice(outcome)}")
    if dry_run:
        context.say("This was a dry run: nothing was changed.")
    return outcome


def _old_and_new(change: ChangedValue) -> str:
    old = change.old or "(empty)"
    if change.kept:
        return (
            f"{change.where}: {change.name} stays {old}, as set by hand; the file has {change.new}"
        )
    return f"{change.where}: {change.name}: {old} → {change.new or '(empty)'}"


def _asking(question: Question) -> str:
    options = {c: f"--answer {shlex.quote(f'{question.key}={c}')}" for c in question.choices}
    return question.text + "".join(
        f"\n  {options[choice]}: {words}{' (taken)' if choice == question.default else ''}"
        for choice, words in question.choices.items()
    )


def _list(lines: list[str], most: int | None) -> None:
    for line in lines[:most]:
        context.say(f"  {line}")
    if most is not None and len(lines) > most:
        context.say(f"  and {len(lines) - most:,} more")


def _advice(outcome: ImportOutcome) -> str:
    advice = "Mend them, or import the rest with --skip-bad."
    if words := outcome.unknown_histology:
        options = " ".join(f"--histology {shlex.quote(f'{word}=CLASS')}" for word in words[:5])
        classes = "adenoma, hyperplastic, serrated, cancer or unknown"
        advice += f" Say what a word means with {options}, where CLASS is {classes}."
    overridable = (
        q for q, answer in outcome.questions if answer == "refuse" or q.key == "encoding"
    )
    return "\n".join([advice, *map(_asking, overridable)])
