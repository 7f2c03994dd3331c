"""The parts of the assisted round's two pages."""

from typing import Final

import streamlit as st

from niceai.figures import assisted as figures
from niceai.study.actor import Actor
from niceai.study.assisted import outcome, rounds, trials, wording
from niceai.study.assisted.trials import DIAGNOSES, Answer
from niceai.study.workspace import Study
from niceai.web import widgets
from niceai.web.text import plain

_CONFIDENCE: Final = {False: "Low confidence", True: "High confidence"}


def ask_first(study: Study, user: Actor, alias: str) -> None:
    with st.form(f"first {alias}", border=False):
        st.subheader("What is the polyp in the box?")
        answer = _choices(f"first {alias}", None)
        st.caption("You cannot change this answer, but you can give another after seeing the AI.")
        committed = st.form_submit_button("Commit, and show the AI", type="primary")
    if committed:
        with widgets.reporting():
            if answer is None:
                st.warning("Choose a diagnosis and a confidence.")
                return
            trials.answer_first(study, user, alias, answer)
            st.rerun()


def ask_again(study: Study, user: Actor, alias: str, first: Answer) -> None:
    with (
        st.form(f"final {alias}"),
        st.container(horizontal=True, vertical_alignment="center", gap="medium"),
    ):
        said = f"{first.diagnosis}, {_CONFIDENCE[first.high_confidence].lower()}"
        st.markdown(f"You said **{said}**. Your final answer:", width="content")
        answer = _choices(f"final {alias}", first)
        confirmed = st.form_submit_button("Confirm, and go on", type="primary")
    if confirmed and answer:
        with widgets.reporting():
            trials.answer_finally(study, user, alias, answer)
            st.rerun()


def _choices(key: str, start: Answer | None) -> Answer | None:
    """Keyed by case and stage, so that a late click cannot land on the next question."""
    diagnosis = st.segmented_control(
        "Diagnosis",
        DIAGNOSES,
        default=start.diagnosis if start else None,
        format_func=str.capitalize,
        key=f"diagnosis {key}",
        required=True,
        label_visibility="collapsed",
    )
    confident = st.segmented_control(
        "Confidence",
        list(_CONFIDENCE),
        default=start.high_confidence if start else None,
        format_func=_CONFIDENCE.__getitem__,
        key=f"confidence {key}",
        required=True,
        label_visibility="collapsed",
    )
    return None if diagnosis is None or confident is None else Answer(diagnosis, confident)


def ask_for_round(study: Study, user: Actor) -> None:
    views = {view.name: view for view in rounds.possible_datasets(study, user)}
    if not views:
        st.info("A round needs a test dataset: any but A and B. Import one under Study.")
        return
    dataset = st.selectbox("Dataset", views)
    people = rounds.candidates(study, user, dataset)
    able = [name for name, obstacle in people.items() if obstacle is None]
    readers = st.multiselect("Readers", able, key=f"round readers {dataset}")
    if barred := [name for name in people if name not in able]:
        st.caption(plain(f"Not offered, as they may know the answers: {', '.join(barred)}."))
    cases = st.number_input("Cases", rounds.FEWEST, value=None, placeholder="All")
    st.caption(
        "Until the round ends, these readers see nothing else of the dataset and cannot grade it. "
        "Grades that they give it afterwards are not blind."
    )
    if st.button("Start the round", type="primary", disabled=len(readers) < rounds.FEWEST):
        number = rounds.start(study, user, dataset, readers, cases=cases)
        widgets.done(f"Round {number} has started.")


def choose_round(earlier: list[rounds.Summary]) -> rounds.Summary:
    by_number = {summary.number: summary for summary in earlier}

    def label(number: int) -> str:
        summary = by_number[number]
        state = f"ended {summary.ended_at:%d %b %Y}" if summary.ended_at else "running"
        return f"Round {number} · dataset {summary.dataset} · {state}"

    return by_number[
        st.selectbox("Round", by_number, format_func=label, label_visibility="collapsed", width=420)
    ]


def offer_end(study: Study, user: Actor, number: int) -> None:
    with st.popover("End the round"):
        done = rounds.progress(study, user, number)
        st.write(f"{done['done'].sum()} of {done['cases'].sum()} answers are in. Ending is final.")
        if st.button("End it now", type="primary", key=f"end round {number}"):
            rounds.end(study, user, number)
            widgets.done(f"Round {number} has ended.")


def show_outcome(study: Study, user: Actor, number: int) -> None:
    found = outcome.outcome(study, user, number)
    words, picture = st.columns([2, 3], gap="medium")
    with words:
        for line in wording.headline(found):
            st.write(line)
        st.caption(plain("\n".join(wording.remarks(found))))
    if not found.readers:
        return
    with picture:
        shifts = wording.shifts(found)
        widgets.chart(figures.shifts(shifts, found.numbers, found.ai_accuracy.value), "shifts")
    widgets.table(wording.arm_table(found), "arms", wrap=True)
    widgets.table(wording.reader_table(found), "readers", wrap=True)
