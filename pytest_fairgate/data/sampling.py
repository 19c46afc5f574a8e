"""Choosing a few rows that stand for many."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array, Column

_MOST_VALUES_TO_COVER = 100  # a column with more holds names or free text


def by_weight(weights: Array) -> Array:
    """As many positions as there are weights, each repeated in proportion to its own."""
    marks = (np.arange(len(weights)) + 0.5) * weights.mean()
    return np.asarray(np.searchsorted(np.cumsum(weights), marks))


def at_random(rows: int, size: int, seed: int = 0) -> Array:
    """Up to `size` distinct positions among `rows`, in random order."""
    return np.random.default_rng(seed).choice(rows, min(rows, size), replace=False)


def covering(chosen: Array, kinds: Iterable[Array], most: int) -> Array:
    """`chosen`, and up to `most` more positions, so that each code of each of `kinds` is there."""
    room = len(chosen) + most
    for codes in kinds:
        a_row_of = np.full(codes.max() + 2, -1)  # a missing value's −1 lands in the last place
        a_row_of[codes] = np.arange(len(codes))
        a_row_of[codes[chosen]] = -1
        chosen = np.concatenate([chosen, a_row_of[a_row_of >= 0]])[:room]
    return chosen


def category_codes(rows: pd.DataFrame) -> list[Array]:
    """For each column that holds a few distinct words, each row's position among them."""
    columns = (column for _, column in rows.items() if _holds_few_words(column))
    found = (pd.factorize(column) for column in columns)
    return [codes for codes, values in found if len(values) <= _MOST_VALUES_TO_COVER]


def _holds_few_words(column: Column) -> bool:
    start = column.iloc[: 4 * _MOST_VALUES_TO_COVER].dropna()
    words = isinstance(column.dtype, pd.CategoricalDtype) or pd.api.types.is_string_dtype(start)
    return words and start.nunique() <= _MOST_VALUES_TO_COVER
