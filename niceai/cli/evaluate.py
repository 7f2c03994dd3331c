"""`niceai evaluate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from niceai.cli.context import AsJson, current, note, progress_bar, say, show_json
from niceai.cli.result_tables import show_result
from niceai.errors import UserError

app = typer.Typer()


@app.command()
def evaluate(
    datasets: Annotated[
        list[str] | None,
        typer.Option(
            "--dataset",
            help="A dataset that is only tested on; C by default. To cross-validate: A and B by "
            "default, and it may be repeated.",
        ),
    ] = None,
    model: Annotated[str | None, typer.Option(help="Default: the active model.")] = None,
    train: Annotated[
        list[str] | None,
        typer.Option(
            help="First train and keep this comparator: resnet50, vit, classical or all. "
            "May be repeated.",
            metavar="NAME",
        ),
    ] = None,
    max_epochs: Annotated[
        int | None, typer.Option(help="Cap the epochs of the networks that --train names.")
    ] = None,
    weights: Annotated[Path | None, typer.Option(help="A folder with pretrained weights.")] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(
            help="An imported column to add to the cohort table and to the subgroups. "
            "May be repeated.",
            metavar="COLUMN",
        ),
    ] = None,
    primary: Annotated[
        bool, typer.Option("--primary", help="The analysis that was locked, and not today's.")
    ] = False,
    cross_validate: Annotated[
        bool,
        typer.Option(
            "--cross-validate", help="Refit the model without each fold of patients, and test it."
        ),
    ] = False,
    folds: Annotated[int | None, typer.Option(help="To cross-validate. Default: 5.")] = None,
    seed: Annotated[int | None, typer.Option(help="Of those folds. Default: 0.")] = None,
    as_json: AsJson = False,
) -> None:
    """How well the model does on a test dataset, beside the readers and the comparators.

    The first sight of its results locks that analysis as the primary one.
    """
    if cross_validate:
        if model or train or by or primary or max_epochs is not None:
            raise UserError(
                "--cross-validate fits its own models, so it takes no --model, --train, "
                "--max-epochs, --by or --primary."
            )
        _cross_validate(datasets or [], folds, seed or 0, weights, as_json=as_json)
        return
    dataset, *more = datasets or ["C"]
    if more or folds is not None or seed is not None:
        raise UserError("--folds, --seed and a second --dataset go with --cross-validate.")
    if primary and (model or train):
        raise UserError(
            "The primary analysis has its own model, so it takes no --model or --train."
        )

    from niceai.report import account, lock
    from niceai.report.cohort import tables as cohort_tables
    from niceai.report.evaluation import everything
    from niceai.study.datasets import TRAINING
    from niceai.study.evaluation import cohort, comparators, evaluating, locks

    study, user = current()
    # A mistake is told before any fitting, which can take hours.
    if by:
        cohort.cohort(study, user, [dataset], by)
    if primary and locks.is_locked(study, user, dataset):
        evaluation = evaluating.primary(study, user, dataset)
    else:
        evaluating.subject(study, user, dataset, model)
        if train:
            evaluating.check(study, user, dataset, model)
        with progress_bar() as progress:
            if train:
                options: dict[str, Any] = {"max_epochs": max_epochs, "weights": weights}
                comparators.train(study, user, train, model=model, progress=progress, **options)
            comparators.add_quick_ones(study, user, model=model, progress=progress)
        evaluation = evaluating.evaluate(study, user, dataset, model)
    known = [permit.name for permit in cohort.described(study, user)]
    usual = [name for name in known if name in (*TRAINING, dataset)]
    described = cohort.cohort(study, user, usual, by or (), as_locked=not evaluation.scope.post_hoc)
    divided = cohort.subgroups(study, user, evaluation, by or ())

    scope = evaluation.scope
    if missing := account.not_counted(scope):
        note(missing)
    if scope.untrained and not scope.imported:
        note(f"{account.untrained(scope.untrained)} To train them, add --train all.")
    if scope.post_hoc:
        note(
            f"This is post hoc. For the primary analysis, add --primary. See: niceai lock {dataset}"
        )
    if as_json:
        asked = {"subgroups_by": divided.to_dict()} if by else {}
        show_json(evaluation.to_dict() | {"cohort": described.to_dict()} | asked)
        return
    say(account.conclusion(evaluation) + "\n")
    if scope.lock:
        say(lock.standing(scope) + "\n")
    say(f"{account.basis(evaluation)} {missing}".strip())
    say(account.INTERVALS)
    show_result([*everything(evaluation, divided), *cohort_tables(described)])
    if scope.lock and scope.lock.changes:
        show_result([lock.changes(scope.lock, with_cases=True)])


def _cross_validate(
    datasets: list[str], folds: int | None, seed: int, weights: Path | None, *, as_json: bool
) -> None:
    from niceai.report import cross_validation as wording
    from niceai.study.evaluation import cross_validating

    study, user = current()
    count = cross_validating.FOLDS if folds is None else folds
    with progress_bar() as progress:
        result = cross_validating.run(
            study, user, datasets, folds=count, seed=seed, weights=weights, progress=progress
        )
    if as_json:
        show_json(result)
        return
    say(" ".join(wording.verdict(result)))
    show_result([wording.performance(result), wording.learning_curve(result)])
    say(f"\n{wording.method(result)}")
