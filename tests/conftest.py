import os
import shutil
import uuid
from pathlib import Path

import psycopg
import pytest
from argon2 import PasswordHasher, profiles
from sqlalchemy import make_url

from niceai.study import accounts
from niceai.study.actor import Role
from niceai.study.workspace import DATABASE_SETTING, open_study
from tests import builders
from tests.needs import SHARED_DATA, skip_outside_ci
from tests.trained import trained, trained_folder  # noqa: F401

POSTGRES = os.environ.get("NICEAI_TEST_POSTGRES")

# A hash states its own cost, so a real server checks these cheap ones too.
accounts.HASHER = PasswordHasher.from_parameters(profiles.CHEAPEST)


@pytest.fixture(scope="session")
def shared_data() -> Path:
    if not SHARED_DATA.is_dir():
        skip_outside_ci(f"the real data is not at {SHARED_DATA}")
    return SHARED_DATA


def _on_server(statement):
    with psycopg.connect(POSTGRES, autocommit=True) as connection:
        connection.execute(statement)


def _point_at_new_database(folder, template="template1"):
    name = f"niceai_test_{uuid.uuid4().hex}"
    _on_server(f"CREATE DATABASE {name} TEMPLATE {template}")
    folder.mkdir(exist_ok=True)
    url = make_url(POSTGRES).set(database=name).render_as_string(hide_password=False)
    (folder / DATABASE_SETTING).write_text(url)
    return name


@pytest.fixture
def postgres_folder(tmp_path):
    """A workspace folder that points at an empty PostgreSQL database."""
    if not POSTGRES:
        pytest.skip("NICEAI_TEST_POSTGRES names no server")
    name = _point_at_new_database(tmp_path / "postgres")
    yield tmp_path / "postgres"
    _on_server(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def _empty_workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("empty")
    name = POSTGRES and _point_at_new_database(folder)
    open_study(folder).close()
    yield folder, name
    if name:
        _on_server(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def study(tmp_path, _empty_workspace):
    """An empty study: on PostgreSQL where NICEAI_TEST_POSTGRES names a server, else on SQLite."""
    empty, template = _empty_workspace
    folder = shutil.copytree(empty, tmp_path / "workspace")
    name = template and _point_at_new_database(folder, template)
    study = open_study(folder)
    yield study
    study.close()
    if name:
        _on_server(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def coordinator(study):
    return builders.add_user(study, "coordinator", Role.COORDINATOR)


@pytest.fixture
def readers(study):
    return [builders.add_user(study, f"reader-{number}") for number in (1, 2, 3)]


@pytest.fixture
def guest(study):
    return builders.add_user(study, "guest", Role.GUEST)
