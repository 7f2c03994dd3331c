"""Image files as upright 8-bit sRGB pixels. A file is judged by its content, never by its name."""

import io
from dataclasses import dataclass
from typing import TYPE_CHECKING, Final, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, ImageSequence

from niceai.imaging.clip import Clip
from niceai.imaging.colour import bits_used, eight_bit, upright_srgb
from niceai.imaging.duplicates import fingerprint
from niceai.imaging.errors import DAMAGED, check_pixels, refusing
from niceai.imaging.errors import BadImage as BadImage
from niceai.imaging.errors import SeveralPictures as SeveralPictures

if TYPE_CHECKING:
    from niceai.imaging.dicom import DicomFile

Pixels = NDArray[np.uint8]
"""Shape (height, width, 3)."""

IMAGE_SUFFIXES: Final = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp"),
    *(".dcm", ".dicom"),
)
VIDEO_SUFFIXES: Final = (".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv")
MAX_IMAGE_BYTES: Final = 250_000_000

_FORMATS: Final = ("JPEG", "PNG", "BMP", "TIFF", "WEBP")
_SIGNATURES: Final = (b"\xff\xd8", b"\x89PNG", b"BM", b"II*", b"II+", b"MM\0", b"RIFF")
_VIDEO_SIGNATURES: Final = (b"\x1aE\xdf\xa3", b"\0\0\x01\xba", b"\0\0\x01\xb3", b"0&\xb2u")
_QUICKTIME_ATOMS: Final = (b"ftyp", b"moov", b"mdat", b"wide", b"free")
_PHOTO_BRANDS: Final = (b"heic", b"heix", b"mif1", b"avif")
_BARE_DICOM: Final = (b"DICM", b"\x02\0\0\0", b"\x02\0\x01\0", b"\x08\0", b"\0\x08\0")
"""Without the preamble, a DICOM file starts with a tag of group 2 or 8."""
_PNG_DEPTH_AT: Final = 24
_THUMBNAIL_OR_MASK: Final = 0b101
"""Bits of a TIFF page's NewSubfileType."""
_GLIMPSE: Final = 112


@dataclass(frozen=True)
class Inspection:
    """What an import needs to know of a file that decoded from end to end."""

    width: int
    height: int
    orientation: int
    """The EXIF orientation that was undone: 1 for none. `width` and `height` are upright."""
    glimpse: Image.Image
    """A small upright grey copy."""
    patient_id: str | None = None
    """From a DICOM header."""
    stretch: tuple[float, float] = (1, 1)
    """How much wider and higher a DICOM picture was made, to give it square pixels."""
    clip: Clip | None = None
    """Of a clip, whose `glimpse` is of its poster."""
    frame_prints: str = ""
    """Of a clip, the fingerprints of some other frames."""

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.glimpse) + self.frame_prints


def decode(content: bytes, name: str = "The file") -> Pixels:
    """The upright sRGB pixels of a JPEG, PNG, BMP, TIFF, WebP or DICOM file."""
    return decode_noting_correction(content, name, None)[0]


def decode_noting_correction(
    content: bytes, name: str, size: tuple[int, int] | None
) -> tuple[Pixels, bool]:
    """`decode`, and whether the file's header misstated its colour space or bit depth.

    `size` is a stored image's recorded width and height, which its boxes rest on: such an image
    is neither stretched to another size nor refused for having further pages.
    """
    with refusing(name):
        if is_dicom(content):
            file = _single_dicom(content, name)
            return np.array(file.picture(size=size)), file.corrected
        image = open_image(content, name)
        if size is None and len(pages(image)) > 1:
            raise SeveralPictures(name)
        picture, corrected = read_page(image, content)
        return np.array(picture), corrected


def inspect(content: bytes, name: str = "The file") -> Inspection:
    """Check that a file decodes, more quickly than `decode` and refusing the same files.

    All of a JPEG's compressed data is decoded, but to an eighth of the size.
    """
    with refusing(name):
        if is_dicom(content):
            file = _single_dicom(content, name)
            image = file.picture()
            return Inspection(*image.size, 1, _glimpse(image), file.patient_id, file.stretch)
        image = open_image(content, name)
        if len(pages(image)) > 1:
            raise SeveralPictures(name)
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
        orientation = orientation if orientation in range(1, 9) else 1
        stored = image.size
        if image.format == "JPEG" and image.mode == "RGB" and "icc_profile" not in image.info:
            image.draft("L", (_GLIMPSE, _GLIMPSE))
            ImageOps.exif_transpose(image, in_place=True)
            width, height = stored[::-1] if orientation > 4 else stored
        else:
            image, _ = read_page(image, content)
            width, height = image.size
        return Inspection(width, height, orientation, _glimpse(image))


