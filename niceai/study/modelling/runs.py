"""Training and scoring as background work."""

from niceai.progress import Progress, part
from niceai.study import jobs
from niceai.study.actor import Actor
from niceai.study.modelling import models
from niceai.study.workspace import Study

JOB = "model"


def start_training(
    study: Study,
    user: Actor,
    recipe: str,
    seed: int,
    max_epochs: int | None,
    *,
    unreviewed_boxes: bool = False,
) -> None:
    from niceai.study.modelling import training  # Late, like the rest: showing a page needs none.

    # The job acts as the system user, so a refusal that names cases is worded for this user first.
    training.trainable(study, user, unreviewed_boxes=unreviewed_boxes)
    jobs.start(
        study,
        user,
        JOB,
        train_and_score,
        recipe=recipe,
        seed=seed,
        max_epochs=max_epochs,
        unreviewed_boxes=unreviewed_boxes,
    )


def start_adapting(study: Study, user: Actor, dataset: str) -> None:
    from niceai.study.modelling import adaptation

    adaptation.adaptable(study, user, dataset)
    jobs.start(study, user, JOB, adapt_and_score, dataset=dataset)


def start_scoring(study: Study, user: Actor, name: str) -> None:
    jobs.start(study, user, JOB, score, name=name)


def train_and_score(
    study: Study,
    user: Actor,
    *,
    recipe: str,
    seed: int,
    max_epochs: int | None,
    unreviewed_boxes: bool = False,
    progress: Progress,
) -> None:
    from niceai.study.modelling import training

    model = training.train(
        study,
        user,
        recipe,
        seed,
        max_epochs,
        progress=part(progress, 0, 0.85),
        unreviewed_boxes=unreviewed_boxes,
    )
    score(study, user, name=model.name, progress=part(progress, 0.85, 1))


def adapt_and_score(study: Study, user: Actor, *, dataset: str, progress: Progress) -> None:
    from niceai.study.modelling import adaptation

    model = adaptation.adapt(study, user, dataset, part(progress, 0, 0.6))
    score(study, user, name=model.name, progress=part(progress, 0.6, 1))


def score(study: Study, user: Actor, *, name: str, progress: Progress) -> None:
    from niceai.study.evaluation import comparators
    from niceai.study.modelling import scoring

    model = models.get_model(study, user, name)
    scoring.predict(study, user, model=model, progress=part(progress, 0, 0.7))
    # Now, since the first look at Evaluation locks the analysis with the comparators that it has.
    comparators.add_quick_ones(study, user, model=name, progress=part(progress, 0.7, 1))
