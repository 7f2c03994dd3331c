"""The user's own password."""

import streamlit as st

from niceai.errors import UserError
from niceai.study import sessions
from niceai.study.accounts import SHORTEST_PASSWORD
from niceai.web.session import current
from niceai.web.text import plain

study, user = current()
st.title("Change your password")
place = st.empty()

with place.form("password", clear_on_submit=True, width=420):
    st.write(f"You are signed in as {plain(user.name)}, a {user.role}.")
    old = st.text_input("Present password", type="password", autocomplete="current-password")
    new = st.text_input("New password", type="password")
    again = st.text_input("New password again", type="password")
    st.caption(f"At least {SHORTEST_PASSWORD} characters. Changing it signs you out everywhere.")
    submitted = st.form_submit_button("Change it", type="primary")

if submitted:
    if new != again:
        raise UserError("The two new passwords differ.")
    sessions.change_password(study, user, old, new)
    place.success("Your password is changed, and you are signed out.")
    st.html('<a href="login">Sign in with the new one</a>')
