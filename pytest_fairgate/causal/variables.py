"""The feature columns as variables: the values each is forced to, and its shuffles."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array, Column, distinct_with_missing, is_numeric, mixed_in

MAX_CATEGORIES = 256


@dataclass(frozen=True, eq=False)
class ColumnVariable:
    name: Any
    forced: Column
    observed: Column  # the distinct values, with a missing one last if there is any
    codes: Array  # each row's position in `observed`
    exhaustive: bool  # whether `forced` is `observed`, so that shuffles can be looked up

    @cached_property
    def values(self) -> Column:
        """All that the column can be set to: the forced values, then the observed ones."""
        if self.exhaustive:
            return self.forced
        return pd.concat([self.forced, self.observed], ignore_index=True)

    def own(self, positions: Array) -> Array:
        """Where in `values` the value of the row at each position is."""
        own: Array = self.codes[positions] + (0 if self.exhaustive else len(self.forced))
        return own

    def picks(self, donors: Array, positions: Array) -> Array:
        """The same under each forced value, then each shuffle; shaped (runs, positions)."""
        picks = np.empty((len(self.forced) + len(donors), len(positions)), dtype=np.int32)
        picks[: len(self.forced)] = np.arange(len(self.forced))[:, None]
        picks[len(self.forced) :] = self.own(donors.take(positions, axis=1))
        return picks

    def with_shuffles(self, forced: Array, donors: Array) -> Array:
        """Decisions under each forced value (values × entries), then under each shuffle."""
        return np.concatenate([forced, np.take_along_axis(forced, self.codes[donors], axis=0)])


def column_variable(name: Any, column: Column, steps: int) -> ColumnVariable:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":  # twice as fast
        numbers, codes = np.unique(column.to_numpy(), return_inverse=True)
        codes, observed = codes.astype(np.int32), pd.Series(numbers, copy=False)
    else:
        codes, observed = distinct_with_missing(column)
    values = observed.iloc[:-1] if observed.array[-1:].isna()[0] else observed
    if is_numeric(values) and len(values) > steps:
        forced = _evenly_spaced(values, steps)
    elif not is_numeric(values) and len(values) > MAX_CATEGORIES:
        counts = np.bincount(codes)[: len(values)]
        forced = values.iloc[np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]]
    else:
        forced = values
    return ColumnVariable(name, forced, observed, codes, forced is observed)


def _evenly_spaced(values: Column, steps: int) -> Column:
    numbers = values.to_numpy(dtype=float)
    finite = numbers[np.isfinite(numbers)]
    grid = np.linspace(finite.min(), finite.max(), steps)
    whole = (values.infer_objects() if values.dtype == object else values).dtype.kind in "iu"
    spaced = pd.Series(grid.round().astype(np.int64) if whole else grid, copy=False)
    return spaced if spaced.dtype == values.dtype else spaced.astype(values.dtype)


def canonical_order(codes: Sequence[Array]) -> Array:
    """The rows in an order that depends on their content, never on their place in the table."""
    mixed = np.zeros(len(codes[0]), dtype=np.uint64)
    for column in codes:
        mixed = mixed_in(mixed, column)
    return np.argsort(mixed)


def shuffle_count(rows: int, row_cost: float) -> int:
    """A small table needs more shuffles for a steady mean, and a small model can afford them."""
    return int(np.clip(min(1e5, 1e10 / max(row_cost, 1)) // rows, 3, 30))


def shuffles(order: Array, count: int) -> Array:
    """For each of `count` shuffles, the row from which each row takes its value."""
    random = np.random.default_rng(0)
    donors = np.zeros((count, len(order)), dtype=np.int32)
    for donor in donors:
        donor[order] = random.permutation(order)
    return donors
