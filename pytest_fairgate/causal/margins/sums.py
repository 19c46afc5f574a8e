"""A model as a sum of parts. Its *margins* are that sum: one for two classes, else one for each.

A *unit* is one number of the model's input, after any encoding.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from pytest_fairgate.data.columns import Array


class Inputs(NamedTuple):
    """The units that one column feeds, and what they hold for each of the column's values."""

    units: Array
    table: Array  # (values, units)


class Runs(Protocol):
    """What one column is set to in one batch, as rows of its `Inputs.table`."""

    @property
    def own(self) -> Array:
        """For each entry, before any intervention."""

    def picks(self, entries: Array) -> Array:
        """Under each run, shaped (runs, entries)."""

    def unsettled(self, down: Array, up: Array) -> Array:
        """The entries whose decision may change if their margins move by at most this much."""


class Pass(Protocol):
    """A sum over one batch. Arrays have the margins along their first axis, entries last."""

    @property
    def margins(self) -> Array: ...

    @property
    def rounding(self) -> float:
        """How far this arithmetic may be from exact; 0 if it is exact."""

    def moves(self, inputs: Inputs, runs: Runs) -> tuple[Array, Array]:
        """The unsettled entries, and how far each run moves their margins."""


class Sum(Protocol):
    @property
    def most_entries(self) -> int:
        """In one batch."""

    @property
    def cost(self) -> float:
        """Arithmetic operations for one entry under one run."""

    def over(self, units: Array, owners: Array, precise: bool) -> Pass:
        """For (entries, units) `units`. `owners` numbers each unit's column, or is −1.

        With `precise`, the margins themselves are wanted, and not only their side of a cut.
        """


@dataclass(frozen=True)
class Reading:
    """What a reader makes of a model. Both functions take what the model itself would.

    Attributes:
        units: Gives (entries, units) numbers, with NaN for a missing value.
        raw: The library's own margins, which may differ from the sum's by a constant.
        mixed: The units that depend on several columns.
        tangled: The units that only stand for a column which such a unit depends on.
    """

    sum: Sum
    units: Callable[[Any], Array]
    raw: Callable[[Any], Any]
    mixed: Collection[int] = ()
    tangled: Collection[int] = ()


def as_numbers(inputs: Any, precision: type = np.float64) -> Array:
    """A table or matrix of numbers as a model of that precision sees it."""
    from scipy import sparse  # slow to load, and most gates need no profile

    if sparse.issparse(inputs):
        inputs = inputs.toarray()
    elif hasattr(inputs, "iloc"):
        inputs = inputs.to_numpy(dtype=precision, na_value=np.nan)
    return np.asarray(inputs, dtype=precision)
