"""Tables, images and boxes to take away."""

from itertools import islice

import streamlit as st

from niceai.errors import some
from niceai.study import datasets
from niceai.study.blinding import Material
from niceai.study.exporting import exports
from niceai.study.exporting.selection import Request
from niceai.study.next_steps import Step
from niceai.web import exporting
from niceai.web.next_steps import show_next
from niceai.web.session import current
from niceai.web.text import plain
from niceai.web.widgets import reporting

PREVIEW = 100
PREVIEWED_UP_TO = 8000

study, user = current()
st.title("Export")
permits = datasets.listed(study, user)
if not permits:
    st.info("There is nothing to export yet.")
    show_next(Step.IMPORT)
    st.stop()

left, right = st.columns([1, 4])
kind = left.radio("What", exports.KINDS, format_func=lambda name: exports.KINDS[name].label)
about = exports.KINDS[kind]
needs = about.needs

with right, reporting():
    st.write(about.description)
    ready = [permit for permit in permits if permit.allows(*needs, Material.CASE_IDS)]
    ready = ready or [permit for permit in permits if permit.allows(*needs)] or permits
    names = st.multiselect(
        "Datasets",
        [permit.name for permit in permits],
        [permit.name for permit in ready] if about.of_cases else [],
        placeholder="All",
    )
    chosen = [permit for permit in permits if permit.name in names] or permits
    if left_out := [
        permit.name for permit in permits if permit not in chosen and permit not in ready
    ]:
        st.caption(plain(f"Not chosen, as blinding holds part of them back: {some(left_out)}."))
    with st.container(horizontal=True, gap="medium"):
        identifiers = st.checkbox(
            "Real patient ids and file names",
            help="With examination dates, the imported table's other columns, comments and "
            "reasons. Without this, patients, lesions and files get pseudonyms, which are the "
            "same in every export, and comments and reasons are withheld.",
        )
        aliases = "aliases" in about.options and st.checkbox(
            "Aliases for case ids",
            not all(permit.allows(Material.CASE_IDS) for permit in chosen),
            help="For every case. An id that may hold a patient's id or name is replaced anyway.",
        )
        history = "history" in about.options and st.checkbox("Every revision")
        imported_boxes = "imported_boxes" in about.options and st.checkbox(
            "Imported boxes",
            help="Otherwise the consensus box, else the readers' median, else the imported one.",
        )

    request = Request(tuple(names), identifiers, aliases, history, imported_boxes)
    cases = sum(exports.check(study, user, kind, request).values())
    # Making a large export takes seconds, so it is previewed only on request.
    eager = cases <= PREVIEWED_UP_TO and about.of_cases
    export = exports.prepare(study, user, kind, request) if eager else None
    if identifiers:
        st.warning("This export identifies patients. Keep it inside the hospital.")
    with st.container(horizontal=True):
        for number, suffix in enumerate(about.suffixes):
            st.link_button(
                f"Download {exports.file_name(study, kind, suffix)}",
                exporting.address(kind, request, suffix),
                type="secondary" if number else "primary",
                icon=":material/download:",
            )
        if not eager and st.button("Preview it, and say what is left out", type="tertiary"):
            export = exports.prepare(study, user, kind, request)
    if export is None:
        st.stop()

    for note in export.notes:
        st.info(plain(note))
    size = len(export.content)
    if isinstance(export.content, dict):
        st.caption(f"Files: {size:,}")
        shown = {"file": list(islice(export.content, PREVIEW))}
    else:
        st.caption(f"Rows: {size:,}" + (f". The first {PREVIEW}:" if size > PREVIEW else ""))
        shown = export.content.head(PREVIEW)
    st.dataframe(shown, hide_index=True, height=320, placeholder="")
