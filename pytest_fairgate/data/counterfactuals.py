"""Rows as they would be if their protected attributes were another group's."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import combinations
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.attributes import MOST_VALUES, Attribute, IndexLevel, offering
from pytest_fairgate.data.columns import Array, Column, with_values
from pytest_fairgate.data.swapped import Swapped
from pytest_fairgate.errors import FairgateError, listing

MAX_COUNTERFACTUALS_PER_ROW = 5_000
_FEWEST_VALUES = 8


def per_row(attributes: Sequence[Attribute]) -> int:
    """The most counterfactuals that any row can have. Raises past the limit."""
    most = _per_row(attributes)
    if most > MAX_COUNTERFACTUALS_PER_ROW:
        raise FairgateError(
            f"CDS over {listing(attribute.name for attribute in attributes)} needs up to {most:,} "
            f"counterfactuals per row, and the limit is {MAX_COUNTERFACTUALS_PER_ROW:,}. Check "
            "the attributes one at a time, or merge values with cuts."
        )
    return most


def most_values(attributes: Sequence[Attribute]) -> int:
    """How many values each attribute with cuts can offer within the limit. Raises if too few."""

    def needed(values: int) -> int:
        return _per_row([offering(attribute, values) for attribute in attributes])

    if needed(MOST_VALUES) <= MAX_COUNTERFACTUALS_PER_ROW:
        return MOST_VALUES
    per_row([offering(attribute, _FEWEST_VALUES) for attribute in attributes])
    return (
        bisect_right(range(MOST_VALUES), MAX_COUNTERFACTUALS_PER_ROW, _FEWEST_VALUES, key=needed)
        - 1
    )


def _per_row(attributes: Sequence[Attribute]) -> int:
    return prod(1 + _most_choices(attribute) for attribute in attributes) - 1


def in_sets(sets: Sequence[Sequence[Attribute]]) -> int:
    """The most counterfactuals that a row has, where each of `sets` changes together."""
    return sum(prod(map(_most_choices, changing)) for changing in sets)


def _most_choices(attribute: Attribute) -> int:
    _, in_group = np.unique(attribute.target_groups, return_counts=True)
    own = 0 if (attribute.codes < 0).any() else int(in_group.min())
    return len(attribute.target_groups) - own


def changing_sets(attributes: Sequence[Attribute]) -> Iterator[tuple[Attribute, ...]]:
    """Every non-empty set of attributes that can change together while the rest stay."""
    for size in range(1, len(attributes) + 1):
        yield from combinations(attributes, size)


def counterfactuals(
    changing: Sequence[Attribute], rows: pd.DataFrame, span: slice | Array
) -> Iterator[tuple[Array, pd.DataFrame]]:
    """The counterfactuals of `rows`, the table's `span`, in which all of `changing` change.

    Yields positions in `rows` and one counterfactual for each. A frame never holds a row twice,
    so a transform that joins on the index keeps working.
    """
    choices = [_Choices(attribute, attribute.codes[span]) for attribute in changing]
    available = np.prod([choice.counts for choice in choices], axis=0)
    for turn in range(int(available.max(initial=0))):
        owners = np.flatnonzero(available > turn)
        digits = np.full(len(owners), turn)
        altered = rows if len(owners) == len(rows) else rows.iloc[owners]
        values: dict[Any, Column] = {}
        for attribute, choice in zip(changing, choices, strict=True):
            digits, nth = np.divmod(digits, choice.counts[owners])
            targets = choice.targets(owners, nth)
            values |= dict(attribute.targets.iloc[targets].items())
            if isinstance(attribute, Swapped):
                positions = np.arange(len(attribute.codes))[span][owners]
                altered = with_values(altered, attribute.texts(altered, positions, targets))
        altered = with_values(altered, {c: v for c, v in values.items() if c in rows})
        yield owners, _with_levels(altered, values)


def _with_levels(rows: pd.DataFrame, values: dict[Any, Column]) -> pd.DataFrame:
    index = rows.index
    if not any(isinstance(name, IndexLevel) for name in values):
        return rows
    levels = [
        pd.Index(values.get(IndexLevel(at), index.get_level_values(at)), name=index.names[at])
        for at in range(index.nlevels)
    ]
    return rows.set_axis(pd.MultiIndex.from_arrays(levels) if levels[1:] else levels[0])


class _Choices:
    """For each row, the values of one attribute that belong to other groups than its own."""

    def __init__(self, attribute: Attribute, codes: Array) -> None:
        self._order = np.argsort(attribute.target_groups, kind="stable")
        # The extra last group, which has no values, is where a missing value's −1 lands.
        sizes = np.bincount(attribute.target_groups, minlength=len(attribute.groups) + 1)
        self._own_start = (np.cumsum(sizes) - sizes)[codes]
        self._own_size = sizes[codes]
        self.counts = len(self._order) - self._own_size

    def targets(self, owners: Array, nth: Array) -> Array:
        """Each row's `nth` choice, as a position among the attribute's targets."""
        past_own_group = nth >= self._own_start[owners]
        return np.asarray(self._order[nth + past_own_group * self._own_size[owners]])
