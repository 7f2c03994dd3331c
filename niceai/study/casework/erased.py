"""Knowing an erased image again, without keeping anything of it."""

import hashlib
from collections.abc import Iterable

from sqlalchemy import select
from sqlalchemy.orm import Session

from niceai.store.tables import ErasedImage


def erased_images(session: Session, sha256s: Iterable[str]) -> set[str]:
    """Which of these originals were a withdrawn patient's."""
    erased = set(session.scalars(select(ErasedImage.digest)))
    return {sha256 for sha256 in sha256s if digest(sha256) in erased}


def digest(sha256: str) -> str:
    # Hashed again, so that a tombstone does not point at a file in a backup by its name.
    return hashlib.sha256(sha256.encode()).hexdigest()
