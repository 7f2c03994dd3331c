"""`niceai case erase` and `case erasures`."""

from typing import Annotated

import typer

from niceai.cli import context
from niceai.errors import UserError

app = typer.Typer()

DeleteBackups = Annotated[
    bool, typer.Option("--delete-backups", help="Also delete the backups that hold the patient.")
]


@app.command()
def erase(
    patient: Annotated[str | None, typer.Option(help="The patient's id.")] = None,
    case: Annotated[str | None, typer.Option(help="Or the id of one of their cases.")] = None,
    also: Annotated[
        list[str] | None,
        typer.Option(help="A case of the same person that would stay. Can be repeated."),
    ] = None,
    delete_backups: DeleteBackups = False,
    yes: context.Yes = False,
    dry_run: context.DryRun = False,
) -> None:
    """Erase a patient who withdraws, files and all. It cannot be undone."""
    from niceai.study import cases
    from niceai.study.casework import erasing, withdrawn

    if (patient is None) == (case is None):
        raise UserError("Give either --patient or --case.")
    study, user = context.current()
    alias = None if case is None else cases.alias_of(study, user, case)
    others = [cases.alias_of(study, user, each) for each in also or ()]
    found = withdrawn.find(study, user, patient_id=patient, alias=alias, also=others)
    context.say(f"To erase: {', '.join(found.names)}.")
    context.say("\n".join(erasing.preview(study, user, found).describe()))
    if found.matches:
        context.say("These may be the same person, and stay unless you add --also CASE:")
        context.say("\n".join(match.describe() for match in found.matches))
    if dry_run:
        return
    if not yes:
        typer.confirm("Erase them for good?", abort=True, err=True)
    stone = erasing.erase(study, user, patient_id=patient, alias=alias, also=others, shown=found)
    context.say(f"Erased. This is erasure {stone.number}.")
    if delete_backups:
        _say_what_is_left(erasing.delete_backups(study, user, stone.backups_left))
    if not stone.scrubbed:
        raise UserError("Traces remain in the workspace's files. Run `niceai case erasures`.")


@app.command()
def erasures(delete_backups: DeleteBackups = False, as_json: context.AsJson = False) -> None:
    """List the erasures, and finish any that was interrupted."""
    from niceai.study.casework import erasing

    study, user = context.current()
    finished = erasing.finish(study, user)
    if delete_backups:
        erasing.delete_backups(study, user, erasing.backups_left(study, user))
    stones = erasing.tombstones(study, user)
    if as_json:
        context.show_json(stones)
    elif not stones:
        context.say("No patient has been erased.")
    else:
        for stone in stones:
            context.say(f"\nErasure {stone.number}, {stone.at:%Y-%m-%d %H:%M} UTC, by {stone.by}")
            context.say("\n".join(stone.describe()))
    if not finished:
        raise UserError("Traces remain. Free some disk space or stop the app, and try again.")


def _say_what_is_left(backups: list[str]) -> None:
    if backups:
        context.say(f"Backups out of reach, for you to delete: {', '.join(backups)}.")
    else:
        context.say("No backup that niceAI knows of holds them now. Make a new one.")
