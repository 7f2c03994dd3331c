"""The coordinator's part of Home: the readers' progress, what is waiting, and the results."""

from collections.abc import Sequence
from itertools import groupby

import streamlit as st

from niceai.errors import counted
from niceai.report import lock
from niceai.report.verdicts import agreement, evaluation
from niceai.study import headlines
from niceai.study.actor import Actor
from niceai.study.blinding import Phase
from niceai.study.waiting import Wait, Waiting, Workload, waiting, workloads
from niceai.study.workspace import Study
from niceai.web.navigation import page
from niceai.web.text import plain
from niceai.web.widgets import reporting

_WAITS = {
    Wait.PROPOSALS: ("datasets", "frame", "with the finder's proposal to review"),
    Wait.WHICH_POLYP: ("datasets", "case", "with several polyps to choose from"),
    Wait.READS: ("datasets", "read", "still to be given"),
    Wait.DISPUTES: ("meeting", "dispute", "to settle"),
    Wait.SCORES: ("model", "case", "to score"),
    Wait.ANSWERS: ("rounds", "answer", "still to be given in the assisted round"),
}


def show_overview(study: Study, user: Actor) -> None:
    left, right = st.columns([2, 3], gap="large")
    with left:
        _show_readers(work := workloads(study, user))
        _show_waiting(waiting(study, user, work))
    with right, reporting():
        _show_results(study, user)


def _show_readers(work: Sequence[Workload]) -> None:
    st.markdown("**Readers**")
    if not work:
        st.caption("Nobody is assigned to read.")
    for reader, found in groupby(sorted(work, key=lambda w: w.reader), lambda w: w.reader):
        own = list(found)
        # The work in hand, which finished datasets would otherwise hide.
        current = [w for w in own if w.in_round or w.permit.phase is Phase.READING] or own
        parts = [
            f"{'assisted round on' if w.in_round else 'dataset'} {w.permit.name}: "
            f"{w.done:,} of {w.total:,}"
            for w in current
        ]
        if last := max((w.last_read for w in own if w.last_read), default=None):
            parts.append(f"last read {last.day} {last:%b}")
        share = sum(w.done for w in current) / (sum(w.total for w in current) or 1)
        st.progress(share, f"**{plain(reader)}** &nbsp; {plain(' · '.join(parts))}")


def _show_waiting(waits: Sequence[Waiting]) -> None:
    st.markdown("**Waiting**")
    if not waits:
        st.caption("No read, dispute, proposal or scoring is waiting.")
    with st.container(gap=None):
        for each in waits:
            name, thing, what = _WAITS[each.what]
            st.page_link(
                page(name),
                label=plain(f"Dataset {each.permit.name}: {counted(each.count, thing)} {what}"),
                icon=":material/pending:",
                query_params={"dataset": each.permit.name},
            )


def _show_results(study: Study, user: Actor) -> None:
    st.markdown("**Results**")
    found = headlines.headlines(study, user)
    if not (found.agreement or found.evaluations):
        st.caption(
            "The conclusions of Agreement and Evaluation show here once you have opened those "
            "pages. Home never shows you a result first, as that could cost you your blindness."
        )
        return
    for each in found.evaluations:
        scope = each.scope
        _link("evaluation", f"Dataset {scope.dataset}: {lock.label(scope).lower()}", scope.dataset)
        st.markdown(plain(" ".join(evaluation.verdict(each))))
        if scope.lock and (since := lock.since(scope.lock)):
            st.caption(plain(since))
    if found.agreement:
        _link("agreement", f"Agreement on {', '.join(found.agreement[0].datasets)}")
        st.markdown(plain(" ".join(agreement.verdict(*found.agreement)[:2])))


def _link(name: str, title: str, dataset: str | None = None) -> None:
    query = {"dataset": dataset} if dataset else {}
    st.page_link(page(name), label=plain(title), icon=":material/insights:", query_params=query)
