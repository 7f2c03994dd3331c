"""The one way that a page writes: a button or a form that knows what it is about.

    model = actions.Target(f"Model {name}", models.get_model, study, user, name)
    actions.button(
        "Delete", model, lambda: models.delete(study, user, name),
        confirm=f"This removes {name} and its predictions for good.", done=f"Deleted {name}.",
    )

Each drawing of a control has a random key, which is replaced once it has been used or its target
has changed. A click can therefore reach only what the person was looking at, and only once.
"""

from __future__ import annotations

import hashlib
import secrets
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, ParamSpec, TypeVar

import streamlit as st

from niceai.errors import UserError
from niceai.web import components
from niceai.web.session import served_study
from niceai.web.text import plain

P = ParamSpec("P")
T = TypeVar("T")
Consequences = str | Callable[[], Sequence[str]]
_REFUSAL_SECONDS = 20


class Target(Generic[T]):
    """What an action is about, and how it stood when the page was drawn.

    `look(*args)` reads from the study the facts that the person's decision rests on, as a value
    that `==` compares. It runs now, giving `seen`, and again in the transaction of the write.
    `name` tells this target from every other and can begin a sentence, such as "Dataset C".
    """

    def __init__(self, name: str, look: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> None:
        self.name = name
        self.look: Callable[[], T] = partial(look, *args, **kwargs)
        self.seen = self.look()

    def has_changed(self) -> bool:
        try:
            return bool(self.look() != self.seen)
        except UserError:  # It has gone, or is now held back.
            return True


def new(name: str) -> Target[None]:
    """The target of an action that adds something, and rests on nothing that is stored."""
    return Target(name, lambda: None)


def button(
    label: str,
    target: Target[Any],
    write: Callable[[], T],
    *,
    done: str | Callable[[T], str] = "",
    confirm: Consequences = "",
    transaction: bool = True,
    part: str = "",
    wary: bool = False,
    **options: Any,
) -> None:
    """A button that calls `write` once, unless the target has changed, and redraws the page.

    All texts are plain, not Markdown. A `UserError` from `write` is shown below the button.

    Args:
        write: Calls the study, and nothing of Streamlit's.
        done: What to say afterwards, or a function of what `write` returned. The function runs
            after the commit, so it may also change the session state or the address.
        confirm: What the action destroys or spoils, which the person must then confirm. A function
            is called on the click and again with the write; if it gives no lines, nothing is asked.
        transaction: False for work that is too long to keep other writers waiting, or that commits
            in steps. The target is then checked just before it.
        part: Tells apart buttons of one page that have the same label and target.
        wary: For a button that appears where another was just clicked. It then takes no click
            until the pointer has moved.
        options: Passed to `st.button`.
    """
    action = _Action(label, target, write, done, confirm, transaction, part)
    if key := _draw(action, st.button, wary=wary, **options):
        _begin(action, key)


class Form:
    """What `form` gives to add its submit buttons with."""

    def __init__(self, target: Target[Any], part: str) -> None:
        self._target, self._part = target, part
        self.pressed: tuple[_Action, str] | None = None

    def submit(
        self,
        label: str,
        write: Callable[[], T],
        *,
        done: str | Callable[[T], str] = "",
        confirm: Consequences = "",
        transaction: bool = True,
        **options: Any,
    ) -> None:
        """A submit button, with the arguments of `button`. Enter presses the first."""
        action = _Action(
            label, self._target, write, done, confirm, transaction, self._part, in_form=True
        )
        if key := _draw(action, st.form_submit_button, **options):
            self.pressed = action, key


@contextmanager
def form(target: Target[Any], part: str = "", **options: Any) -> Iterator[Form]:
    """`st.form`, which keeps what was typed through a refusal or a detour, until it is saved.

    Give its fields defaults from `target.seen` and no keys: a field that somebody else has changed
    then shows the new value. `part` tells apart several forms about one target.
    """
    saves, drawn = _tab().saves[target.name, part], Form(target, part)
    name = hashlib.sha256(repr((target.name, part)).encode()).hexdigest()[:16]
    with st.container(key=f"draft-{name}-{saves}"):  # static/drafts.js reads this key.
        with st.form(f"form {name} {saves}", **options):
            yield drawn
        if drawn.pressed:
            _begin(*drawn.pressed)


def begin_page(user_name: str) -> None:
    """Set the browser's half to work, and say how the last action ended."""
    components.mount("static/actions", {"user": user_name}, key="pointer guard")
    show_outcome()


def end_page() -> None:
    """Refuse aloud any click whose control the page no longer offers."""
    tab = _tab()
    while tab.unanswered:
        key, action = tab.unanswered.popitem()
        if key not in tab.used:
            tab.refuse(action, "The page")
            show_outcome()


def show_outcome() -> None:
    tab = _tab()
    if tab.refusal:
        st.toast(plain(tab.refusal), icon=":material/warning:", duration=_REFUSAL_SECONDS)
    elif tab.message:
        st.toast(plain(tab.message), icon=":material/check:")
    tab.refusal = tab.message = ""


@dataclass
class _Action:
    label: str
    target: Target[Any]
    write: Callable[[], Any]
    done: str | Callable[[Any], str]
    confirm: Consequences
    transaction: bool
    part: str
    in_form: bool = False

    def consequences(self) -> list[str]:
        lines = self.confirm() if callable(self.confirm) else [self.confirm]
        return [line for line in lines if line]


@dataclass
class _Tab:
    """One browser tab's actions. A run can be cut short wherever it touches the session state, and
    can overlap with the next, so what must not be lost is kept here."""

    drawn: dict[tuple[str, str, str], tuple[object, str]] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)
    unanswered: dict[str, _Action] = field(default_factory=dict)
    """Clicks that have arrived, until the page reaches their control."""
    saves: Counter[tuple[str, str]] = field(default_factory=Counter)
    turn: threading.Lock = field(default_factory=threading.Lock)
    message: str = ""
    refusal: str = ""

    def key(self, action: _Action) -> str:
        control = action.label, action.target.name, action.part
        seen, key = self.drawn.get(control, (None, ""))
        if not key or key in self.used or seen != action.target.seen:
            key = secrets.token_hex(8)
            self.drawn[control] = action.target.seen, key
        return key

    def refuse(self, action: _Action, changed: str = "") -> None:
        self.refusal = (
            f'"{action.label}" was not done. {changed or action.target.name} changed after you '
            "saw it, and this is how it stands now."
        )


