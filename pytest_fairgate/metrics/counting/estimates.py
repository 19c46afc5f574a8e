"""What a contrast is given: each group's estimate, of whichever statistic."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pytest_fairgate.data.columns import Array

# The lower and upper end of each estimate, wide enough for this many comparisons to hold at once.
Ends = Callable[[int], tuple[Array, Array]]


@dataclass(frozen=True)
class Estimates:
    """Both arrays are shaped (..., statistics, groups). A group without weight takes no part.

    The leading dimensions are free, so the same code serves one gate, in fractions, and every
    intervention in every resample, in floats.
    """

    values: Array
    weights: Array

    @classmethod
    def of_sums(cls, hits: Array, totals: Array) -> "Estimates":
        return cls(hits / np.where(totals > 0, totals, 1), totals)

    def extremes(self) -> tuple[Array, Array]:
        """The lowest and the highest group's value of each statistic."""
        values, present = self.values, self.weights > 0
        if present.all():
            return values.min(axis=-1), values.max(axis=-1)
        highest = np.where(present, values, values.min()).max(axis=-1)
        return np.where(present, values, highest[..., None]).min(axis=-1), highest

    def overall(self) -> Array:
        """The mean of each statistic over all groups' rows."""
        return quotient((self.values * self.weights).sum(axis=-1), self.weights.sum(axis=-1))

    def lowest_over_highest(self) -> Array:
        return quotient(*self.extremes())

    def lowest_over(self, reference: int) -> Array:
        """The lowest of the other groups' values, over that of the group at this position."""
        others = Estimates(*(np.delete(one, reference, -1) for one in (self.values, self.weights)))
        return quotient(others.extremes()[0], self.values[..., reference])


def quotient(above: Array, below: Array) -> Array:
    """NaN where there is nothing to divide by."""
    return np.where(below > 0, above / np.where(below > 0, below, 1), np.nan)
