"""`niceai case`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from niceai.box import Box
from niceai.cli import context, erasing, splitting
from niceai.cli.lock import Reason, because
from niceai.errors import UserError, counted

if TYPE_CHECKING:
    import pandas as pd

    from niceai.study.actor import Actor
    from niceai.study.workspace import Study

app = typer.Typer(help="List, correct, share out, exclude and erase cases.", no_args_is_help=True)

app.add_typer(splitting.app)
app.add_typer(erasing.app)

CaseName = Annotated[str, typer.Argument(metavar="CASE", help="A case's id or alias.")]
CaseNames = Annotated[list[str] | None, typer.Argument(metavar="[CASE]...", help="Ids or aliases.")]
Datasets = Annotated[list[str] | None, typer.Option(help="Only this dataset's cases. Repeatable.")]
Where = Annotated[
    list[str] | None,
    typer.Option(help="Only cases with this COLUMN=VALUE, such as light=WL. Repeatable."),
]
Text = Annotated[str | None, typer.Option(help='"" clears it.')]
Class = Annotated[str | None, typer.Option("--class", help="For a word that niceAI does not know.")]


@app.command("list")
def list_cases(
    dataset: Datasets = None, where: Where = None, as_json: context.AsJson = False
) -> None:
    """List the cases, with all their details."""
    table = _filtered(dataset, where)
    if as_json:
        context.show_json(table)
    else:
        shown = ["case_id", "alias", "dataset", "patient_id", "histology", "included", "file_name"]
        context.show_table(table[shown])


@app.command()
def correct(
    case: CaseName,
    case_id: Annotated[str | None, typer.Option(help="Its new id.")] = None,
    patient_id: Text = None,
    lesion_id: Text = None,
    histology: Text = None,
    histology_class: Class = None,
    size_mm: Text = None,
    location: Text = None,
    morphology: Text = None,
    light: Text = None,
    exam_date: Annotated[str | None, typer.Option(help="As 2025-03-31.")] = None,
    box: Annotated[str | None, typer.Option(help="x,y,width,height in pixels.")] = None,
    reason: Reason = None,
) -> None:
    """Change a case's details."""
    from niceai.study.casework import details

    typed = {
        "case_id": case_id,
        "patient_id": patient_id,
        "lesion_id": lesion_id,
        "histology": histology,
        "histology_class": histology_class,
        "size_mm": size_mm,
        "location": location,
        "morphology": morphology,
        "light": light,
        "exam_date": exam_date,
        "box": box and _box(box),
    }
    changes = {name: value for name, value in typed.items() if value is not None}
    with because(reason, "case corrected"):
        changed = details.correct(*_found(case), **changes)
    context.say(f"Changed {', '.join(changed)}." if changed else "Nothing differed.")


@app.command()
def add(
    case: CaseName,
    box: Annotated[str, typer.Option(help="x,y,width,height in pixels.")],
    histology: Annotated[str | None, typer.Option()] = None,
    histology_class: Class = None,
) -> None:
    """Add another polyp on a case's image."""
    from niceai.study.casework import details

    found = {"histology": histology, "histology_class": histology_class}
    context.say(f"Added case {details.add_polyp(*_found(case), _box(box), **found)}.")


@app.command()
def trim(
    case: CaseName,
    first: Annotated[int, typer.Argument(help="The first frame to keep. The original's is 0.")],
    last: Annotated[int, typer.Argument(help="The last frame to keep.")],
) -> None:
    """Trim a case's clip to its polyp. The original stays whole."""
    from niceai.study import trimming

    kept = trimming.trim(*_found(case), first, last)
    context.say(f"The clip now lasts {kept.seconds:.1f} seconds.")


@app.command()
def exclude(
    reason: Annotated[str, typer.Option()],
    names: CaseNames = None,
    dataset: Datasets = None,
    where: Where = None,
) -> None:
    """Leave cases out of reading, training and every figure."""
    from niceai.study.casework import excluding

    context.say(f"Cases excluded: {excluding.exclude(*_chosen(names, dataset, where), reason):,}.")


@app.command()
def include(names: CaseNames = None, dataset: Datasets = None, where: Where = None) -> None:
    """Bring excluded cases back."""
    from niceai.study.casework import excluding

    context.say(f"Cases brought back: {excluding.include(*_chosen(names, dataset, where)):,}.")


@app.command()
def move(
    arguments: Annotated[
        list[str], typer.Argument(metavar="[CASE]... DATASET", help="The last is where they go.")
    ],
    dataset: Datasets = None,
    where: Where = None,
    dry_run: context.DryRun = False,
) -> None:
    """Move cases to another dataset, with all their patients' cases."""
    from niceai.study.casework.splitting import with_their_patients

    *names, target = arguments
    splitting.carry_out(with_their_patients(*_chosen(names, dataset, where), target), dry_run)


@app.command()
def delete(
    names: CaseNames = None, dataset: Datasets = None, where: Where = None, yes: context.Yes = False
) -> None:
    """Delete cases that came in by mistake, and that nobody has read."""
    from niceai.study.casework import deleting

    study, user, aliases = _chosen(names, dataset, where)
    deleting.check(study, user, aliases)
    if not yes:
        typer.confirm(f"Delete {counted(len(aliases), 'case')} for good?", abort=True, err=True)
    context.say(f"Cases deleted: {deleting.delete(study, user, aliases):,}.")


@app.command()
def doubts(as_json: context.AsJson = False) -> None:
    """List the cases of which it is unclear whether they belong together."""
    from niceai.study.casework.doubts import listed

    found = listed(*context.current())
    if as_json:
        context.show_json(found)
        return
    if found.empty:
        context.say("The ids leave nothing in doubt.")
    for (_, why, remedy), rows in found.groupby(["doubt", "why", "remedy"]):
        named = ", ".join(rows["name"] + " (" + rows["dataset"] + ")")
        context.say(f"{named}\n  {why} {remedy}")


def _filtered(datasets: list[str] | None, where: list[str] | None) -> pd.DataFrame:
    from niceai.study import access
    from niceai.study.casework import browsing

    if unclear := [each for each in where or () if "=" not in each]:
        raise UserError(f'Write "{unclear[0]}" as a column and a value, like light=WL.')
    study, user = context.current()
    table = browsing.browse(study, user, datasets or access.permits(study, user))
    return browsing.where(table, dict(each.split("=", 1) for each in where or ()))


def _chosen(
    names: list[str] | None, datasets: list[str] | None, where: list[str] | None
) -> tuple[Study, Actor, list[str]]:
    """The aliases of the named cases, or else of those that the filter finds."""
    from niceai.study import cases

    if bool(names) == bool(datasets or where):
        raise UserError("Name the cases, or else choose them with --dataset and --where.")
    study, user = context.current()
    if names:
        return study, user, [cases.alias_of(study, user, name) for name in names]
    if (found := _filtered(datasets, where)).empty:
        raise UserError("No case matches.")
    return study, user, found["alias"].tolist()


def _found(case: str) -> tuple[Study, Actor, str]:
    from niceai.study import cases

    study, user = context.current()
    return study, user, cases.alias_of(study, user, case)


def _box(text: str) -> Box:
    try:
        return Box(*map(int, text.split(",")))
    except (TypeError, ValueError):
        raise UserError(f'"{text}" is not a box. Write x,y,width,height in whole pixels.') from None
