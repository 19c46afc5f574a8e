"""Putting a result that carries an index back in the order of the rows that it answers."""

from collections.abc import Callable
from typing import Any, cast

import pandas as pd

_PROBE_ROWS = 8


def call_in_order(function: Callable[[Any], Any], given: Any) -> Any:
    """`function(given)`, reordered if it is labelled with the same index in another order."""
    index = given.index if isinstance(given, pd.DataFrame | pd.Series) else None
    result = function(given)
    if index is None or not isinstance(result, pd.DataFrame | pd.Series):
        return result
    # `groupby.apply` puts the group's name before each row's own label.
    labels: pd.Index[Any] = result.index
    while labels.nlevels > index.nlevels:
        labels = cast(pd.MultiIndex, labels).droplevel(0)
    if labels.equals(index) or labels.nlevels != index.nlevels or len(labels) != len(index):
        return result
    if not (index.is_unique and labels.is_unique):
        return result
    places = labels.get_indexer(index)
    if (places < 0).any() or (_counts_from_zero(labels) and not _keeps_labels(function, given)):
        return result
    return result.iloc[places].set_axis(index)


def _counts_from_zero(labels: "pd.Index[Any]") -> bool:
    return labels.equals(pd.RangeIndex(len(labels)))


def _keeps_labels(function: Callable[[Any], Any], given: Any) -> bool:
    """For shuffled rows, a result labelled 0, 1, 2 is either sorted or just numbered afresh."""
    some = given[given.index != 0].iloc[:_PROBE_ROWS].copy()
    return 0 not in function(some).index
