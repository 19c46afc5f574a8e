"""From which rows are hits to a `Measure`: the value, its interval and the groups' rates."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.groups import LeftOut, group_text
from pytest_fairgate.errors import listing
from pytest_fairgate.metrics.counting.breakdown import break_down
from pytest_fairgate.metrics.counting.counts import Cells
from pytest_fairgate.metrics.counting.estimates import quotient
from pytest_fairgate.metrics.counting.formulas import evaluate
from pytest_fairgate.metrics.counting.intervals import rate_ends
from pytest_fairgate.metrics.evidence import Evidence
from pytest_fairgate.metrics.measure import Measure
from pytest_fairgate.metrics.metric import Metric
from pytest_fairgate.metrics.statistics import Rate


def measure_rate(evidence: Evidence, metric: Metric, attributes: Sequence[Attribute]) -> Measure:
    cells = evidence.cells(metric, attributes)
    return measure_rates(*cells.select(evidence.facts(metric, attributes)))


def measure_flips(evidence: Evidence, metric: Metric, attributes: Sequence[Attribute]) -> Measure:
    counterfactuals = evidence.counterfactuals
    if reason := counterfactuals.why_unmeasurable(attributes):
        return Measure(metric, tuple(one.name for one in attributes), None, reason=reason)
    measure = measure_rate(evidence, metric, attributes)
    return replace(measure, notes=(*measure.notes, *counterfactuals.notes(attributes)))


def measure_rates(cells: Cells, hit: Array) -> Measure:
    """Measure `cells.metric`, given whether each row counts towards its cell's rate."""
    metric, grouping = cells.metric, cells.grouping
    hits, totals = cells.exact_sum(hit), cells.exact_sum()
    rates = quotient(hits, totals).astype(float)
    ends = rate_ends(rates, cells.effective_sizes())
    breakdown = break_down(cells, rates, ends(1), shares=True)
    notes = tuple(_left_out(part, cells, hit) for part in grouping.left_out)
    reason = why_unmeasurable(cells, totals)
    exact = None if reason else evaluate(metric, hits, totals).item()
    if not isinstance(exact, Fraction):
        reason = reason or "no group gets the favourable decision, so the ratio is 0/0"
        return Measure(
            metric, grouping.attributes, None, breakdown=breakdown, reason=reason, notes=notes
        )
    value = float(exact)
    if not metric.compares_groups:
        rates = np.array([[value]])
        ends = rate_ends(rates, cells.pooled().effective_sizes())
    low, high = metric.contrast.interval(rates, ends)
    interval = min(low, value), max(high, value)
    return Measure(metric, grouping.attributes, exact, interval, breakdown, notes=notes)


def _left_out(part: LeftOut, cells: Cells, hit: Array) -> str:
    """With the rate that these rows would have shown, where every one of them has a say in it."""
    metric = cells.metric
    weights = np.ones(len(part.rows)) if cells.weights is None else cells.weights[part.rows]
    if metric.counts_labels or not metric.compares_groups or not weights.any():
        return str(part)
    rate = np.average(hit[part.rows], weights=weights)
    return f"{part} ({rate:.1%} {metric.statistics[0].meaning})"


def why_unmeasurable(cells: Cells, totals: Array) -> str | None:
    """Why groups with these `totals` cannot be compared, if they cannot."""
    metric, names = cells.metric, cells.grouping.names
    if not (totals > 0).any() and not (metric.compares_groups and names):
        return "every row is left out or has no weight"
    if not metric.compares_groups:
        return None
    if len(names) < 2:
        return f"there is only one group, {group_text(names[0])!r}, and nothing to compare it with"
    for statistic, by_group in zip(metric.statistics, totals, strict=True):
        if empty := [group_text(names[group]) for group in np.flatnonzero(by_group == 0)]:
            among = statistic.among if isinstance(statistic, Rate) else None
            return (
                f"no row of {listing(empty)} has {among.phrase if among else 'any weight'}. Add "
                "such rows, or leave small groups out with min_group_size"
            )
    return None
