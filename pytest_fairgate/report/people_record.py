"""The parts of the record that say who is harmed: segments, and pairs of decisions."""

from typing import TypedDict


class SegmentRecord(TypedDict):
    """People who meet some conditions, and the two groups whose rates differ most among them."""

    segment: str  # the conditions, in words
    gap: float  # as observed
    low: float  # as proven, allowing for the search
    high: float
    lower_group: str
    lower_rate: float
    higher_group: str
    higher_rate: float
    rows: int


class SegmentsRecord(TypedDict):
    """What a search proved about one attribute, whether or not a limit asked."""

    attribute: str
    segments: list[SegmentRecord]  # worst first
    notes: list[str]


class PairRecord(TypedDict):
    """What becomes of one of a check's `examples`."""

    row: int  # its number in the table, from 1
    change: str  # in words
    changed: dict[str, str]  # the counterfactual's cells, where they are not the row's own
    decision: str
    counterfactual_decision: str
