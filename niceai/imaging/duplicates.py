"""Finding the same picture again after it has been recompressed, resized or retouched."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Final

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Places = NDArray[np.int64]
_Distance = Callable[[Places, Places], NDArray[np.uint8]]

NEAR_BITS: Final = 24
"""Of 128. Two unrelated frames differ in about 64."""

_SIDE: Final = 32
_MIDDLE: Final = 0.6
_FREQUENCIES: Final = sorted(((u, v) for u in range(16) for v in range(16)), key=sum)[3:131]
_COSINES: Final = np.cos(np.pi * np.outer(np.arange(16), np.arange(_SIDE) + 0.5) / _SIDE)
_ROWS, _COLUMNS = np.transpose(_FREQUENCIES)
_MOST_IN_A_PART: Final = (6, 5, 5, 5)
"""Prints that differed by more in each of their four parts would differ in 25 bits."""
_PAIRS_AT_ONCE: Final = 1_000_000


def fingerprint(grey: Image.Image) -> str:
    """A 128-bit DCT hash in hex, of the middle only: every frame has the same black surround."""
    left, top = (side * (1 - _MIDDLE) / 2 for side in grey.size)
    middle = (left, top, grey.width - left, grey.height - top)
    small = np.asarray(grey.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR, middle), float)
    spectrum = _COSINES @ (small - small.mean()) @ _COSINES.T
    return np.packbits(spectrum[_ROWS, _COLUMNS] > 1e-6).tobytes().hex()


def nearest(prints: Sequence[str], kinds: Sequence[str], start: int = 0) -> NDArray[np.int64]:
    """Rows (i, j, differing bits): from `start` on, each print's nearest earlier one of each kind.

    Only near-identical ones count, and of equally near ones the first.
    """
    octets = np.frombuffer(bytes.fromhex("".join(prints)), np.uint8).reshape(-1, 16)
    first, second = octets.view(np.uint64).T.copy()
    kind = np.unique(kinds, return_inverse=True)[1]

    def distance(i: Places, j: Places) -> NDArray[np.uint8]:
        bits: NDArray[np.uint8] = np.bitwise_count(first[i] ^ first[j])
        bits += np.bitwise_count(second[i] ^ second[j])
        return bits

    try:
        pairs = list(_by_masks(octets, distance, start))
    except _Crowded:
        pairs = list(_by_all_pairs(kind, distance, start))
    i, j = np.concatenate([np.empty((2, 0), np.int64), *pairs], axis=1)
    apart = distance(i, j).astype(np.int64)
    rows: NDArray[np.int64] = np.column_stack([i, j, apart])[np.lexsort((j, apart))]
    return rows[np.unique(rows[:, 0] * len(prints) + kind[rows[:, 1]], return_index=True)[1]]


class _Crowded(Exception):
    """So many prints are alike, as a video's frames are, that masks would save nothing."""


def _by_masks(octets: NDArray[np.uint8], distance: _Distance, start: int) -> Iterator[Places]:
    """Every near pair, without comparing all: two near prints agree under one of 316 masks."""
    # Every fourth bit, since the coarsest frequencies are alike in many frames.
    parts = np.packbits(np.unpackbits(octets, axis=1).reshape(-1, 32, 4).T, axis=1)
    # A pair found by a mask costs about ten times what one of all the pairs does.
    affordable, keepable = (len(octets) ** 2 - start**2) // 20, _PAIRS_AT_ONCE
    for part, most in zip(parts, _MOST_IN_A_PART, strict=True):
        words = np.ascontiguousarray(part.T).view(np.uint32).ravel()
        for mask in _masks(most):
            for i, j in _equal_pairs(words & mask, start):
                close = np.flatnonzero(distance(i, j) <= NEAR_BITS)
                affordable, keepable = affordable - len(i), keepable - len(close)
                if min(affordable, keepable) < 0:
                    raise _Crowded
                yield np.stack([i[close], j[close]])


def _by_all_pairs(kind: NDArray[np.intp], distance: _Distance, start: int) -> Iterator[Places]:
    """Each print's nearest earlier one of each kind, if it is near."""
    for each in np.unique(kind):
        theirs = np.flatnonzero(kind == each)
        block = 1 + _PAIRS_AT_ONCE // 4 // len(theirs)
        for low in range(max(start, theirs[0] + 1), len(kind), block):
            i = np.arange(low, min(low + block, len(kind)))
            all_earlier, some_earlier = np.searchsorted(theirs, [low, i[-1]])
            bits = distance(i[:, None], theirs[:some_earlier])
            bits[:, all_earlier:][theirs[all_earlier:some_earlier] >= i[:, None]] = NEAR_BITS + 1
            j = bits.argmin(axis=1)
            yield np.stack([i, theirs[j]])[:, bits[i - low, j] <= NEAR_BITS]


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


def _equal_pairs(keys: NDArray[np.uint32], start: int) -> Iterator[tuple[Places, Places]]:
    """Every i and j with equal keys, where j < i and `start` <= i, some at a time."""
    # Sorting each key together with its place is several times quicker than `argsort`.
    packed = np.sort(keys.astype(np.uint64) << 32 | np.arange(len(keys), dtype=np.uint64))
    keys, places = (packed >> 32).astype(np.uint32), (packed & 0xFFFFFFFF).view(np.int64)
    follows = np.r_[False, keys[1:] == keys[:-1]][: len(keys)]
    later = earlier = np.flatnonzero(follows & (places >= start))
    while len(later):
        earlier = earlier - 1
        yield places[later], places[earlier]
        more = np.flatnonzero(follows[earlier])
        later, earlier = later[more], earlier[more]
