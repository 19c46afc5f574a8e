"""The segments behind a measure, as reports and `Measure.groups` show them."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd


class ProvenSegment(NamedTuple):
    """A segment, and the two groups whose favourable rates differ most inside it."""

    segment: str  # its conditions, such as "region is north and age > 50"
    gap: float  # as observed
    low: float  # as proven: the lower end of an interval that allows for the search
    high: float
    lower_group: str
    lower_rate: float
    higher_group: str
    higher_rate: float
    rows: int  # of all groups

    def __str__(self) -> str:
        return (
            f"{self.segment} ({self.rows:,} rows): {self.lower_rate:.1%} favourable for "
            f"{self.lower_group}, against {self.higher_rate:.1%} for {self.higher_group}"
        )


def as_table(segments: Sequence[ProvenSegment]) -> pd.DataFrame:
    return pd.DataFrame(list(segments), columns=list(ProvenSegment._fields))
