"""A dict of arrays, tensors or lists, each of which has one entry per row."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Column
from pytest_fairgate.errors import FairgateError, counted


def frame_of_arrays(arrays: Mapping[Any, Any]) -> pd.DataFrame:
    """A column for each array. One of more dimensions, such as images, has an array per cell."""
    columns = {name: _column(name, values) for name, values in arrays.items()}
    first = next(iter(columns), None)
    for name, column in columns.items():
        if len(column) != len(columns[first]):
            raise FairgateError(
                f"In the data, {first!r} has {counted(len(columns[first]), 'row')} and {name!r} "
                f"has {len(column):,}. Give every column one entry per row."
            )
    indexes = [values.index for values in arrays.values() if isinstance(values, pd.Series)]
    if not all(index.equals(indexes[0]) for index in indexes):
        raise FairgateError(
            "The data's Series have different indexes, so it is not clear which entries belong to "
            "one row. Join them into a DataFrame, or give arrays that are in the same order."
        )
    frame = pd.DataFrame(columns)
    return frame.set_axis(indexes[0]) if indexes else frame


def _column(name: Any, values: Any) -> Column:
    values = without_torch(values.to_pandas() if hasattr(values, "to_pandas") else values)
    is_array = isinstance(values, np.ndarray | list | tuple | range)
    if not is_array and getattr(values, "ndim", None) != 1:
        raise FairgateError(
            f"In the data, {name!r} is of type {type(values).__name__}. Give every column as an "
            "array, a tensor or a list, with one entry per row."
        )
    if isinstance(values, list | tuple) or getattr(values, "ndim", 1) > 1:
        cells = [without_torch(cell) for cell in values]
        # A column vector, as labels often are, holds one number per row.
        if all(isinstance(cell, np.ndarray) and cell.shape == (1,) for cell in cells):
            cells = [cell[0] for cell in cells]
        return pd.Series(cells)
    return pd.Series(values).reset_index(drop=True)


def without_torch(value: Any) -> Any:
    """A tensor or an array as a NumPy copy, which later edits do not reach."""
    if hasattr(value, "detach"):
        # NumPy has no bfloat16.
        value = (value.float() if "bfloat" in str(value.dtype) else value).numpy(force=True)
    return value.copy()[()] if isinstance(value, np.ndarray) else value
