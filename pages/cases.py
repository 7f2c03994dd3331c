"""Looking through the cases, correcting them, assigning datasets and erasing a patient."""

import streamlit as st

from niceai.study import datasets
from niceai.web.casework import assigning, editor, erasure, gallery
from niceai.web.navigation import page
from niceai.web.session import current

study, user = current()
if alias := st.query_params.get("case"):
    editor.show(study, user, alias)
    st.stop()

st.title("Cases")
views = datasets.listed(study, user)
if not views:
    st.info("There are no cases yet.")
    st.page_link(page("import"), label="Import images, with a table of cases if you have one")
    st.stop()

browse, assign, erase = st.tabs(
    ["Browse", "Assign datasets", erasure.TAB],
    default=erasure.TAB if "erased" in st.query_params else None,
    key="cases tab",
    on_change="rerun",
)
if browse.open:
    with browse:
        gallery.show(study, user, views)
if assign.open:
    with assign:
        assigning.show(study, user, views)
if erase.open:
    with erase:
        erasure.show(study, user)
