"""What each row adds to the sums behind a metric, and the metric from those sums."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.metrics.counting.facts import Facts
from pytest_fairgate.metrics.counting.formulas import unfairness
from pytest_fairgate.metrics.metric import Metric
from pytest_fairgate.metrics.statistics import Mean, Scored, StandardMean

_ROUNDING = 1e-9  # the share of a sum of weights that may remain once all of them are taken away


@dataclass(frozen=True)
class _Numbers:
    """A regression's numbers for some rows, in the form that a mean is taken of."""

    values: Array
    dataset: Dataset
    rows: Array | slice

    @property
    def scores(self) -> "_Numbers":
        return self

    @property
    def residuals(self) -> Array:
        residuals: Array = self.dataset.label_numbers[self.rows] - self.values
        return residuals


class Summands:
    def __init__(self, metric: Metric, dataset: Dataset) -> None:
        self._statistic, self._dataset = metric.statistics[0], dataset
        self._rates, self._among = metric.rates, metric.decided_among

    def of(self, facts: Facts) -> list[Array]:
        """Hits or numbers; then, if the metric needs them, the rows they are among or squares."""
        if isinstance(self._statistic, Mean):
            numbers = _Numbers(facts.decisions.astype(float), self._dataset, facts.rows)
            values = self._statistic.of(cast(Scored, numbers))
            return [values, values**2] if isinstance(self._statistic, StandardMean) else [values]
        hit = self._rates[0].hit.holds(facts)
        if self._among is None:
            return [hit]
        among = self._among.holds(facts)
        return [hit & among, among]

    def unfairness(self, metric: Metric, sums: list[Array], totals: Array) -> Array:
        """All are shaped (runs, draws, statistics, groups), and the first draw is the rows."""
        if isinstance(self._statistic, StandardMean):
            mean, square = (one.sum(axis=(2, 3)) / totals.sum(axis=(2, 3)) for one in sums)
            variance = square - mean**2
            deviation = np.sqrt(np.where(variance > 1e-14 * square, variance, np.inf))
            return np.asarray(unfairness(metric, sums[0], totals) / deviation)
        if self._among is None:
            return unfairness(metric, sums[0], totals)
        totals = np.where(sums[1] <= _ROUNDING * totals, 0, sums[1])
        values = unfairness(metric, sums[0], totals)
        # As in a gate, every group needs a rate on the rows themselves, if not in each resample.
        values[(totals[:, 0] == 0).any(axis=(1, 2))] = np.nan
        return values
