"""A limit as linear bounds on the groups' rates, which can be steered by and given a margin."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pytest_fairgate.data.columns import Array
from pytest_fairgate.metrics import contrasts

_FEW_GROUPS = 24  # of more, only the pairs with the highest or the lowest group are bounded


@dataclass(frozen=True)
class Bounds:
    """For each k: `factors[0] × rate[first[k]] + factors[1] × rate[second[k]] ≤ most`."""

    first: Array
    second: Array
    factors: tuple[float, float]
    most: float

    def values(self, rates: Array) -> Array:
        return np.asarray(
            self.factors[0] * rates[self.first] + self.factors[1] * rates[self.second]
        )

    def errors(self, variances: Array) -> Array:
        """The standard error of each value, from the variance of each rate."""
        one, other = self.factors
        return np.asarray(
            np.sqrt(one**2 * variances[self.first] + other**2 * variances[self.second])
        )

    def matrix(self, width: int) -> Array:
        unit = np.eye(width)
        return np.asarray(self.factors[0] * unit[self.first] + self.factors[1] * unit[self.second])


def _pairs(rates: Array, reference: int | None, *, both_ways: bool) -> tuple[Array, Array]:
    """Positions in the flattened `rates` of two groups' values of one statistic."""
    groups = rates.shape[1]
    firsts, seconds = [], []
    for start, values in zip(range(0, rates.size, groups), rates, strict=True):
        present = np.flatnonzero(~np.isnan(values))
        ends = present
        if reference is not None:
            ends = present[present == reference]
        elif len(present) > _FEW_GROUPS:
            ends = present[np.argsort(values[present])[[0, -1]]]
        one, other = (part.ravel() + start for part in np.meshgrid(ends, present))
        is_mirrored = ends is not present and (both_ways or reference is None)
        firsts += [one, other] if is_mirrored else [one]
        seconds += [other, one] if is_mirrored else [other]
    first, second = np.concatenate(firsts), np.concatenate(seconds)
    return first[first != second], second[first != second]


def _each(rates: Array) -> tuple[Array, Array]:
    present = np.flatnonzero(~np.isnan(rates))
    return present, present


# From a limit, the rates and the reference group's position. The rates are shaped (statistics,
# groups), with NaN for a group without rows.
BOUNDS: dict[type[contrasts.Contrast], Callable[[float, Array, int | None], Bounds]] = {
    contrasts.Gap: lambda limit, rates, at: Bounds(
        *_pairs(rates, at, both_ways=True), (1, -1), limit
    ),
    contrasts.Ratio: lambda limit, rates, at: Bounds(
        *_pairs(rates, at, both_ways=False), (limit, -1), 0
    ),
    contrasts.WorstGroup: lambda limit, rates, _: Bounds(*_each(rates), (-1, 0), -limit),
    contrasts.Overall: lambda limit, rates, _: Bounds(*_each(rates), (1, 0), limit),
}
