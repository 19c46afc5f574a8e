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
    """Where a metric has several statistics, the worst of them decides.

    Attributes:
        reference: The position of the group that the others are compared with, if there is one.
        slices: Of how many slices the worst is taken, for which the interval must allow.
    """

    reference: int | None = None
    slices: int = 1

    # If not, all rows count as one group, and a small group is no reason to leave its members out.
    compares_groups: ClassVar[bool] = True
    uses_reference: ClassVar[bool] = False

    @abstractmethod
    def value(self, estimates: "Estimates") -> "Array":
        """The metric for each leading index of `estimates`; NaN for 0/0."""

    @abstractmethod
    def interval(self, values: "Array", ends: "Ends") -> tuple[float, float]:
        """The 95% interval, from `values` shaped (statistics, groups) and their own `ends`."""

    def comparisons(self, groups: int) -> int:
        """Among how many pairs of groups, in all slices, the worst is sought."""
        return self.slices * (groups * (groups - 1) // 2 if self.reference is None else groups - 1)


class Gap(Contrast):
    """The highest group's value minus the lowest's, or the furthest from the reference's."""

    uses_reference = True

    def value(self, estimates: "Estimates") -> "Array":
        lowest, highest = estimates.extremes()
        gaps = highest - lowest
        if self.reference is not None:
            gaps = abs(estimates.values - estimates.values[..., [self.reference]]).max(axis=-1)
        widest: Array = gaps.max(axis=-1, keepdims=True)
        return widest[..., 0]

    def interval(self, values: "Array", ends: "Ends") -> tuple[float, float]:
        from pytest_fairgate.metrics.counting.intervals import gap_interval

        return gap_interval(values, ends, self.comparisons(values.shape[1]), self.reference)


class Ratio(Contrast):
    """The lowest group's value over the highest's, or the lowest other's over the reference's."""

    uses_reference = True

    def value(self, estimates: "Estimates") -> "Array":
        if self.reference is None:
            return estimates.lowest_over_highest()[..., 0]
        return estimates.lowest_over(self.reference)[..., 0]

    def interval(self, values: "Array", ends: "Ends") -> tuple[float, float]:
        from pytest_fairgate.metrics.counting.intervals import ratio_interval

        return ratio_interval(values, ends, self.comparisons(values.shape[1]), self.reference)


class WorstGroup(Contrast):
    """The lowest group's value, of one statistic."""

    def value(self, estimates: "Estimates") -> "Array":
        return estimates.extremes()[0][..., 0]

    def interval(self, values: "Array", ends: "Ends") -> tuple[float, float]:
        # The lowest group was picked after seeing the data, so its upper end must hold for all.
        return float(ends(1)[0].min()), float(ends(values.size * self.slices)[1].min())


class Overall(Contrast):
    """One statistic over all rows."""

    compares_groups = False

    def value(self, estimates: "Estimates") -> "Array":
        return estimates.overall()[..., 0]

    def interval(self, values: "Array", ends: "Ends") -> tuple[float, float]:
        low, high = ends(self.slices)
        return low.item(), high.item()


GAP, RATIO, WORST_GROUP, OVERALL = Gap(), Ratio(), WorstGroup(), Overall()
