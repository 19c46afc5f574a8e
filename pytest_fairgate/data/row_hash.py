"""Hashes of what rows hold, which ignore their index, their batch and their columns' types."""

from hashlib import blake2b
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array, Column, distinct_objects


def hash_cells(column: Column) -> Array:
    """64 bits per cell. 1, 1.0, True and '1' agree, as do a float32 and the float64 it rounds."""
    if column.dtype.kind in "biuf":
        return _hash_numbers(column.to_numpy(dtype=float, na_value=np.nan))
    codes, values = distinct_objects(column)
    numbers = np.array([*map(_as_number, values), np.nan])  # last: where a missing value lands
    hashes = _hash_numbers(numbers)
    for position, value in enumerate(values):
        if np.isnan(numbers[position]):
            hashes[position] = _digest(value)
    return np.asarray(hashes[codes])


def coins(rows: pd.DataFrame, seed: int) -> Array:
    """A number from 0 up to 1 for each row, evenly spread, and fixed by its cells and `seed`."""
    state = _mixed(np.full(len(rows), _digest(f"seed {seed}"), dtype=np.uint64))
    for name in sorted(rows.columns, key=str):
        state = _mixed(state ^ hash_cells(rows[name]))
    return np.asarray((state >> np.uint64(11)) / 2.0**53)


def _hash_numbers(numbers: Array) -> Array:
    with np.errstate(over="ignore"):
        narrow = numbers.astype(np.float32) + np.float32(0)  # the sum turns −0 into 0
    narrow[np.isnan(narrow)] = np.nan  # of which there are many spellings
    return _mixed(narrow.view(np.uint32).astype(np.uint64))


def _as_number(value: Any) -> float:
    try:
        return float(value) if np.isscalar(value) else np.nan  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return np.nan


def _digest(value: Any) -> int:
    is_array = hasattr(value, "__array__") and not np.isscalar(value)
    content = np.asarray(value).tobytes() if is_array else str(value).encode(errors="replace")
    return int.from_bytes(blake2b(content, digest_size=8).digest())


def _mixed(bits: Array) -> Array:
    """The output function of SplitMix64."""
    bits = bits + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return np.asarray(bits ^ (bits >> np.uint64(31)))
