"""Look over the clean copies, black out what still identifies a patient, and approve them."""

from typing import Any

import streamlit as st

from niceai.errors import UserError, counted
from niceai.study import access, datasets, duplicates, image_review, images, jobs, lettering
from niceai.study.actor import require_coordinator
from niceai.study.blinding import Material, Phase
from niceai.study.image_review import Finding, Gallery, ReviewedImage
from niceai.study.next_steps import Step
from niceai.web import actions
from niceai.web.image_editor import open_image, show_editor
from niceai.web.importing import lookalike_table
from niceai.web.job_progress import job_panel
from niceai.web.navigation import page
from niceai.web.next_steps import show_most_pressing, show_next
from niceai.web.session import current
from niceai.web.widgets import choose_dataset, grid, menu, table, tabs

COLUMNS = 6
A_PAGE = 3 * COLUMNS
MOST_SIZES = 20
BADGES = {
    Finding.MISSING: ":red-badge[Missing]",
    Finding.OVER_POLYP: ":orange-badge[Over a polyp]",
    Finding.IN_THE_MIDDLE: ":orange-badge[In the middle]",
    Finding.SUSPECT: ":orange-badge[Lettering?]",
    Finding.BY_LAYOUT: ":orange-badge[Layout only]",
    Finding.UNCHECKED: ":gray-badge[Not checked]",
    Finding.PAINTED: ":blue-badge[Painted out]",
    Finding.NOTHING: "",
}

study, user = current()
require_coordinator(user, "review the images")


def standing(dataset: str) -> tuple[Gallery, bool]:
    return image_review.gallery(study, user, dataset), access.permits(study, user)[dataset].approved


def offer_approval(target: actions.Target[Any]) -> None:
    if approved:
        actions.button(
            "Withdraw approval",
            target,
            lambda: datasets.approve(study, user, permit.name, False),
            done="Approval withdrawn.",
            wary=True,
        )
        if permit.phase is Phase.SETUP:
            show_most_pressing(study, user)
        else:
            st.caption("Approved: guests and exports can have these images.")
        return
    question = f"You have yet to look at {counted(doubts, 'doubtful image')}." if doubts else ""
    actions.button(
        "Approve these images",
        target,
        lambda: datasets.approve(study, user, permit.name),
        done="Approved.",
        confirm=question,
        type="primary",
        disabled=bool(gallery.awaited),
    )
    st.caption("Approve once no image shows a name or a date. Guests and exports wait for it.")


def follow_check() -> None:
    """It starts by itself, unless somebody stopped it or it failed."""
    last = jobs.status(study, user, lettering.JOB)
    if last is None or last.state in (jobs.JobState.DONE, jobs.JobState.INTERRUPTED):
        lettering.start(study, user)
    if not job_panel(study, user, lettering.JOB, what="The check for lettering"):
        check = actions.new("The check for lettering")
        actions.button("Check now", check, lambda: lettering.start(study, user), transaction=False)


def show_summary() -> None:
    painted = sum(bool(image.cleaning.lettering) for image in gallery.images)
    if missing := len(gallery.having(Finding.MISSING)):
        st.error(
            f"Missing from the workspace: {counted(missing, 'image')}. "
            "Import them again, or exclude their cases."
        )
    if unchecked := len(gallery.having(Finding.UNCHECKED)):
        found = f"Yet to be checked for lettering: {unchecked:,} of {len(gallery.images):,} images."
    else:
        found = (
            f"Lettering was painted out on {painted:,} of {counted(len(gallery.images), 'image')}."
        )
    first = f" **The doubtful come first: {counted(doubts, 'image')} to open.**" if doubts else ""
    st.markdown(found + first)


