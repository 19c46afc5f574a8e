"""The rows of a profile in pieces, each with the counterfactuals that its metric needs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.counterfactuals import changing_sets, counterfactuals, per_row


@dataclass(frozen=True)
class RowBatch:
    """Some rows (the first frame) and their counterfactuals. An *entry* is a row of any frame."""

    positions: Array  # of the rows in the table
    frames: list[pd.DataFrame]
    owners: list[Array]  # per frame, which of the rows each of its entries belongs to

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
    positions: Array
    switched: Sequence[Attribute] = ()

    @property
    def entries_per_row(self) -> int:
        return 1 + per_row(self.switched)

    def batches(self, entries: int, *, with_counterfactuals: bool = True) -> Iterator[RowBatch]:
        """Batches of about `entries` entries each."""
        size = max(8, entries // self.entries_per_row)
        for start in range(0, len(self.positions), size):
            positions = self.positions[start : start + size]
            rows = self.features.iloc[positions]
            frames, owners = [rows], [np.arange(len(rows))]
            for changing in changing_sets(self.switched if with_counterfactuals else ()):
                for some_owners, frame in counterfactuals(changing, rows, positions):
                    owners.append(some_owners)
                    frames.append(frame)
            yield RowBatch(positions, frames, owners)
