"""Users' text for the places where Streamlit renders Markdown, which is nearly all of them."""

import re
import string

_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")
# Links, emoji and icons are found after escapes are undone; an unseen word joiner breaks them up.
_STILL_LIVE = re.compile(r"(?<=[:@])(?=[^\s\d])|(?<=@)(?=\d)|(?<=www)(?=\.)", re.IGNORECASE)


def plain(text: object) -> str:
    """Markdown that shows exactly this text."""
    escaped = _PUNCTUATION.sub(r"\\\g<0>", _STILL_LIVE.sub("\u2060", str(text)))
    return "  \n".join(line.strip() for line in escaped.splitlines())
