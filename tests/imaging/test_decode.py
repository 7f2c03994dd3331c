import io
import struct
import zlib

import numpy as np
import pydicom
import pytest
import tifffile
from PIL import Image, ImageCms
from pydicom import uid
from pydicom.encaps import encapsulate

from niceai.imaging.decode import BadImage, decode, encode, inspect
from tests.pictures import pixels, saved

RGB = pixels()
GREY = RGB[..., 0].copy()
AS_RGB = np.dstack([GREY] * 3)
PALETTE = Image.fromarray(RGB).quantize(256)
INVERTING = {
    f"{colour}PaletteColorLookupTable{part}": value
    for colour in ("Red", "Green", "Blue")
    for part, value in (
        ("Descriptor", [256, 0, 16]),
        ("Data", (np.arange(255, -1, -1) * 257).astype("<u2").tobytes()),
    )
}
STORED_FOR = {
    1: lambda upright: upright,
    2: np.fliplr,
    3: lambda upright: np.rot90(upright, 2),
    4: np.flipud,
    5: lambda upright: upright.swapaxes(0, 1),
    6: np.rot90,
    7: lambda upright: np.rot90(upright, 2).swapaxes(0, 1),
    8: lambda upright: np.rot90(upright, -1),
}


def tiff(values):
    file = io.BytesIO()
    tifffile.imwrite(file, values)
    return file.getvalue()


def dicom(values, photometric="RGB", bits=8, *, syntax=None, **tags):
    dataset = pydicom.Dataset()
    dataset.SOPClassUID = uid.VLEndoscopicImageStorage
    dataset.set_pixel_data(values, photometric, bits)
    if syntax == uid.RLELossless:
        dataset.compress(syntax)
    elif syntax:
        baseline = syntax == uid.JPEGBaseline8Bit
        frame = (
            saved(values, "JPEG", quality=98)
            if baseline
            else saved(values, "JPEG2000", no_jp2=True)
        )
        dataset.PixelData = encapsulate([frame])
        dataset["PixelData"].is_undefined_length = True
        dataset.PhotometricInterpretation = "YBR_FULL_422" if baseline else "RGB"
        dataset.file_meta.TransferSyntaxUID = syntax
    for name, value in tags.items():
        setattr(dataset, name, value)
    file = io.BytesIO()
    dataset.save_as(file, enforce_file_format=True)
    return file.getvalue()


def error_of(content, expected):
    return np.abs(decode(content).astype(int) - expected).mean()


