"""From which rows are hits to a `Measure`: the value, its interval and the groups' rates."""

from collections.abc import Sequence

import numpy as np

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.groups import LeftOut
from pytest_fairgate.metrics.counting.concluding import conclude, why_unmeasurable
from pytest_fairgate.metrics.counting.counts import Cells
from pytest_fairgate.metrics.counting.estimates import Estimates
from pytest_fairgate.metrics.counting.intervals import rate_ends
from pytest_fairgate.metrics.counting.means import summarise
from pytest_fairgate.metrics.evidence import Evidence
from pytest_fairgate.metrics.measure import Measure
from pytest_fairgate.metrics.metric import Metric


def measure_rate(evidence: Evidence, metric: Metric, attributes: Sequence[Attribute]) -> Measure:
    cells = evidence.cells(metric, attributes)
    return measure_rates(*cells.select(evidence.facts(metric, attributes)))


def measure_rates(cells: Cells, hit: Array) -> Measure:
    """Measure `cells.metric`, given whether, or by what share, each row counts towards its rate."""
    if cells.is_counted and hit.dtype == bool:
        estimates = Estimates.of_sums(cells.exact_sum(hit), cells.exact_sum())
        sizes, reason = cells.effective_sizes(), why_unmeasurable(cells, estimates.weights)
        ends = rate_ends(estimates.values.astype(float), sizes)
    else:
        summary = summarise(cells, hit)
        # A fit can overshoot what a rate can be.
        estimates = Estimates(np.nan_to_num(summary.means).clip(0, 1), summary.totals)
        sizes, reason = summary.sizes, summary.reason
        ends = rate_ends(estimates.values, sizes) if cells.is_counted else summary.rate_ends()
    notes = [_left_out(part, cells, hit) for part in cells.grouping.left_out]
    return conclude(cells, estimates, ends, reason=reason, sizes=sizes, notes=notes)


def _left_out(part: LeftOut, cells: Cells, hit: Array) -> str:
    """With the rate that these rows would have shown, where every one of them has a say in it."""
    metric = cells.metric
    weights = np.ones(len(part.rows)) if cells.weights is None else cells.weights[part.rows]
    if metric.counts_labels or not metric.compares_groups or not weights.any():
        return str(part)
    rate = np.average(hit[part.rows], weights=weights)
    return f"{part} ({rate:.1%} {metric.statistics[0].meaning})"
