"""The segment gap as the catalogue declares it, so this imports nothing heavy."""

from dataclasses import dataclass
from numbers import Integral

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.metrics.statistics import ALL_BUT_QUERY, Statistic

_MOST_DEPTH = 5


@dataclass(frozen=True, kw_only=True)
class SegmentGap(Statistic):
    """The gap in selection rate that can be proven inside a part of the rows.

    Attributes:
        depth: The most conditions that describe a part.
        most_cells: If the rows times the columns are more, only a sample of the rows is searched.
    """

    depth: int = 2
    most_cells: int | None = None

    honours = ALL_BUT_QUERY - {"adjust_for", "probabilities"}
    arguments = ("depth",)
    can_prove_fair = False

    def __post_init__(self) -> None:
        is_whole = isinstance(self.depth, Integral) and not isinstance(self.depth, bool)
        if not is_whole or not 1 <= self.depth <= _MOST_DEPTH:
            raise FairgateError(
                f"depth must be a whole number from 1 to {_MOST_DEPTH}, not {self.depth!r}."
            )


SEGMENT_GAP = SegmentGap("gap", "proven gap", lowest_is_worst=False)
