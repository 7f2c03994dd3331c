"""The `ai` extra: the large packages that only training, scoring and the finder need."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from niceai.errors import NothingYet

_MODULES = ("torch", "torchvision", "timm", "radiomics", "SimpleITK", "skimage", "huggingface_hub")

HOW_TO_ADD_AI = (
    "Training, scoring and the polyp finder need niceAI's AI part, which is not installed on this "
    "computer. Run `niceai add-ai` there. Answers that are already stored show without it."
)


class NeedsAI(NothingYet):
    def __init__(self) -> None:
        super().__init__(HOW_TO_ADD_AI)


def has_ai() -> bool:
    """Whether the extra is installed. It imports none of it."""
    return all(map(find_spec, _MODULES))


def require_ai() -> None:
    if not has_ai():
        raise NeedsAI


@contextmanager
def ai_extra() -> Iterator[None]:
    """Goes round the extra's imports, so that whatever needs it says how to get it."""
    require_ai()
    yield
