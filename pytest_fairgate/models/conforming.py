"""The transforms that make rows agree with what a model was trained on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Column, with_values


class Conforming:
    """A step that the audit adds before or after the user's own transform."""

    columnwise = True

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        raise NotImplementedError


@dataclass(frozen=True)
class Respelt(Conforming):
    """Replaces some values of some columns."""

    spellings: Mapping[Any, Mapping[Any, Any]]

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        spellings = self.spellings.items()
        return with_values(rows, {name: _respelt(rows[name], new) for name, new in spellings})


@dataclass(frozen=True)
class Arranged(Conforming):
    """Renames the columns, and puts them in the order of `names`."""

    names: Mapping[Any, Any]  # from the given name to the new one

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        if set(rows.columns) != set(self.names):  # a transform whose columns depend on its batch
            return rows.rename(columns=self.names)
        return rows[list(self.names)].set_axis(list(self.names.values()), axis=1)


@dataclass(frozen=True)
class Typed(Conforming):
    """Gives columns the category type, in which an unknown value is missing, or takes it away."""

    categories: Mapping[Any, Sequence[Any]]
    numbers: Sequence[Any]

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        values = {name: _categorical(rows[name], known) for name, known in self.categories.items()}
        numbers = {name: rows[name].astype(float) for name in self.numbers}
        return with_values(rows, values | numbers)


def _respelt(column: Column, spellings: Mapping[Any, Any]) -> Column:
    codes, values = pd.factorize(column)
    new = [spellings.get(value, value) for value in values.tolist()]
    spelt = pd.Series([*new, np.nan] if (codes < 0).any() else new, dtype=object)
    # Left to itself, a batch that is all missing would become numbers.
    spelt = spelt.infer_objects() if spelt.notna().any() else spelt
    was_category = isinstance(column.dtype, pd.CategoricalDtype)
    if was_category:
        known = [spellings.get(value, value) for value in column.cat.categories.tolist()]
        spelt = _categorical(spelt, pd.Series(known).dropna().unique().tolist())
    return spelt.iloc[codes]


def _categorical(column: Column, known: Sequence[Any]) -> Column:
    codes, values = pd.factorize(column)
    places = {value: at for at, value in enumerate(known)}
    recoded = np.array([*(places.get(value, -1) for value in values.tolist()), -1])[codes]
    return pd.Series(pd.Categorical.from_codes(recoded, pd.Index(known)))
