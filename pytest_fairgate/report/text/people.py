"""Segments and pairs as the rows of tables, which every output shares."""

from collections.abc import Iterable

from pytest_fairgate.report.people_record import PairRecord, SegmentRecord
from pytest_fairgate.report.record import CheckRecord
from pytest_fairgate.report.text.units import POINTS

SEGMENT_HEADINGS = ["Segment", "Rows", "Less favoured", "More favoured", "Proven gap"]


def segment_rows(segments: Iterable[SegmentRecord]) -> list[list[str]]:
    return [
        [
            one["segment"],
            f"{one['rows']:,}",
            f"{one['lower_group']}: {one['lower_rate']:.1%}",
            f"{one['higher_group']}: {one['higher_rate']:.1%}",
            POINTS.text(one["low"]),
        ]
        for one in segments
    ]


def pairs(check: CheckRecord) -> list[tuple[dict[str, str], PairRecord]]:
    """Each example with what becomes of it. Older reports have the examples alone."""
    return list(zip(check["examples"], check.get("pairs", []), strict=False))


def pair_title(pair: PairRecord) -> str:
    return f"Row {pair['row']:,}, with {pair['change']}"


def side_by_side(example: dict[str, str], pair: PairRecord) -> list[list[str]]:
    """A heading, each feature that changes, and both decisions."""
    return [
        ["", "As it is", "Changed"],
        *([name, example[name], other] for name, other in pair["changed"].items()),
        ["Decision", pair["decision"], pair["counterfactual_decision"]],
    ]


def unchanged_text(example: dict[str, str], pair: PairRecord) -> str:
    same = [f"{name} = {cell}" for name, cell in example.items() if name not in pair["changed"]]
    return f"The same in both: {'; '.join(same)}" if same else ""
