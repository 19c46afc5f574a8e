"""The model's own decisions for scattered rows, each with one column set to another value."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.causal.margins.encoding import CELLS
from pytest_fairgate.causal.variables import ColumnVariable
from pytest_fairgate.data.columns import Array


def ask_model(
    decide: Callable[[pd.DataFrame], Array],
    rows: pd.DataFrame,
    wanted: Sequence[tuple[ColumnVariable, Array, Array]],
) -> Array:
    """`wanted` has, for each column, some of `rows` and their new places in its `values`."""
    entries, picks = (np.concatenate([one[part] for one in wanted]) for part in (1, 2))
    owners = np.repeat(np.arange(len(wanted)), [len(one[1]) for one in wanted])
    step, answers = max(1, CELLS // 4 // rows.shape[1]), []
    for start in range(0, len(entries), step):
        span = slice(start, start + step)
        altered = rows.iloc[entries[span]].copy()
        numbers, firsts, counts = np.unique(owners[span], return_index=True, return_counts=True)
        for number, first, count in zip(numbers, firsts, counts, strict=True):
            variable, own = wanted[number][0], slice(first, first + count)
            values = variable.values.array.take(picks[span][own])
            _put(altered, variable.name, own, values)
        answers.append(decide(altered))
    return np.concatenate(answers)


def _put(rows: pd.DataFrame, name: Any, span: slice, values: Any) -> None:
    if isinstance(values.dtype, pd.SparseDtype):  # which cannot be written to
        cells = rows[name].to_numpy(dtype=values.dtype.subtype, copy=True)
        cells[span] = values
        rows[name] = pd.arrays.SparseArray(cells, dtype=values.dtype)
    else:
        rows.iloc[span, rows.columns.get_loc(name)] = values  # type: ignore[index]
