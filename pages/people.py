"""The study's accounts."""

import pandas as pd
import streamlit as st

from niceai.study import accounts
from niceai.study.accounts import Account, Level
from niceai.study.actor import Role
from niceai.web import widgets
from niceai.web.next_steps import show_most_pressing
from niceai.web.session import current


def ask_profile(account: Account | None) -> tuple[Role, float | None, Level | None]:
    key = account.name if account else ""
    roles, levels = list(Role), list(Level)
    with st.container(horizontal=True):
        role = st.selectbox(
            "Role", roles, roles.index(account.role) if account else 0, key=f"role {key}"
        )
        years = st.number_input(
            "Years of experience",
            0.0,
            70.0,
            account.years_experience if account else None,
            step=1.0,
            format="%g",
            key=f"years {key}",
        )
        chosen = levels.index(Level(account.level)) if account and account.level else None
        level = st.selectbox("Level", levels, chosen, key=f"level {key}")
    return role, years, level


def sign_in_state(account: Account) -> str:
    if account.disabled:
        return "disabled"
    return "can sign in" if account.has_password else "no password yet"


study, user = current()
st.title("People")
everyone = {account.name: account for account in accounts.listed(study, user)}
left, right = st.columns(2, gap="large")

with left:
    rows = [
        (a.name, a.role, a.years_experience, a.level, sign_in_state(a)) for a in everyone.values()
    ]
    columns = ["Name", "Role", "Years", "Level", "Sign-in"]
    widgets.table(pd.DataFrame(rows, columns=columns), "people", placeholder="")
    st.caption("A coordinator can also be assigned to read. A guest sees open datasets only.")
    if len(everyone) > 1:
        show_most_pressing(study, user)

adding, changing = right.tabs(["Add someone", "Change someone"])
with adding, st.form(f"add after {len(everyone)}"), widgets.reporting():
    name = st.text_input("Name")
    password = st.text_input(
        "First password",
        type="password",
        autocomplete="new-password",
        placeholder=f"At least {accounts.SHORTEST_PASSWORD} characters",
    )
    role, years, level = ask_profile(None)
    if st.form_submit_button("Add", type="primary"):
        accounts.add(study, user, name, role, password, years_experience=years, level=level)
        widgets.done(f"Added {name}.")

with changing:
    account = everyone[st.selectbox("Who", list(everyone))]
    with st.form(f"change {account.name}", clear_on_submit=True), widgets.reporting():
        role, years, level = ask_profile(account)
        password = st.text_input(
            "New password (leave empty to keep it)", type="password", autocomplete="new-password"
        )
        disabled = st.checkbox("Disabled: cannot sign in; reads stay", account.disabled)
        if st.form_submit_button("Save", type="primary"):
            with study.write():
                accounts.update(
                    study, user, account.name, role=role, years_experience=years, level=level
                )
                if disabled != account.disabled:
                    accounts.set_disabled(study, user, account.name, disabled)
                if password:
                    accounts.reset_password(study, user, account.name, password)
            widgets.done(f"Saved {account.name}.")
