"""Changing a protected column shows which of a fitted model's columns it arrives in."""

from collections.abc import Collection, Iterator
from typing import Any

import pandas as pd

from pytest_fairgate.data.copies import words_of
from pytest_fairgate.errors import FairgateError, listing
from pytest_fairgate.models.checks.probe import Probe, differing
from pytest_fairgate.models.checks.watching import Reading


def require_right_arrival(probe: Probe, protected: Collection[str]) -> None:
    """Raise if an attribute lands in other columns than in training."""
    for name in (name for name in protected if name in probe.rows):
        values = probe.rows[name].dropna().unique()
        own = {name, *(f"{name}_{value}" for value in values)}
        words = words_of(name, *(value for value in values if isinstance(value, str)))
        stated = (column for one in probe.readings for column in one.stated.names or ())
        own.update(  # such as `is_male`
            column
            for column in stated
            if column not in probe.rows and set() < words_of(column) - {"is"} <= words
        )
        arrays = [one for one in probe.readings if _is_array_for(one, own)]
        for one, changed in _arrivals(probe, name, arrays):
            reached = one.named_table.columns[changed.columns]
            if own.isdisjoint(reached):
                raise FairgateError(
                    f"The model is given an array, in which {name!r} lands where it was trained "
                    f"with {listing(list(reached))}. So it could look fairer than it is. Give it a "
                    "DataFrame, or the columns in the order of its training."
                )


def _is_array_for(one: Reading, names: set[str]) -> bool:
    """Whether the reader gets an array, and remembers one of `names` as a column of it."""
    unnamed = isinstance(one.table.columns, pd.RangeIndex)
    return unnamed and not names.isdisjoint(one.named_table.columns)


def _arrivals(
    probe: Probe, name: str, wanted: list[Reading]
) -> Iterator[tuple[Reading, pd.DataFrame]]:
    """Each of the readings, with the columns that change when each row is in another group."""
    wanted = [one for one in wanted if len(one.table) == len(probe.rows)]
    if not wanted or (others := probe.other_values(name)) is None:
        return
    with probe.watch.readings() as readings:
        probe.outputs_with({name: others})
    for one in wanted:
        later = [other.table for other in readings if other.reader is one.reader]
        if len(later) == 1 and later[0].shape == one.table.shape:
            moved = [
                label
                for label, column in later[0].items()
                if label in one.table and _differ(column, one.table[label])
            ]
            if moved:
                yield one, later[0][moved]


def _differ(first: Any, second: Any) -> bool:
    return bool(differing(first.to_numpy()[:, None], second.to_numpy()[:, None]).any())