FILES = {
    "png": (saved(RGB), RGB, 0),
    "bmp": (saved(RGB, "BMP"), RGB, 0),
    "tiff": (saved(RGB, "TIFF", compression="tiff_lzw"), RGB, 0),
    "webp": (saved(RGB, "WEBP", lossless=True), RGB, 0),
    "jpeg": (saved(RGB, "JPEG", quality=98, subsampling=0), RGB, 2),
    "progressive": (saved(RGB, "JPEG", quality=98, subsampling=0, progressive=True), RGB, 2),
    "cmyk jpeg": (saved(Image.fromarray(RGB).convert("CMYK"), "JPEG", quality=98), RGB, 2),
    "cmyk tiff": (saved(Image.fromarray(RGB).convert("CMYK"), "TIFF"), RGB, 0),
    "grey": (saved(GREY), AS_RGB, 0),
    "16-bit grey": (saved(GREY.astype(np.uint16) * 257), AS_RGB, 0),
    "12 bits in 16": (saved(np.rint(GREY * (4095 / 255)).astype(np.uint16)), AS_RGB, 0),
    "16-bit colour": (tiff(RGB.astype(np.uint16) * 257), RGB, 0),
    "big-endian": (tiff((GREY.astype(np.uint16) * 256 + 128).astype(">u2")), AS_RGB, 0.5),
    "float": (tiff(GREY.astype(np.float32) / 255), AS_RGB, 0),
    "palette": (saved(PALETTE), np.reshape(PALETTE.getpalette(), (-1, 3))[np.asarray(PALETTE)], 0),
    "opaque alpha": (saved(Image.fromarray(RGB).convert("RGBA")), RGB, 0),
    "dicom": (dicom(RGB), RGB, 0),
    "dicom jpeg": (dicom(RGB, syntax=uid.JPEGBaseline8Bit), RGB, 5),
    "dicom rle": (dicom(RGB, syntax=uid.RLELossless), RGB, 0),
    "dicom jpeg 2000": (dicom(RGB, syntax=uid.JPEG2000Lossless), RGB, 0),
    "dicom palette": (dicom(GREY, "PALETTE COLOR", **INVERTING), 255 - AS_RGB, 0),
    "dicom 12-bit": (dicom(GREY.astype(np.uint16) * 16 + GREY // 16, "MONOCHROME2", 12), AS_RGB, 0),
    "dicom inverted": (dicom(255 - GREY, "MONOCHROME1"), AS_RGB, 0),
}


@pytest.mark.parametrize("kind", FILES)
def test_every_format_gives_the_same_picture(kind):
    content, expected, tolerance = FILES[kind]
    assert error_of(content, expected) <= tolerance
    assert (inspect(content).width, inspect(content).height) == (96, 64)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", STORED_FOR)
def test_exif_rotation_is_undone_once(kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    options = {"quality": 98, "subsampling": 0} if kind == "JPEG" else {"lossless": True}
    content = saved(STORED_FOR[orientation](RGB).copy(), kind, exif=exif, **options)
    assert error_of(content, RGB) < 2
    seen = inspect(content)
    assert (seen.width, seen.height, seen.orientation) == (96, 64, orientation)
    assert seen.glimpse.size == (96, 64)


def test_what_is_transparent_is_black_and_does_not_show_through():
    alpha = np.full((64, 96, 1), 255, np.uint8)
    alpha[:10] = 0
    decoded = decode(saved(np.concatenate([RGB, alpha], axis=2)))
    assert not decoded[:10].any()
    assert np.array_equal(decoded[10:], RGB[10:])


def test_a_colour_profile_is_applied():
    # An sRGB profile with its red and green primaries exchanged, and another name.
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"____").replace(b"gXYZ", b"rXYZ").replace(b"____", b"gXYZ")
    profile = swapped.replace("sRGB".encode("utf-16-be"), "sGRB".encode("utf-16-be"))
    assert error_of(saved(RGB[..., [1, 0, 2]], icc_profile=profile), RGB) < 1


def test_dicom_gives_its_patient_id():
    assert inspect(dicom(RGB, PatientID="007")).patient_id == "007"


def huge_png():
    header = b"IHDR" + struct.pack(">II5B", 9000, 9000, 8, 2, 0, 0, 0)
    return saved(RGB)[:12] + header + struct.pack(">I", zlib.crc32(header)) + saved(RGB)[33:]


BAD = {
    "empty": (b"", "is empty"),
    "text": (b"not an image at all", "is not a JPEG"),
    "gif": (saved(RGB, "GIF"), "is not a JPEG"),
    "zero-filled": (FILES["jpeg"][0][:2000] + bytes(20_000), "cut short"),
    "huge": (huge_png(), "64 megapixels"),
    "lossless jpeg": (dicom(RGB, syntax=uid.JPEGLosslessSV1), "export it uncompressed"),
    "clip": (dicom(np.stack([RGB, RGB])), "2 frames"),
    **{
        f"half a {kind}": (FILES[kind][0][: len(FILES[kind][0]) // 2], "cut short")
        for kind in ("jpeg", "progressive", "png", "bmp", "webp", "tiff", "dicom", "dicom jpeg")
    },
}


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("check", [decode, inspect])
@pytest.mark.parametrize("kind", BAD)
def test_a_bad_file_is_refused_by_name(check, kind):
    content, cause = BAD[kind]
    with pytest.raises(BadImage, match=f"^polyp.jpg .*{cause}"):
        check(content, "polyp.jpg")


def test_encoding_carries_no_metadata():
    exif = Image.Exif()
    exif[0x010E] = "a patient's name"
    assert b"patient" not in encode(decode(saved(RGB, "JPEG", exif=exif, comment="patient")))
