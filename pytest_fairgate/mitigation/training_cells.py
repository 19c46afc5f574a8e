"""The cells in which a metric counts the training rows, under the audit's strata."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.metrics.counting.counts import Cells, Standard, make_cells
from pytest_fairgate.metrics.counting.facts import Facts
from pytest_fairgate.metrics.metric import Metric
from pytest_fairgate.metrics.slicing.standard import standardised


def cells_of(
    dataset: Dataset, metric: Metric, attributes: Sequence[str], stratum: str | None, facts: Facts
) -> Cells:
    """With a code for every row, so that rows outside the `stratum` of `within` have −1."""
    everyone = np.arange(len(dataset))
    rows = everyone if stratum is None else dataset.strata["within"].members[stratum]
    part, apart = dataset.part(rows), bool(attributes) and metric.compares_groups
    chosen = dataset.select(attributes) if attributes else []
    grouping, strata = part.grouping(chosen, keep_small=not apart), Standard()
    if apart and "adjust_for" in dataset.strata:
        grouping, strata = standardised(part, chosen, grouping)
    codes = np.full(len(dataset), -1)
    codes[rows] = grouping.codes
    weights = None if dataset.weights is None else dataset.weights / dataset.weights.mean()
    cells = make_cells(metric, replace(grouping, codes=codes), weights, facts)
    if strata:
        mix = [(rows[inside], weight) for inside, weight in strata.values()]
        cells = replace(cells, weights=_standard_weights(cells, mix))
    return cells if apart else cells.pooled()


def _standard_weights(cells: Cells, mix: Sequence[tuple[Array, float]]) -> Array:
    """Weights that give every cell the same mix of strata, which makes its plain rate adjusted."""
    weights = np.ones(len(cells.codes)) if cells.weights is None else cells.weights.copy()
    wholes, total = cells.count(weights=weights).ravel(), sum(weight for _, weight in mix)
    for rows, weight in mix:
        inside = rows[cells.codes[rows] >= 0]
        codes = cells.codes[inside]
        parts = np.bincount(codes, weights[inside], minlength=len(wholes))
        weights[inside] *= (weight / total * wholes / np.maximum(parts, 1e-12))[codes]
    return weights
