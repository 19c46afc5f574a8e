"""How favouring each row would move each group's rate, as far as a model can tell from the row."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV

from pytest_fairgate.data.columns import Array, Column, distinct, is_numeric
from pytest_fairgate.data.sampling import at_random
from pytest_fairgate.metrics.counting.counts import Cells
from pytest_fairgate.mitigation.aiming.gauge import Gauge
from pytest_fairgate.mitigation.problem import Problem

_MOST_ROWS, _MOST_COLUMNS, _MOST_VALUES = 6_000, 100, 20
_TELLING = (
    0.05  # the least share of the effects' variance for which each value gets a term of its own
)
_WELL_EXPLAINED = 0.4  # the share from which their noise does no harm
_STANDARD_ERRORS = 4


class Effects:
    """A row's effect depends on its group, which a model without the `hidden` columns must guess.

    Where the other features tell little of the group, most of that effect is noise to the model.
    So it is drawn towards what a regression expects of the row, which has the same optimum (Menon
    and Williamson, 2018). The regression serves only in training.

    Attributes:
        expected, to_learn: Shaped (all training rows, rates), for each share of the rows' weight.
    """

    def __init__(self, problem: Problem, gauges: Sequence[Gauge], hidden: Sequence[str]) -> None:
        whole = problem.whole
        cells = (
            whole.cells_for(one.goal.metric, one.goal.attributes, one.stratum) for one in gauges
        )
        own = np.hstack([_rises(whole, one) for one in cells])
        shown = whole.rows[problem.classifier.features].drop(columns=list(hidden))
        inputs = _as_numbers(shown)
        self.expected = self.to_learn = own
        if inputs is not None:
            some = problem.positions[at_random(len(problem.positions), _MOST_ROWS)]
            regression = RidgeCV(np.geomspace(1, 1e4, 9), alpha_per_target=True)
            fitted = regression.fit(inputs[some], own[some], problem.whole.weights[some])
            self.expected = fitted.predict(inputs).reshape(own.shape)
            for _, column in shown.items():
                self.expected = _with_levels(self.expected, own, column, problem.positions)
            explained = self.expected.var(axis=0) / np.maximum(own.var(axis=0), 1e-12)
            trust = np.minimum(1, explained / _WELL_EXPLAINED) ** 2
            self.to_learn = self.expected + trust * (own - self.expected)


def _rises(problem: Problem, cells: Cells) -> Array:
    among, hit = cells.select(problem.facts())
    weights = problem.weights if cells.weights is None else cells.weights
    totals = np.maximum(among.count(weights=weights).ravel(), 1)
    rates = among.count(hit, weights).ravel() / totals
    parts = []
    for side in (False, True):  # each row's own label, where that is on this side
        other = np.argmax(problem.favorable_classes == side)
        decisions = np.where(problem.positive == side, problem.labels, other)
        among, hit = cells.select(problem.facts(decisions))
        parts.append((among.codes >= 0) * (hit - rates[cells.codes]))
    rises, at = np.zeros((len(problem.rows), len(totals))), np.flatnonzero(cells.codes >= 0)
    rises[at, cells.codes[at]] = (parts[1] - parts[0])[at] / totals[cells.codes[at]]
    adjusted = weights / np.maximum(problem.weights, 1e-12)
    return np.asarray(rises * adjusted[:, None] * problem.weights.sum())


def _with_levels(expected: Array, own: Array, column: Column, learnt: Array) -> Array:
    """With what each of a column's many values, such as postcodes, tells beyond the regression."""
    codes = distinct(column)[0] + 1
    sizes = np.bincount(codes[learnt], minlength=codes.max() + 1)
    levels = np.count_nonzero(sizes)
    if not _MOST_VALUES < levels <= len(learnt) / 3:
        return expected
    rest = (own - expected)[learnt]
    sums = np.column_stack([np.bincount(codes[learnt], one, len(sizes)) for one in rest.T])
    means = sums / np.maximum(sizes, 1)[:, None]
    # An analysis of variance parts the values' true differences from their noise.
    within = ((rest - means[codes[learnt]]) ** 2).sum(axis=0) / (len(learnt) - levels)
    between = rest.var(axis=0) - within
    by_chance = _STANDARD_ERRORS * np.sqrt(2 * levels) / len(learnt)
    telling = between > np.maximum(
        max(_TELLING, by_chance) * own.var(axis=0), expected.var(axis=0) / 2
    )
    noise = within / np.maximum(between, 1e-12)
    return np.asarray(expected + telling * (sums / (sizes[:, None] + noise + 1e-12))[codes])


def _as_numbers(rows: pd.DataFrame) -> Array | None:
    """Ranks of numbers, and dummies of the commonest words; None for images or free text."""
    if not 0 < rows.shape[1] <= _MOST_COLUMNS:
        return None
    parts = []
    for _, column in rows.items():
        if is_numeric(column):
            ranks = 2 * column.astype(float).rank(pct=True).fillna(0.5).to_numpy() - 1
            parts += [ranks, ranks**2, ranks**3]
        elif pd.api.types.is_scalar(column.iloc[0]) and column.nunique() <= len(column) / 10:
            codes = distinct(column)[0]
            parts += [codes == one for one in pd.Series(codes).value_counts().index[:_MOST_VALUES]]
        else:
            return None
    return np.column_stack(parts).astype(np.float32)
