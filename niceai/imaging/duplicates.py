"""Finding the same picture again after it has been recompressed, resized or retouched.

A clip's print is the prints of several of its frames, one after another, and it is near whatever
one of those is near.
"""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Final

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from niceai.batches import in_batches

NEAR_BITS: Final = 24
"""Of 128. Two unrelated frames differ in about 64."""

_DIGITS: Final = 32
_SIDE: Final = 32
_MIDDLE: Final = 0.6
_FREQUENCIES: Final = sorted(((u, v) for u in range(16) for v in range(16)), key=sum)[3:131]
_COSINES: Final = np.cos(np.pi * np.outer(np.arange(16), np.arange(_SIDE) + 0.5) / _SIDE)
_ROWS, _COLUMNS = np.transpose(_FREQUENCIES)
_PAIRS_AT_ONCE: Final = 250_000
_BLOCKS_A_THREAD: Final = 50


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
    words, owner = _words(prints), _owners(prints)
    kind, begins = np.unique(kinds, return_inverse=True)[1][owner], np.searchsorted(owner, owner)
    start = int(np.searchsorted(owner, start))

    def search(theirs: NDArray[np.intp], block: int, lows: list[int]) -> list[NDArray[np.int64]]:
        their_words, found = words[:, None, theirs], []
        for low in lows:
            i = np.arange(low, min(low + block, len(kind)))
            all_earlier, some_earlier = np.searchsorted(theirs, [begins[low], i[-1]])
            bits = _differing(words[:, i, None], their_words[..., :some_earlier])
            later = theirs[all_earlier:some_earlier] >= begins[i, None]
            bits[:, all_earlier:][later] = NEAR_BITS + 1
            j = bits.argmin(axis=1)
            apart = bits[i - low, j]
            found.append(np.column_stack([i, theirs[j], apart])[apart <= NEAR_BITS])
        return found

    found = [np.empty((0, 3), np.int64)]
    for each in np.unique(kind):
        theirs = np.flatnonzero(kind == each)
        block = 1 + _PAIRS_AT_ONCE // len(theirs)
        lows = range(max(start, theirs[0] + 1), len(kind), block)
        found += in_batches(partial(search, theirs, block), lows, _BLOCKS_A_THREAD)
    i, j, bits = np.concatenate(found).T
    order = np.lexsort((j, bits, kind[j], owner[i]))
    first = np.unique(np.column_stack([owner[i], kind[j]])[order], return_index=True, axis=0)[1]
    return np.column_stack([owner[i], owner[j], bits])[order[first]]


def like_any(prints: Sequence[str], others: Sequence[str]) -> NDArray[np.bool_]:
    """Which of `prints` are near-identical to one of a few `others`."""
    bits = _differing(_words(prints)[:, :, None], _words(others)[:, None])
    return np.isin(np.arange(len(prints)), _owners(prints)[(bits <= NEAR_BITS).any(axis=1)])


@lru_cache(2)
def spanning_pairs(prints: tuple[str, ...]) -> NDArray[np.intp]:
    """Rows (i, j), closest first: the fewest pairs that join every chain of near-identical prints.

    All near pairs would not fit in memory for a long video. This is Prim's spanning tree.
    """
    words, place = _words(prints), _owners(prints)
    least, partner = np.full(len(place), 255, np.uint8), np.zeros_like(place)
    pairs = []
    # The prints from `last` on are in the tree. Each step moves the nearest other one there.
    for last in range(len(place) - 1, -1, -1):
        new = int(least[: last + 1].argmin())
        if least[new] <= NEAR_BITS and partner[new] != place[new]:
            pairs.append((least[new], partner[new], place[new]))
        word, number = words[:, new, None].copy(), place[new]
        for column in (*words, place, least, partner):
            column[new] = column[last]
        bits = _differing(words[:, :last], word)
        closer = np.flatnonzero(bits < least[:last])
        least[closer], partner[closer] = bits[closer], number
    return np.array(sorted(pairs), np.intp).reshape(-1, 3)[:, 1:]


def _owners(prints: Sequence[str]) -> NDArray[np.intp]:
    """For each column of `_words`, the place of the print that it is of."""
    return np.repeat(np.arange(len(prints)), np.array([len(p) // _DIGITS for p in prints], np.intp))


def _words(prints: Sequence[str]) -> NDArray[np.uint64]:
    """Two rows, with a column for each still and each frame."""
    return np.frombuffer(bytes.fromhex("".join(prints)), np.uint64).reshape(-1, 2).T.copy()


def _differing(one: NDArray[np.uint64], other: NDArray[np.uint64]) -> NDArray[np.uint8]:
    bits: NDArray[np.uint8] = np.bitwise_count(one[0] ^ other[0])
    bits += np.bitwise_count(one[1] ^ other[1])
    return bits