def _tab() -> _Tab:
    tab: _Tab = st.session_state.setdefault("actions", _Tab())
    return tab


def _draw(
    action: _Action, widget: Callable[..., bool], *, wary: bool = False, **options: Any
) -> str | None:
    """The control's key if it was pressed."""
    tab = _tab()
    key = tab.key(action)

    def check() -> None:
        # This runs before the page does, so it can speak for a control that is no longer drawn.
        with tab.turn:
            if key in tab.used:
                return
            if action.target.has_changed():
                tab.used.add(key)
                tab.refuse(action)
            else:
                tab.unanswered[key] = action

    style = "action-wary" if wary else "action"
    pressed = widget(plain(action.label), key=f"{style}-{key}", on_click=check, **options)
    if not pressed:
        return None
    tab.unanswered.pop(key, None)
    return key


def _begin(action: _Action, key: str) -> None:
    try:
        said = action.consequences()
    except UserError as error:
        st.error(plain(error))
        return
    if said:
        st.dialog(plain(action.target.name), dismissible=False)(_ask)(action, key, said)
    else:
        _carry_out(action, key, said)


def _ask(action: _Action, key: str, said: list[str]) -> None:
    for line in said:
        st.write(plain(line))
    with st.container(horizontal=True):
        if st.button("Go back", shortcut="Esc"):
            st.rerun()
        sure = st.button(plain(action.label), type="primary", key=f"action-wary-sure-{key}")
    if sure:
        _carry_out(action, key, said)


def _carry_out(action: _Action, key: str, said: list[str]) -> None:
    tab = _tab()
    try:
        with st.spinner(""), tab.turn:
            written = [] if key in tab.used else _write(tab, action, key, said)
    except UserError as error:
        st.error(plain(error))
        return
    if written and callable(action.done):
        tab.message = action.done(*written)
    st.rerun()


def _write(tab: _Tab, action: _Action, key: str, said: list[str]) -> list[object]:
    """What the write returned, alone in a list; or nothing, if it was refused."""
    with served_study().write() if action.transaction else nullcontext():
        stale = action.target.has_changed() or action.consequences() != said
        written = [] if stale else [action.write()]
    tab.used.add(key)
    if stale:
        tab.refuse(action)
    else:
        if action.in_form:
            tab.saves[action.target.name, action.part] += 1
        tab.message = action.done if isinstance(action.done, str) else ""
    return written
