"""A deterministic bound on a profile's work: first fewer rows, then fewer variables."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array

DEFAULT_BUDGET = 2e13  # arithmetic operations; a few minutes on two cores
# What one row's trip through a transform or a model of unknown inside is counted as.
OPAQUE_ROW_COST = 5e4
OPAQUE_CELL_COST = 200  # the same for each of its cells, where that comes to more
FEWEST_ROWS = 1_000
_FEWEST_PER_GROUP = 30

Item = TypeVar("Item")


def within(budget: float, cost_per_row: float, rows: int) -> tuple[int, float]:
    """How many of the rows, and what share of the variables, `budget` pays for."""
    affordable = budget / max(cost_per_row, 1)
    kept = math.ceil(min(rows, max(FEWEST_ROWS, affordable)))
    return kept, min(1.0, affordable / (kept - 1 or 1))


@dataclass(frozen=True)
class Sample:
    """Rows by their places in the table: a plain random sample, then more of small groups."""

    places: Array
    plain: int
    table_rows: int

    @property
    def is_whole(self) -> bool:
        return len(self.places) == self.table_rows

    def dealt(self, cells: Array) -> Array:
        """Its rows for a metric. A cell takes further ones only while it is small."""
        codes = cells[self.places]
        kept = codes >= 0
        if not self.is_whole:
            kept &= (np.arange(len(codes)) < self.plain) | (_turns(codes) < _FEWEST_PER_GROUP)
        dealt: Array = self.places[kept]
        return dealt

    def covers(self, cells: Array) -> bool:
        """Whether it has a row of every cell that has any."""
        return self.is_whole or bool(np.isin(cells[cells >= 0], cells[self.places]).all())


def sample_rows(shuffled: Array, strata: Array, count: int) -> Array:
    """The first `count` of the `shuffled` rows, then those that spare small strata."""
    if count >= len(shuffled):
        return shuffled
    codes = strata[shuffled]
    fewest = np.clip(count // (2 * len(pd.unique(codes))), 1, _FEWEST_PER_GROUP)
    kept: Array = shuffled[(np.arange(len(codes)) < count) | (_turns(codes) < fewest)]
    return kept


def _turns(codes: Array) -> Array:
    """How many times each code has come before."""
    return pd.Series(codes).groupby(codes).cumcount().to_numpy()


def thin(items: Sequence[Item], share: float) -> list[Item]:
    """An evenly spread `share` of `items`, at least one."""
    count = min(len(items), math.ceil(len(items) * share))
    return [items[at] for at in np.linspace(0, len(items) - 1, count).round().astype(int)]
