"""One case: its image, its details, and what can be done to it."""

from functools import partial
from typing import Any

import streamlit as st

from niceai.box import Box
from niceai.errors import counted
from niceai.nice import Histology
from niceai.study import images
from niceai.study.actor import Actor
from niceai.study.boxing import which_polyp
from niceai.study.casework import details
from niceai.study.casework.details import CaseDetails
from niceai.study.images import CleanCopy
from niceai.study.workspace import Study
from niceai.web import actions, canvas, widgets
from niceai.web.boxing.coordinating import ask_which_polyp
from niceai.web.casework import assigning, bulk, erasure, gallery
from niceai.web.clip_trimmer import show_clip
from niceai.web.outlines import outlined
from niceai.web.text import plain

_LABELS = {
    "case_id": "Case id",
    "patient_id": "Patient id",
    "lesion_id": "Lesion id",
    "histology": "Histology",
    "size_mm": "Size (mm)",
    "location": "Location",
    "morphology": "Morphology",
    "light": "Light",
    "exam_date": "Examination date",
}


def show(study: Study, user: Actor, alias: str) -> None:
    bar = st.container(horizontal=True, vertical_alignment="center", gap="medium")
    if bar.button("All cases", icon=":material/arrow_back:"):
        st.query_params.from_dict({"dataset": st.session_state.get("browsing", "")})
        st.rerun()
    case = actions.Target(f"Case {alias}", details.sheet, study, user, alias)
    sheet = case.seen
    name = sheet.details.get("case_id", alias)
    bar.subheader(f"Case {plain(name)}", width="content")
    bar.caption(plain(f"Dataset {sheet.dataset}" + ("" if name == alias else f" · {alias}")))

    picture, side = st.columns([11, 9], gap="medium")
    labels = ["Details", "Box", "Second polyp", "Exclude", "Move", "Delete", "Erase"]
    if which_polyp.choices(study, user, alias):
        labels.insert(0, "Which polyp?")
    tabs = side.tabs(labels, key=f"tab {alias}", on_change="rerun")
    label, tab = next((label, tab) for label, tab in zip(labels, tabs, strict=True) if tab.open)
    drawing = label in ("Box", "Second polyp")
    copy = images.of_case(study, user, alias)
    # A case whose image is missing can still be excluded or erased.
    box = None
    with picture, widgets.reporting():
        box = _picture(copy, sheet, f"{label} {alias} {sheet.details['box']}" if drawing else None)
        if copy.clip:
            st.caption(f"Frame {copy.frame} of a clip. It is trimmed on Review images.")
            if st.toggle("Play the clip", key=f"play {alias}"):
                show_clip(copy)

    drawn: dict[str, Any] = {"type": "primary", "disabled": box is None}
    with tab, widgets.reporting():
        match label:
            case "Which polyp?":
                ask_which_polyp(study, user, alias, sheet.dataset, sheet.details)
                gallery.offer_the_rest(study, user, sheet.permit)
            case "Details":
                _details(study, user, case)
            case "Box":
                st.write("Drag on the image to replace its box. Readers' boxes stay.")
                save = partial(details.correct, study, user, alias, box=box)
                actions.button("Save the box", case, save, done="The box is saved.", **drawn)
            case "Second polyp":
                st.write(
                    "Drag a box round another polyp. It becomes a lesion of its own, with the same "
                    "patient and dataset."
                )
                add = partial(details.add_polyp, study, user, alias, box or Box(0, 0, 0, 0))
                actions.button("Add the polyp", case, add, done=_open_new, **drawn)
            case "Exclude" if sheet.included:
                bulk.exclude(study, user, case, [alias], "this case")
            case "Exclude":
                st.warning(
                    plain(f"Excluded: {sheet.exclusion}" if sheet.exclusion else "It is excluded.")
                )
                bulk.bring_back(study, user, case, [alias], "this case")
            case "Move":
                assigning.move(study, user, [alias])
            case "Delete":
                bulk.delete(study, user, case, [alias], "this case")
            case "Erase":
                erasure.confirm(study, user, alias=alias)


def _picture(copy: CleanCopy, sheet: CaseDetails, canvas_key: str | None) -> Box | None:
    """Show the image, on a canvas if there is a key, and give the box drawn on it."""
    picture = outlined(copy.jpeg(), copy.width, sheet.details["box"], sheet.neighbours)
    if canvas_key:
        return canvas.draw_box(picture, key=canvas_key, max_width=690)
    st.image(picture, width="stretch")
    return None


def _open_new(alias: str) -> str:
    st.query_params["case"] = alias
    return "This is the new case. Fill in its histology."


def _details(study: Study, user: Actor, case: actions.Target[CaseDetails]) -> None:
    sheet = case.seen
    stored = {
        name: "" if value is None else str(value)
        for name, value in sheet.details.items()
        if name in _LABELS
    }
    typed: dict[str, Any] = {}
    with actions.form(case, "details", border=False) as form:
        names = (name for name in _LABELS if name in stored)
        for name, cell in zip(names, widgets.grid(3), strict=False):
            typed[name] = cell.text_input(_LABELS[name], stored[name])
        if "histology" in stored:
            typed["histology_class"] = st.selectbox(
                "Class, for a histology word that niceAI does not know",
                [each.value for each in Histology],
                None,
                placeholder=f"Now: {sheet.details['histology_class']}",
            )
        changes = {name: value for name, value in typed.items() if value != stored.get(name)}
        form.submit(
            "Save",
            lambda: details.correct(study, user, sheet.alias, **changes),
            done=lambda changed: "Saved." if changed else "Nothing differed.",
            type="primary",
        )
    if sheet.other_views:
        st.caption(
            f"This lesion has {counted(sheet.other_views, 'other view')}. Its patient, histology, "
            "size, location and morphology change for all."
        )
    if not sheet.included:
        st.warning("This case is excluded.")
    if sheet.as_imported:
        st.caption(plain("\n".join(f"{name}: {text}" for name, text in sheet.as_imported.items())))
    gallery.offer_the_rest(study, user, sheet.permit)
