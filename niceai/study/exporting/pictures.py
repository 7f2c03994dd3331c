"""The exports that are a folder: clean images, with a case table or with boxes."""

from collections.abc import Callable, Mapping
from functools import partial

import pandas as pd

from niceai.box import BOX_COLUMNS, Box
from niceai.errors import NothingYet, UserError, some
from niceai.formats import coco, voc, yolo
from niceai.formats.annotations import UNCLASSED, BoxedImage, BoxedPolyp, labels_of
from niceai.formats.spreadsheet import to_csv
from niceai.nice import Histology
from niceai.study import settings
from niceai.study.blinding import Material
from niceai.study.cases import MODEL_BOX
from niceai.study.exporting import tables
from niceai.study.exporting.kind import ExportKind, Files
from niceai.study.exporting.selection import ExportedCases, image_stems
from niceai.study.unchecked import clean_copies

COCO_FILE = "annotations.json"
_YOLO_PARTS = {"A": "train", "B": "val"}


def image_files(chosen: ExportedCases) -> Files:
    """The included cases' images, and a cases.csv that imports them."""
    if waiting := _unapproved(chosen):
        raise NothingYet(f"Images go out only once approved. {waiting}")
    paths = tables.image_paths(chosen)
    kept = chosen.cases["included"]
    # A case is often excluded for what its image shows, or for want of consent.
    _note_excluded(chosen)
    table = tables.case_table(chosen, paths)[kept]
    return {"cases.csv": partial(to_csv, table)} | _copies(chosen, paths[kept])


def coco_files(chosen: ExportedCases) -> Files:
    boxed, pngs = _boxed(chosen)
    study = settings.get(chosen.study)
    description = "Synthetic polyps, drawn by niceAI" if study.synthetic else study.title
    return {COCO_FILE: partial(coco.write, list(boxed.values()), description)} | pngs


def voc_files(chosen: ExportedCases) -> Files:
    boxed, pngs = _boxed(chosen, "JPEGImages")
    return {f"Annotations/{s}.xml": partial(voc.write, each) for s, each in boxed.items()} | pngs


def yolo_files(chosen: ExportedCases) -> Files:
    boxed, pngs = _boxed(chosen)
    classes = labels_of(list(boxed.values()))
    parts: dict[str, list[str]] = {}
    for each in boxed.values():
        dataset = each.polyps[-1].details["dataset"]
        parts.setdefault(_YOLO_PARTS.get(dataset, "test"), []).append(each.name)
    if not {"train", "val"} <= parts.keys():
        chosen.notes.append("YOLO trains on dataset A and validates on B, and this lacks one.")
    written = yolo.settings_files(classes, parts)
    files: Files = {name: partial(bytes, content) for name, content in written.items()}
    files["classes.txt"] = "".join(f"{name}\n" for name in classes).encode
    for stem, each in boxed.items():
        files[f"labels/{stem}.txt"] = partial(yolo.write, each, classes)
    # A label has no room for details, and a box that nobody reviewed must not pass for a drawn one.
    origins = [
        (f"labels/{stem}.txt", line, polyp.details["case_id"], polyp.details.get("box_origin"))
        for stem, each in boxed.items()
        for line, polyp in enumerate(each.polyps, 1)
    ]
    table = pd.DataFrame(origins, columns=["labels", "line", "case_id", "box_origin"])
    files["box_origins.csv"] = partial(to_csv, table.sort_values(["labels", "line"]))
    return files | pngs


