"""Rows sorted into the cells that a metric counts, and exact sums over those cells."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.groups import Grouping
from pytest_fairgate.data.membership import SoftGrouping
from pytest_fairgate.metrics.contrasts import Contrast
from pytest_fairgate.metrics.counting.facts import Facts
from pytest_fairgate.metrics.metric import Metric

_DIGITS = 15  # what a float keeps of a decimal
_LIMB = 10**5  # parts this small add up exactly in a float, for any number of rows

# For each stratum of `adjust_for`, by name: its rows' positions, and its weight in the mix.
Standard = dict[str, tuple[Array, float]]


@dataclass(frozen=True)
class Cells:
    """Each row's cell: one for every statistic of the metric and every group."""

    metric: Metric
    grouping: Grouping
    codes: Array  # −1 for a row that the metric does not count
    weights: Array | None  # of all the people that each row stands for
    standard: Standard | None = None
    fitted: bool = False  # groups that are given as probabilities are estimated by a fit
    slices: int = 1  # these cells are one of so many, of which the worst decides

    @property
    def is_counted(self) -> bool:
        """Whether a rate is just the weight of a cell's hits over that of its rows."""
        return self.standard is None and not isinstance(self.grouping, SoftGrouping)

    @property
    def lacks_reference(self) -> bool:
        """Whether the metric needs a reference group that has no rows here."""
        reference = self.grouping.reference
        needed = self.metric.contrast.uses_reference and reference is not None
        return needed and reference not in self.grouping.names

    @property
    def contrast(self) -> Contrast:
        """The metric's contrast, with this audit's reference group and slices."""
        names, reference = self.grouping.names, self.grouping.reference
        position = names.index(reference) if reference in names else None
        return replace(self.metric.contrast, reference=position, slices=self.slices)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.metric.statistics), len(self.grouping.names)

    def select(self, facts: Facts) -> tuple["Cells", Array]:
        """The rows among which the rates are taken under these decisions, and which are hits."""
        hit = self.metric.rates[0].hit.holds(facts)
        if among := self.metric.decided_among:
            return self.among(among.holds(facts)), hit
        return self, hit

    def among(self, chosen: Array) -> "Cells":
        """Only the `chosen` rows; or, if those are shares, that much of each row."""
        cells = replace(self, codes=np.where(chosen, self.codes, -1))
        if chosen.dtype == bool:
            return cells
        weights, counts = (
            chosen if one is None else one * chosen for one in (self.weights, self.grouping.counts)
        )
        return replace(cells, weights=weights, grouping=replace(self.grouping, counts=counts))

    def take(self, rows: Array) -> "Cells":
        """The same cells, for the rows at these positions."""
        weights = None if self.weights is None else self.weights[rows]
        return Cells(
            self.metric, self.grouping.take(rows), self.codes[rows], weights, None, self.fitted
        )

    def pooled(self) -> "Cells":
        """The same rows as one group."""
        codes = np.minimum(self.codes, 0)
        one_group = Grouping(self.grouping.attributes, codes, ["all"], counts=self.grouping.counts)
        return replace(self, grouping=one_group, codes=codes)

    def count(self, chosen: Array | None = None, weights: Array | None = None) -> Array:
        """How many rows, of those where `chosen` is true, each cell has; or their `weights`."""
        codes = self.codes + 1 if chosen is None else (self.codes + 1) * chosen
        sums = np.bincount(codes, weights, minlength=self.shape[0] * self.shape[1] + 1)
        return sums[1:].reshape(self.shape)

    def exact_sum(self, chosen: Array | None = None) -> Array:
        """The weighted count as fractions, so that weights of 0.1 add up as they were typed."""
        to_fractions = np.vectorize(lambda number: Fraction(int(number)), otypes=[object])
        if self.weights is None or not self.weights.any():
            sums: Array = to_fractions(self.count(chosen, self.weights))
            return sums
        scale = _DIGITS - 1 - int(np.floor(np.log10(self.weights.max())))
        remaining = np.rint(self.weights * 10.0**scale).astype(np.int64)
        sums = to_fractions(np.zeros(self.shape))
        for power in range(_DIGITS // 5 + 1):
            remaining, limb = np.divmod(remaining, _LIMB)
            sums = sums + to_fractions(self.count(chosen, limb)) * _LIMB**power
        return np.asarray(sums / Fraction(10) ** scale)

    def spread(self, weights: Array | None) -> Array:
        """As `count`, but a row whose group is only probable is spread over the groups."""
        if not isinstance(self.grouping, SoftGrouping):
            return self.count(weights=weights)
        statistics, groups = self.shape
        inside = (self.codes // max(groups, 1) == np.arange(statistics)[:, None]).astype(float)
        inside = inside if weights is None else inside * weights
        sums: Array = inside @ self.grouping.membership[:, :groups]
        return sums

    @cached_property
    def rows(self) -> Array:
        """How many people each cell has, to the nearest whole one."""
        return np.rint(self.spread(self.grouping.counts)).astype(int)

    def powers_of_weights(self, power: int) -> Array | None:
        """For each row, the sum over its people of their weight to this power, on a safe scale."""
        counts = self.grouping.counts
        if self.weights is None:
            return None
        each = self.weights if counts is None else self.weights / np.where(counts > 0, counts, 1)
        powers: Array = (each / (each.max() or 1)) ** power
        return powers if counts is None else powers * counts

    def effective_sizes(self) -> Array:
        """How many equally weighted people would give the same precision (Kish)."""
        sums = self.count(weights=self.powers_of_weights(1))
        squares = sums if self.weights is None else self.count(weights=self.powers_of_weights(2))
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
