"""Finding the same picture again after it has been recompressed, resized or retouched."""

from collections.abc import Sequence
from functools import cache
from typing import Final

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Places = NDArray[np.int64]

NEAR_BITS: Final = 24
"""Of 128. Two unrelated frames differ in about 64."""

_SIDE: Final = 32
_MIDDLE: Final = 0.6
_FREQUENCIES: Final = sorted(((u, v) for u in range(16) for v in range(16)), key=sum)[3:131]
_COSINES: Final = np.cos(np.pi * np.outer(np.arange(16), np.arange(_SIDE) + 0.5) / _SIDE)
_ROWS, _COLUMNS = np.transpose(_FREQUENCIES)
_MOST_IN_A_PART: Final = (6, 5, 5, 5)
"""Prints that differed by more in each of their four parts would differ in 25 bits."""


def fingerprint(grey: Image.Image) -> str:
    """A 128-bit DCT hash in hex, of the middle only: every frame has the same black surround."""
    left, top = (side * (1 - _MIDDLE) / 2 for side in grey.size)
    middle = (left, top, grey.width - left, grey.height - top)
    small = np.asarray(grey.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR, middle), float)
    spectrum = _COSINES @ (small - small.mean()) @ _COSINES.T
    return np.packbits(spectrum[_ROWS, _COLUMNS] > 1e-6).tobytes().hex()


def near_pairs(prints: Sequence[str], start: int = 0) -> NDArray[np.int64]:
    """A row (i, j, differing bits) for each near-identical pair with j < i and `start` <= i.

    Comparing all pairs of 70,000 prints would take seconds. Two near ones agree exactly under at
    least one of 316 masks, so only those that do are compared, and no pair is missed.
    """
    octets = np.frombuffer(bytes.fromhex("".join(prints)), np.uint8).reshape(-1, 16)
    first, second = octets.view(np.uint64).T.copy()

    def distance(i: Places, j: Places) -> NDArray[np.uint8]:
        bits: NDArray[np.uint8] = np.bitwise_count(first[i] ^ first[j])
        bits += np.bitwise_count(second[i] ^ second[j])
        return bits

    found = np.empty(0, np.int64)
    # Every fourth bit, since the coarsest frequencies are alike in many frames.
    parts = np.packbits(np.unpackbits(octets, axis=1).reshape(-1, 32, 4).T, axis=1)
    for part, most in zip(parts, _MOST_IN_A_PART, strict=True):
        words, near = np.ascontiguousarray(part.T).view(np.uint32).ravel(), [found]
        for mask in _masks(most):
            i, j = _equal_pairs(words & mask, start)
            close = np.flatnonzero(distance(i, j) <= NEAR_BITS)
            near.append(i[close] * len(prints) + j[close])
        found = np.unique(np.concatenate(near))
    i, j = np.divmod(found, max(1, len(prints)))
    return np.column_stack([i, j, distance(i, j)])


@cache
def _masks(most: int) -> NDArray[np.uint32]:
    """Masks of 32 bits, of which at least one hides any `most` bits, for `most` of 5 or 6.

    Each bit is given a vector of `most` + 1 bits, and a mask keeps those at odd parity with its
    own vector. Some vector is orthogonal to any `most` others (Pagh's CoveringLSH). The vectors
    are those of a Reed-Muller code, so that every mask keeps about half of the bits.
    """
    place = np.arange(32)
    bent = np.bitwise_count(place & place >> 1 & 0b101).astype(int) % 2
    vectors = place | 32 | bent << 6
    kept = np.bitwise_count(np.arange(1, 2 ** (most + 1))[:, None] & vectors) % 2
    return np.asarray(kept @ 2**place, np.uint32)


def _equal_pairs(keys: NDArray[np.uint32], start: int) -> tuple[Places, Places]:
    """Every i and j with equal keys, where j < i and `start` <= i."""
    # Sorting each key together with its place is several times quicker than `argsort`.
    packed = np.sort(keys.astype(np.uint64) << 32 | np.arange(len(keys), dtype=np.uint64))
    keys, places = (packed >> 32).astype(np.uint32), (packed & 0xFFFFFFFF).view(np.int64)
    follows = np.r_[False, keys[1:] == keys[:-1]]
    later = earlier = np.flatnonzero(follows & (places >= start))
    i, j = [later[:0]], [later[:0]]
    while len(later):
        earlier = earlier - 1
        i.append(later)
        j.append(earlier)
        more = np.flatnonzero(follows[earlier])
        later, earlier = later[more], earlier[more]
    return places[np.concatenate(i)], places[np.concatenate(j)]
