"""The one question that an engine is asked: how many people, of what weight, are in each cell."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array, distinct
from pytest_fairgate.data.counted.keys import Key
from pytest_fairgate.data.row_hash import hash_cells
from pytest_fairgate.data.tables.engines import EngineTable

MOST_CELLS = 1_000_000
DIGITS = 15  # what a float keeps of a decimal
BAD, ZERO, POSITIVE = -1, 0, 1  # the states of a weight or a count
_LIMB = 10**8  # whole numbers under this add up in 64 bits, for up to 90 billion rows


@dataclass(frozen=True)
class Tally:
    """A row for each cell, in an order that depends only on the cells' values.

    Attributes:
        cells: The value of each key.
        rows: How many rows of the table are in each cell.
        people: How many people those stand for.
        states: For "weight" and "count", if given: the state that each cell's rows share.
        units: Each cell's weight in whole units, which add up alike in any order; or None.
        squares: The sum over its people of their squared weights, in units.
        places: A unit is a 1 in this decimal place.
    """

    cells: pd.DataFrame
    rows: Array
    people: Array
    states: dict[str, Array]
    units: Array | None = None
    squares: Array | None = None
    places: int = 0

    def sums_by(self, keys: Sequence[str], *, amounts: bool = True) -> pd.DataFrame:
        """The rows, and with `amounts` the people and units, by hashes of these keys' values."""
        sums = {"rows": self.rows}
        if amounts:
            sums |= {"people": self.people} | ({} if self.units is None else {"units": self.units})
        hashes = [hash_cells(self.cells[name]) for name in keys]
        return pd.DataFrame(sums).groupby([np.zeros(len(self.rows), dtype=int), *hashes]).sum()

    def is_like(self, other: "Tally | None") -> bool:
        """Whether the two have the same counts in the same cells."""
        if other is None or other.places != self.places:
            return False
        keys = list(self.cells.columns)
        return self.sums_by(keys).equals(other.sums_by(keys))


def tally(
    table: EngineTable, keys: Sequence[Key], weight: str | None, count: str | None
) -> Tally | None:
    """Have the engine count `table`. None if there are more than `MOST_CELLS` cells."""
    by = {f"key_{at}": key.expression(table) for at, key in enumerate(keys)}
    amounts, summed, places = {}, {}, 0
    for role, name in (("count", count), ("weight", weight)):
        if name is not None:
            by[role], amounts[role] = _amount(table.column(name), whole=role == "count")
    if count is not None:
        summed["people"] = amounts["count"].cast(nw.Int64)
    if weight is not None:
        places, sums = _weights(table, amounts["weight"], amounts.get("count"))
        summed |= sums

    def question(rows: nw.LazyFrame[Any]) -> nw.LazyFrame[Any]:
        totals = (nw.col(name).sum() for name in summed)
        cells = rows.select(**by, **summed).group_by(list(by)).agg(nw.len().alias("rows"), *totals)
        return cells.head(MOST_CELLS + 1)

    found = table.ask(question)
    if len(found) > MOST_CELLS:
        return None
    table.note_size(int(found["rows"].sum()))
    found = found.iloc[np.lexsort([distinct(found[name])[0] for name in by])]
    found = found.reset_index(drop=True)
    rows = found["rows"].to_numpy(dtype=np.int64)
    units = squares = None
    if weight is not None:
        high, low = (np.array([*map(int, found[name])], dtype=object) for name in ("high", "low"))
        units, squares = high * _LIMB + low, found["squares"].to_numpy(dtype=float)
    return Tally(
        pd.DataFrame({key.name: key.values(found[f"key_{at}"]) for at, key in enumerate(keys)}),
        rows,
        rows if count is None else found["people"].to_numpy(dtype=np.int64),
        {role: found[role].to_numpy(dtype=int) for role in amounts},
        units,
        squares,
        places,
    )


def _amount(column: nw.Expr, *, whole: bool) -> tuple[nw.Expr, nw.Expr]:
    """The state of each row's weight or count, and its number, which is 0 where that is bad."""
    numbers = column.cast(nw.Float64)
    is_good = numbers.is_finite() & (numbers >= 0)
    if whole:
        is_good &= numbers == numbers.round()
    is_good = is_good.fill_null(False)
    good = nw.when(is_good).then(numbers).otherwise(0.0)
    return nw.when(is_good).then((good > 0).cast(nw.Int32)).otherwise(BAD), good


def _weights(
    table: EngineTable, each: nw.Expr, people: nw.Expr | None
) -> tuple[int, dict[str, nw.Expr]]:
    """The decimal place of a unit, which takes a pass over the rows, and what to add up."""
    together = each if people is None else each * people
    asked = table.ask(lambda rows: rows.select(w=together).select(nw.col("w").max()))
    largest = np.nan_to_num(asked.to_numpy(dtype=float, na_value=np.nan)).item() or 1
    places = DIGITS - 1 - math.floor(math.log10(largest))
    scale = 10.0**places
    units = (together * scale + 0.5).floor().cast(nw.Float64)
    high = (units / float(_LIMB)).floor().cast(nw.Float64)
    return places, {
        "high": high.cast(nw.Int64),
        "low": (units - high * float(_LIMB)).cast(nw.Int64),
        "squares": (together * scale) * (each * scale),
    }
