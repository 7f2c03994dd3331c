import random
from contextlib import suppress

import imagecodecs
import numpy as np
import pytest
from PIL import Image
from pydicom import uid

from niceai.imaging.decode import BadImage, decode, decode_noting_correction, inspect
from tests.imaging.dicoms import dicom
from tests.pictures import pixels, saved

RGB = pixels()
TWELVE = np.rint(RGB * (4095 / 255)).astype(np.uint16)
YCBCR = np.asarray(Image.fromarray(RGB).convert("YCbCr"))
GREY = RGB[..., 0].copy()


def inverting(scale):
    table = (np.arange(255, -1, -1) * scale).astype("<u2").tobytes()
    return {
        f"{colour}PaletteColorLookupTable{part}": value
        for colour in ("Red", "Green", "Blue")
        for part, value in (("Descriptor", [256, 0, 16]), ("Data", table))
    }


def baseline(photometric, *, marker=None, planar=0, **options):
    """`marker` takes the place of the JFIF segment."""
    frame = saved(RGB, "JPEG", quality=98, **options)
    if marker is not None:
        frame = frame[:2] + marker + frame[4 + frame[5] :]
    tags = {"PhotometricInterpretation": photometric, "PlanarConfiguration": planar}
    return dicom(RGB, syntax=uid.JPEGBaseline8Bit, frames=[frame], **tags)


def lossless(values, photometric="RGB", bits=8):
    frame = imagecodecs.jpeg8_encode(values, lossless=True, bitspersample=bits)
    return dicom(values, photometric, bits, syntax=uid.JPEGLosslessSV1, frames=[frame])


def compressed(values, syntax, encode, bits=8, **tags):
    return dicom(values, "RGB", bits, syntax=syntax, frames=[encode(values)], **tags)


def ycbcr_12(values):
    return imagecodecs.jpeg8_encode(values, 98, bitspersample=12, subsampling="444")


ADOBE_YCBCR = b"\xff\xee\0\x0eAdobe\0\x64\0\0\0\0\x01"
COLOURED = {
    "plain": (dicom(RGB), 0),
    "no preamble": (dicom(RGB, preamble=False), 0),
    "only the preamble lost": (dicom(RGB)[132:], 0),
    "ycbcr": (dicom(YCBCR, "YBR_FULL"), 1.5),
    "12 bits": (dicom(TWELVE, bits=12), 0),
    "12 bits called 16": (dicom(TWELVE, bits=16), 0),
    "rle": (dicom(RGB, syntax=uid.RLELossless), 0),
    "jpeg": (baseline("YBR_FULL_422"), 5),
    "jpeg called planar": (baseline("YBR_FULL_422", planar=1), 5),
    "jpeg called rgb": (baseline("RGB"), 5),
    "unmarked jpeg called rgb": (baseline("RGB", marker=b"", subsampling=1), 5),
    "unmarked 4:4:4 jpeg called rgb": (baseline("RGB", marker=b"", subsampling=0), 2),
    "adobe jpeg": (baseline("YBR_FULL_422", marker=ADOBE_YCBCR), 5),
    "rgb jpeg": (baseline("RGB", keep_rgb=True), 2),
    "rgb jpeg called ycbcr": (baseline("YBR_FULL", keep_rgb=True), 2),
    "12-bit jpeg": (
        compressed(
            TWELVE, uid.JPEGExtended12Bit, ycbcr_12, 12, PhotometricInterpretation="YBR_FULL"
        ),
        2,
    ),
    "jpeg lossless": (lossless(RGB), 0),
    "jpeg lossless ycbcr": (lossless(YCBCR, "YBR_FULL"), 1.5),
    "jpeg lossless 12 bits": (lossless(TWELVE, bits=12), 0),
    "jpeg-ls": (compressed(RGB, uid.JPEGLSLossless, imagecodecs.jpegls_encode), 0),
    "jpeg 2000": (compressed(RGB, uid.JPEG2000Lossless, imagecodecs.jpeg2k_encode), 0),
    "jpeg 2000 12 bits": (compressed(TWELVE, uid.JPEG2000, imagecodecs.jpeg2k_encode, 12), 0),
}


@pytest.mark.parametrize("kind", COLOURED)
def test_every_encoding_gives_the_same_colours(kind):
    content, tolerance = COLOURED[kind]
    assert np.abs(decode(content).astype(int) - RGB).mean() <= tolerance
    assert (inspect(content).width, inspect(content).height) == (96, 64)


@pytest.mark.parametrize(
    "content",
    [
        dicom(255 - GREY, "PALETTE COLOR", **inverting(257)),
        dicom(255 - GREY, "PALETTE COLOR", **inverting(1)),
        dicom(TWELVE[..., 0].copy(), "MONOCHROME2", 12),
        dicom(255 - GREY, "MONOCHROME1"),
        lossless(GREY, "MONOCHROME2"),
    ],
    ids=["palette", "8-bit palette called 16", "12 bits", "inverted", "jpeg lossless"],
)
def test_grey(content):
    assert np.array_equal(decode(content), np.dstack([GREY] * 3))


def test_it_says_when_the_header_was_wrong():
    def corrected(kind):
        return decode_noting_correction(COLOURED[kind][0], "a", None)[1]

    assert not any(map(corrected, ("plain", "jpeg", "12 bits", "rle", "rgb jpeg")))
    assert all(map(corrected, ("jpeg called planar", "unmarked jpeg called rgb")))


@pytest.mark.parametrize(
    ("tags", "size"),
    [({"PixelAspectRatio": [3, 4]}, (128, 64)), ({"PixelSpacing": [0.3, 0.2]}, (96, 96))],
)
def test_oblong_pixels_are_made_square_unless_the_image_is_stored_with_them(tags, size):
    content = dicom(RGB, **tags)
    seen = inspect(content)
    assert decode(content).shape[1::-1] == (seen.width, seen.height) == size
    assert seen.stretch == pytest.approx((size[0] / 96, size[1] / 64))
    assert np.array_equal(decode_noting_correction(content, "a", (96, 64))[0], RGB)


def test_it_gives_its_patient_id():
    assert inspect(dicom(RGB, PatientID="007")).patient_id == "007"


BAD = {
    "half": (dicom(RGB)[:9000], "cut short"),
    "half a file of jpeg": (baseline("YBR_FULL_422")[:2000], "cut short"),
    "half a frame": (
        dicom(RGB, syntax=uid.JPEGBaseline8Bit, frames=[saved(RGB, "JPEG")[:1200]]),
        "cut short",
    ),
    "clip": (dicom(np.stack([RGB, RGB])), "several pictures"),
    "other colours": (dicom(RGB, PhotometricInterpretation="HSV"), "colours as HSV"),
}


@pytest.mark.parametrize("check", [decode, inspect])
@pytest.mark.parametrize("kind", BAD)
def test_a_bad_file_is_refused_by_name(check, kind):
    content, cause = BAD[kind]
    with pytest.raises(BadImage, match=f"^polyp.dcm .*{cause}"):
        check(content, "polyp.dcm")


@pytest.mark.parametrize("kind", ["jpeg lossless", "jpeg-ls"])
def test_a_damaged_frame_does_not_end_the_process(kind):
    whole, chance = COLOURED[kind][0], random.Random(0)
    for _ in range(200):
        content = bytearray(whole)
        content[whole.index(b"\xff\xd8") + chance.randrange(100)] = chance.randrange(256)
        with suppress(BadImage):
            assert decode(bytes(content)).shape == RGB.shape
