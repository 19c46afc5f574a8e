"""A metric across commits, from saved reports."""

import math
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from matplotlib.figure import Figure

from pytest_fairgate.errors import FairgateError, listing
from pytest_fairgate.metrics.catalog import subject
from pytest_fairgate.report.history import drawing
from pytest_fairgate.report.history.panel import Series, draw_panel
from pytest_fairgate.report.record import Report
from pytest_fairgate.report.text.overview import notices

_METADATA = {".svg": drawing.NO_METADATA, ".png": {"Software": None}}
_MOST_TICKS = 8
_MOST_FOOTNOTES = 20


def plot_history(
    reports: Sequence[Report],
    path: Path | str,
    metric: str,
    audit: str | None = None,
    attributes: Sequence[str] | None = None,
) -> None:
    """Write an SVG or a PNG, with a panel for each audit and set of attributes that match."""
    path = Path(path)
    if path.suffix.lower() not in _METADATA:
        raise FairgateError(f"Cannot tell how to draw {path}. End its name with .svg or .png.")
    ordered = sorted(
        reports, key=lambda one: (_time(one).timestamp(), one["provenance"]["created"])
    )
    found = _series(ordered, metric, audit, attributes)
    footnotes = _footnotes(ordered)
    with drawing.report_style():
        height = 1.2 + 2.8 * len(found) + 0.17 * len(footnotes)
        figure = Figure(figsize=(11, height), layout="constrained")
        if footnotes:
            figure.supxlabel("\n".join(footnotes), x=0.01, ha="left", fontsize=10)
        panels = figure.subplots(len(found), sharex=True, squeeze=False)[:, 0]
        for axes, (title, series) in zip(panels, found.items(), strict=True):
            axes.set_title(drawing.label(title, 80), loc="left", fontweight="bold")
            draw_panel(axes, series, ordered)
        every = math.ceil(len(ordered) / _MOST_TICKS)
        places = range((len(ordered) - 1) % every, len(ordered), every)  # ends on the newest
        panels[-1].set_xticks(places, [_tick(ordered[place]) for place in places], fontsize=11)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            figure.savefig(path, dpi=130, metadata=_METADATA[path.suffix.lower()])
        except OSError as error:
            raise FairgateError(f"Cannot write {path}: {error.strerror}.") from error


def _series(
    reports: list[Report], metric: str, audit: str | None, attributes: Sequence[str] | None
) -> dict[str, Series]:
    found: dict[str, Series] = {}
    present = set()
    for place, report in enumerate(reports):
        namesakes: dict[str, list[str]] = {}  # different audits can share a name
        for check in report["checks"]:
            names = sorted(check["attributes"])
            present.add(
                " ".join([check["metric"], "of", check["audit"], *(names and ["by"]), *names])
            )
            wanted = check["metric"] == metric and audit in (None, check["audit"])
            if wanted and (not attributes or sorted(attributes) == names):
                title = f"{check['audit']}: {subject(metric, check['attributes'])}"
                ids = namesakes.setdefault(title, [])
                ids += [] if check["audit_id"] in ids else [check["audit_id"]]
                rank = ids.index(check["audit_id"])
                title += f" ({rank + 1})" if rank else ""
                found.setdefault(title, {}).setdefault(place, []).append(check)
    if not found:
        asked = metric + (f" of {audit}" if audit else "")
        asked += f" by {' '.join(attributes)}" if attributes else ""
        there = listing(sorted(present), most=30) or "no checks"
        raise FairgateError(f"No report has {asked!r}. They have {there}.")
    return dict(sorted(found.items()))


def _footnotes(reports: list[Report]) -> list[str]:
    """The reports' gaps and waivers, newest first, each with the last commit that has it."""
    last: dict[str, str] = {}
    for report in reversed(reports):
        for notice in notices(report):
            last.setdefault(notice, _commit(report))
    lines = [drawing.label(f"{commit}: {notice}", 140) for notice, commit in last.items()]
    more = len(lines) - _MOST_FOOTNOTES
    return lines[:_MOST_FOOTNOTES] + ([f"The reports list {more:,} more."] if more > 0 else [])


def _time(report: Report) -> datetime:
    return datetime.fromisoformat(
        report["provenance"]["committed"] or report["provenance"]["created"]
    )


def _commit(report: Report) -> str:
    provenance = report["provenance"]
    commit = (provenance["commit"] or "")[:7] or "no commit"
    return commit + ("-dirty" if provenance["uncommitted_changes"] else "")


def _tick(report: Report) -> str:
    return f"{drawing.label(_commit(report), 30)}\n{_time(report):%Y-%m-%d}"
