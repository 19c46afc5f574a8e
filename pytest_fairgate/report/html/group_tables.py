"""A table of groups on the page. A long one has its middle folded on screen, and not in print."""

from typing import NamedTuple

from pytest_fairgate.report.group_record import GroupRecord, SelectionRecord
from pytest_fairgate.report.html.scales import Scale, from_zero
from pytest_fairgate.report.text.lists import extremes
from pytest_fairgate.report.text.selection import Row, counted_rows
from pytest_fairgate.report.text.sentences import group_unit
from pytest_fairgate.report.text.units import Unit

_UNFOLDED_UP_TO = 14
_LOWEST_KEPT, _HIGHEST_KEPT = 7, 3
_WHOLE_UP_TO = 1_000  # a longer table is for a program to read, and the page has only its ends
_SHOWN_OF_MORE = 50


class GroupTable(NamedTuple):
    rows: list[Row]  # from the lowest value up
    folded: list[int]  # positions in `rows`
    not_shown: int
    reference: str | None
    scale: Scale
    unit: Unit


def of_check(groups: list[GroupRecord], reference: str | None) -> GroupTable:
    return _table(list(map(Row, groups)), reference)


def of_selection(table: SelectionRecord) -> GroupTable:
    return _table(counted_rows(table), table.get("reference"))


def _table(every: list[Row], reference: str | None) -> GroupTable:
    most = len(every) if len(every) <= _WHOLE_UP_TO else _SHOWN_OF_MORE
    rows, not_shown = extremes(every, lambda row: row.group["value"], most)
    groups = [row.group for row in rows]
    measured = sum(group["value"] is not None for group in groups)
    middle = range(_LOWEST_KEPT, measured - _HIGHEST_KEPT) if measured > _UNFOLDED_UP_TO else ()
    folded = [at for at in middle if groups[at]["name"] != reference]
    scale = from_zero(x for one in groups for x in (one["value"], one["low"], one["high"]))
    return GroupTable(rows, folded, not_shown, reference, scale, group_unit(groups))
