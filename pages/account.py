"""The user's own password, and signing out."""

import streamlit as st

from niceai.errors import UserError
from niceai.study import sessions
from niceai.web.session import current
from niceai.web.text import plain

study, user = current()
st.title(plain(user.name))
st.write(f"You are signed in as a {user.role}.")

with st.form("password", clear_on_submit=True, width=420):
    st.subheader("Change your password")
    old = st.text_input("Present password", type="password", autocomplete="current-password")
    new = st.text_input("New password", type="password")
    again = st.text_input("New password again", type="password")
    st.caption("This signs you out everywhere.")
    if st.form_submit_button("Change it"):
        if new != again:
            raise UserError("The two new passwords differ.")
        sessions.change_password(study, user, old, new)
        st.rerun()
