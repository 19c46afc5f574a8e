"""Which units each column feeds, and what they hold for each of its values.

Where every unit depends on one column, all columns can take their values in the same rows. So the
transform runs on as many rows as one column has values, however many columns there are.
"""

from collections.abc import Callable, Collection, Sequence

import numpy as np
import pandas as pd

from pytest_fairgate.causal.deadline import check_time
from pytest_fairgate.causal.margins.sums import Inputs
from pytest_fairgate.causal.variables import ColumnVariable
from pytest_fairgate.data.columns import Array

CELLS = 2**24  # of encoded rows at once
# One-hot units for a column's values take the square of their number, which outgrows any table.
_MOST_HELD, _MOST_PER_VALUE = 2**25, 16


class MismatchError(Exception):
    """The fast path does not give the model's own answers."""


def differ(first: Array, second: Array) -> Array:
    unequal: Array = (first != second) & ~(np.isnan(first) & np.isnan(second))
    return unequal


def encode_columns(
    encode: Callable[[pd.DataFrame], Array],
    template: pd.DataFrame,
    variables: Sequence[ColumnVariable],
    mixed: Collection[int],
) -> tuple[Array, dict[ColumnVariable, Inputs]]:
    """Each unit's column by number (−1 if it never moves, or is `mixed`), and each one's inputs."""
    longest = max(len(one.values) for one in variables)
    first = _with_nth_values(template, variables, np.arange(1))
    usual = encode(first)[0]
    owners = np.full(len(usual), -1)
    is_plain = ~np.isin(np.arange(len(usual)), list(mixed))
    held: dict[int, Array] = {}
    room = max(_MOST_HELD, _MOST_PER_VALUE * sum(len(one.values) for one in variables))
    step = max(1, CELLS // max(len(usual), len(variables)))
    for start in range(0, longest, step):
        rows = _with_nth_values(template, variables, np.arange(start, min(longest, start + step)))
        units = np.asfortranarray(encode(rows))
        unknown = np.flatnonzero((owners < 0) & is_plain)
        moved = differ(units[:, unknown], usual[unknown])
        if len(new := unknown[moved.any(axis=0)]):
            # The last row that moves a unit, since most units share that one.
            witnesses = len(rows) - 1 - moved[::-1].argmax(axis=0)[moved.any(axis=0)]
            owners[new] = _owners(encode, first, rows, witnesses, new, usual)
            room -= sum(len(variables[owner].values) for owner in owners[new])
            if room < 0:
                raise MismatchError
            for unit in new.tolist():
                held[unit] = np.full(len(variables[owners[unit]].values), usual[unit])
        for unit, values in held.items():
            part = values[start : start + len(rows)]
            part[:] = units[: len(part), unit]
    inputs = {}
    for at, variable in enumerate(variables):
        own = np.flatnonzero(owners == at)
        table = np.array([held.pop(unit) for unit in own.tolist()])
        inputs[variable] = Inputs(own, table.reshape(len(own), len(variable.values)).T)
    return owners, inputs


def _with_nth_values(
    template: pd.DataFrame, variables: Sequence[ColumnVariable], numbers: Array
) -> pd.DataFrame:
    """A row for each number, in which every column has its value of that number, or its last."""
    check_time()
    columns = {}
    for one in variables:
        values = one.values.array.take(np.minimum(numbers, len(one.values) - 1))
        # Left to itself, pandas would turn objects that are all text into its own type for text.
        is_object = one.values.dtype == object
        columns[one.name] = pd.Series(values, dtype=object) if is_object else values
    return pd.DataFrame(columns).set_axis(template.columns, axis=1)


def _owners(
    encode: Callable[[pd.DataFrame], Array],
    first: pd.DataFrame,
    rows: pd.DataFrame,
    witnesses: Array,
    units: Array,
    usual: Array,
) -> Array:
    """Each unit moves between `first` and its witness among `rows`. Find out with which column.

    A probe takes from the witnesses the columns with one bit of their number set, or clear. So
    each unit moves in one probe of every pair, and those spell the number.
    """
    chosen, which = np.unique(witnesses, return_inverse=True)
    changed = rows.iloc[chosen].reset_index(drop=True)
    still = first.iloc[np.zeros(len(chosen), dtype=int)].reset_index(drop=True)
    numbers = np.arange(rows.shape[1])
    owners = np.zeros(len(units), dtype=int)
    for bit in range(int(numbers[-1]).bit_length()):
        check_time()
        is_set = (numbers >> bit & 1).astype(bool)
        probes = [
            pd.concat([changed.iloc[:, taken], still.iloc[:, ~taken]], axis=1)[rows.columns]
            for taken in (is_set, ~is_set)
        ]
        encoded = encode(pd.concat(probes, ignore_index=True))
        with_set, with_clear = (
            differ(encoded[which + offset, units], usual[units]) for offset in (0, len(chosen))
        )
        if (with_set == with_clear).any():
            raise MismatchError
        owners |= with_set << bit
    if owners.max() >= len(numbers):
        raise MismatchError
    return owners
