import threading

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func, select
from sqlalchemy.exc import IntegrityError

from niceai.store.tables import Base, Case, Read, Setting
from niceai.study.workspace import open_study
from tests.builders import add_case, add_read


def test_the_migrations_build_exactly_the_tables(study):
    with study.read() as session:
        assert (
            compare_metadata(MigrationContext.configure(session.connection()), Base.metadata) == []
        )


def test_a_failed_write_takes_the_writes_inside_it_along(study):
    with pytest.raises(ZeroDivisionError), study.write():
        add_case(study)
        raise ZeroDivisionError
    with study.read() as session:
        assert session.scalar(select(Case)) is None


def test_a_read_sees_one_moment(study):
    count = select(func.count(Case.id))
    with study.read() as session:
        assert session.scalar(count) == 0
        add_case(study)
        assert session.scalar(count) == 0


def test_writers_on_separate_connections_take_turns(study):
    with study.write() as session:
        session.add(Setting(name="count", value=0))

    def count_up():
        own = open_study(study.folder)
        for _ in range(25):
            with own.write() as session:
                session.get_one(Setting, "count").value += 1
        own.close()

    threads = [threading.Thread(target=count_up) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    with study.read() as session:
        assert session.get_one(Setting, "count").value == 100


def test_the_database_itself_refuses_a_grade_of_seven(study, readers):
    with pytest.raises(IntegrityError):
        add_read(study, add_case(study), readers[0], [7, 1, 1, 1, 1, 1])


def test_odd_characters_and_nan_do_not_cost_a_write(study, readers):
    case = add_case(study, extra={"size": float("nan")})
    add_read(study, case, readers[0], comment="a\0b \ud83d")
    with study.read() as session:
        assert session.scalar(select(Read.comment)) == "ab ?"
        assert session.scalar(select(Case.extra)) == {"size": None}
