"""The order of a reader's cases, and the sharing out of a dataset. No storage."""

import heapq
import random
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

FEWEST_BETWEEN = 10
"""Cases between a case and its repeat. In a long queue it is a quarter of the queue."""


def seeded(reader: str, aliases: Collection[str]) -> list[str]:
    """The reader's own order: the same every time, and unrelated to the order of import."""
    ordered = sorted(aliases)
    # The aliases are random and unknown to readers, so nobody can work an order out backwards.
    random.Random(reader + "".join(ordered)).shuffle(ordered)
    return ordered


def with_repeats(order: Sequence[str], share: float) -> list[str]:
    """The order with a share of its cases once more, each well after its first showing.

    A queue too short to keep them apart gets fewer repeats, or none.
    """
    between = max(FEWEST_BETWEEN, len(order) // 4)
    early = range(max(0, len(order) - between))
    chance = random.Random("".join(order))
    chosen = chance.sample(early, min(len(early), round(share * len(order))))
    places = [(float(place), alias) for place, alias in enumerate(order)]
    places += [(chance.uniform(place + between, len(order)), order[place]) for place in chosen]
    return [alias for _, alias in sorted(places, key=lambda entry: entry[0])]


def share_out(
    holders: Mapping[str, int | None], readers: Collection[int], *, level: bool
) -> dict[str, int]:
    """One reader for each case, from its present holder or None.

    Cases without a holder go to whoever has fewest. With `level`, readers also give up
    what they hold beyond an equal share.
    """
    even, extra = divmod(len(holders), len(readers))
    held = Counter(holders.values())
    fullest_first = sorted(readers, key=lambda reader: (-held[reader], reader))
    limits = {
        reader: even + (rank < extra) if level else len(holders)
        for rank, reader in enumerate(fullest_first)
    }
    dealt: dict[str, int] = {}
    loads = dict.fromkeys(readers, 0)
    for alias, holder in sorted(holders.items()):
        if holder is not None and loads.get(holder, 0) < limits.get(holder, 0):
            dealt[alias] = holder
            loads[holder] += 1
    fewest = sorted((load, reader) for reader, load in loads.items())
    for alias in sorted(holders.keys() - dealt.keys()):
        load, dealt[alias] = fewest[0]
        heapq.heapreplace(fewest, (load + 1, dealt[alias]))
    return dealt