def show_gallery() -> None:
    sizes: dict[Any, str] = {
        (): "Every size",
        **{
            size: "{} × {} ({:,})".format(*size, n)
            for size, n in gallery.sizes.most_common(MOST_SIZES)
        },
    }
    with st.container(horizontal=True, vertical_alignment="center"):
        size = menu("Size", sizes, f"size {permit.name}", width=200, label_visibility="collapsed")
        listed = (gallery.of_size(size) if size else gallery).images
        pages = max(1, -(-len(listed) // A_PAGE))
        key = f"page {permit.name} {size}"
        number = min(pages, st.session_state.get(key, 1))
        for label, to, shortcut in (("Back", number - 1, "Left"), ("Next", number + 1, "Right")):
            st.button(
                label,
                disabled=not 1 <= to <= pages,
                shortcut=shortcut,
                on_click=st.session_state.update,
                args=({key: to},),
            )
        st.markdown(f"Page {number} of {pages:,}")
    shown = listed[(number - 1) * A_PAGE : number * A_PAGE]
    copies = images.of_cases(study, user, [image.alias for image in shown])
    for image, cell in zip(shown, grid(COLUMNS), strict=False):
        with cell.container(gap=None):
            show_picture(copies[image.alias])
            show_label(image, copies[image.alias])


def show_picture(copy: images.CleanCopy) -> None:
    try:
        st.image(copy.thumbnail(), width="stretch")
    except UserError:
        st.error("Missing or damaged")


def show_label(image: ReviewedImage, copy: images.CleanCopy) -> None:
    name = image.alias if image.cleaning.cut else f"{image.alias} · not cut"
    if copy.clip:
        name += f" :violet-badge[Clip, {copy.clip.seconds:.0f} s]"
    st.button(
        f"{name} {BADGES[image.finding]}",
        key=f"open {image.alias}",
        type="tertiary",
        icon=":material/edit:",
        on_click=open_image,
        args=(permit.name, image.alias),
    )


def show_lookalikes() -> None:
    pairs = duplicates.in_dataset(study, user, permit.name)
    if not pairs:
        st.success("No image here is identical or near-identical to another in the study.")
        return
    listing, pictures = st.columns([11, 9])
    with listing:
        chosen = table(
            lookalike_table(pairs), "look-alikes", on_select="rerun", selection_mode="single-row"
        )
        st.caption("Tick a row to see its pair. Open a case to exclude or move it.")
    pair = pairs[min(next(iter(chosen.selection.rows), 0), len(pairs) - 1)]
    for column, alias in zip(pictures.columns(2), (pair.first, pair.second), strict=True):
        with column:
            show_picture(images.of_case(study, user, alias))
        column.page_link(
            page("cases"), label=alias, icon=":material/edit:", query_params={"case": alias}
        )


# Rounded corners would hide just where dates are burnt in.
st.html('<style>[data-testid="stImage"] img { border-radius: 0 }</style>')
permits = datasets.listed(study, user)
if not permits:
    st.title("Review images")
    st.info("There are no images yet.")
    show_next(Step.IMPORT)
    st.stop()

heading = st.container(horizontal=True, vertical_alignment="bottom", gap="medium")
with heading:
    st.title("Review images", width="content")
    waiting = [each.name for each in permits if not each.approved]
    permit = choose_dataset(study, user, Material.IMAGES, prefer=waiting, among=permits)
dataset = actions.Target(f"Dataset {permit.name}", standing, permit.name)
gallery, approved = dataset.seen
doubts = sum(image.finding.is_doubt for image in gallery.images)

with st.container():
    if gallery.having(Finding.UNCHECKED):
        follow_check()
if not gallery.images:
    st.info("This dataset has no images yet. Import some, or move cases here on the Cases page.")
elif opened := gallery.find(st.query_params.get("image")):
    show_editor(gallery, opened)
else:
    st.query_params.pop("image", None)
    # Only here, so that nobody approves with a drawing that has not been saved.
    with heading:
        offer_approval(dataset)
    show_summary()
    tabs({"Gallery": show_gallery, "Look-alikes": show_lookalikes}, "images tab")
