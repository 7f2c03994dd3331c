"""Finding and changing the rows of the trained study."""

from sqlalchemy import select, update

from niceai.store.tables import Case
from niceai.study import accounts


def case(study, case_id):
    with study.read() as session:
        return session.scalar(select(Case).filter_by(case_id=case_id))


def change(study, case_id, **values):
    with study.write() as session:
        session.execute(update(Case).filter_by(case_id=case_id).values(**values))


def person(study, name):
    with study.read() as session:
        return accounts.as_actor(accounts.named(session, name))
