"""What some tests need from the machine."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SHARED_DATA = Path(os.environ.get("NICEAI_TEST_DATA") or ROOT.parent / "shared" / "data")


def skip_outside_ci(reason):
    if os.environ.get("CI"):
        pytest.fail(f"CI runs every test, but {reason}")
    pytest.skip(reason)
