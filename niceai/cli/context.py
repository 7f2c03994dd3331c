"""What commands share: the workspace, and how results and progress are shown."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from niceai.progress import Progress

if TYPE_CHECKING:
    import pandas as pd

    from niceai.study.actor import Actor
    from niceai.study.workspace import Study

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, at full precision.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the result, and change nothing.")]
Weights = Annotated[
    Path | None, typer.Option(help="A folder of pretrained weights, in place of Hugging Face.")
]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]

_workspace = Path("workspace")


def use(folder: Path) -> None:
    global _workspace
    _workspace = folder


def workspace() -> Path:
    return _workspace


def current(*, create: bool = False) -> tuple[Study, Actor]:
    """Open the workspace, as the system user. Only a command that adds something may `create`."""
    from niceai.study.actor import SYSTEM
    from niceai.study.workspace import open_study

    return open_study(_workspace, create=create), SYSTEM


def printable(text: object) -> str:
    """Users' text without the control characters that would steer a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in str(text))


def say(text: object = "") -> None:
    """A result, on standard output."""
    print(printable(text))


def note(text: object) -> None:
    """A remark, on standard error."""
    print(printable(text), file=sys.stderr)


def show_table(table: pd.DataFrame, title: str = "") -> None:
    if title:
        say(f"\n{title}")
    if table.empty:
        say("(none)")
        return
    # Padded here: rich's own table takes seconds for a thousand rows.
    from rich.cells import cell_len, set_cell_size

    from niceai.analysis.result import plain

    rows = [list(map(_cell, row)) for row in (table.columns, *plain(table.astype(object).values))]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(set_cell_size, row, widths)).rstrip())


def show_rows(table: pd.DataFrame, as_json: bool) -> None:
    if as_json:
        show_json(table)
    else:
        show_table(table)


def _cell(value: object) -> str:
    """On one line, since a script reads a row at a time."""
    if isinstance(value, float):
        return f"{value:.3f}"
    return printable("" if value is None else value).replace("\n", " ")


def show_json(result: object) -> None:
    """Dataclasses become objects, data frames lists of rows, and an undefined figure null."""
    from niceai.analysis.result import plain

    print(json.dumps(plain(result), indent=2, allow_nan=False, default=str))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """On standard error, and only where that is a terminal."""
    from rich.console import Console
    from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn
    from rich.progress import Progress as Bar

    console = Console(stderr=True)
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
    with Bar(
        *columns,
        TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda step, done: bar.update(task, description=printable(step), completed=done)
