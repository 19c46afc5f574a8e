"""A trial's plot of cost against gap. Points carry their row numbers from its table."""

import math

from markupsafe import Markup

from pytest_fairgate.report.advice_record import TrialRecord
from pytest_fairgate.report.html.canvas import Canvas
from pytest_fairgate.report.html.drawing import AMBER, BLUE, GREEN, INK, MUTED
from pytest_fairgate.report.html.scales import padded
from pytest_fairgate.report.text.trial_table import cost, cost_title, gap_title, measured

_SHAPES = {
    "pre-processing": ("o", BLUE),
    "in-processing": ("s", AMBER),
    "post-processing": ("^", GREEN),
}
_UNMITIGATED = ("D", INK)
_HEIGHT = 300
# Places for a number, in pixels from its point, nearest first.
_OFFSETS = [
    (reach * math.cos(turn * math.pi / 4), reach * math.sin(turn * math.pi / 4))
    for reach in (19, 32)
    for turn in (0, 4, 2, 6, 1, 3, 7, 5)
]
_CLEAR = 17


class TrialChart:
    def __init__(self) -> None:
        self._canvas = Canvas("trial", left=62, bottom=48)
        self._canvas.resize(_HEIGHT)
        axes = self._canvas.axes
        axes.grid(visible=True)
        axes.tick_params(length=0, pad=6)
        axes.xaxis.set_label_coords(0.5, -0.095)
        axes.yaxis.set_label_coords(-0.145, 0.5)

    def draw(self, trial: TrialRecord) -> Markup | None:
        """None if nothing has both a gap and a cost."""
        axes, methods, limit = self._canvas.axes, measured(trial), trial.get("limit")
        points = {
            number: (one["gap"], 100 * lost)
            for number, one in enumerate(methods)
            if one["gap"] is not None and (lost := cost(trial, one)) is not None
        }
        if not points:
            return None
        frontiers = [(one, one["price"]["frontier"]) for one in methods if "price" in one]
        gaps, costs = zip(*points.values(), strict=True)
        axes.set(xlim=padded([0, limit or 0, *gaps], 0.08), ylim=padded([0, *costs], 0.12))
        axes.set(xlabel=gap_title(trial), ylabel=f"{cost_title(trial)}, in points")
        for one, frontier in (pair for pair in frontiers if pair[1]):
            line = [gap for gap, _ in frontier], [100 * lost for _, lost in frontier]
            axes.plot(*line, color=_SHAPES[one["category"]][1], linewidth=0.9, alpha=0.6)
        if limit is not None:
            axes.plot([limit, limit], axes.get_ylim(), color=INK, linestyle="--", linewidth=1.2)
        by_shape: dict[tuple[str, str], list[tuple[float, float]]] = {}
        for number, point in points.items():
            shape = _SHAPES.get(methods[number]["category"], _UNMITIGATED)
            by_shape.setdefault(shape, []).append(point)
            if number and methods[number]["method"] == trial["best"]:
                axes.plot(*point, marker="o", markersize=17, mfc="none", color=INK)
        for (marker, colour), alike in by_shape.items():
            axes.plot(*zip(*alike, strict=True), marker, color=colour, ms=8.5, mec="white", mew=0.6)
        self._number(points)
        return self._canvas.finish(f"Each method's cost against its {gap_title(trial)}")

    def _number(self, points: dict[int, tuple[float, float]]) -> None:
        """Methods often land together, so each number takes the first place that is clear."""
        axes = self._canvas.axes
        pixels = axes.transData.transform(list(points.values())).tolist()
        taken, leaders = list(pixels), []
        for number, (x, y) in zip(points, pixels, strict=True):
            places = [(x + right, y + up) for right, up in _OFFSETS]
            place = max(places, key=lambda p: min(_CLEAR, *(math.dist(p, t) for t in taken)))
            taken.append(place)
            axes.text(*place, str(number), transform=None, ha="center", va="center_baseline")
            reach = 1 - 8 / math.dist(place, (x, y))  # stops short of the number
            end = x + reach * (place[0] - x), y + reach * (place[1] - y)
            leaders += [(x, y), end, (math.nan, math.nan)]
        line = axes.transData.inverted().transform(leaders)
        axes.plot(*line.T, color=MUTED, linewidth=0.7, zorder=1.9)
