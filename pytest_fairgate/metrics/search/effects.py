"""A rough map of the model: what each value of each feature adds to the margin."""

import numpy as np

from pytest_fairgate.data.columns import Array, Column, is_numeric
from pytest_fairgate.metrics.search.space import Space

_KNOTS = 20  # between which the effect of a number is taken to be straight
_MOST_LEVELS = 64  # of text, beyond which the rarest share one effect
_STEPS = 1_024


class Effects:
    """Fitted by least squares to single changes that were tried.

    Attributes:
        of: The effect of each value.
        spans: How far each feature can move the margin.
    """

    def __init__(self, space: Space, before: Array, after: Array, moves: Array) -> None:
        """Changing the values `before` to `after` moved the margins by `moves`."""
        counts = np.bincount(space.own.ravel())
        effects, nearest = [], []
        for column, values in enumerate(space.values):
            start, tried = space.starts[column], space.column_of[after] == column
            levels = _levels(values, counts[start : start + len(values)])
            effect = _fit(levels, before[tried] - start, after[tried] - start, moves[tried])
            order = np.argsort(effect)
            middles = (effect[order][1:] + effect[order][:-1]) / 2
            steps = np.linspace(0, effect.max(), _STEPS)
            nearest.append(start + order[np.searchsorted(middles, steps)])
            effects.append(effect)
        self.of = np.concatenate([*effects, [0]])
        self.spans = np.array([effect.max() for effect in effects]) + 1e-12
        self._nearest = np.concatenate(nearest)

    def nearest(self, columns: Array, wanted: Array) -> Array:
        """For each of `columns`, its value whose effect is closest to `wanted`."""
        steps = np.clip(wanted * ((_STEPS - 1) / self.spans)[columns] + 0.5, 0, _STEPS - 1)
        return np.asarray(self._nearest[columns * _STEPS + steps.astype(np.intp)])


def _levels(values: Column, counts: Array) -> Array:
    """Each value's place among the few whose effects are fitted. A number may lie between two."""
    if not is_numeric(values):
        return np.minimum(np.argsort(np.argsort(-counts)), _MOST_LEVELS)
    numbers = values.to_numpy(dtype=float, na_value=np.nan)
    finite = numbers[np.isfinite(numbers)]
    if len(finite) <= 2 * _KNOTS:
        return np.arange(len(values))
    knots = finite[np.linspace(0, len(finite) - 1, _KNOTS).round().astype(int)]
    return np.where(np.isnan(numbers), _KNOTS, np.interp(numbers, knots, np.arange(_KNOTS)))


def _fit(levels: Array, before: Array, after: Array, moves: Array) -> Array:
    """Each value's effect, of which the least is 0."""
    places = np.arange(int(levels.max()) + 1)

    def shares(values: Array) -> Array:
        return np.asarray(np.maximum(1 - np.abs(levels[values, None] - places), 0))

    design = shares(after) - shares(before)
    fitted = np.linalg.solve(design.T @ design + 0.01 * np.eye(len(places)), design.T @ moves)
    effects = np.interp(levels, places, fitted)
    return np.asarray(effects - effects.min())
