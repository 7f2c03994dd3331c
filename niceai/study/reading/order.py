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


def repeats(
    order: Sequence[str], count: int, repeated: Collection[str] = ()
) -> list[tuple[str, str]]:
    """Cases to show again, each with the case that it is to follow, well after its first showing.

    An order too short to keep them apart gets fewer than `count`, or none.
    """
    between = max(FEWEST_BETWEEN, len(order) // 4)
    early = [place for place in range(len(order) - between) if order[place] not in repeated]
    chance = random.Random("".join(order))
    return [
        (order[place], order[chance.randrange(place + between, len(order))])
        for place in chance.sample(early, max(0, min(count, len(early))))
    ]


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
