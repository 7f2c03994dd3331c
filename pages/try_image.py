"""Upload an image, take the finder's box or draw one, and get the AI's call with its reasons."""

import streamlit as st
from PIL import Image

from niceai.box import Box
from niceai.extras import require_ai
from niceai.imaging.clip import LONGEST_SECONDS
from niceai.imaging.decode import MAX_IMAGE_BYTES
from niceai.model.answer import Unmeasurable
from niceai.report.explanation import sheet
from niceai.study.explaining import uploaded_clips, uploads
from niceai.study.explaining.case import Explained
from niceai.study.explaining.uploaded_clips import UploadedClip
from niceai.study.finding import finders
from niceai.web import actions
from niceai.web.canvas import draw_box
from niceai.web.explaining import trying_clips
from niceai.web.explaining.answer import show_answer, show_title
from niceai.web.explaining.details import show_details
from niceai.web.session import current

LOOKING = "Looking. The first image takes longer, while the model loads."


def kept(_: None) -> str:
    del st.session_state["tried"]
    return f"Kept as a case of dataset {uploads.DATASET}."


def choose(box: Box | None) -> None:
    """Explain this box of the same image next, or else ask for one."""
    st.session_state.update({"tried": (file, None), "tried box to explain": box})


def follow(upload: UploadedClip) -> Explained:
    """From the finder's polyp the first time, if it sees one, and after that from a drawn box."""
    start = None
    if st.session_state["tried box to explain"] is None:
        start = trying_clips.ask_for_box(upload, left, right)
        if start is None:
            st.stop()
    with left, st.spinner("Following the polyp through the clip"):
        try:
            followed = uploaded_clips.explained(study, user, upload, start)
        except Unmeasurable as reason:
            st.warning(f"No answer. {reason} Draw another box.")
            st.button("Draw another box", on_click=choose, args=[None])
            st.stop()
    st.session_state["tried start"] = start
    return followed


study, user = current()
show_title("Try an image")
require_ai()
model = uploads.model_for(study, user)
# The upload, its box and its explanation live in this browser session's memory, and nowhere else.
file, shown = st.session_state.get("tried", (None, None))

if shown is None or shown.model != model:
    left, right = st.columns([1, 2], gap="large")
    finds = finders.current(study, user, model) is not None
    then = "and the AI finds the polyp" if finds else "then drag a box round the polyp"
    left.write(f"Upload a frame or a clip, {then}. Nothing is stored unless you ask.")
    kinds = f"An image, or a clip of up to {LONGEST_SECONDS} seconds"
    file = left.file_uploader(kinds, max_upload_size=MAX_IMAGE_BYTES // 10**6) or file
    if file is None:
        st.stop()
    if clip := uploads.clip_in(file.getvalue(), file.name):
        if st.session_state.get("tried copy", (None,))[0] != file.file_id:
            with left, st.spinner("Checking the clip for lettering"):
                opened = UploadedClip.open(file.getvalue(), file.name, clip)
            st.session_state["tried copy"] = (file.file_id, opened, None)
            st.session_state["tried box to explain"] = "the finder's" if finds else None
        st.session_state["tried"] = (file, follow(st.session_state["tried copy"][1]))
        st.rerun()
    if st.session_state.get("tried copy", (None,))[0] != file.file_id:
        cleaned = uploads.clean_copy(file.getvalue(), file.name)
        with left, st.spinner(LOOKING):
            found = uploads.proposed(study, user, cleaned)
        first = found[0] if found else None
        st.session_state["tried copy"] = (file.file_id, cleaned, found)
        st.session_state["tried box to explain"] = first
    _, pixels, found = st.session_state["tried copy"]
    if (box := st.session_state.get("tried box to explain")) is None:
        if found == []:
            left.info("The finder sees no polyp here. If there is one, drag a box round it.")
        elif found:
            left.write("Drag a box round the polyp.")
        with right:
            box = draw_box(Image.fromarray(pixels), key="tried box", max_width=800, max_height=570)
        if left.button("The whole image is the polyp"):
            box = Box(0, 0, pixels.shape[1], pixels.shape[0])
    if box is None:
        st.stop()
    with left, st.spinner(LOOKING):
        try:
            shown = uploads.explained(study, user, pixels, box, file.getvalue())
        except Unmeasurable as reason:
            st.warning(f"No answer. {reason} Draw another box.")
            if st.session_state.get("tried box to explain"):
                st.button("Draw another box", on_click=choose, args=[None])
            st.stop()
    st.session_state["tried"] = (file, shown)
    st.rerun()

drawn, found = shown.explanation.prediction.box, st.session_state["tried copy"][2] or []
moving = st.session_state["tried copy"][1] if shown.explanation.prediction.track else None
# Of a clip, only a box that was drawn is kept. The one that is explained is the AI's own.
own, frame = (st.session_state["tried start"] or (None, None)) if moving else (drawn, None)
known = uploads.is_in_study(study, user, file.getvalue())
with st.container(horizontal=True, vertical_alignment="center"):
    status = uploads.ALREADY if known else "It has not been stored."
    if drawn in found:
        which = f", {found.index(drawn) + 1} of {len(found)}" if found[1:] else ""
        status = f"The box is the finder's{which}. {status}"
    st.markdown(f"**Your {'clip' if moving else 'image'}.** {status}", width="stretch")
    if drawn in found and found[1:]:
        st.button(
            "Next polyp", on_click=choose, args=[found[(found.index(drawn) + 1) % len(found)]]
        )
    st.button("Draw another box", on_click=choose, args=[None])
    st.button("Try another image", on_click=lambda: st.session_state.pop("tried"), type="primary")
    st.download_button(
        "Sheet",
        lambda: sheet.of_upload(study, shown),
        "niceai-upload.html",
        "text/html",
        icon=":material/download:",
        on_click="ignore",
    )
    if user.is_coordinator and not known:
        actions.button(
            f"Keep it in dataset {uploads.DATASET}",
            actions.new(f"Upload {file.file_id} with box {drawn}"),
            lambda: uploads.keep(
                study,
                user,
                file.getvalue(),
                file.name,
                own,
                found=drawn in (found or ()),
                frame=frame,
            ),
            done=kept,
            transaction=False,
        )

show_answer(shown, clip=moving and trying_clips.source(moving))
show_details(study, user, shown)
