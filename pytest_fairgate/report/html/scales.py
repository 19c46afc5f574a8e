"""Where figures lie along the bars that the page draws with CSS."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from pytest_fairgate.report.record import CheckRecord
from pytest_fairgate.report.text.wording import judged_value


@dataclass(frozen=True)
class Scale:
    low: float
    high: float

    def at(self, value: float) -> str:
        return f"left:{self.percent(value):.1f}%"

    def between(self, first: float, second: float) -> str:
        start, end = sorted([self.percent(first), self.percent(second)])
        return f"left:{start:.1f}%;width:{end - start:.1f}%"

    def percent(self, value: float) -> float:
        return 100 * (value - self.low) / (self.high - self.low)


def from_zero(values: Iterable[float | None]) -> Scale:
    """Holds 0, so that a bar's length is its value, and ends at round figures."""
    known = [0, *(value for value in values if value is not None)]
    low, high = min(known), max(known)
    if low == high:
        return Scale(0, 1)
    step = 10 ** math.floor(math.log10((high - low) / 1.5))
    return Scale(math.floor(low / step) * step, math.ceil(high / step) * step)


def gauge_scale(check: CheckRecord) -> Scale:
    """Room for the value and its interval, and for some of both sides of the limit."""
    interval = [] if check["regression"] else check["interval"] or []
    return Scale(*padded([0, check["limit"], judged_value(check), *interval], share=0.2))


def padded(values: Iterable[float | None], share: float = 0.05) -> tuple[float, float]:
    known = [value for value in values if value is not None] or [0]
    margin = max(share * (max(known) - min(known)), 0.001)
    return min(known) - margin, max(known) + margin
