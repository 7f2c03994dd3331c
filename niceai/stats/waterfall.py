"""A sum, told as steps from an average to one case's score."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate
from math import fsum


@dataclass(frozen=True)
class Bar:
    label: str
    value: float
    name: str = ""
    """The technical name, for small print."""
    note: str = ""
    parts: tuple["Bar", ...] = ()
    """What the bar opens to. They sum to its value."""


@dataclass(frozen=True)
class Waterfall:
    start: float
    bars: tuple[Bar, ...]
    end: float
    rest_label: str

    @property
    def rest(self) -> float:
        """What the bars leave over, so that the steps always arrive at `end`."""
        return self.end - self.start - fsum(bar.value for bar in self.bars)

    @property
    def levels(self) -> list[float]:
        """The running total at the start, after each bar, and at the end."""
        return [*accumulate((bar.value for bar in self.bars), initial=self.start), self.end]


def largest_first(bars: Iterable[Bar]) -> tuple[Bar, ...]:
    return tuple(sorted(bars, key=lambda bar: -abs(bar.value)))
