"""YOLO label files: a line a box, as class, centre x, centre y, width and height in shares."""

from collections.abc import Sequence

import yaml

from niceai.errors import UserError
from niceai.formats.annotations import BoxedImage, Region, case_file, extent, noting, number
from niceai.formats.records import CaseFile, Problem, StatedBox


def read(text: str, name: str, image: str, classes: Sequence[str]) -> CaseFile:
    """A case for each line, or one without a box where there is none.

    A line may end with a confidence, or hold an outline in place of the box.
    """
    problems: list[Problem] = []
    regions = [] if text.strip() else [Region(name, image)]
    for position, line in enumerate(text.splitlines(), 1):
        where = f"{name}, line {position}"
        if line.strip():
            with noting(problems, where):
                kind, *values = line.split()
                regions.append(Region(where, image, _box(values), _label(kind, classes)))
    return case_file(name, regions, problems)


def class_names(text: str, name: str) -> list[str]:
    """From a data.yaml, or from a classes.txt or obj.names with one name a line."""
    if not name.lower().endswith((".yaml", ".yml")):
        return [line.strip() for line in text.rstrip().splitlines()]
    try:
        # Everything stays text, so a class called "no" is not false.
        names = yaml.load(text, yaml.BaseLoader)["names"]
        if isinstance(names, dict):
            names = [names[str(index)] for index in range(len(names))]
    except (yaml.YAMLError, KeyError, TypeError, RecursionError):
        names = None
    if not isinstance(names, list) or not all(isinstance(each, str) for each in names):
        raise UserError(f'{name} needs "names": a list of the classes, or them numbered from 0.')
    return names


def write(image: BoxedImage, classes: Sequence[str]) -> bytes:
    lines = []
    for polyp in image.polyps:
        x, y, width, height = polyp.box
        across, down = image.width, image.height
        shares = ((x + width / 2) / across, (y + height / 2) / down, width / across, height / down)
        lines.append(f"{classes.index(polyp.label)} {' '.join(f'{s:.8f}' for s in shares)}\n")
    return "".join(lines).encode()


def write_settings(classes: Sequence[str]) -> bytes:
    """The data.yaml that goes beside the folders `images` and `labels`."""
    settings = {"train": "images", "val": "images", "names": dict(enumerate(classes))}
    return str(yaml.safe_dump(settings, sort_keys=False)).encode()


def _label(kind: str, classes: Sequence[str]) -> str:
    index = number(kind, "the class")
    if index < 0 or not index.is_integer():
        raise ValueError(f"the class {kind} is not a whole number from 0")
    if classes and index >= len(classes):
        raise ValueError(f"the class is {kind}, and only 0 to {len(classes) - 1} have a name")
    return classes[int(index)] if classes else str(int(index))


def _box(words: Sequence[str]) -> StatedBox:
    values = [number(word.replace(",", "."), "the value") for word in words]
    if len(values) < 4:
        raise ValueError("it is not a class followed by centre x, centre y, width and height")
    if max(values) > 2:
        raise ValueError("its numbers look like pixels, and YOLO has shares from 0 to 1")
    if len(values) > 5:
        return StatedBox(*extent(values[: len(values) // 2 * 2]), relative=True)
    x, y, width, height = values[:4]
    return StatedBox(x - width / 2, y - height / 2, width, height, relative=True)
