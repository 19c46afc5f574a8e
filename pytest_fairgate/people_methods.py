"""The methods of `Audit` that find the people behind a number."""

from pytest_fairgate.metric_methods import MetricMethods


class PeopleMethods(MetricMethods):
    """Who is harmed, where a metric says only how many."""
