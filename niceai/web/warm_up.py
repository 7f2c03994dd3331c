"""Load the statistics and figures while the first user is still choosing where to go.

Loading them at start would hold up the sign-in page, and readers never need them.
"""

from importlib import import_module
from threading import Lock, Thread

_MODULES = (
    "niceai.web.agreement",
    "niceai.web.explaining.details",
    "niceai.study.evaluation.cohort",
    "niceai.study.evaluation.charts",
)
_loading = Lock()


def start() -> None:
    if _loading.acquire(blocking=False):
        Thread(target=_load, daemon=True).start()


def wait() -> None:
    """Two threads that import one package at once can each see it half made."""
    with _loading:
        pass


def _load() -> None:
    try:
        for name in _MODULES:
            import_module(name)
        # Plotly reads its template and its validators on first use.
        import_module("niceai.figures.theme").styled(import_module("plotly.graph_objects").Figure())
    finally:
        _loading.release()
