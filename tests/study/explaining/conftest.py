from types import SimpleNamespace

import pytest

from niceai.study import accounts


@pytest.fixture
def people(trained):
    with trained.read() as session:
        names = {"coordinator": "coordinator", "reader": "reader-1", "guest": "guest"}
        users = {role: accounts.as_actor(accounts.named(session, n)) for role, n in names.items()}
    return SimpleNamespace(**users)
