"""`niceai boxes`"""

from typing import Annotated

import typer

from niceai.cli.context import Weights, current, note, progress_bar, say

app = typer.Typer(no_args_is_help=True, help="Let the polyp finder learn, and propose boxes.")


@app.command()
def learn(
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1)] = 0,
    weights: Weights = None,
) -> None:
    """Learn to find polyps, from the boxes that people gave in datasets A and B."""
    from niceai.study.finding import learning

    with progress_bar() as progress:
        finder = learning.learn(*current(), seed=seed, weights=weights, progress=progress)
    say(f"{finder.name} learnt from {finder.card.learnt_from}.")
    note("Next: niceai boxes propose --dataset NAME")


@app.command()
def propose(
    dataset: Annotated[str, typer.Option(help="The dataset whose frames it looks at.")],
    unboxed_only: Annotated[
        bool, typer.Option("--unboxed-only", help="Pass over the frames that have a box already.")
    ] = False,
) -> None:
    """Propose boxes for a dataset's frames. No case's box changes until a person reviews them."""
    from niceai.study.finding import proposing

    with progress_bar() as progress:
        done = proposing.propose(*current(), dataset, boxed_too=not unboxed_only, progress=progress)
    if done.frames:
        say(
            f"Frames that {done.finder} looked at: {done.frames:,}. Sure: {done.sure:,}. Doubtful: "
            f"{done.doubtful:,}. No polyp seen: {done.none_seen:,}. Boxes: {done.polyps:,}."
        )
    elif not done.unreadable:
        say(f"Dataset {dataset} has no frame left for {done.finder} to look at.")
    if done.of_known_patients:
        say(f"Of patients that it learnt from, and so no test of it: {done.of_known_patients:,}.")
    if done.unreadable:
        say(f"Image missing or damaged: {done.unreadable}. Run niceai check.")
    if done.frames:
        note("Next: review them from the Datasets page, or niceai export proposals --out FILE")
