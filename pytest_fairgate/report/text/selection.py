"""A selection table as rows and words, which the page and rates.csv share."""

from typing import NamedTuple

from pytest_fairgate.report.group_record import GroupRecord, SelectionRecord
from pytest_fairgate.report.text.wording import figures

_FOUR_FIFTHS = 0.8


class Row(NamedTuple):
    group: GroupRecord
    ratio: float | None = None  # to the highest group
    to_reference: float | None = None
    excluded: str = ""  # why, if it is


def counted_rows(table: SelectionRecord) -> list[Row]:
    """The groups that have a say in the ratios."""
    groups = table["groups"]
    base = next((one["value"] for one in groups if one["name"] == table.get("reference")), None)
    return [
        Row(group, ratio, group["value"] / base if base and group["value"] is not None else None)
        for group, ratio in zip(groups, table["impact_ratios"], strict=True)
    ]


def rows(table: SelectionRecord) -> list[Row]:
    """Every group, with the excluded last."""
    excluded = [Row(group, excluded=group["why"]) for group in table.get("excluded", [])]
    return counted_rows(table) + excluded


def by_place(tables: list[SelectionRecord]) -> dict[str, list[SelectionRecord]]:
    """By cut-off and stratum, in words; an audit's only ones have the empty text."""
    found: dict[str, list[SelectionRecord]] = {}
    for table in tables:
        place = ", ".join(filter(None, [table.get("cut"), table.get("stratum")]))
        found.setdefault(place, []).append(table)
    return found


def title(table: SelectionRecord) -> str:
    return ", ".join(filter(None, [f"By {' × '.join(table['attributes'])}", table.get("estimate")]))


def remarks(table: SelectionRecord) -> list[str]:
    """The notes, less those that the rows of excluded groups already give."""
    return table["notes"][len(table.get("excluded", [])) :]


def summary(tables: list[SelectionRecord]) -> str:
    """How many of the groups are under four fifths, which a folded table must not hide."""
    ratios = [ratio for table in tables for ratio in table["impact_ratios"]]
    low = sum(map(is_low, ratios))
    return f"Impact ratios under 0.8: {f'{low:,}' if low else 'none'} of {len(ratios):,}."


def unknown_text(table: SelectionRecord) -> str:
    people = table.get("unknown")
    return "" if people is None else f"People of unknown group: {people:,}."


def is_low(ratio: float | None) -> bool:
    return ratio is not None and round(ratio, 12) < _FOUR_FIFTHS


def ratio_text(ratio: float | None) -> str:
    if ratio is None:
        return "n/a"
    return f"▼ {figures(ratio, _FOUR_FIFTHS)[0]}" if is_low(ratio) else f"{ratio:.3f}"
