"""Contrasts: how the groups' estimates become one value, and their intervals one interval.

The catalogue holds these, so the arithmetic of intervals is imported only when it is used.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from pytest_fairgate.data.columns import Array
    from pytest_fairgate.metrics.counting.estimates import Ends, Estimates


@dataclass(frozen=True)
class Contrast(ABC):
    """Where a metric has several statistics, the worst of them decides."""

    # If not, all rows count as one group, and a small group is no reason to leave its members out.
    compares_groups: ClassVar[bool] = True

    @abstractmethod
    def value(self, estimates: "Estimates") -> "Array":
        """The metric for each leading index of `estimates`; NaN for 0/0."""

    @abstractmethod
    def interval(self, values: "Array", ends: "Ends") -> tuple[float, float]:
        """The 95% interval, from `values` shaped (statistics, groups) and their own `ends`."""


class Gap(Contrast):
    """The highest group's value minus the lowest's."""

    def value(self, estimates: "Estimates") -> "Array":
        lowest, highest = estimates.extremes()
        widest: Array = (highest - lowest).max(axis=-1, keepdims=True)
        return widest[..., 0]

    def interval(self, values: "Array", ends: "Ends") -> tuple[float, float]:
        from pytest_fairgate.metrics.counting.intervals import gap_interval

        return gap_interval(values, ends)


class Ratio(Contrast):
    """The lowest group's value over the highest's, of one statistic."""

    def value(self, estimates: "Estimates") -> "Array":
        return estimates.lowest_over_highest()[..., 0]

    def interval(self, values: "Array", ends: "Ends") -> tuple[float, float]:
        from pytest_fairgate.metrics.counting.intervals import ratio_interval

        return ratio_interval(values, ends)


class WorstGroup(Contrast):
    """The lowest group's value, of one statistic."""

    def value(self, estimates: "Estimates") -> "Array":
        return estimates.extremes()[0][..., 0]

    def interval(self, values: "Array", ends: "Ends") -> tuple[float, float]:
        # The lowest group was picked after seeing the data, so its upper end must hold for all.
        return float(ends(1)[0].min()), float(ends(values.size)[1].min())


class Overall(Contrast):
    """One statistic over all rows."""

    compares_groups = False

    def value(self, estimates: "Estimates") -> "Array":
        return estimates.overall()[..., 0]

    def interval(self, values: "Array", ends: "Ends") -> tuple[float, float]:
        low, high = ends(1)
        return low.item(), high.item()


GAP, RATIO, WORST_GROUP, OVERALL = Gap(), Ratio(), WorstGroup(), Overall()
