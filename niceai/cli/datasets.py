"""`niceai dataset`."""

import sys
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Literal

import typer

from niceai.cli import context
from niceai.errors import UserError

app = typer.Typer(help="Assign readers, and move datasets through phases.", no_args_is_help=True)

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Go on after a warning without asking.")]
Undo = Annotated[bool, typer.Option("--undo", help="Take it back.")]
_SEEN = {
    "reads": "READS",
    "histology": "HISTOLOGY",
    "ai": "AI",
    "case-ids": "CASE_IDS",
    "identifiers": "IDENTIFIERS",
}


@app.command("list")
def list_datasets(as_json: context.AsJson = False) -> None:
    """List the datasets with their phases and counts."""
    from niceai.study.reading import progress, tables

    table = tables.of_datasets(progress.summaries(*context.current()))
    context.show_rows(table, as_json)


@app.command("progress")
def show_progress(name: str, as_json: context.AsJson = False) -> None:
    """Show how far each reader has got."""
    from niceai.study.reading import progress, tables

    table = tables.of_readers(progress.of_readers(*context.current(), name))
    context.show_rows(table, as_json)


@app.command()
def assign(
    name: str,
    readers: list[str],
    boxes_only: Annotated[bool, typer.Option("--boxes-only", help="Ask for no grades.")] = False,
    diagnosis_only: Annotated[
        bool, typer.Option("--diagnosis-only", help="Ask for no box and no grades.")
    ] = False,
    share: Annotated[bool, typer.Option("--share", help="Give each case to one reader.")] = False,
    yes: Yes = False,
) -> None:
    """Assign readers, which starts the reading phase."""
    from niceai.study.reading import assignments

    study, user = context.current()
    _warn(assignments.warnings(study, user, name, readers), yes)
    assignments.assign(
        study,
        user,
        name,
        readers,
        boxes_only=boxes_only,
        diagnosis_only=diagnosis_only,
        shared=share,
    )
    context.say(f"Dataset {name} is open for reading by {', '.join(readers)}.")


@app.command()
def withdraw(name: str, readers: list[str]) -> None:
    """Take readers off a dataset. Their reads stay."""
    from niceai.study.reading import assignments

    assignments.withdraw(*context.current(), name, readers)
    context.say(f"Withdrew {', '.join(readers)} from dataset {name}.")


@app.command("phase")
def set_phase(
    name: str, phase: Literal["setup", "reading", "adjudicating", "open"], yes: Yes = False
) -> None:
    """Move a dataset to another phase, forwards or back."""
    from niceai.study import datasets, spoiling
    from niceai.study.blinding import Phase
    from niceai.study.reading import progress

    study, user = context.current()
    spoils = spoiling.by_opening(study, user, name) if phase == "open" else []
    _warn([*progress.phase_warnings(study, user, name, Phase(phase)), *spoils], yes)
    datasets.set_phase(study, user, name, Phase(phase))
    context.say(f"Dataset {name} is in the {phase} phase.")


@app.command()
def approve(name: str, undo: Undo = False) -> None:
    """Vouch that the images show no patient's details, so that guests and exports get them."""
    from niceai.study import datasets, image_review

    study, user = context.current()
    with context.progress_bar() as progress:
        datasets.approve(study, user, name, not undo, progress)
    for warning in [] if undo else image_review.warnings(study, user, name):
        context.note(f"Warning: {warning}")
    context.say(f"The images of dataset {name} are {'no longer ' if undo else ''}approved.")


@app.command()
def practice(name: str, undo: Undo = False) -> None:
    """Offer an open dataset's agreed cases for practice, and keep it out of the statistics."""
    from niceai.study import datasets
    from niceai.study.reading import progress

    study, user = context.current()
    datasets.set_practice(study, user, name, not undo)
    if not undo and not progress.practice_cases(study, user, name):
        context.note("Warning: it has no agreed consensus yet, so there is nothing to practise on.")
    context.say(f"Dataset {name} is {'no longer ' if undo else ''}a practice set.")


@app.command("blindness")
def show_blindness(name: str, as_json: context.AsJson = False) -> None:
    """List who has seen what of a dataset, and who is kept blind to it."""
    import pandas as pd

    from niceai.study import access, blindness, spoiling

    study, user = context.current()
    table = pd.DataFrame(blindness.listed(study, user, name))
    if as_json:
        context.show_json(table)
    elif table.empty:
        context.say("The study has no accounts.")
    else:
        context.show_table(table.assign(seen=table["seen"].map(", ".join)))
    for line in spoiling.so_far(study, user, access.require_one(study, user, name)):
        context.note(line)


@app.command()
def keep_blind(name: str, people: list[str], undo: Undo = False) -> None:
    """Keep a dataset from these people even once it is open."""
    from niceai.study import blindness

    blindness.keep_blind(*context.current(), name, people, not undo)
    context.say(f"{'No longer kept' if undo else 'Kept'} blind to {name}: {', '.join(people)}.")


@app.command()
def seen(
    name: str,
    people: list[str],
    what: Annotated[
        list[str] | None,
        typer.Option(help=f"One of {', '.join(_SEEN)}; repeat it for several. By default, all."),
    ] = None,
    when: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%d", "%Y-%m-%d %H:%M"], help="In UTC. By default, now."),
    ] = None,
    yes: Yes = False,
) -> None:
    """Record that these people saw a dataset on another's screen. It cannot be undone."""
    from niceai.study import blindness, spoiling
    from niceai.study.blinding import Material

    if unknown := [word for word in what or () if word not in _SEEN]:
        raise UserError(f"--what takes {', '.join(_SEEN)}; not {unknown[0]}.")
    materials = [Material[_SEEN[word]] for word in what or _SEEN]
    study, user = context.current()
    since = when and when.replace(tzinfo=UTC)
    lost = blindness.work_lost(study, user, name, people, materials, since)
    _warn([lost, *spoiling.by_exposure(study, user, name, people, materials)], yes)
    blindness.record_seen(study, user, name, people, materials, since)
    context.say(f"Recorded that {', '.join(people)} saw the {', '.join(materials)} of {name}.")


def _warn(warnings: Sequence[str], yes: bool) -> None:
    """A person at a terminal is asked. A script has nobody to ask, and goes on."""
    for warning in warnings:
        context.note(f"Warning: {warning}")
    if warnings and not yes and sys.stdin.isatty():
        typer.confirm("Go on?", abort=True, err=True)
