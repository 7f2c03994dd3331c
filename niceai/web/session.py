"""The study that this server holds, and who is at the other end."""

import hashlib
from functools import cache

import streamlit as st

from niceai.errors import UserError
from niceai.study import sessions
from niceai.study.actor import Actor
from niceai.study.workspace import Study, default_folder, open_study


class SignedOut(UserError):
    """The session has expired or ended."""


@cache
def served_study() -> Study:
    return open_study(default_folder())


def cookie_name(study: Study) -> str:
    """Cookies ignore ports, so two studies on one machine need two names."""
    return f"niceai_{hashlib.sha256(bytes(study.folder)).hexdigest()[:8]}"


def current() -> tuple[Study, Actor]:
    """Every page starts here."""
    study = served_study()
    user = sessions.user_of(study, st.context.cookies.get(cookie_name(study)))
    if user is None:
        raise SignedOut("You are signed out.")
    return study, user
