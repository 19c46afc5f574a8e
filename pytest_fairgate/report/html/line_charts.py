"""Where the axes and the lines of a chart lie. The page writes their SVG itself."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from pytest_fairgate.report.group_record import PicturesRecord
from pytest_fairgate.report.text.units import NUMBER, PERCENT, POINTS, Unit

WIDTH, LEFT, RIGHT, TOP = 360, 70, 338, 12  # of the picture, and of the plot in it
_BELOW_THE_PLOT = 44
_MOST_STEPS = 5
Point = Sequence[float]


class Axis(NamedTuple):
    title: str
    ticks: list[float]
    unit: Unit

    def text(self, tick: float) -> str:
        return f"{self.unit.factor * tick:z,.7g}{'%' if self.unit == PERCENT else ''}"

    def part(self, value: float) -> float:
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])


@dataclass(frozen=True)
class Chart:
    """`lines` are by the name of their style, and `marks` by their caption."""

    across: Axis
    up: Axis
    lines: dict[str, Sequence[Point]]
    marks: dict[str, list[float]] = field(default_factory=dict)
    height: int = 240

    @property
    def bottom(self) -> int:
        return self.height - _BELOW_THE_PLOT

    def holds(self, pixel: Point) -> bool:
        return LEFT < pixel[0] < RIGHT and TOP < pixel[1] < self.bottom

    def x(self, value: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * self.across.part(value), 1)

    def y(self, value: float) -> float:
        return round(self.bottom - (self.bottom - TOP) * self.up.part(value), 1)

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
    up = axis_over("Share of the group", [0, *shares], PERCENT)
    return Chart(axis_over(title, record["edges"]), up, lines)


def calibration(record: PicturesRecord) -> Chart | None:
    lines: dict[str, Sequence[Point]] = {
        f"s{at}": group["calibration"] for at, group in enumerate(record["groups"])
    }
    points = [point for line in lines.values() for point in line]
    if not points:
        return None
    scores, labels = zip(*points, strict=True)
    if not record["predicts_label"]:
        return Chart(axis_over("Mean score", scores), axis_over("Mean true outcome", labels), lines)
    axis = axis_over("Mean prediction", scores + labels)
    ideal = [(end, end) for end in (axis.ticks[0], axis.ticks[-1])]
    return Chart(axis, axis._replace(title="Mean true outcome"), {"ideal": ideal, **lines})


def gaps(record: PicturesRecord) -> Chart | None:
    if not record["gaps"]:
        return None
    # A scale that ended at a tiny gap would make noise look alarming.
    heights = [0, 0.1, *(gap for _, gap in (*record["gaps"], *record["own_cuts"].values()))]
    across = axis_over("Cut-off: the share of rows favoured", [0, 1], PERCENT)
    return Chart(
        across, axis_over("Gap", heights, POINTS), {"gap": record["gaps"]}, record["own_cuts"]
    )


def axis_over(title: str, values: Iterable[float | None], unit: Unit = NUMBER) -> Axis:
    """With round ticks, of which the first and the last enclose `values`."""
    known = [value for value in values if value is not None]
    low, high = min(known), max(known)
    if low == high:
        high = low + (abs(low) or 1)
    least = (high - low) / _MOST_STEPS
    power = 10.0 ** math.floor(math.log10(least))
    step = next(size * power for size in (1, 2, 5, 10) if size * power >= least * (1 - 1e-9))
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    ticks = [at * step for at in range(first, last + 1)]
    return Axis(f"{title}, in points" if unit == POINTS else title, ticks, unit)
