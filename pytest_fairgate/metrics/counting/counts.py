"""Rows sorted into the cells that a metric counts, and exact sums over those cells."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.groups import Grouping
from pytest_fairgate.metrics.counting.facts import Facts
from pytest_fairgate.metrics.metric import Metric

_DIGITS = 15  # what a float keeps of a decimal
_LIMB = 10**5  # parts this small add up exactly in a float, for any number of rows


@dataclass(frozen=True)
class Cells:
    """Each row's cell: one for every statistic of the metric and every group."""

    metric: Metric
    grouping: Grouping
    codes: Array  # −1 for a row that the metric does not count
    weights: Array | None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.metric.statistics), len(self.grouping.names)

    def select(self, facts: Facts) -> tuple["Cells", Array]:
        """The rows among which the rates are taken under these decisions, and which are hits."""
        hit = self.metric.rates[0].hit.holds(facts)
        if among := self.metric.decided_among:
            return replace(self, codes=np.where(among.holds(facts), self.codes, -1)), hit
        return self, hit

    def pooled(self) -> "Cells":
        """The same rows as one group."""
        codes = np.minimum(self.codes, 0)
        one_group = replace(self.grouping, codes=codes, names=["all"])
        return replace(self, grouping=one_group, codes=codes)

    def count(self, chosen: Array | None = None, weights: Array | None = None) -> Array:
        """How many rows, of those where `chosen` is true, each cell has; or their `weights`."""
        codes = self.codes + 1 if chosen is None else (self.codes + 1) * chosen
        sums = np.bincount(codes, weights, minlength=self.shape[0] * self.shape[1] + 1)
        return sums[1:].reshape(self.shape)

    def exact_sum(self, chosen: Array | None = None) -> Array:
        """The weighted count as fractions, so that weights of 0.1 add up as they were typed."""
        to_fractions = np.vectorize(lambda number: Fraction(int(number)), otypes=[object])
        if self.weights is None:
            sums: Array = to_fractions(self.count(chosen))
            return sums
        scale = _DIGITS - 1 - int(np.floor(np.log10(self.weights.max())))
        remaining = np.rint(self.weights * 10.0**scale).astype(np.int64)
        sums = to_fractions(np.zeros(self.shape))
        for power in range(_DIGITS // 5 + 1):
            remaining, limb = np.divmod(remaining, _LIMB)
            sums = sums + to_fractions(self.count(chosen, limb)) * _LIMB**power
        return np.asarray(sums / Fraction(10) ** scale)

    @cached_property
    def rows(self) -> Array:
        return self.count()

    def effective_sizes(self) -> Array:
        """How many equally weighted rows would give the same precision (Kish)."""
        scaled = None if self.weights is None else self.weights / self.weights.max()
        sums = self.count(weights=scaled)
        squares = sums if scaled is None else self.count(weights=scaled**2)
        sizes: Array = sums.astype(float) ** 2 / np.where(squares > 0, squares, np.nan)
        return sizes


def make_cells(
    metric: Metric, grouping: Grouping, weights: Array | None, facts: Facts | None = None
) -> Cells:
    """The cells that hold whatever is decided. Rates among some labels need the rows' `facts`."""
    codes = grouping.codes
    picks = [rate.among for rate in metric.rates if rate.among and not rate.among.reads_decision]
    if picks:
        assert facts is not None
        codes = np.full_like(codes, -1)
        for position, among in enumerate(picks):
            inside = among.holds(facts) & (grouping.codes >= 0)
            codes[inside] = grouping.codes[inside] + position * len(grouping.names)
    return Cells(metric, grouping, codes, weights)
