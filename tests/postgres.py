"""Throw-away databases on the server that NICEAI_TEST_POSTGRES names."""

import os
import uuid
from contextlib import contextmanager

import psycopg
import pytest
from sqlalchemy import make_url

from niceai.study.workspace import DATABASE_SETTING

SERVER = os.environ.get("NICEAI_TEST_POSTGRES")
not_again = pytest.mark.skipif(
    bool(SERVER), reason="its time goes to the model, and quicker tests make its queries here"
)


@contextmanager
def database_for(folder, template="template1"):
    """Point a workspace at a new database, and give its name. Without a server, do nothing."""
    if not SERVER:
        yield None
        return
    name = f"niceai_test_{uuid.uuid4().hex}"
    _run(f"CREATE DATABASE {name} TEMPLATE {template}")
    folder.mkdir(exist_ok=True)
    url = make_url(SERVER).set(database=name).render_as_string(hide_password=False)
    (folder / DATABASE_SETTING).write_text(url)
    try:
        yield name
    finally:
        _run(f"DROP DATABASE {name} WITH (FORCE)")


def _run(statement):
    with psycopg.connect(SERVER, autocommit=True) as connection:
        connection.execute(statement)
