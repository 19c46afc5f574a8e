"""The user's own explainer: a function from raw rows to importances."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.errors import FairgateError, counted, listing
from pytest_fairgate.metrics.explanations.masks import Masks
from pytest_fairgate.models.nested import as_array
from pytest_fairgate.privacy import blaming

_CONTRACT = "It must return a number for each row and each feature column, higher if it mattered."


def custom_importances(
    explainer: Callable[[pd.DataFrame], Any], rows: pd.DataFrame, masks: Masks
) -> Array:
    """Shaped (rows, features). A one-hot block has the sum of its columns' importances."""
    given = f"It is called with one DataFrame of the raw columns {listing(rows.columns, most=30)}."
    with blaming("The explainer", rows, lambda: given):
        result = explainer(rows.copy())
    if isinstance(result, pd.DataFrame):
        result = _aligned(result, rows)
    elif hasattr(result, "detach"):
        result = as_array(result)
    try:
        importances = np.asarray(result, dtype=float)
    except (TypeError, ValueError) as error:
        raise FairgateError(
            f"The explainer returned a {type(result).__name__} that is not numbers. {_CONTRACT}"
        ) from error
    if importances.shape != rows.shape:
        raise FairgateError(
            f"The explainer returned shape {importances.shape}, not {rows.shape}. {_CONTRACT} "
            "Add up the importances of encoded columns that come from one raw column."
        )
    if broken := int((~np.isfinite(importances).all(axis=1)).sum()):
        raise FairgateError(
            f"The explainer returned NaN or infinity for {counted(broken, 'row')}. {_CONTRACT}"
        )
    places = {name: at for at, name in enumerate(rows.columns)}
    return np.column_stack(
        [importances[:, [places[name] for name in names]].sum(axis=1) for names in masks.features]
    )


def _aligned(result: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """`result` in the order of `rows`: by its labels, unless it has only the default ones."""
    if set(result.columns) == set(rows.columns):
        result = result[list(rows.columns)]
    elif not isinstance(result.columns, pd.RangeIndex):
        raise FairgateError(
            f"The explainer returned the columns {listing(result.columns)}, but the features are "
            f"{listing(rows.columns)}. {_CONTRACT}"
        )
    unlabelled = isinstance(result.index, pd.RangeIndex) and result.index.start == 0
    if unlabelled or result.index.equals(rows.index):
        return result
    if not result.index.is_unique or not rows.index.isin(result.index).all():
        raise FairgateError(
            "The explainer returned a table whose index is not that of its rows. Keep their "
            "index, or return an array."
        )
    return result.loc[rows.index]
