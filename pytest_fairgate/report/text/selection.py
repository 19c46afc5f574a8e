"""A selection table as rows and words, which the page and rates.csv share."""

from typing import NamedTuple

from pytest_fairgate.report.group_record import GroupRecord, SelectionRecord
from pytest_fairgate.report.text.overview import extremes
from pytest_fairgate.report.text.wording import figures

_WHOLE_UP_TO = 1_000  # groups; a longer table is for a program to read, and only its ends are shown
_SHOWN_OF_MORE = 50
_FOUR_FIFTHS = 0.8


class Row(NamedTuple):
    group: GroupRecord
    ratio: float | None = None  # to the highest group
    to_reference: float | None = None
    excluded: str = ""  # why, if it is


def rows(table: SelectionRecord) -> list[Row]:
    """Every group, and then those that are excluded."""
    groups = table["groups"]
    base = next((one["value"] for one in groups if one["name"] == table.get("reference")), None)
    return [
        Row(group, ratio, group["value"] / base if base and group["value"] is not None else None)
        for group, ratio in zip(groups, table["impact_ratios"], strict=True)
    ] + [Row(group, excluded=group["why"]) for group in table.get("excluded", [])]


def shown(table: SelectionRecord) -> tuple[list[Row], int]:
    """From the lowest rate up, with the excluded last; and how many only rates.csv has."""
    every = rows(table)
    most = len(every) if len(every) <= _WHOLE_UP_TO else _SHOWN_OF_MORE
    return extremes(every, lambda row: None if row.excluded else row.group["value"], most)


def place(table: SelectionRecord) -> str:
    """Its cut-off and stratum; empty for an audit's only ones."""
    return ", ".join(filter(None, [table.get("cut"), table.get("stratum")]))


def by_place(tables: list[SelectionRecord]) -> dict[str, list[SelectionRecord]]:
    found: dict[str, list[SelectionRecord]] = {}
    for table in tables:
        found.setdefault(place(table), []).append(table)
    return found


def title(table: SelectionRecord) -> str:
    return ", ".join(filter(None, [f"By {' × '.join(table['attributes'])}", table.get("estimate")]))


def remarks(table: SelectionRecord) -> list[str]:
    """The notes, less those that the rows of excluded groups already give."""
    return table["notes"][len(table.get("excluded", [])) :]


def unknown_text(table: SelectionRecord) -> str:
    people = table.get("unknown")
    return "" if people is None else f"People of unknown group: {people:,}."


def ratio_text(ratio: float | None) -> str:
    if ratio is None:
        return "n/a"
    is_low = round(ratio, 12) < _FOUR_FIFTHS
    return f"▼ {figures(ratio, _FOUR_FIFTHS)[0]}" if is_low else f"{ratio:.3f}"
