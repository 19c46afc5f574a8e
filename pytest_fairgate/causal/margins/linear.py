"""scikit-learn's linear models. Forcing a column moves each margin by that column's own terms."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pytest_fairgate.causal.margins.sums import Inputs, Reading, Runs, as_numbers
from pytest_fairgate.data.columns import Array

_SAFETY = 8


@dataclass(frozen=True)
class Linear:
    weights: Array  # (margins, units)
    precision: float  # of the model's own arithmetic
    most_entries: int = 2**17
    cost: float = 100

    def over(self, units: Array, owners: Array, precise: bool) -> "LinearPass":
        return LinearPass(self, units)


@dataclass(frozen=True)
class LinearPass:
    model: Linear
    units: Array

    @cached_property
    def margins(self) -> Array:
        margins: Array = self.model.weights @ self.units.T
        return margins

    @cached_property
    def rounding(self) -> float:
        largest = np.maximum(self.units.max(axis=0), -self.units.min(axis=0))
        terms = np.linalg.norm(self.model.weights * largest, axis=1).max()
        return _SAFETY * self.model.precision * float(terms)

    def moves(self, inputs: Inputs, runs: Runs) -> tuple[Array, Array]:
        terms = np.dot(self.model.weights[:, inputs.units], inputs.table.T)
        own = terms.take(runs.own, axis=1)
        entries = runs.unsettled(terms.min(axis=1)[:, None] - own, terms.max(axis=1)[:, None] - own)
        moves = terms.take(runs.picks(entries), axis=1)
        moves -= own[:, None, entries]
        return entries, moves


def read_linear(model: Any) -> Reading | None:
    """Whatever has weights and predicts from them; the engine checks that it really does."""
    if getattr(model, "coef_", None) is None:  # as for a support vector machine with a kernel
        return None
    weights = np.atleast_2d(as_numbers(model.coef_))
    kind = model.coef_.dtype
    precision = float(np.finfo(kind if kind.kind == "f" else float).eps)
    raw = getattr(model, "decision_function", model.predict)
    return Reading(Linear(weights, precision), as_numbers, raw)
