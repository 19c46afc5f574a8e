"""A check's groups and slices as the rows of tables, and how long lists are kept short."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from pytest_fairgate.errors import counted
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.report.group_record import GroupRecord
from pytest_fairgate.report.record import CheckRecord
from pytest_fairgate.report.text.units import Unit
from pytest_fairgate.report.text.wording import count_text

Row = TypeVar("Row")


def group_cells(group: GroupRecord, unit: Unit) -> tuple[str, str, str]:
    """Its value, its interval and its size."""
    low, high, rows = group["low"], group["high"], f"{group['rows']:,}"
    return (
        unit.text(group["value"]),
        "" if low is None or high is None else unit.span(low, high),
        rows if group["count"] is None else f"{count_text(group['count'])} of {rows}",
    )


def worst_slices(check: CheckRecord) -> list[tuple[str, float | None]]:
    """Each slice and its value: the one that decided, and then from the worst to the best."""
    sign = 1 if METRICS[check["metric"]].higher_is_better else -1
    return sorted(
        check.get("slices", {}).items(),
        key=lambda one: (one[0] != check["slice"], one[1] is not None, sign * (one[1] or 0)),
    )


def extremes(
    rows: Sequence[Row], value: Callable[[Row], float | None], most: int
) -> tuple[list[Row], int]:
    """Rows from the lowest value up, then the unmeasured; and how many are not among them.

    Of more than `most`, both ends stay, since it is they that decide a gap.
    """
    measured = sorted((row for row in rows if value(row) is not None), key=lambda r: value(r) or 0)
    unmeasured = [row for row in rows if value(row) is None]
    if len(rows) > most:
        end = most * 2 // 5
        del measured[end:-end]
        del unmeasured[most - len(measured) :]
    return measured + unmeasured, len(rows) - len(measured) - len(unmeasured)


def not_shown(hidden: int, noun: str, file: str = "report.json") -> str:
    return f"Only the lowest and highest are shown; {file} has {counted(hidden, noun)} more."
