"""Finding the same picture again after it has been recompressed, resized or retouched."""

from collections.abc import Iterator, Sequence
from typing import Final

import numpy as np
from numpy.typing import NDArray
from PIL import Image

NEAR_BITS: Final = 24
"""Of 128. Two unrelated frames differ in about 64."""

_SIDE: Final = 32
_MIDDLE: Final = 0.6
_FREQUENCIES: Final = sorted(((u, v) for u in range(16) for v in range(16)), key=sum)[3:131]
_COSINES: Final = np.cos(np.pi * np.outer(np.arange(16), np.arange(_SIDE) + 0.5) / _SIDE)
_ROWS, _COLUMNS = np.transpose(_FREQUENCIES)
_PAIRS_A_BLOCK: Final = 1_000_000


def fingerprint(grey: Image.Image) -> str:
    """A 128-bit DCT hash in hex, of the middle only: every frame has the same black surround."""
    left, top = (side * (1 - _MIDDLE) / 2 for side in grey.size)
    middle = (left, top, grey.width - left, grey.height - top)
    small = np.asarray(grey.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR, middle), float)
    spectrum = _COSINES @ (small - small.mean()) @ _COSINES.T
    return np.packbits(spectrum[_ROWS, _COLUMNS] > 1e-6).tobytes().hex()


def near_pairs(prints: Sequence[str], start: int = 0) -> Iterator[tuple[int, int, int]]:
    """(i, j, differing bits) for each near-identical pair with j < i and `start` <= i."""
    first, second = _halves(prints)
    block = max(1, _PAIRS_A_BLOCK // max(1, len(prints)))
    for low in range(start, len(prints), block):
        high = min(low + block, len(prints))
        bits = np.bitwise_count(first[low:high, None] ^ first[:high])
        bits += np.bitwise_count(second[low:high, None] ^ second[:high])
        for row, j in zip(*np.divmod(np.flatnonzero(bits <= NEAR_BITS), high), strict=True):
            if j < low + row:
                yield int(low + row), int(j), int(bits[row, j])


def _halves(prints: Sequence[str]) -> NDArray[np.uint64]:
    return np.frombuffer(bytes.fromhex("".join(prints)), np.uint64).reshape(-1, 2).T.copy()
