"""Reading a column of decisions or labels, where every value counts as a class."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Column
from pytest_fairgate.data.tables.base import Table
from pytest_fairgate.data.tables.tidying import MISSING_TO_PANDAS

# "none" in small letters is left out: it is a common class, and nobody's word for missing.
_MISSING = {word.casefold() for word in MISSING_TO_PANDAS} - {"none"} | {"?"}
_TRUTH = {"true": True, "false": False}


def with_outcomes(table: Table, column: str, classes: Sequence[Any]) -> Table:
    """`table` with `column` read as outcomes, among which the user has named `classes`.

    A mark for a missing value does not become a class, unless the user has named it as one.
    """
    if column in table.class_names:
        names = table.class_names[column]
        by_name = any(name in names for name in classes)
        meanings = {-1: np.nan} | (dict(enumerate(names)) if by_name else {})
    elif table.from_text:
        meanings = _meanings_of_words(table.read([column])[column], classes)
    else:
        return table
    return table.converting(column, partial(_replaced, meanings)) if meanings else table


def _meanings_of_words(column: Column, classes: Sequence[Any]) -> dict[Any, Any]:
    if pd.api.types.infer_dtype(column) not in ("string", "mixed", "mixed-integer"):
        return {}
    words = {cell for cell in column.tolist() if isinstance(cell, str)}
    marks = {word for word in words if word.casefold() in _MISSING or word == "None"}
    marks |= set() if "+" in words else words & {"-"}
    marks -= {name for name in classes if isinstance(name, str)}
    meanings: dict[Any, Any] = dict.fromkeys(marks, np.nan)
    # Only the marks kept the others from being truth values, as in R's TRUE, FALSE and NA.
    if marks and all(word.lower() in _TRUTH and word not in classes for word in words - marks):
        meanings |= {word: _TRUTH[word.lower()] for word in words - marks}
    return meanings


def _replaced(meanings: dict[Any, Any], column: Column) -> Column:
    return column.map({cell: meanings.get(cell, cell) for cell in column.dropna().unique()})
