"""`niceai user`."""

import sys
from typing import Annotated, Literal

import typer

from niceai.cli import context

app = typer.Typer(help="Add and manage accounts.", no_args_is_help=True)

RoleName = Literal["reader", "coordinator", "guest"]
FromStdin = Annotated[
    bool, typer.Option("--password-stdin", help="Read the password from standard input.")
]
Years = Annotated[float | None, typer.Option(help="Years of experience in endoscopy.")]
LevelName = Annotated[Literal["expert", "beginner", "model"] | None, typer.Option()]


@app.command()
def add(
    name: str,
    role: Annotated[RoleName, typer.Option()] = "reader",
    years: Years = None,
    level: LevelName = None,
    password_stdin: FromStdin = False,
) -> None:
    """Add an account."""
    from niceai.study import accounts
    from niceai.study.actor import Role

    added = accounts.add(
        *context.current(create=True),
        name,
        Role(role),
        _password(password_stdin),
        years_experience=years,
        level=accounts.Level(level) if level else None,
    )
    context.say(f"Added {added.name} as a {role}.")


@app.command()
def invite(
    name: str,
    url: Annotated[
        str | None, typer.Option(help="Where they reach the study, if not by `niceai share`.")
    ] = None,
    role: Annotated[RoleName | None, typer.Option(help="Add a new account in this role.")] = None,
) -> None:
    """Print a one-time link with which somebody chooses their own password."""
    from niceai.study import accounts, invitations
    from niceai.study.actor import Role
    from niceai.web import sharing

    study, user = context.current(create=role is not None)
    with study.write():
        if role:
            accounts.add(study, user, name, Role(role))
        link = invitations.invite(study, user, name)
    shared = sharing.remembered(study.folder)
    context.say(link.under(url or (shared.url if shared else "http://127.0.0.1:8501")))
    context.note(f"Send it to {link.name} alone. It works once, until {link.expires_at:%Y-%m-%d}.")


@app.command("list")
def list_users(as_json: context.AsJson = False) -> None:
    """List the accounts."""
    import pandas as pd

    from niceai.study import accounts

    table = pd.DataFrame(accounts.listed(*context.current()))
    context.show_rows(table, as_json)


@app.command()
def change(
    name: str,
    role: Annotated[RoleName | None, typer.Option()] = None,
    years: Years = None,
    level: LevelName = None,
) -> None:
    """Change an account's role, experience or level."""
    from niceai.study import accounts
    from niceai.study.actor import Role

    study, user = context.current()
    old = accounts.get(study, user, name)
    new_level = level or old.level
    accounts.update(
        study,
        user,
        name,
        role=Role(role or old.role),
        years_experience=old.years_experience if years is None else years,
        level=accounts.Level(new_level) if new_level else None,
    )
    context.say(f"Changed {old.name}.")


@app.command()
def reset(name: str, password_stdin: FromStdin = False) -> None:
    """Set a new password, and end the user's sessions."""
    from niceai.study import accounts

    accounts.reset_password(*context.current(), name, _password(password_stdin))
    context.say(f"{name} has a new password.")


@app.command()
def disable(name: str) -> None:
    """Stop a user from signing in. Their reads stay."""
    from niceai.study import accounts

    accounts.set_disabled(*context.current(), name)
    context.say(f"Disabled {name}.")


@app.command()
def enable(name: str) -> None:
    """Let a disabled user sign in again."""
    from niceai.study import accounts

    accounts.set_disabled(*context.current(), name, disabled=False)
    context.say(f"Enabled {name}.")


def _password(from_stdin: bool) -> str:
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
