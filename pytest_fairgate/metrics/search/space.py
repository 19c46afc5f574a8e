"""The inputs that a search may try: real rows, with a few features set to observed values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array, a_row_of_each, distinct_with_missing, mixed_in

NONE = -1  # in place of a change


class Space:
    """Numbers the observed values of all free features in one sequence, feature by feature.

    An input is a real row's position and its changes: a few such numbers, padded with `NONE`.

    Attributes:
        free: The features that may change.
        values: The observed values of each.
        starts: The number of each one's first value, and lastly the count of all values.
        column_of: The feature of each value, as a position in `free`. `NONE` gives `NONE`.
        own: Each real row's values, shaped (rows, free features).
    """

    def __init__(self, rows: pd.DataFrame, changeable: Sequence[Any]) -> None:
        found = {name: distinct_with_missing(rows[name]) for name in rows.columns}
        self.free = [name for name in changeable if len(found[name][1]) > 1]
        self.values = [found[name][1] for name in self.free]
        self.sizes = np.array([len(values) for values in self.values], dtype=np.intp)
        self.starts = np.r_[0, np.cumsum(self.sizes)]
        self.column_of = np.r_[np.repeat(np.arange(len(self.free)), self.sizes), NONE]
        codes = [found[name][0] for name in self.free]
        self.own = np.array(codes, dtype=np.int32).reshape(-1, len(rows)).T + self.starts[:-1]
        self._rows = rows
        self._cells: dict[Any, Any] = {
            name: column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array
            for name, column in rows.items()
        }
        self._holders = np.concatenate([*map(a_row_of_each, codes), [0]])
        self._fixed_keys = np.zeros(len(rows), dtype=np.uint64)
        for name in rows.columns.difference(self.free, sort=False):
            self._fixed_keys = mixed_in(self._fixed_keys, found[name][0])
        self._salts = pd.util.hash_array(np.arange(self.starts[-1] + 1))
        self._keys = self._fixed_keys + self._salts[self.own].sum(axis=1, dtype=np.uint64)
        self._real = pd.Index(np.unique(self._keys))

    def __len__(self) -> int:
        return len(self._rows)

    def frame(self, rows: Array, changes: Array) -> pd.DataFrame:
        """The inputs as the model's features, with the types and the index of the real rows."""
        sources = np.tile(rows, (len(self.free) + 1, 1))  # the last takes the writes of `NONE`
        for change in changes.T:
            sources[self.column_of[change], np.arange(len(rows))] = self._holders[change]
        source_of = dict(zip(self.free, sources, strict=False))
        index = self._rows.index[rows]
        columns = {}
        for name, cells in self._cells.items():
            taken = cells.take(source_of.get(name, rows))
            # Given bare objects, pandas would guess their type.
            columns[name] = pd.Series(taken, index, object) if taken.dtype == object else taken
        return pd.DataFrame(columns, index)

    def at_random(self, columns: Array, chance: np.random.Generator) -> Array:
        """One observed value of each of `columns`. A rare one is as likely as a common one."""
        return np.asarray(self.starts[columns] + chance.integers(self.sizes[columns]))

    def with_change(self, rows: Array, changes: Array, values: Array) -> Array:
        """`changes`, each with one more. It replaces one of the same feature, or needs room."""
        columns = self.column_of[values]
        slots = (2 * (self.column_of[changes] == columns[:, None]) + (changes == NONE)).argmax(1)
        changed = changes.copy()
        changed[np.arange(len(rows)), slots] = np.where(
            values == self.own[rows, columns], NONE, values
        )
        return changed

    def is_real(self, rows: Array, changes: Array) -> Array:
        """Whether each input is one of the real rows."""
        replaced = self.own[rows[:, None], self.column_of[changes]]
        moves = np.where(changes == NONE, 0, self._salts[changes] - self._salts[replaced])
        keys = self._keys[rows] + moves.sum(axis=1, dtype=np.uint64)
        return np.asarray(self._real.get_indexer(pd.Index(keys)) >= 0)
