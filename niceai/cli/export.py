"""`niceai export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from niceai.cli import context

app = typer.Typer()

What = Literal[
    "cases",
    "grades",
    "consensus",
    "predictions",
    "features",
    "audit",
    "images",
    "coco",
    "voc",
    "yolo",
]


@app.command()
def export(
    what: What,
    out: Annotated[
        Path, typer.Option(help="A table: .csv or .xlsx. Images and boxes: a folder or a .zip.")
    ],
    dataset: Annotated[list[str] | None, typer.Option(help="Repeatable. By default, all.")] = None,
    identifiers: Annotated[
        bool,
        typer.Option(
            "--identifiers", help="Real patient ids, file names, dates and other columns."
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

    request = Request(tuple(dataset or ()), identifiers, aliases, history, imported_boxes)
    prepared = exports.prepare(*context.current(), what, request)
    with context.progress_bar() as progress:
        prepared.save(out, overwrite=overwrite, progress=progress)
    for note in prepared.notes:
        context.note(note)
    context.say(f"Exported {what} to {out}.")
