"""Where the lines of an audit's pictures lie. The page draws them, as matplotlib is too slow."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from pytest_fairgate.report.group_record import PicturesRecord

LEFT, RIGHT, TOP, BOTTOM = 56, 344, 12, 196  # of the plot, in a picture of 360 by 240
_MOST_STEPS = 5
Point = Sequence[float]


class Axis(NamedTuple):
    title: str
    ticks: list[float]
    is_share: bool

    def text(self, tick: float) -> str:
        return f"{100 * tick:g}%" if self.is_share else f"{tick:,.7g}"

    def part(self, value: float) -> float:
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])


@dataclass(frozen=True)
class Chart:
    """`lines` are by the name of their style, and `marks` by their caption."""

    across: Axis
    up: Axis
    lines: dict[str, Sequence[Point]]
    marks: dict[str, list[float]] = field(default_factory=dict)

    def x(self, value: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * self.across.part(value), 1)

    def y(self, value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * self.up.part(value), 1)

    def path(self, points: Sequence[Point]) -> str:
        return " ".join(f"{self.x(x)},{self.y(y)}" for x, y in points)


def distribution(record: PicturesRecord) -> Chart:
    middles = [(low + high) / 2 for low, high in pairwise(record["edges"])]
    lines: dict[str, Sequence[Point]] = {
        f"s{at}": list(zip(middles, group["shares"], strict=True))
        for at, group in enumerate(record["groups"])
    }
    shares = [share for group in record["groups"] for share in group["shares"]]
    title = f"Score ({'lower' if record['lower_is_better'] else 'higher'} is better)"
    up = _axis("Share of the group", [0, *shares], is_share=True)
    return Chart(_axis(title, record["edges"]), up, lines)


def calibration(record: PicturesRecord) -> Chart | None:
    lines: dict[str, Sequence[Point]] = {
        f"s{at}": group["calibration"] for at, group in enumerate(record["groups"])
    }
    points = [point for line in lines.values() for point in line]
    if not points:
        return None
    scores, labels = zip(*points, strict=True)
    if not record["predicts_label"]:
        return Chart(_axis("Mean score", scores), _axis("Mean true outcome", labels), lines)
    axis = _axis("Mean prediction", scores + labels)
    ideal = [(end, end) for end in (axis.ticks[0], axis.ticks[-1])]
    return Chart(axis, axis._replace(title="Mean true outcome"), {"ideal": ideal, **lines})


def gaps(record: PicturesRecord) -> Chart | None:
    if not record["gaps"]:
        return None
    # A scale that ended at a tiny gap would make noise look alarming.
    heights = [0, 0.1, *(gap for _, gap in (*record["gaps"], *record["own_cuts"].values()))]
    across = _axis("Cut-off: the share of rows favoured", [0, 1], is_share=True)
    return Chart(across, _axis("SPD", heights), {"gap": record["gaps"]}, record["own_cuts"])


def _axis(title: str, values: Iterable[float], *, is_share: bool = False) -> Axis:
    """With round ticks, of which the first and the last enclose `values`."""
    low, *_, high = sorted(list(values) * 2)
    if low == high:
        high = low + (abs(low) or 1)
    least = (high - low) / _MOST_STEPS
    power = 10.0 ** math.floor(math.log10(least))
    step = next(size * power for size in (1, 2, 5, 10) if size * power >= least * (1 - 1e-9))
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return Axis(title, [at * step for at in range(first, last + 1)], is_share)
