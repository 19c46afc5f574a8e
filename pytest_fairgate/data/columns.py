"""A column's distinct values, whatever its type, and rows with columns replaced."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytest_fairgate.privacy import FEWEST_ROWS_TO_NAME

Array: TypeAlias = NDArray[Any]
Column: TypeAlias = "pd.Series[Any]"


def distinct(column: Column) -> tuple[Array, Column]:
    """Each row's position among the sorted distinct values (−1 if missing), and those values.

    The values keep the column's type, so they can be written back into it.
    """
    codes, is_hashable = _codes(column)
    values = column.iloc[a_row_of_each(codes)]
    if not is_hashable:
        return codes, values
    order = np.array(_sorted_positions(values), dtype=np.intp)
    # The extra last place is where the code −1 of a missing value lands.
    ranks = np.full(len(order) + 1, -1, dtype=np.int32)
    ranks[order] = np.arange(len(order))
    return ranks[codes], values.iloc[order]


def distinct_objects(column: Column) -> tuple[Array, list[Any]]:
    """As `distinct`, but quicker: the values are in no order, and are Python's objects."""
    codes = _codes(column)[0]
    return codes, _objects(column.array.take(a_row_of_each(codes)))


def _codes(column: Column) -> tuple[Array, bool]:
    try:
        # Arrow's floats tell NaN from null, and both are missing.
        cells: Any = as_numbers(column) if column.dtype.kind == "f" else column
        return pd.factorize(cells)[0], True
    except TypeError:  # cells such as images cannot be hashed; each object is its own value
        return pd.factorize(column.map(id))[0], False


def _objects(values: Any) -> list[Any]:
    """pandas' own `tolist` fetches categories and Arrow's texts one at a time."""
    return list(values.astype(object))


def distinct_with_missing(column: Column) -> tuple[Array, Column]:
    """As `distinct`, with a missing value, if there is one, as the last of the values."""
    codes, values = distinct(column)
    if codes.min() < 0:
        values = pd.concat([values, column.iloc[[int(codes.argmin())]]])
    return codes % len(values), values


def a_row_of_each(codes: Array) -> Array:
    """For each code from 0 up, the position of a row that has it."""
    rows = np.empty(codes.max(initial=-1) + 2, dtype=np.intp)
    rows[codes] = np.arange(len(codes))
    return rows[:-1]


def _sorted_positions(values: Column) -> Array | list[int]:
    if values.dtype.kind in "biufmM":
        return np.argsort(values.to_numpy())
    objects = _objects(values.array)
    keys = [(0, value, "") if isinstance(value, Real) else (1, 0, str(value)) for value in objects]
    return sorted(range(len(keys)), key=keys.__getitem__)


def mixed_in(keys: Array, codes: Array) -> Array:
    """Each row's 64-bit key, with its code in one more column hashed into it."""
    return pd.util.hash_array(keys + codes.astype(np.uint64) + np.uint64(1))


def rows_by_code(codes: Array, count: int) -> list[Array]:
    """For each code from 0 to `count` − 1, the positions that have it, in order."""
    narrow = codes.astype(np.int16) if count < 2**15 else codes  # which sorts in linear time
    ends = np.cumsum(np.bincount(codes + 1, minlength=count + 1))
    return np.split(np.argsort(narrow, kind="stable"), ends[:-1])[1:]


def as_numbers(column: Column) -> Array:
    """A column as floats, with NaN for whatever is missing or is not a number."""
    numbers: Array = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    return numbers


def is_numeric(values: Column) -> bool:
    """Whether values are numbers. Booleans and declared categories are not."""
    if values.dtype == object:
        values = values.infer_objects()
    return values.dtype.kind in "iuf" and not isinstance(values.dtype, pd.CategoricalDtype)


def stray_text(rows: Any) -> str:
    """A sentence for each column of `rows` that a few cells keep from being numbers."""
    sentences = []
    for name, column in rows.items() if isinstance(rows, pd.DataFrame) else ():
        if pd.api.types.is_string_dtype(column):
            strays = column[pd.to_numeric(column, errors="coerce").isna()].dropna()
            if 0 < len(strays) < column.count() / 2:
                sentences.append(f" {name!r} is text because of {_cell_among(column, strays)}.")
    return "".join(sentences)


def _cell_among(column: Column, strays: Column) -> str:
    """Words for one of `strays` that give away nothing about a person."""
    counts = strays.value_counts()
    if counts.iloc[0] >= FEWEST_ROWS_TO_NAME:
        return f"cells such as {counts.index[0]!r}"
    # An unnamed index of integers numbers the table's rows; any other may identify a person.
    numbered = column.index.name is None and column.index.dtype.kind == "i"
    row = strays.index[0] if numbered else column.isin(strays).argmax()
    return f"cells such as the one in row {row}, counting from 0"


def only(rows: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """`rows[names]`, for reading. That is slow in pandas, even where it changes nothing."""
    return rows if rows.columns.tolist() == names else rows[names]


def with_values(rows: pd.DataFrame, values: Mapping[str, Column]) -> pd.DataFrame:
    """A copy of `rows` with some columns replaced, by position and keeping their types."""
    changed = rows.copy(deep=False)
    for name, column in values.items():
        changed[name] = column.set_axis(rows.index)
    return changed
