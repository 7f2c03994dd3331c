"""The study's settings and backups, and what it asks and tells its readers."""

from html import escape
from urllib.parse import quote

import streamlit as st

from niceai.study import backup, jobs, settings
from niceai.web import actions, backups, widgets
from niceai.web.job_progress import job_panel
from niceai.web.reading import asking
from niceai.web.session import current

LIGHTS = {
    "narrow-band": "Narrow-band (NBI or BLI), for which NICE is defined",
    "white": "White light",
    "all": "Every view",
}


def ask_placement(label: str, placed: str | None) -> str | None:
    options = {f"Count as {name}" if name else "Leave out": name for name in settings.PLACEMENTS}
    return options[st.selectbox(label, options, settings.PLACEMENTS.index(placed))]


def show_settings() -> None:
    stored = actions.Target("The study's settings", settings.get, study)
    now = stored.seen
    left, right = st.columns(2, gap="large")

    with left, actions.form(stored) as form:
        changes = {
            "title": st.text_input("The study's name", now.title, max_chars=80),
            "ask_diagnosis": st.checkbox(
                "Ask readers for their own diagnosis and confidence", now.ask_diagnosis
            ),
            "give_imported_box": st.checkbox(
                "Give readers the imported box, instead of a blank image", now.give_imported_box
            ),
            "all_polyps": st.checkbox(
                "The study holds every polyp of each patient, with any villous or high-grade "
                "finding",
                now.all_polyps,
                help="Only then is the agreement of surveillance intervals a benchmark result.",
            ),
            "repeat_share": st.slider(
                "Cases that come back unannounced, in %", 0, 50, round(100 * now.repeat_share)
            )
            / 100,
            "quorum": st.number_input(
                "Readers who must be present for a consensus",
                min_value=2,
                value=now.quorum,
                help="With fewer, a decision is recorded and reported as one adjudicator's.",
            ),
            "counted_light": st.selectbox(
                "The view that is graded and counted, where a lesion has several",
                LIGHTS,
                list(LIGHTS).index(now.counted_light),
                LIGHTS.__getitem__,
            ),
        }
        with st.container(horizontal=True):
            changes["serrated_as"] = ask_placement(
                "Serrated lesions in two-class figures", now.serrated_as
            )
            changes["cancer_as"] = ask_placement("Cancers in two-class figures", now.cancer_as)
        st.caption(
            "Figures for neoplasia, and the clinical benchmarks, always count both as positive."
        )
        changes["daily_backups"] = st.number_input(
            "Daily backups to keep (0 makes none)",
            0,
            settings.MOST_DAILY_BACKUPS,
            now.daily_backups,
        )
        form.submit(
            "Save",
            lambda: settings.change(study, user, **changes),
            done="Saved the settings.",
            type="primary",
        )

    with right, widgets.reporting():
        st.subheader("Backup")
        st.write(
            "A backup holds the database, the original images and the models. People can go on "
            "grading. It is saved inside the workspace, so keep a copy on another disk."
        )
        backups.show_age(study, user)
        if not job_panel(study, user, backup.JOB, what="The backup"):
            actions.button(
                "Back up now",
                actions.new("A backup"),
                lambda: jobs.start(study, user, backup.JOB, backup.save_in_workspace),
            )
        if kept := backup.kept(study, user):
            name = st.selectbox(
                "Saved backups", kept, format_func=lambda n: f"{n} ({kept[n] / 1e6:.1f} MB)"
            )
            actions.button(
                "Delete this backup",
                actions.Target(f"Backup {name}", lambda: name in backup.kept(study, user)),
                lambda: backup.delete(study, user, name),
                confirm="It is deleted for good."
                + (" It is the only one here." if len(kept) == 1 else ""),
                done=f"Deleted {name}.",
                transaction=False,
            )
            backup.may_take(study, user, name)
            st.html(f'<a href="backups/{quote(name)}" download>Download {escape(name)}</a>')
            st.caption("It holds patients' data, and counts as an exposure to every dataset.")


study, user = current()
st.title("Settings and backup")
sections = {
    "The study": show_settings,
    "Questions": lambda: asking.show_questions(study, user),
    "Guidance": lambda: asking.show_guidance(study, user),
}
widgets.tabs(sections, "settings tab")
