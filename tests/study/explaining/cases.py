"""Reaching the trained study's cases by their ids."""

from sqlalchemy import select, update

from niceai.store.tables import Case


def row(study, case_id):
    with study.read() as session:
        return session.scalars(select(Case).filter_by(case_id=case_id)).one()


def alias(study, case_id):
    return row(study, case_id).alias


def change(study, which, **columns):
    with study.write() as session:
        session.execute(update(Case).filter_by(case_id=which).values(**columns))
