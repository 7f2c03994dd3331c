"""`niceai export`."""

from pathlib import Path
from typing import Annotated

import typer

from niceai.cli import context
from niceai.errors import UserError

app = typer.Typer()


@app.command()
def export(
    what: Annotated[
        str | None, typer.Argument(help="Such as cases, grades or images. Leave it out for a list.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="A table: .csv or .xlsx. Images and boxes: a folder or a .zip."),
    ] = None,
    dataset: Annotated[list[str] | None, typer.Option(help="Repeatable. By default, all.")] = None,
    identifiers: Annotated[
        bool,
        typer.Option(
            "--identifiers", help="Real ids, file names, dates, other columns and comments."
        ),
    ] = False,
    aliases: Annotated[
        bool, typer.Option("--aliases", help="Name cases by their random alias, not their id.")
    ] = False,
    history: Annotated[
        bool, typer.Option("--history", help="Every revision of each read or consensus.")
    ] = False,
    imported_boxes: Annotated[
        bool, typer.Option("--imported-boxes", help="Not the consensus or the readers' boxes.")
    ] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace files.")] = False,
) -> None:
    """Write a table, the clean images or the boxes, with pseudonyms unless asked otherwise."""
    from niceai.study.exporting import exports
    from niceai.study.exporting.selection import Request

    if what is None:
        context.say(
            "\n".join(f"{name:13}{kind.description}" for name, kind in exports.KINDS.items())
        )
        return
    if out is None:
        raise UserError("Say where it goes, with --out.")
    request = Request(tuple(dataset or ()), identifiers, aliases, history, imported_boxes)
    study, user = context.current()
    with context.progress_bar() as progress:
        exports.finish_checking(study, user, what, request, progress)
        prepared = exports.prepare(study, user, what, request)
        prepared.save(out, overwrite=overwrite, progress=progress)
    for note in prepared.notes:
        context.note(note)
    context.say(f"Exported {what} to {out}.")
