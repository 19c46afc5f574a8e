"""A metric of rates as a function of sums, however and wherever those were added up."""

from pytest_fairgate.data.columns import Array
from pytest_fairgate.metrics.counting.estimates import Estimates
from pytest_fairgate.metrics.metric import Metric


def evaluate(metric: Metric, hits: Array, totals: Array) -> Array:
    """The metric for each leading index of sums shaped (..., statistics, groups); NaN for 0/0."""
    return metric.contrast.value(Estimates.of_sums(hits, totals))


def unfairness(metric: Metric, hits: Array, totals: Array) -> Array:
    """The metric, turned so that higher is always worse."""
    return metric.unfairness(evaluate(metric, hits, totals))
