"""What an engine groups the rows by: a column's values, or only the band that each is in."""

from collections.abc import Sequence
from dataclasses import dataclass

import narwhals as nw
import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Column
from pytest_fairgate.data.tables.engines import EngineTable

NO_BAND = -1
# By name, since older versions of narwhals lack the first.
_NARROW: dict[str, type] = {"Float16": np.float16, "Float32": np.float32}


@dataclass(frozen=True)
class Key:
    """A column whose every value makes a cell of its own."""

    name: str

    def suits(self, table: EngineTable) -> bool:
        """Whether the engine would treat the column as pandas does."""
        kind = table.type_of(self.name)
        return not kind.is_nested() and kind != nw.Object

    def expression(self, table: EngineTable) -> nw.Expr:
        return table.column(self.name)

    def values(self, found: Column) -> Column:
        """For what the engine found, values that the audit treats as it would the rows' own."""
        return found


@dataclass(frozen=True)
class Bands(Key):
    """A protected column with cuts. A value at a cut is in the band below it."""

    edges: Sequence[float]  # rising

    def suits(self, table: EngineTable) -> bool:
        return table.type_of(self.name).is_numeric()

    def expression(self, table: EngineTable) -> nw.Expr:
        # In the column's own precision, so that a float32 0.1 is not above a cut at 0.1.
        precision = _NARROW.get(str(table.type_of(self.name)), float)
        numbers = table.column(self.name).cast(nw.Float64)
        first, *others = (
            self._is_past(numbers, float(precision(edge))).fill_null(False).cast(nw.Int32)
            for edge in self.edges
        )
        band = sum(others, first)
        return nw.when(self._is_known(numbers).fill_null(False)).then(band).otherwise(NO_BAND)

    def values(self, found: Column) -> Column:
        members = np.append(self._members(), np.nan)  # the last place is that of `NO_BAND`
        return pd.Series(members[found.to_numpy(dtype=int)])

    def _is_known(self, numbers: nw.Expr) -> nw.Expr:
        return ~(numbers.is_null() | numbers.is_nan())

    def _is_past(self, numbers: nw.Expr, edge: float) -> nw.Expr:
        return numbers > edge

    def _members(self) -> list[float]:
        return [*self.edges, np.nextafter(self.edges[-1], np.inf)]


class Sides(Bands):
    """A score with thresholds. One at a threshold is above it, and an infinite one is missing."""

    def _is_known(self, numbers: nw.Expr) -> nw.Expr:
        return numbers.is_finite()

    def _is_past(self, numbers: nw.Expr, edge: float) -> nw.Expr:
        return numbers >= edge

    def _members(self) -> list[float]:
        return [np.nextafter(self.edges[0], -np.inf), *self.edges]
