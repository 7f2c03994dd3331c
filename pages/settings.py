"""The study's settings, and its backups."""

from html import escape
from urllib.parse import quote

import streamlit as st

from niceai.study import backup, jobs, settings
from niceai.web import widgets
from niceai.web.session import current


def ask_placement(label: str, placed: str | None) -> str | None:
    options = {f"Count as {name}" if name else "Leave out": name for name in settings.PLACEMENTS}
    return options[st.selectbox(label, options, settings.PLACEMENTS.index(placed))]


study, user = current()
st.title("Settings and backup")
now = settings.get(study)
left, right = st.columns(2, gap="large")

with left, st.form("settings"), widgets.reporting():
    changes = {
        "title": st.text_input("The study's name", now.title, max_chars=80),
        "ask_diagnosis": st.checkbox(
            "Ask readers for their own diagnosis and confidence", now.ask_diagnosis
        ),
        "give_imported_box": st.checkbox(
            "Give readers the imported box, instead of a blank image", now.give_imported_box
        ),
        "repeat_share": st.slider(
            "Cases that come back unannounced, in %", 0, 50, round(100 * now.repeat_share)
        )
        / 100,
        "serrated_as": ask_placement("Serrated lesions in two-class figures", now.serrated_as),
        "cancer_as": ask_placement("Cancers in two-class figures", now.cancer_as),
    }
    if st.form_submit_button("Save", type="primary"):
        settings.change(study, user, **changes)
        widgets.done("Saved the settings.")

with right:
    st.subheader("Backup")
    st.write(
        "A backup holds the database, the original images and the models. People can go on "
        "grading. It is saved inside the workspace, so keep a copy on another disk."
    )
    if not widgets.job_panel(study, user, "backup") and st.button("Back up now"):
        jobs.start(study, user, "backup", backup.save_in_workspace)
        st.rerun()
    if kept := backup.kept(study, user):
        name = st.selectbox(
            "Saved backups", kept, format_func=lambda n: f"{n} ({kept[n] / 1e6:.1f} MB)"
        )
        backup.may_take(study, user, name)
        st.html(f'<a href="backups/{quote(name)}" download>Download {escape(name)}</a>')
        st.caption("It holds patients' data, and counts as an exposure to every dataset.")