def encode(pixels: Pixels, kind: Literal["jpeg", "png"] = "jpeg", *, quality: int = 95) -> bytes:
    """Pixels as a file with no metadata. JPEG keeps colour at full resolution: vessels are thin."""
    file = io.BytesIO()
    options = {"quality": quality, "subsampling": 0} if kind == "jpeg" else {"compress_level": 1}
    Image.fromarray(pixels).save(file, kind, **options)
    return file.getvalue()


def is_dicom(content: bytes) -> bool:
    """Whether a file starts as DICOM files do; they often have no extension."""
    return content[128:132] == b"DICM" or content.startswith(_BARE_DICOM)


def is_video(content: bytes) -> bool:
    """Whether a file starts as an MP4, QuickTime, AVI, Matroska, MPEG or Windows Media one does."""
    if content[4:8] in _QUICKTIME_ATOMS:
        return content[8:12] not in _PHOTO_BRANDS
    return (
        content.startswith(_VIDEO_SIGNATURES)
        or content[8:12] == b"AVI "
        or content[:377:188] == b"GGG"
    )


def check_file_size(size: int, name: str) -> None:
    """Refuse an image file that is empty or too large, before it is read."""
    if size == 0:
        raise BadImage(name, "is empty")
    if size > MAX_IMAGE_BYTES:
        raise BadImage(name, f"is over the limit of {MAX_IMAGE_BYTES // 10**6} MB a file")


def open_image(content: bytes, name: str) -> Image.Image:
    """Any file but DICOM, with only its header read."""
    check_file_size(len(content), name)
    if not content.startswith(_SIGNATURES):
        raise BadImage(name, "is not a JPEG, PNG, BMP, TIFF, WebP or DICOM image")
    image = Image.open(io.BytesIO(content), formats=_FORMATS)
    check_pixels(*image.size, name)
    # An interrupted copy leaves zeros where the rest should be, and libjpeg decodes those.
    zero_filled = image.format == "JPEG" and content.endswith(bytes(256))
    if zero_filled and not content.rstrip(b"\0").endswith(b"\xff\xd9"):
        raise BadImage(name, DAMAGED)
    return image


def pages(image: Image.Image) -> list[int]:
    """The numbers of a file's pages or frames, less a TIFF's or a camera's previews."""
    if image.format == "MPO" or not getattr(image, "is_animated", False):
        return [0]
    numbers = [
        number
        for number, page in enumerate(ImageSequence.Iterator(image))
        if not page.getexif().get(ExifTags.Base.NewSubfileType, 0) & _THUMBNAIL_OR_MASK
    ]
    image.seek(0)
    return numbers if 0 in numbers else [0, *numbers]


def read_page(image: Image.Image, content: bytes) -> tuple[Image.Image, bool]:
    """The open file's current page in sRGB, and whether it has fewer bits than it says."""
    exif = image.getexif()
    orientation = exif.get(ExifTags.Base.Orientation, 1)
    if image.format == "TIFF":
        deep = np.max(exif.get(ExifTags.Base.BitsPerSample, 8)) == 16
    else:
        deep = image.format == "PNG" and content[_PNG_DEPTH_AT] == 16
    # Of 16-bit colour Pillow keeps the upper eight bits, which hold little of a 12-bit picture.
    if deep and image.mode in ("RGB", "RGBA"):
        values = _deep_colour(image, content)
        if (bits := bits_used(values)) == 16:
            return upright_srgb(image), False
        whole = Image.fromarray(eight_bit(values, bits))
        whole.info["icc_profile"] = image.info.get("icc_profile")
        whole.getexif()[ExifTags.Base.Orientation] = orientation
        return upright_srgb(whole), True
    return upright_srgb(image), False


def _deep_colour(image: Image.Image, content: bytes) -> NDArray[np.generic]:
    import imagecodecs
    import tifffile

    if image.format == "PNG":
        values = imagecodecs.png_decode(content)
        return values[..., :3] if values.shape[2] > 2 else values[..., [0, 0, 0]]
    with tifffile.TiffFile(io.BytesIO(content)) as file:
        page = file.pages[image.tell()]
        return np.moveaxis(page.asarray(), page.axes.index("S"), -1)[..., :3]


def _single_dicom(content: bytes, name: str) -> "DicomFile":
    from niceai.imaging.dicom import DicomFile  # pydicom, which most studies never need.

    check_file_size(len(content), name)
    file = DicomFile(content, name)
    if file.frames > 1 or file.is_video:
        raise SeveralPictures(name)
    return file


def _glimpse(image: Image.Image) -> Image.Image:
    grey = image if image.mode == "L" else image.convert("L")
    factor = min(grey.size) // _GLIMPSE
    return grey.reduce(factor) if factor > 1 else grey
