"""One way of calling a model, and its result as an array."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.alignment import call_in_order
from pytest_fairgate.models.nested import as_array

UNNAMED_SOURCE = "the model's labels"


class Runner:
    """One way of calling a model: its `predict`, say, or its class scores.

    `source` is what messages call its labels, and `detail` is shown beside the decision rule.
    """

    output_names: list[Any] | None = None  # the columns of its last result, if that was a table

    def __init__(
        self,
        function: Callable[[Any], Any],
        kind: str | None = None,
        *,
        source: str | None = None,
        detail: str | None = None,
    ) -> None:
        self._function, self._kind = function, kind
        self.source, self.detail = source or UNNAMED_SOURCE, detail

    def prepare(self, inputs: Any, rows: int) -> Any:
        """Convert a transform's result, or the feature columns, to what the model takes."""
        return inputs

    def run(self, inputs: Any, rows: int) -> Array:
        """The outputs for prepared inputs, shaped (rows, outputs per row)."""
        result = call_in_order(self._function, inputs)
        self.output_names = list(result.columns) if isinstance(result, pd.DataFrame) else None
        return as_outputs(result, rows)

    @property
    def states_no_scores(self) -> bool:
        """Whether the model says that these outputs are its answers, as a regressor's are."""
        return self._kind == "labels"

    def kind(self, inputs: Any, rows: int) -> str | None:
        """What the outputs are, where the model's structure says so."""
        return self._kind


def as_outputs(result: Any, rows: int) -> Array:
    """A model's result as a (rows, outputs per row) array, so that shapes never broadcast."""
    if hasattr(result, "detach"):
        result = as_array(result)
    if (isinstance(result, Mapping | tuple) and len(result) != rows) or _is_mixed(result):
        raise FairgateError(
            f"The model returned a {type(result).__name__} of several things. Wrap it in a "
            "function that returns only the decisions or the class scores."
        )
    if isinstance(result, list) and any(isinstance(item, Mapping) for item in result[:1]):
        raise FairgateError(
            "The model returned a dict for each row. Wrap it in a function that returns only "
            "each row's decision or class scores."
        )
    if isinstance(result, pd.Series) and result.dtype == object:
        result = result.infer_objects()
    # As objects, so that a missing value among words does not become the word 'nan'.
    words = isinstance(result, list) and any(isinstance(item, str) for item in result)
    outputs = np.asarray(result, dtype=object if words else None)
    if rows == 1:  # a model that squeezes its result loses the row axis
        outputs = outputs.reshape(1, -1)
    if outputs.shape[:1] != (rows,) or sum(size > 1 for size in outputs.shape[1:]) > 1:
        raise FairgateError(
            f"For {rows:,} rows the model returned shape {outputs.shape}. It must return one "
            "decision, or one score per class, for each row. If it takes a single column, as a "
            "text vectorizer does, pick that out with a transform."
        )
    return outputs.reshape(rows, -1)


def _is_mixed(result: Any) -> bool:
    """Whether it is a table with decisions in one column and scores in another."""
    columns = [column for _, column in result.items()] if isinstance(result, pd.DataFrame) else []
    deciding = any(column.dtype.kind in "biu" and column.nunique() == 2 for column in columns)
    return deciding and any(column.dtype.kind == "f" for column in columns)


def follow_from(scores: Array, chosen: Array) -> bool:
    """Whether one cut of `scores`, give or take rounding, parts the `chosen` rows from the rest."""
    if chosen.all() or not chosen.any():
        return True
    return bool(scores[chosen].min() >= scores[~chosen].max() - 1e-3 * np.ptp(scores))
