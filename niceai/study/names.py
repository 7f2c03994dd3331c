"""Names that people give to users and datasets."""

import re
import unicodedata

from niceai.errors import UserError
from niceai.ids import key as key

LONGEST = 80

_NUMBER = r"[\W_]*(\d+|(?<![a-z])[a-z])?"
_LEVELS = {
    "model": re.compile(r".*(?<![a-z])model(?![a-z]).*"),
    "expert": re.compile(f"expert{_NUMBER}"),
    "beginner": re.compile(f"(beginner|novice|trainee|non.?expert){_NUMBER}"),
}


def tidy(name: str, of: str) -> str:
    """The name with even spacing, composed as Windows does, since macOS splits Korean."""
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not 0 < len(name) <= LONGEST or not name.isprintable():
        raise UserError(f"A {of} needs a name of 1 to {LONGEST} printable characters.")
    return name


def of_dataset(name: str) -> str:
    """`tidy`, and a single letter in capitals: "a" must not become a test dataset beside A."""
    name = tidy(name, "dataset")
    return name.upper() if len(name) == 1 else name


def level_in(name: str) -> str | None:
    """The level that an imported reader's name states, as `EXPERT 1` and `model-2` do."""
    return next((level for level, form in _LEVELS.items() if form.fullmatch(key(name))), None)
