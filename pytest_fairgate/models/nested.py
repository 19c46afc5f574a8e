"""Model inputs and outputs that are tuples, lists or dicts of arrays."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array


def as_array(tensor: Any) -> Array:
    """A torch tensor in NumPy, which lacks bfloat16."""
    tensor = tensor.detach().cpu()
    narrow = tensor.is_floating_point() and tensor.element_size() < 4
    array: Array = (tensor.float() if narrow else tensor).numpy()
    return array


def is_branch(value: Any) -> bool:
    """Whether `value` holds arrays. A list of plain rows or sentences is itself one array."""
    if isinstance(value, list):
        return len(value) > 0 and hasattr(value[0], "detach")
    return isinstance(value, Mapping | tuple)


def map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    """`value` with `function` applied to each array in it."""
    if not is_branch(value):
        return function(value)
    if isinstance(value, Mapping):
        return {key: map_leaves(function, part) for key, part in value.items()}
    parts = [map_leaves(function, part) for part in value]
    return type(value)(*parts) if hasattr(value, "_fields") else type(value)(parts)


def leaves(value: Any) -> list[Any]:
    """The arrays in `value`, in order."""
    if not is_branch(value):
        return [value]
    parts = value.values() if isinstance(value, Mapping) else value
    return [leaf for part in parts for leaf in leaves(part)]


def take_rows(inputs: Any, which: slice, rows: int) -> Any:
    """Some of the `rows` rows of model inputs. Parts that are not per row stay whole."""

    def take(leaf: Any) -> Any:
        length = (len(leaf),) if isinstance(leaf, list) else getattr(leaf, "shape", ())[:1]
        if tuple(length) != (rows,) or (
            not hasattr(leaf, "__getitem__") and not hasattr(leaf, "tocsr")
        ):
            return leaf
        if hasattr(leaf, "tocsr"):
            return leaf.tocsr()[which]
        return leaf.iloc[which] if isinstance(leaf, pd.DataFrame | pd.Series) else leaf[which]

    return map_leaves(take, inputs)


def same_inputs(first: Any, second: Any) -> bool:
    """Whether two model inputs hold the same values."""
    left, right = leaves(first), leaves(second)
    return len(left) == len(right) and all(
        _as_frame(one).equals(_as_frame(other)) for one, other in zip(left, right, strict=True)
    )


def conflicting_inputs(first: Any, second: Any) -> bool:
    """Whether inputs differ by more than rounding. Padding to another length is no conflict."""
    for one, other in zip(leaves(first), leaves(second), strict=False):
        left, right = (_as_frame(x).select_dtypes(["number", "bool"]) for x in (one, other))
        if left.shape == right.shape and not np.allclose(
            left.astype(float), right.astype(float), rtol=1e-3, atol=1e-4, equal_nan=True
        ):
            return True
    return False


def _as_frame(leaf: Any) -> pd.DataFrame:
    if isinstance(leaf, pd.DataFrame):
        return leaf
    if hasattr(leaf, "tocoo"):  # a sparse matrix
        entries = leaf.tocoo()
        return pd.DataFrame({"row": entries.row, "column": entries.col, "value": entries.data})
    if hasattr(leaf, "detach"):
        leaf = as_array(leaf)
    return pd.DataFrame({"value": np.ravel(leaf)})
