"""Where the pages and migrations lie: inside the package in a wheel, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE if (_PACKAGE / "pages").is_dir() else _PACKAGE.parent

PAGES = _ROOT / "pages"
MIGRATIONS = _ROOT / "db"
STREAMLIT_CONFIG = _ROOT / ".streamlit" / "config.toml"
