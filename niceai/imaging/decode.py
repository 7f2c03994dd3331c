"""Image files as upright 8-bit sRGB pixels. A file is judged by its content, never by its name."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Final, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms, ImageOps

from niceai.errors import UserError

Pixels = NDArray[np.uint8]
"""Shape (height, width, 3)."""

IMAGE_SUFFIXES: Final = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp"),
    *(".dcm", ".dicom"),
)
VIDEO_SUFFIXES: Final = (".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv")
MAX_PIXELS: Final = 64_000_000
MAX_IMAGE_BYTES: Final = 250_000_000

_FORMATS: Final = ("JPEG", "PNG", "BMP", "TIFF", "WEBP")
_SIGNATURES: Final = (b"\xff\xd8", b"\x89PNG", b"BM", b"II*", b"II+", b"MM\0", b"RIFF")
_GLIMPSE: Final = 112


class BadImage(UserError):
    """A file that is not a whole image. `reason` completes a sentence that starts with its name."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(f"{name} {reason}.")
        self.reason = reason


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


def decode(content: bytes, name: str = "The file") -> Pixels:
    """The upright sRGB pixels of a JPEG, PNG, BMP, TIFF, WebP or DICOM file."""
    with _refusing(name):
        if is_dicom(content):
            return _dicom(content, name)[0]
        return np.array(_upright_srgb(_open(content, name)))


def inspect(content: bytes, name: str = "The file") -> Inspection:
    """Check that a file decodes, more quickly than `decode` and refusing the same files.

    All of a JPEG's compressed data is decoded, but to an eighth of the size.
    """
    with _refusing(name):
        if is_dicom(content):
            pixels, patient_id = _dicom(content, name)
            image = Image.fromarray(pixels)
            return Inspection(*image.size, 1, _glimpse(image), patient_id)
        image = _open(content, name)
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
        orientation = orientation if orientation in range(1, 9) else 1
        stored = image.size
        if image.format == "JPEG" and image.mode == "RGB" and "icc_profile" not in image.info:
            image.draft("L", (_GLIMPSE, _GLIMPSE))
            ImageOps.exif_transpose(image, in_place=True)
            width, height = stored[::-1] if orientation > 4 else stored
        else:
            image = _upright_srgb(image)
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
    return content[128:132] == b"DICM"


def check_file_size(size: int, name: str) -> None:
    """Refuse an image file that is empty or too large, before it is read."""
    if size == 0:
        raise BadImage(name, "is empty")
    if size > MAX_IMAGE_BYTES:
        raise BadImage(name, f"is over the limit of {MAX_IMAGE_BYTES // 10**6} MB an image")


def check_pixels(width: int, height: int, name: str) -> None:
    """Refuse a picture that is too large, before it is decoded."""
    if width * height > MAX_PIXELS:
        raise _too_many_pixels(name)


def _too_many_pixels(name: str) -> BadImage:
    return BadImage(name, f"is over the limit of {MAX_PIXELS // 10**6} megapixels")


@contextmanager
def _refusing(name: str) -> Iterator[None]:
    try:
        yield
    except (UserError, MemoryError):
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise _too_many_pixels(name) from error
    except Exception as error:  # Decoders raise a dozen kinds of error for a broken file.
        raise BadImage(name, "is cut short or damaged") from error


def _open(content: bytes, name: str) -> Image.Image:
    check_file_size(len(content), name)
    if not content.startswith(_SIGNATURES):
        raise BadImage(name, "is not a JPEG, PNG, BMP, TIFF, WebP or DICOM image")
    image = Image.open(io.BytesIO(content), formats=_FORMATS)
    check_pixels(*image.size, name)
    # An interrupted copy leaves zeros where the rest should be, and libjpeg decodes those.
    zero_filled = image.format == "JPEG" and content.endswith(bytes(256))
    if zero_filled and not content.rstrip(b"\0").endswith(b"\xff\xd9"):
        raise BadImage(name, "is cut short or damaged")
    return image


def _upright_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):
        return Image.fromarray(_eight_bit(np.asarray(image))).convert("RGB")
    if image.has_transparency_data:
        black = Image.new("RGBA", image.size, "black")
        image = Image.alpha_composite(black, image.convert("RGBA"))
    if image.mode not in ("RGB", "CMYK", "L"):
        image = image.convert("RGB")
    if profile:
        image = _through_profile(image, profile)
    return image if image.mode == "RGB" else image.convert("RGB")


def _through_profile(image: Image.Image, profile: bytes) -> Image.Image:
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if "sRGB" in ImageCms.getProfileDescription(source):
            return image
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.profileToProfile(image, source, srgb, outputMode="RGB") or image
    except (OSError, ImageCms.PyCMSError):
        # Browsers, too, show the plain values when a profile is broken or is for another mode.
        return image


def _eight_bit(values: NDArray[np.generic], bits: int | None = None) -> Pixels:
    """Scale by the bit depth, never by the picture's own range, which would change its colour."""
    wide = np.nan_to_num(values.astype(np.float32))
    if bits is None:
        # Cameras put 10 or 12 bits in a 16-bit file without saying so; floats run from 0 to 1.
        depths = (1, 8, 10, 12) if values.dtype.kind == "f" else (8, 10, 12)
        bits = next((depth for depth in depths if wide.max() <= 2**depth - 1), 16)
    scaled: Pixels = np.rint(wide * (255 / (2**bits - 1))).clip(0, 255).astype(np.uint8)
    return scaled


def _dicom(content: bytes, name: str) -> tuple[Pixels, str | None]:
    import pydicom
    from pydicom.pixels.decoders.base import get_decoder
    from pydicom.pixels.processing import apply_color_lut

    check_file_size(len(content), name)
    with warnings.catch_warnings(action="ignore"):
        dataset = pydicom.dcmread(io.BytesIO(content))
        if "PixelData" not in dataset:
            raise BadImage(name, "is a DICOM file that holds no picture, or is cut short")
        check_pixels(dataset.Columns, dataset.Rows, name)
        if (frames := int(dataset.get("NumberOfFrames") or 1)) > 1:
            raise BadImage(name, f"is a clip of {frames} frames: export one frame, or an MP4")
        syntax = dataset.file_meta.TransferSyntaxUID
        if not get_decoder(syntax).is_available:
            raise BadImage(name, f"uses {syntax.name}: export it uncompressed or as baseline JPEG")
        values, bits = dataset.pixel_array, int(dataset.BitsStored)
        if dataset.PhotometricInterpretation == "PALETTE COLOR":
            values = apply_color_lut(values, dataset)
            bits = values.dtype.itemsize * 8
    pixels = _eight_bit(values, bits)
    if dataset.PhotometricInterpretation == "MONOCHROME1":
        pixels = 255 - pixels
    image = Image.fromarray(pixels)
    image.info["icc_profile"] = dataset.get("ICCProfile")
    return np.array(_upright_srgb(image)), str(dataset.get("PatientID") or "").strip() or None


def _glimpse(image: Image.Image) -> Image.Image:
    grey = image if image.mode == "L" else image.convert("L")
    factor = min(grey.size) // _GLIMPSE
    return grey.reduce(factor) if factor > 1 else grey
