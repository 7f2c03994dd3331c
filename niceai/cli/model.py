"""`niceai train`, `predict` and `model`."""

from pathlib import Path
from typing import Annotated

import typer

from niceai.cli.context import (
    AsJson,
    Weights,
    current,
    note,
    progress_bar,
    say,
    show_json,
    show_rows,
)
from niceai.cli.lock import Reason, because
from niceai.cli.result_tables import show_result

app = typer.Typer()
manage = typer.Typer(no_args_is_help=True, help="List, switch, export, import and adapt models.")
app.add_typer(manage, name="model")

Name = Annotated[str | None, typer.Argument(help="A model's name. The active one if left out.")]


@app.command()
def train(
    recipe: Annotated[str, typer.Option(help="Such as default or published.")] = "default",
    seed: int = 0,
    max_epochs: Annotated[
        int | None, typer.Option(help="Cap the published recipe's fine-tuning; 0 skips it.")
    ] = None,
    weights: Weights = None,
    unreviewed_boxes: Annotated[
        bool,
        typer.Option(
            "--unreviewed-boxes", help="Also use the finder's boxes in A that nobody has reviewed."
        ),
    ] = False,
    reason: Reason = None,
) -> None:
    """Train a model on datasets A and B, and make it the active one."""
    from niceai.study.modelling import training

    study, user = current()
    with progress_bar() as progress, because(reason, "model trained"):
        model = training.train(
            study,
            user,
            recipe,
            seed,
            max_epochs,
            weights,
            progress,
            unreviewed_boxes=unreviewed_boxes,
        )
    show(model.name)
    note("\nNext: niceai predict")


@app.command()
def predict(
    dataset: Annotated[str | None, typer.Option(help="Every dataset if left out.")] = None,
    model: Annotated[str | None, typer.Option(help="The active model if left out.")] = None,
) -> None:
    """Score the cases that are new, or whose box or image has changed."""
    from niceai.study.modelling import models, scoring

    study, user = current()
    chosen = models.get_model(study, user, model)
    with progress_bar() as progress:
        done = scoring.predict(study, user, dataset, model=chosen, progress=progress)
    say(f"Model {chosen.label}: {done.scored:,} scored, {done.unchanged:,} already up to date.")
    for reason, cases in done.problems.items():
        say(f"Not scored: {cases}. {reason}")
    for reason, cases in done.unanswered.items():
        say(f"No answer: {cases}. {reason}")


@manage.command("list")
def list_(as_json: AsJson = False) -> None:
    """The models side by side, with their out-of-fold figures on B."""
    from niceai.study.modelling import comparing

    show_rows(comparing.overview(*current()), as_json)


@manage.command()
def show(name: Name = None, as_json: AsJson = False) -> None:
    """A model's card."""
    from niceai.report import model_card
    from niceai.report.verdicts.model import verdict
    from niceai.study.modelling import models

    study, user = current()
    model = models.get_model(study, user, name)
    card = models.card(study, user, model)
    if as_json:
        show_json({"name": model.name} | vars(card))
        return
    say(" ".join(verdict(card, model.label, imported=model.imported)) + "\n")
    for label, text in ({"Model": model.label} | card.facts()).items():
        say(f"{label}: {text}")
    show_result([model_card.nice_scores(card)])


@manage.command()
def compare(names: Annotated[list[str], typer.Argument(help="Two or more models.")]) -> None:
    """Some models' cards, line by line."""
    from niceai.report import model_card
    from niceai.study.modelling import models

    study, user = current()
    chosen = {name: models.card(study, user, models.get_model(study, user, name)) for name in names}
    for label, texts in model_card.side_by_side(chosen).iterrows():
        say(label)
        for name, text in texts.items():
            say(f"  {name}: {text}")


@manage.command()
def use(name: str) -> None:
    """Make this the active model."""
    from niceai.study.modelling import models

    models.activate(*current(), name)
    say(f"{name} is the active model.")


@manage.command()
def export(out: Annotated[Path, typer.Option(help="The zip to write.")], name: Name = None) -> None:
    """Save a model for another workspace. It holds no image and no row about a case."""
    from niceai.study.modelling import exchange, models

    study, user = current()
    model = models.get_model(study, user, name)
    exchange.export_to(study, user, model, out)
    say(f"Saved {model.name} as {out}.")


@manage.command("import")
def import_(file: Path) -> None:
    """Add an exported model, and make it the active one."""
    from niceai.study.modelling import exchange

    model = exchange.import_model(*current(create=True), file)
    say(f"Imported as {model.name}, now the active model.")
    note(
        "It has scored nothing yet: run `niceai predict`. It is never of high confidence until "
        "`niceai model adapt` fits it to this study, or it passes `niceai model check`."
    )


@manage.command()
def adapt(
    dataset: Annotated[str, typer.Option(help="A few dozen graded lesions with histology.")] = "B",
) -> None:
    """Fit the active model to this study's cases, as a new active model."""
    from niceai.study.modelling import adaptation

    study, user = current()
    with progress_bar() as progress:
        model = adaptation.adapt(study, user, dataset, progress)
    show(model.name)
    note("\nNext: niceai predict")


@manage.command()
def check(
    dataset: Annotated[str, typer.Option(help="Scored cases with histology.")] = "C",
    name: Name = None,
) -> None:
    """Evaluate an imported model's confident calls here. If they hold, it may be confident."""
    from niceai.report.explanation.sentences import check_text
    from niceai.study.modelling import adaptation, models

    study, user = current()
    say(check_text(adaptation.check(study, user, dataset, models.get_model(study, user, name))))


@manage.command()
def delete(name: str) -> None:
    """Remove a model and its predictions."""
    from niceai.study.modelling import models

    models.delete(*current(), name)
    say(f"Deleted {name}.")