def _boxed(chosen: ExportedCases, folder: str = "images") -> tuple[dict[str, BoxedImage], Files]:
    """The boxed images by stem, and their files where every dataset is approved."""
    included = chosen.cases[chosen.cases["included"]]
    edges = list(BOX_COLUMNS) if chosen.request.imported_boxes else MODEL_BOX
    boxes = included[edges].dropna().set_axis(list(BOX_COLUMNS), axis=1)
    rows = included.drop(columns=list(BOX_COLUMNS)).join(boxes.astype(int), how="inner")
    if rows.empty:
        raise NothingYet("None of these cases has a box yet.")
    _note_excluded(chosen)
    if len(boxless := included["case_id"].drop(rows.index)):
        chosen.notes.append(f"Left out, as they have no box: {some(boxless)}.")

    frames = rows["frame" if chosen.request.imported_boxes else "model_frame"].dropna().astype(int)
    stems = image_stems(chosen).loc[rows.index]
    if len(frames):
        stems[frames.index] += "-frame-" + frames.astype(str)
        chosen.notes.append(f"Clips, of which this has the boxed frame alone: {len(frames)}.")
    details = rows[
        ["case_id", "dataset", "histology", "histology_class", "patient_id", "lesion_id"]
    ].assign(box_origin=rows["box_origin" if chosen.request.imported_boxes else "model_box_origin"])
    polyps: dict[str, list[BoxedPolyp]] = {}
    boxed = {}
    sizes = rows[["image_width", "image_height", *BOX_COLUMNS]].to_numpy().tolist()
    for stem, (width, height, *box), known in zip(
        stems, sizes, details.to_dict("records"), strict=True
    ):
        label = known["histology_class"].replace(Histology.UNKNOWN, UNCLASSED)
        stated = {name: value for name, value in known.items() if isinstance(value, str)}
        polyps.setdefault(stem, []).append(BoxedPolyp(Box(*box), label, stated))
        boxed[stem] = BoxedImage(f"{stem}.png", width, height, polyps[stem])
    if waiting := _unapproved(chosen):
        chosen.notes.append(f"This has the boxes without the images. {waiting}")
        return boxed, {}
    return boxed, _copies(chosen, f"{folder}/" + stems + ".png", frames.to_dict())


def _copies(
    chosen: ExportedCases, paths: pd.Series, frames: Mapping[int, int] | None = None
) -> Files:
    """A PNG of each still, and of each clip with one of the `frames`; an MP4 of any other clip."""
    image_ids = chosen.cases.loc[paths.index, "image_id"]
    copies = clean_copies.copies(chosen.study, image_ids)
    # Once a download has begun, it is too late to say what is wrong.
    if missing := [pk for pk, each in image_ids.items() if not copies[each].original.is_file()]:
        raise UserError(
            f"The images of these cases are missing from the workspace: "
            f"{some(chosen.cases.loc[missing, 'case_id'])}. Import them again, or exclude "
            "the cases."
        )

    def content(case_pk: int) -> bytes:
        copy, frame = copies[image_ids[case_pk]], (frames or {}).get(case_pk)
        return copy.mp4().read_bytes() if copy.clip and frame is None else copy.at(frame).png()

    # In the order of their names: the order of import can follow the diagnosis.
    return {path: partial(content, case_pk) for case_pk, path in paths.sort_values().items()}


def _unapproved(chosen: ExportedCases) -> str | None:
    if unchecked := [permit.name for permit in chosen.permits if permit.unchecked]:
        return (
            f"The images of {some(unchecked)} have yet to be checked for lettering. The server "
            "does that by itself, and `niceai dataset approve` finishes it."
        )
    if waiting := [permit.name for permit in chosen.permits if not permit.approved]:
        return (
            f"A coordinator has yet to approve the images of {some(waiting)}, on the Review images "
            "page or with `niceai dataset approve`."
        )
    return None


def _note_excluded(chosen: ExportedCases) -> None:
    if excluded := int((~chosen.cases["included"]).sum()):
        chosen.notes.append(f"Excluded cases, which are left out: {excluded}.")


def _of_boxes(
    name: str, description: str, make: Callable[[ExportedCases], Files], *suffixes: str
) -> ExportKind:
    needs = (Material.IMAGES, Material.HISTOLOGY, Material.READS)
    options = ("aliases", "imported_boxes")
    return ExportKind(f"Boxes: {name}", description, make, needs, (".zip", *suffixes), options)


KINDS = {
    "images": ExportKind(
        "Clean images",
        "PNG files and MP4 clips, with a table of their cases.",
        image_files,
        (Material.IMAGES, Material.HISTOLOGY),
        (".zip",),
    ),
    "coco": _of_boxes("COCO", "One JSON file, with the images in the zip.", coco_files, ".json"),
    "voc": _of_boxes("Pascal VOC", "One XML file an image, with the images.", voc_files),
    "yolo": _of_boxes(
        "YOLO", "One label file an image, with the images and a data.yaml.", yolo_files
    ),
}
