"""Pascal VOC XML, one file an image. Pixels count from 1, and a box includes both its corners."""

from xml.etree.ElementTree import Element, ParseError, SubElement, indent, tostring

from defusedxml import ElementTree

from niceai.formats.annotations import BoxedImage, Region, case_file, image_size, noting, number
from niceai.formats.records import CaseFile, Problem, StatedBox

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_DRAWING_STATE = ("rotation", "track_id", "keyframe")


def read(content: bytes, name: str) -> CaseFile:
    """A case for each object, or one without a box where there is none."""
    try:
        root = ElementTree.fromstring(content)
    except (ParseError, ValueError, LookupError) as error:
        return CaseFile((), (Problem(name, f"it is not plain XML ({error})"),))
    if root.tag != "annotation":
        return CaseFile((), (Problem(name, "it is not Pascal VOC, which starts <annotation>"),))
    image = root.findtext("filename", "").strip() or root.findtext("path", "").strip()
    if not image:
        return CaseFile((), (Problem(name, "it has no filename"),))

    problems: list[Problem] = []
    objects = root.findall("object")
    regions = [] if objects else [Region(name, image)]
    for position, found in enumerate(objects, 1):
        where = f"{name}, object {position}"
        with noting(problems, where):
            left, top, right, bottom = (
                number(found.findtext(f"bndbox/{corner}", ""), corner) for corner in _CORNERS
            )
            size = image_size(root.findtext("size/width"), root.findtext("size/height"))
            box = StatedBox(left - 1, top - 1, right - left + 1, bottom - top + 1, image_size=size)
            details = {
                key: attribute.findtext("value")
                for attribute in found.iterfind("attributes/attribute")
                if (key := attribute.findtext("name")) and key not in _DRAWING_STATE
            }
            regions.append(Region(where, image, box, found.findtext("name", "").strip(), details))
    return case_file(name, regions, problems)


def write(image: BoxedImage) -> bytes:
    root = Element("annotation")
    _fill(root, filename=image.name)
    _fill(SubElement(root, "size"), width=image.width, height=image.height, depth=3)
    for polyp in image.polyps:
        found, box = SubElement(root, "object"), polyp.box
        _fill(found, name=polyp.label, pose="Unspecified", truncated=0, difficult=0)
        corners = (box.x + 1, box.y + 1, box.right, box.bottom)
        _fill(SubElement(found, "bndbox"), **dict(zip(_CORNERS, corners, strict=True)))
        attributes = SubElement(found, "attributes")
        for name, value in polyp.details.items():
            _fill(SubElement(attributes, "attribute"), name=name, value=value)
    indent(root)
    return bytes(tostring(root, encoding="utf-8"))


def _fill(parent: Element, **children: object) -> None:
    for tag, value in children.items():
        # XML cannot hold control characters, even escaped.
        SubElement(parent, tag).text = "".join(c if c >= " " else " " for c in str(value))
