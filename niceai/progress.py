"""How long work reports on itself."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Takes the step in hand and the share done, 0 to 1. It raises to cancel the work."""


def silent(step: str, done: float) -> None:
    """Report to nobody."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """Progress for a piece of work that fills the whole from `start` to `end`."""
    return lambda step, done: progress(step, start + (end - start) * done)
