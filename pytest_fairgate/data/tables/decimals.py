"""A database's DECIMAL columns, which reach pandas as objects, read as numbers."""

from decimal import Decimal
from numbers import Real

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Column


def holds_decimals(column: Column) -> bool:
    """Whether `column` is numbers, some of them `Decimal` objects."""
    if column.dtype != object:
        return column.dtype.type is Decimal
    if pd.api.types.infer_dtype(column) not in ("decimal", "mixed", "mixed-integer"):
        return False
    kinds = set(map(type, column.dropna()))
    return Decimal in kinds and all(issubclass(kind, Decimal | Real) for kind in kinds)


def as_numbers(column: Column) -> Column:
    """Integers if every cell is written without decimal places, and otherwise floats."""
    cells = column.to_numpy(dtype=object, na_value=np.nan)
    whole = all(str(cell).lstrip("-").isdigit() and abs(cell) < 2**63 for cell in cells)
    return pd.Series(cells.astype(np.int64 if whole else float), column.index, name=column.name)
