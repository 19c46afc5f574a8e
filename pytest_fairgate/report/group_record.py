"""The parts of the record that describe groups: their values, selection tables and pictures.

What is `NotRequired` is absent where it does not apply, and from older reports.
"""

from typing import NotRequired, TypedDict


class GroupRecord(TypedDict):
    name: str
    value: float | None
    low: float | None
    high: float | None
    count: int | float | None  # the rate times `rows`, which weights can make a fraction
    rows: int


class BreakdownRecord(TypedDict):
    meaning: str  # what the groups' values are: "favourable", "changed", ...
    groups: list[GroupRecord]


class ExcludedRecord(GroupRecord):
    why: str


class SelectionRecord(TypedDict):
    """Selection rates by one attribute or by an intersection, at one cut-off, in one stratum."""

    attributes: list[str]
    groups: list[GroupRecord]
    impact_ratios: list[float | None]  # each group's rate over the highest
    notes: list[str]  # first one for each of `excluded`, with its count and rate
    cut: NotRequired[str]  # where the audit has several
    stratum: NotRequired[str]
    estimate: NotRequired[str]  # how groups that are only probable were estimated
    reference: NotRequired[str]
    excluded: NotRequired[list[ExcludedRecord]]  # they have no say in the impact ratios
    unknown: NotRequired[int]  # people who lack a value of one of the attributes


class CurvesRecord(TypedDict):
    """One group's scores, in bins."""

    name: str
    shares: list[float]  # of the group, in each bin; the end bins hold all that lies beyond
    calibration: list[list[float]]  # mean score and mean label, where a bin has enough people


class PicturesRecord(TypedDict):
    """The scores by one attribute, over all strata. No figure is that of a single row."""

    attribute: str
    edges: list[float]  # of the bins
    groups: list[CurvesRecord]  # the largest
    not_drawn: int  # how many other groups there are
    reference: str | None
    lower_is_better: bool
    predicts_label: bool  # a calibrated score would equal the mean label
    gaps: list[list[float]]  # the share of rows that a cut-off favours, and SPD there
    own_cuts: dict[str, list[float]]  # the same for the audit's own cut-offs, by name
    notes: list[str]
