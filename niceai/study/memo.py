"""Remember slow, pure results by the content of their inputs.

The key is the data itself, which the caller fetched after its access check. So a result can
neither go stale nor reach a user who could not have computed it.
"""

from collections.abc import Callable
from functools import wraps
from threading import Lock
from typing import ParamSpec, TypeVar

import joblib
from cachetools import LRUCache, cached

P = ParamSpec("P")
R = TypeVar("R")


def memo(function: Callable[P, R]) -> Callable[P, R]:
    """Callers share the result, so must not change it."""
    remember = cached(LRUCache(16), key=lambda *args, **kw: joblib.hash((args, kw)), lock=Lock())
    return wraps(function)(remember(function))
