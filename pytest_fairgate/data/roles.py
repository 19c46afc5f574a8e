"""Reading the columns that give rows their weights, counts and queries."""

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array, Column, as_numbers
from pytest_fairgate.errors import FairgateError, counted


def read_weights(column: Column, counts: Array | None) -> Array:
    """The weight of all the people that each row stands for."""
    weights: Array = _amounts(column, "weight", whole=False) * (1 if counts is None else counts)
    if not weights.any():
        raise FairgateError("Every row has a weight or a count of 0; nothing can be measured.")
    return weights


def read_counts(column: Column) -> Array:
    """How many people each row stands for."""
    return _amounts(column, "count", whole=True)


def read_queries(column: Column) -> Array:
    """A number for each row's query."""
    codes: Array = pd.factorize(column)[0]
    if absent := int((codes < 0).sum()):
        raise FairgateError(
            f"The query {column.name!r} is missing in {counted(absent, 'row')}, so nothing says "
            "whom those people compete with. Fill it in, or remove the rows."
        )
    return codes


def _amounts(column: Column, role: str, *, whole: bool) -> Array:
    amounts = as_numbers(column)
    bad = ~np.isfinite(amounts) | (amounts < 0) | (whole & (amounts != amounts.round()))
    if bad.any():
        raise FairgateError(
            f"The {role} {column.name!r} is missing, negative or not a {'whole ' * whole}number in "
            f"{counted(int(bad.sum()), 'row')}. Give every row a {role} of 0 or more."
        )
    if not amounts.any():
        raise FairgateError(
            f"The {role} {column.name!r} is 0 in every row; nothing can be measured."
        )
    return amounts
