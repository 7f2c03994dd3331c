"""Small image files for the tests of importing."""

import io
import zipfile

import numpy as np
from PIL import Image


def pixels(seed=0, size=(96, 64)):
    """Smooth, colourful and unlike that of any other seed."""
    coarse = np.random.default_rng(seed).integers(60, 230, (12, 16, 3), dtype=np.uint8)
    return np.array(Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC))


def saved(image, kind="PNG", **options):
    file = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(file, kind, **options)
    return file.getvalue()


def png(seed=0, size=(96, 64)):
    return saved(pixels(seed, size))


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def clip(frames, kind="mp4", codec="mpeg4", **settings):
    """A video of these frames at 25 a second."""
    import av

    file = io.BytesIO()
    with av.open(file, "w", format=kind) as container:
        stream = container.add_stream(codec, rate=25)
        stream.height, stream.width = frames[0].shape[:2]
        stream.bit_rate = 4_000_000
        for name, value in settings.items():
            setattr(stream.codec_context, name, value)
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())
    return file.getvalue()
