"""The metrics that compare a mean over each group's scores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.metrics.counting.breakdown import is_personal
from pytest_fairgate.metrics.counting.concluding import conclude
from pytest_fairgate.metrics.counting.counts import Cells
from pytest_fairgate.metrics.counting.estimates import Estimates
from pytest_fairgate.metrics.counting.intervals import critical_value
from pytest_fairgate.metrics.counting.means import summarise
from pytest_fairgate.metrics.evidence import Evidence
from pytest_fairgate.metrics.measure import Measure
from pytest_fairgate.metrics.metric import Metric
from pytest_fairgate.metrics.statistics import Mean
from pytest_fairgate.privacy import FEWEST_ROWS_TO_NAME

_LARGEST = 1e75  # the intervals take the third power of a score, which must fit in a float


def measure_mean(evidence: Evidence, metric: Metric, attributes: Sequence[Attribute]) -> Measure:
    return _measure(evidence, evidence.cells(metric, attributes), unit=1)


def measure_standard_mean(
    evidence: Evidence, metric: Metric, attributes: Sequence[Attribute]
) -> Measure:
    """In standard deviations of all the scores, but for those that `missing` drops."""
    evidence.outcomes.scores.require_scale()
    cells, scores = evidence.cells(metric, attributes), evidence.outcomes.scores.values
    dataset = evidence.dataset
    known = dataset.grouping(attributes, keep_small=True).codes >= 0
    if cells.standard is not None:
        known &= dataset.strata["adjust_for"].codes >= 0
    scores, weights = scores[known], None if cells.weights is None else cells.weights[known]
    if not known.any() or (weights is not None and not weights.any()):
        return _measure(evidence, cells, unit=1)
    if not 1 / _LARGEST < (np.abs(scores).max() or 1) < _LARGEST:
        raise FairgateError(
            "The scores are too large or too close to 0 for their spread to be computed. "
            "Multiply them all by one number, which does not change the SMD."
        )
    squares = (scores - np.average(scores, weights=weights)) ** 2
    variance = float(np.average(squares, weights=weights))
    measure = _measure(evidence, cells, unit=variance**0.5 or 1)
    if measure.exact is None or not variance:
        return measure
    # The standard deviation is estimated too, and the error in that grows with the gap.
    kurtosis = np.average((squares / variance) ** 2, weights=weights)
    size = cells.pooled().effective_sizes().max()
    value, (low, high) = measure.figure, measure.interval
    error = value * critical_value() * np.sqrt(max(kurtosis - 1, 0) / (4 * size))
    down, up = np.hypot([value - low, high - value], error).tolist()
    return replace(measure, interval=(max(0.0, value - down), value + up))


def _measure(evidence: Evidence, cells: Cells, unit: float) -> Measure:
    [statistic] = cells.metric.statistics
    assert isinstance(statistic, Mean)
    summary = summarise(cells, statistic.of(evidence.outcomes))
    summary = replace(summary, means=summary.means.clip(statistic.least))  # a fit can overshoot
    measure = conclude(
        cells,
        Estimates(summary.means, summary.totals),
        summary.ends(statistic.least),
        reason=summary.reason,
        unit=unit,
    )
    if not is_personal(measure.breakdown):
        return measure
    note = f"the groups' means are not shown, as a group has under {FEWEST_ROWS_TO_NAME} rows"
    return replace(measure, notes=(*measure.notes, note))
