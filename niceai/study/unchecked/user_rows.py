"""Finding users, naming readers and storing a password."""

import hashlib
from dataclasses import dataclass

from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from niceai.errors import UserError
from niceai.store.tables import Assignment, Invitation, Read, SignIn, SignInAttempt, User
from niceai.study import names
from niceai.study.actor import Actor, Role
from niceai.study.unchecked import audit
from niceai.study.workspace import Study


@dataclass(frozen=True)
class ReaderLabel:
    name: str
    number: int
    """Counts the study's readers from 1, alike on every page, and picks the reader's colour."""
    level: str | None


def as_actor(row: User) -> Actor:
    return Actor(row.id, row.name, Role(row.role))


def find(session: Session, name: str) -> User | None:
    return session.scalar(select(User).filter_by(key=names.key(name)))


def named(session: Session, name: str) -> User:
    if (row := find(session, name)) is None:
        raise UserError(f"There is no user {name}.")
    return row


def reader_labels(session: Session, *, hide_names: bool) -> dict[int, ReaderLabel]:
    """How to show each user, by id. With `hide_names` they are "Reader 1" and so on."""
    reads = exists().where(Read.user_id == User.id) | exists().where(Assignment.user_id == User.id)
    rows = session.scalars(select(User).order_by(reads.desc(), User.id))
    return {
        row.id: ReaderLabel(
            f"Reader {number}" if hide_names else row.name, number, _level(session, row)
        )
        for number, row in enumerate(rows.all(), 1)
    }


def _level(session: Session, row: User) -> str | None:
    """An earlier version imported `model-1` with no level, and it must not pass for a person."""
    if row.level or names.level_in(row.name) != "model":
        return row.level
    typed = select(Read.id).filter_by(user_id=row.id, source="typed").limit(1)
    return None if session.scalar(typed) else "model"


def name_hash(name: str) -> str:
    """What a sign-in attempt is counted under. People type passwords into the name's field."""
    return hashlib.sha256(names.key(name).encode()).hexdigest()


def token_hash(token: str) -> str:
    """What is stored of a session's or a link's token."""
    return hashlib.sha256(token.encode()).hexdigest()


def store_password(study: Study, by: Actor, name: str, password_hash: str) -> None:
    """It signs the user out everywhere, and ends their invitation and any lock-out."""
    with study.write() as session:
        row = named(session, name)
        row.password_hash = password_hash
        session.execute(delete(SignIn).filter_by(user_id=row.id))
        session.execute(delete(Invitation).filter_by(user_id=row.id))
        session.execute(delete(SignInAttempt).filter_by(name_hash=name_hash(row.name)))
        audit.record(session, by, "password changed", after={"user": row.id})
