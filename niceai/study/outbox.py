"""Taking what a browser's outbox sends: reads, or boxes. It sends each until it has a receipt."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from niceai.errors import UserError
from niceai.study.workspace import DatabaseUnavailable

Sent = TypeVar("Sent", bound=BaseModel)
Answer = TypeVar("Answer")


def receipts(
    entries: Iterable[Any],
    kind: type[Sent],
    save: Callable[[Sent], Answer],
    refuse: Callable[[str], Answer],
) -> list[Answer]:
    """`save` each entry as this `kind`, or `refuse` it with the reason and go on to the next."""
    found = []
    for entry in entries:
        try:
            found.append(save(kind.model_validate(entry)))
        except ValidationError as error:
            first = error.errors()[0]
            where = " ".join(str(part) for part in first["loc"])
            found.append(refuse(f"Not understood: {where:.60}: {first['msg']}."))
        except DatabaseUnavailable:
            raise  # Not a refusal: the browser must try again.
        except UserError as error:
            found.append(refuse(str(error)))
    return found
