"""The one kind of error that users are shown."""

from collections.abc import Iterable
from itertools import islice


class UserError(Exception):
    """Something the user can mend. The message is plain text and names the cause."""


class NothingYet(UserError):
    """An earlier step has not been taken. A page shows it as what to do next, not as a fault."""


def some(names: Iterable[object], limit: int = 10, *, unnamed: int = 0) -> str:
    """The first few names for a message, and how many more there are, the `unnamed` included."""
    rest = iter(names)
    shown = ", ".join(str(name) for name in islice(rest, limit))
    more = unnamed + sum(1 for _ in rest)
    return f"{shown} and {more:,} more" if more else shown


def counted(number: int, thing: str) -> str:
    """Such as "1 lesion" or "1,200 lesions"."""
    return f"{number:,} {thing}" if number == 1 else f"{number:,} {thing}s"
