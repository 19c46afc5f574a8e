"""One panel of a history: a value, its interval, its limit and its verdict at each commit."""

import math
from typing import Any

from matplotlib.axes import Axes

from pytest_fairgate.report.history import drawing
from pytest_fairgate.report.record import CheckRecord, Report
from pytest_fairgate.report.text.overview import accidents
from pytest_fairgate.report.text.wording import STATUS_WORDS, Standing, standing

# For each report that has the metric, by its place in time: its checks of that one value.
Series = dict[int, list[CheckRecord]]

_MARKERS: dict[Standing, tuple[str, str]] = {
    "failed": ("X", drawing.RED),
    "waived": ("D", drawing.AMBER),
    "xfailed": ("s", drawing.AMBER),
    "accepted": ("^", drawing.AMBER),
    "passed": ("o", drawing.GREEN),
}
_INCOMPLETE: dict[str, Any] = {"fill": False, "hatch": "//", "color": drawing.RULE, "lw": 0}


def draw_panel(axes: Axes, series: Series, reports: list[Report]) -> None:
    places = range(len(reports))
    values, limits = [math.nan] * len(places), [math.nan] * len(places)
    points: dict[Standing, list[int]] = {status: [] for status in _MARKERS}
    for place, checks in series.items():
        worst = min(checks, key=lambda check: list(_MARKERS).index(standing(check)))
        limits[place] = _strictest_limit(checks)
        if worst["value"] is None:
            _remark(axes, place, f"{STATUS_WORDS[standing(worst)]}, not measurable")
            continue
        values[place] = worst["value"]
        points[standing(worst)].append(place)
    for place, report in enumerate(reports):
        if accidents(report):
            axes.axvspan(place - 0.5, place + 0.5, label="incomplete run", **_INCOMPLETE)
        if place not in series:
            _remark(axes, place, "not checked")
    axes.plot(places, values, color=drawing.BLUE)
    spans = [(x, *checks[0]["interval"]) for x, checks in series.items() if checks[0]["interval"]]
    if spans:
        at, lows, highs = zip(*spans, strict=True)
        axes.vlines(at, lows, highs, color=drawing.BLUE, alpha=0.3, lw=6, label="95% interval")
    if not all(map(math.isnan, limits)):
        edges = [place + side for place in places for side in (-0.5, 0.5)]
        axes.plot(edges, [x for x in limits for _ in "lr"], "--", color=drawing.INK, label="limit")
    for status, (marker, colour) in _MARKERS.items():
        if chosen := points[status]:
            heights = [values[place] for place in chosen]
            axes.plot(chosen, heights, marker, color=colour, ms=9, label=STATUS_WORDS[status])
    axes.set_xlim(-0.5, len(places) - 0.5)
    axes.grid(axis="y")
    handles, labels = axes.get_legend_handles_labels()
    key = dict(zip(labels, handles, strict=True))
    axes.legend(key.values(), key, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def _strictest_limit(checks: list[CheckRecord]) -> float:
    """On the value itself; a limit on its worsening is not a height in this plot."""
    absolute = [check for check in checks if not check["regression"]]
    uppers = [check["limit"] for check in absolute if check["operator"].startswith("<")]
    return min(uppers) if uppers else max((c["limit"] for c in absolute), default=math.nan)


def _remark(axes: Axes, place: int, text: str) -> None:
    remark = axes.text(place, 0.5, text, rotation=90, ha="center", va="center", size=11)
    remark.set(transform=axes.get_xaxis_transform(), backgroundcolor="white")
