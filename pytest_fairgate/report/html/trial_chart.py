"""A trial's plot of cost against gap. Points carry their row numbers from its table."""

import math
from typing import NamedTuple

from pytest_fairgate.report.html.line_charts import Chart, Point, axis_over
from pytest_fairgate.report.html.scales import padded
from pytest_fairgate.report.html.trial_view import TrialView
from pytest_fairgate.report.text.phrases import capital
from pytest_fairgate.report.text.trial_table import cost, cost_title
from pytest_fairgate.report.text.units import PERCENT, POINTS

_HEIGHT = 320
# Places for a number, in pixels from its point, nearest first.
_OFFSETS = [
    (reach * math.cos(turn * math.pi / 4), reach * math.sin(turn * math.pi / 4))
    for reach in (18, 31)
    for turn in (0, 4, 6, 2, 7, 5, 1, 3)
]
_CLEAR = 16


class Mark(NamedTuple):
    """One method, in the picture's pixels."""

    number: int
    category: str
    is_best: bool
    at: Point
    leader_end: Point
    number_at: Point


class TrialChart(NamedTuple):
    frame: Chart
    marks: list[Mark]
    frontiers: list[tuple[str, list[Point]]]  # each with its method's category
    limit: float | None


def trial_chart(view: TrialView) -> TrialChart | None:
    """None if nothing has both a gap and a cost."""
    trial, turn = view.trial, view.metric.unfairness
    points = {
        number: (value, lost)
        for number, one in enumerate(view.methods)
        if (value := view.value(one)) is not None and (lost := cost(trial, one)) is not None
    }
    if not points:
        return None
    limit = None if (on_gap := trial.get("limit")) is None else turn(on_gap)
    values, costs = zip(*points.values(), strict=True)
    across = axis_over(capital(view.phrase.name), [turn(0.0), *values, limit], view.phrase.unit)
    unit = PERCENT if trial.get("keep_rate") else POINTS
    up = axis_over(cost_title(trial), padded([0, *costs], 0.06), unit)
    frame = Chart(across, up, {}, height=_HEIGHT)
    pixels: list[Point] = [(frame.x(x), frame.y(y)) for x, y in points.values()]
    taken, marks = list(pixels), []
    for number, at in zip(points, pixels, strict=True):
        one, place = view.methods[number], _clear_place(at, taken, frame)
        taken.append(place)
        is_best = bool(number) and one["method"] == trial["best"]
        marks.append(Mark(number, one["category"], is_best, at, _short_of(place, at), place))
    frontiers: list[tuple[str, list[Point]]] = [
        (one["category"], [(turn(gap), lost) for gap, lost in one["price"]["frontier"]])
        for one in view.methods
        if "price" in one
    ]
    return TrialChart(frame, marks, frontiers, limit)


def _clear_place(at: Point, taken: list[Point], frame: Chart) -> Point:
    """Methods often land together, so each number takes the first place that is clear."""
    places = [(round(at[0] + right, 1), round(at[1] + down, 1)) for right, down in _OFFSETS]
    inside = filter(frame.holds, places)
    return max(inside, key=lambda place: min(_CLEAR, *(math.dist(place, one) for one in taken)))


def _short_of(place: Point, start: Point) -> Point:
    reach = 1 - 8 / math.dist(place, start)
    return [round(a + reach * (b - a), 1) for a, b in zip(start, place, strict=True)]
