"""The rows of a profile in pieces, each with the counterfactuals that its metric needs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.causal.deadline import check_time
from pytest_fairgate.causal.variables import ColumnVariable
from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.counterfactuals import changing_sets, counterfactuals, per_row

_CELLS_KEPT = 2**22


@dataclass(frozen=True)
class RowBatch:
    """Some rows (the first frame) and their counterfactuals. An *entry* is a row of any frame."""

    positions: Array  # of the rows in the study
    places: Array  # of the same in the table
    frames: list[pd.DataFrame]
    owners: list[Array]  # per frame, which of the rows each of its entries belongs to

    @cached_property
    def joined(self) -> pd.DataFrame:
        """The frames laid end to end."""
        return pd.concat(self.frames) if self.frames[1:] else self.frames[0]

    @cached_property
    def owner(self) -> Array:
        """The row of each entry, with the frames laid end to end."""
        return np.concatenate(self.owners)

    @cached_property
    def entries(self) -> Array:
        """Each row's entry in each frame, or its own where it has none; (frames, rows)."""
        table = np.tile(np.arange(len(self.positions)), (len(self.frames), 1))
        start = 0
        for in_frame, owners in zip(table, self.owners, strict=True):
            in_frame[owners] = np.arange(start, start + len(owners))
            start += len(owners)
        return table


@dataclass(frozen=True)
class Study:
    """The feature rows under study, and the attributes whose counterfactuals go with them."""

    features: pd.DataFrame
    places: Array  # of each row of `features` in the table
    variables: Sequence[ColumnVariable]  # one for each column of `features`
    positions: Array  # of the rows to use, in `features`
    switched: Sequence[Attribute] = ()
    _kept: dict[tuple[int, int], RowBatch] = field(default_factory=dict, init=False)

    @property
    def entries_per_row(self) -> int:
        return 1 + per_row(self.switched)

    @cached_property
    def moving(self) -> set[Any]:
        """The columns in which a counterfactual can differ from its row."""
        return {column for attribute in self.switched for column in attribute.targets.columns}

    def batches(self, entries: int, *, with_counterfactuals: bool = True) -> Iterator[RowBatch]:
        """Batches of about `entries` entries each. Those of a small study are made only once."""
        size = max(8, entries // (self.entries_per_row if with_counterfactuals else 1))
        switched = self.switched if with_counterfactuals else ()
        cells = len(self.positions) * self.entries_per_row * len(self.variables)
        count = -(-len(self.positions) // size)
        for at, positions in enumerate(np.array_split(self.positions, count)):
            if not with_counterfactuals or (count > 1 and cells > _CELLS_KEPT):
                yield self._batch(positions, switched)
                continue
            if (count, at) not in self._kept:
                self._kept[count, at] = self._batch(positions, switched)
            yield self._kept[count, at]

    def _batch(self, positions: Array, switched: Sequence[Attribute]) -> RowBatch:
        check_time()
        is_all = len(positions) == len(self.features)
        rows = self.features if is_all else self.features.iloc[positions]
        frames, owners, places = [rows], [np.arange(len(rows))], self.places[positions]
        for changing in changing_sets(switched):
            for some_owners, frame in counterfactuals(changing, rows, places):
                owners.append(some_owners)
                frames.append(frame)
                check_time()
        return RowBatch(positions, places, frames, owners)
