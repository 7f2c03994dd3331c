"""The coordinator's controls for the study's own questions, and for its guidance."""

from functools import partial

import streamlit as st

from niceai import own_questions
from niceai.errors import counted
from niceai.own_questions import PRESETS, OwnQuestion, QuestionKind
from niceai.study import datasets, guidance, questions
from niceai.study.actor import Actor
from niceai.study.guidance import GuidanceVersion
from niceai.study.workspace import Study
from niceai.web import actions
from niceai.web.text import plain

_KINDS = {
    QuestionKind.YES_NO: "Yes or no",
    QuestionKind.CHOICE: "One of several choices",
    QuestionKind.SCALE: "An ordered scale",
}
_PRESETS = {
    "WASP": "four yes-or-no features of a sessile serrated lesion",
    "JNET": "the Japan NBI Expert Team's Types 1, 2A, 2B and 3",
}


def show_questions(study: Study, user: Actor) -> None:
    asked = actions.Target(
        "The list of questions", questions.listed, study, user, with_retired=True
    )
    mid_reading = partial(questions.mid_reading, study, user)
    left, right = st.columns(2, gap="large")
    with left:
        if not asked.seen:
            st.write(
                "Readers give the six NICE grades. A question of the study's own is one more digit "
                "a case, and goes through agreement, the meeting, export and import."
            )
        for question in asked.seen:
            _show_question(study, user, question, asked)
        labels = {each.label for each in asked.seen if not each.retired}
        for name, preset in PRESETS.items():
            if not labels.issuperset(each.label for each in preset):
                with st.container(horizontal=True, vertical_alignment="center"):
                    actions.button(
                        f"Add {name}",
                        asked,
                        partial(questions.add_preset, study, user, name),
                        confirm=mid_reading,
                        done=f"Readers are now asked {name}.",
                    )
                    st.caption(_PRESETS[name])
    with right, actions.form(asked) as form:
        label = st.text_input("Label", max_chars=own_questions.LONGEST_LABEL)
        wording = st.text_input("The question", max_chars=own_questions.LONGEST_WORDING)
        kind = st.radio("Answered with", _KINDS, format_func=_KINDS.__getitem__, horizontal=True)
        lines = st.text_area(
            "Choices, one a line and the lowest first",
            help=f"2 to {own_questions.MOST_CHOICES}. Leave it empty for yes or no.",
        )
        st.caption("The wording can be changed later, under Guidance. The choices cannot.")
        choices = tuple(line for line in lines.splitlines() if line.strip())
        form.submit(
            "Add the question",
            lambda: questions.add(study, user, [OwnQuestion(label, wording, kind, choices)]),
            confirm=mid_reading,
            done="Readers are now asked it.",
            type="primary",
        )


def _show_question(
    study: Study, user: Actor, question: OwnQuestion, asked: actions.Target[list[OwnQuestion]]
) -> None:
    choices = (" < " if question.ordered else ", ").join(question.choices)
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            state = ", retired" if question.retired else ""
            st.markdown(f"**{plain(question.label)}**{state}: {plain(choices)}")
            if question.wording != question.label:
                st.caption(plain(question.wording))
        if question.retired:
            actions.button(
                "Ask again",
                asked,
                partial(questions.ask_again, study, user, question.key),
                confirm=partial(questions.mid_reading, study, user),
                part=question.key,
                wary=True,
            )
        else:
            actions.button(
                "Retire",
                asked,
                partial(questions.retire, study, user, question.key),
                confirm=f"Readers are no longer asked {question.label}. The answers so far stay.",
                part=question.key,
            )


def show_guidance(study: Study, user: Actor) -> None:
    versions = actions.Target("The guidance", guidance.versions, study, user)
    now = versions.seen[-1]
    st.write(
        (f"Readers have version {now.version}. " if now.version else "There is no guidance yet. ")
        + "Write down the criteria that the panel has agreed. Readers see them in the reading "
        "room, each read records its version, and the report's methods quote them."
    )
    wording, criteria = {}, {}
    with actions.form(versions) as form:
        general = st.text_area("In general", now.general, max_chars=guidance.LONGEST_TEXT)
        for row in guidance.rows(study, user):
            left, right = st.columns([2, 3])
            wording[row.name] = left.text_area(
                f"**{plain(row.label)}**: the line beside the image",
                now.wording.get(row.name, row.wording),
                68,
                own_questions.LONGEST_WORDING,
            )
            criteria[row.name] = right.text_area(
                f"{plain(row.label)}: criteria, shown with the atlas",
                now.criteria.get(row.name, ""),
                68,
                guidance.LONGEST_TEXT,
            )
        form.submit(
            "Publish a new version",
            lambda: guidance.publish(
                study, user, general=general, wording=wording, criteria=criteria
            ),
            confirm=partial(questions.mid_reading, study, user),
            done=lambda new: f"Readers now have version {new.version}.",
            type="primary",
        )
    if now.version:
        _show_versions(study, user, versions.seen[:0:-1])


def _show_versions(study: Study, user: Actor, versions: list[GuidanceVersion]) -> None:
    names = [permit.name for permit in datasets.listed(study, user)]
    used = {each.guidance.version: each.reads for each in guidance.in_use(study, user, names)}
    for each in versions:
        reads = [
            f"{counted(n, 'read')} of {name}" for name, n in used.get(each.version, {}).items()
        ]
        title = (
            f"Version {each.version}, of {each.since:%d %B %Y}: {', '.join(reads) or 'no reads'}"
        )
        with st.expander(plain(title)):
            for heading, text in guidance.quoted(study, user, each):
                st.markdown(f"**{plain(heading)}**: {plain(text)}")
