import gc
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from argon2 import PasswordHasher, profiles

from niceai.study import accounts
from niceai.study.actor import Role
from niceai.study.workspace import open_study
from tests import builders, postgres
from tests.needs import SHARED_DATA, skip_outside_ci
from tests.trained import trained, trained_folder, trained_template  # noqa: F401

# A hash states its own cost, so a real server checks these cheap ones too.
accounts.HASHER = PasswordHasher.from_parameters(profiles.CHEAPEST)
# As in the server. With every test's imports in memory, a collection is slow.
gc.set_threshold(50_000)


def pytest_collection_modifyitems(items):
    # The walk is the longest file by far. Started late, it would leave the other core idle.
    items.sort(key=lambda item: "walk" not in item.path.parts[-2:])


@pytest.fixture(autouse=True)
def _same_noise(request):
    builders.noise = np.random.default_rng(list(request.node.originalname.encode()))


@pytest.fixture(scope="session")
def shared_data() -> Path:
    if not SHARED_DATA.is_dir():
        skip_outside_ci(f"the real data is not at {SHARED_DATA}")
    return SHARED_DATA


@pytest.fixture
def postgres_folder(tmp_path):
    """A workspace folder that points at an empty PostgreSQL database."""
    if not postgres.SERVER:
        pytest.skip("NICEAI_TEST_POSTGRES names no server")
    with postgres.database_for(tmp_path / "postgres"):
        yield tmp_path / "postgres"


@pytest.fixture(scope="session")
def _empty_workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("empty")
    with postgres.database_for(folder) as name:
        open_study(folder).close()
        yield folder, name


@pytest.fixture
def study(tmp_path, _empty_workspace):
    """An empty study: on PostgreSQL where NICEAI_TEST_POSTGRES names a server, else on SQLite."""
    empty, template = _empty_workspace
    folder = shutil.copytree(empty, tmp_path / "workspace")
    with postgres.database_for(folder, template), closing(open_study(folder)) as study:
        yield study


@pytest.fixture
def coordinator(study):
    return builders.add_user(study, "coordinator", Role.COORDINATOR)


@pytest.fixture
def readers(study):
    return [builders.add_user(study, f"reader-{number}") for number in (1, 2, 3)]


@pytest.fixture
def guest(study):
    return builders.add_user(study, "guest", Role.GUEST)
