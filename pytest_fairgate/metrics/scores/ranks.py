"""The metrics that read only the order of the scores: AUC, and SPD at the worst cut-off."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.columns import Array, rows_by_code
from pytest_fairgate.metrics.counting.concluding import conclude, why_unmeasurable
from pytest_fairgate.metrics.counting.counts import Cells
from pytest_fairgate.metrics.counting.estimates import Ends, Estimates, quotient
from pytest_fairgate.metrics.counting.intervals import critical_value, rate_ends
from pytest_fairgate.metrics.counting.rates import measure_rates
from pytest_fairgate.metrics.evidence import Evidence
from pytest_fairgate.metrics.measure import Measure
from pytest_fairgate.metrics.metric import Metric
from pytest_fairgate.metrics.scores.ordering import Ordering


def measure_auc(evidence: Evidence, metric: Metric, attributes: Sequence[Attribute]) -> Measure:
    cells, outcomes = evidence.cells(metric, attributes), evidence.outcomes
    found, ends = aucs(cells, outcomes.scores.ordering, outcomes.favorable_labels)
    reason = why_unmeasurable(cells, found.weights, "a label unlike the others in its group")
    return conclude(cells, found, ends, reason=reason)


def aucs(cells: Cells, ordering: Ordering, deserving: Array) -> tuple[Estimates, Ends]:
    """Each group's chance that a row with a favourable label outranks one without."""
    ranked = deserving[ordering.order]
    right, pairs = np.zeros((2, *cells.shape))
    for group, (places, weights) in enumerate(_groups_in_order(cells, ordering)):
        starts = np.flatnonzero(np.diff(ordering.blocks[places], prepend=-1))
        good = np.add.reduceat(weights * ranked[places], starts)
        bad = np.add.reduceat(weights * ~ranked[places], starts)
        right[0, group] = (bad * (np.cumsum(good) - good / 2)).sum()  # a tie counts half
        pairs[0, group] = good.sum() * bad.sum()
    values = quotient(right, pairs).clip(0, 1)
    # Its variance is at most that of a rate among the rarer label's rows (Birnbaum and Klose).
    sizes = np.minimum(*(cells.among(one).effective_sizes() for one in (deserving, ~deserving)))
    return Estimates(values, pairs), rate_ends(values, sizes)


def measure_worst_cut(
    evidence: Evidence, metric: Metric, attributes: Sequence[Attribute]
) -> Measure:
    """The gap in the share of each group above a cut-off, at the cut-off where that is widest."""
    cells, ordering = evidence.cells(metric, attributes), evidence.outcomes.scores.ordering
    above = np.zeros(len(cells.codes), dtype=bool)
    if why_unmeasurable(cells, cells.count(weights=cells.weights)):
        return measure_rates(cells, above)
    above[ordering.order[: _rows_above_worst_cut(cells, ordering)]] = True
    measure = measure_rates(cells, above)
    note = f"the worst cut-off favours {np.average(above, weights=cells.weights):.1%} of the rows"
    return replace(measure, interval=_interval(cells, measure), notes=(*measure.notes, note))


def _groups_in_order(cells: Cells, ordering: Ordering) -> Iterator[tuple[Array, Array]]:
    """For each group, its rows' places in `ordering`, and their weights."""
    weights = None if cells.weights is None else cells.weights[ordering.order]
    for places in rows_by_code(cells.codes[ordering.order], cells.shape[1]):
        yield places, np.ones(len(places)) if weights is None else weights[places]


def _rows_above_worst_cut(cells: Cells, ordering: Ordering) -> int:
    """One pass serves any number of groups, as each group's share only rises down the order."""
    rows, reference = len(ordering.order), cells.contrast.reference
    after, before, of_reference = np.zeros(rows), np.ones(rows + 1), np.zeros(rows)
    for group, (places, weights) in enumerate(_groups_in_order(cells, ordering)):
        shares = np.append(0, np.cumsum(weights))
        shares /= shares[-1]
        after[places], before[places] = shares[1:], shares[:-1]
        if group == reference:
            of_reference[places] = shares[1:]
    highest = np.maximum.accumulate(after, out=after)
    lowest = np.minimum.accumulate(before[::-1])[::-1][1:]
    if reference is None:
        gaps = highest - lowest
    else:
        middle = np.maximum.accumulate(of_reference)
        gaps = np.maximum(highest - middle, middle - lowest)
    gaps[:-1][ordering.blocks[1:] == ordering.blocks[:-1]] = -1  # no cut-off parts tied rows
    return int((gaps >= gaps.max() - 1e-13).argmax()) + 1  # of equal gaps, always the first


def _interval(cells: Cells, measure: Measure) -> tuple[float, float]:
    """The lower end holds for every cut-off and pair at once (Dvoretzky, Kiefer and Wolfowitz).

    The upper end need hold only at the one that is truly worst, where a variance is at most 1/4.
    """
    [groups], contrast = measure.breakdown.values(), cells.contrast
    rates = np.array([group.value for group in groups])
    inverse = 1 / cells.effective_sizes()[0]
    ends = rates.argmin(), rates.argmax()
    firsts = ends if contrast.reference is None else (contrast.reference,)
    reach = math.sqrt(math.log(2 * contrast.comparisons(len(rates)) / 0.025) / 2)
    low = max(
        (np.abs(rates - rates[first]) - reach * np.sqrt(inverse + inverse[first])).max()
        for first in firsts
    )
    error = critical_value() * np.sqrt(np.sort(inverse)[-2:].sum()) / 2
    return max(0.0, float(low)), min(1.0, measure.figure + float(error))
