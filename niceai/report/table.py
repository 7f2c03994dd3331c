"""A result as a table in words: the same on a page, in a terminal and on paper."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from niceai.stats.estimate import Estimate, number

NO_BREAK = "\N{NO-BREAK SPACE}"


@dataclass(frozen=True)
class FigureCell:
    """A cell that reads `value (interval) remark`, and keeps the numbers behind those words."""

    estimate: Estimate
    value: str
    interval: str = ""
    remark: str = ""

    def __str__(self) -> str:
        return self.text()

    def text(self, space: str = " ") -> str:
        """`space` stands inside the interval."""
        interval = self.interval and f"({self.interval.replace(' ', space)})"
        return " ".join(filter(None, (self.value, interval, self.remark)))

    def for_spreadsheet(self) -> str:
        """A spreadsheet would run a cell that starts with a plus sign or a hyphen as a formula."""
        signs = str.maketrans({"+": "", "-": "\N{MINUS SIGN}"})
        value, interval = (part.translate(signs) for part in (self.value, self.interval))
        return FigureCell(self.estimate, value, interval, self.remark).text()


def figure(estimate: Estimate, spec: str = ".3f", remark: str = "") -> FigureCell:
    """Word an estimate, with the reason where it or its interval is undefined."""
    if estimate.value is None:
        return FigureCell(estimate, "undefined:", remark=str(estimate.reason))
    value = number(estimate.value, spec)
    if estimate.low is None:
        return FigureCell(estimate, value, remark=f"({estimate.reason}) {remark}".strip())
    return FigureCell(estimate, value, estimate.interval(spec), remark)


def p_value(p: float | None, reason: str | None = None) -> str:
    if p is None:
        return f"undefined: {reason}" if reason else "undefined"
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def listed(items: Iterable[str]) -> str:
    """For example `A, B and C`."""
    *most, last = list(items) or [""]
    return f"{', '.join(most)} and {last}" if most else last


def named(names: Iterable[str]) -> str:
    """For example `dataset C` or `datasets A and B`."""
    names = list(names)
    return f"dataset{'s' if len(names) > 1 else ''} {listed(names)}"


def were(n: int) -> str:
    return "was" if n == 1 else "were"


def by_reason(counts: Mapping[Any, int], words: Mapping[Any, str]) -> str:
    """For example `3 not scored yet; 1 excluded at adjudication`."""
    return "; ".join(f"{n:,} {words.get(reason, reason)}" for reason, n in counts.items())


@dataclass(frozen=True)
class ResultTable:
    title: str
    cells: pd.DataFrame
    """Text, whole numbers, and `FigureCell`s."""
    notes: tuple[str, ...] = ()
    key: str = field(kw_only=True)
    """Names its download, and is unique on a page."""

    def words(self, space: str = " ") -> pd.DataFrame:
        """With `NO_BREAK` as the `space`, a line breaks before an interval and not inside it."""
        return self._worded(lambda cell: cell.text(space))

    def with_numbers(self) -> pd.DataFrame:
        """For a download: a column `X` of figures gains `X: estimate`, `lower`, `upper`."""
        parts = []
        for name, column in self._worded(FigureCell.for_spreadsheet).items():
            held = [
                c.estimate.numbers() if isinstance(c, FigureCell) else {} for c in self.cells[name]
            ]
            parts += [column, pd.DataFrame(held, column.index, dtype=float).add_prefix(f"{name}: ")]
        return pd.concat(parts, axis=1)

    def _worded(self, word: Callable[[FigureCell], str]) -> pd.DataFrame:
        return self.cells.map(lambda cell: word(cell) if isinstance(cell, FigureCell) else cell)
