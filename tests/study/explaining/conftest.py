from types import SimpleNamespace

import pytest

from niceai.study import accounts
from tests.trained import trained, trained_folder  # noqa: F401


@pytest.fixture
def people(trained):  # noqa: F811
    with trained.read() as session:
        names = {"coordinator": "coordinator", "reader": "reader-1", "guest": "guest"}
        users = {role: accounts.as_actor(accounts.named(session, n)) for role, n in names.items()}
    return SimpleNamespace(**users)
