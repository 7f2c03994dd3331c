"""`niceai explain`"""

from pathlib import Path
from typing import Annotated

import typer

from niceai.cli import context

app = typer.Typer()


@app.command()
def explain(
    case_id: Annotated[str, typer.Argument(help="The case's id, or its alias.")],
    as_json: context.AsJson = False,
    sheet: Annotated[
        Path | None, typer.Option(help="Also write the one-page sheet to this HTML file.")
    ] = None,
) -> None:
    """Show why the active model gave a case its scores, beside the readers' grades."""
    from niceai.study import cases
    from niceai.study.explaining import case, summary
    from niceai.study.explaining.sheet import of_case

    study, user = context.current()
    alias = cases.alias_of(study, user, case_id)
    result = summary.summarise(study, user, case.compared(study, user, alias))
    if sheet:
        sheet.write_text(of_case(study, user, alias), encoding="utf-8")
        context.note(f"Wrote {sheet}")
    if as_json:
        context.show_json(result.record())
        return
    context.say("\n".join(result.lines()))
    for title, table in result.tables().items():
        context.show_table(table, title)
