"""XGBoost's `Booster`, which is also what its scikit-learn estimators predict with.

In a column that was categorical in training, it takes plain integers for codes.
"""

import json
import sys
from collections.abc import Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array, Column
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.adapters import met_gaps
from pytest_fairgate.models.adapters.base import (
    Adapter,
    Categories,
    Cells,
    Refit,
    TrainedOn,
    as_table,
)
from pytest_fairgate.models.adapters.xgboost_refit import refit
from pytest_fairgate.models.libraries import is_instance
from pytest_fairgate.models.runner import Runner

_KINDS = {
    **dict.fromkeys(["binary:logistic", "reg:logistic", "multi:softprob"], "probabilities"),
    "binary:logitraw": "logits",
}


class XgBoostAdapter(Adapter):
    calls = ("predict", "inplace_predict")

    @classmethod
    def recognises(cls, value: Any) -> bool:
        return is_instance(value, "xgboost", "Booster")

    @property
    def feature_names(self) -> list[str] | None:
        names: list[str] | None = self.original.feature_names
        return names

    @cached_property
    def never_missing(self) -> set[int]:
        return met_gaps.of_xgboost(self.original)

    @cached_property
    def scores(self) -> Runner:
        booster = self.original
        # The scikit-learn wrapper stops at the best iteration too.
        best = booster.attr("best_iteration")
        rounds = (0, 0 if best is None else int(best) + 1)

        def run(rows: Any) -> Any:
            matrix = sys.modules["xgboost"].DMatrix(rows, enable_categorical=True)
            return booster.predict(matrix, iteration_range=rounds)

        objective = json.loads(booster.save_config())["learner"]["objective"]["name"]
        detail = None if best is None else f"stopped early at iteration {best}"
        return Runner(run, _KINDS.get(objective, "labels"), detail=detail)

    def given(self, arguments: Sequence[Any]) -> pd.DataFrame | None:
        matrix = arguments[0]
        if not is_instance(matrix, "xgboost", "DMatrix"):
            return super().given(arguments)
        if "c" not in (*(self.original.feature_types or ()), *(matrix.feature_types or ())):
            return None
        table = pd.DataFrame(matrix.get_data().toarray(), columns=matrix.feature_names)
        # A matrix has only the codes of its categories, and XGBoost itself checks their names.
        for column, kind in zip(table.columns, matrix.feature_types or (), strict=False):
            if kind == "c":
                table[column] = pd.Categorical([None] * len(table))
        return table

    def cells(self, arguments: Sequence[Any]) -> Cells | None:
        from scipy import sparse  # XGBoost needs it too

        matrix_of, matrix = sys.modules["xgboost"].DMatrix, arguments[0]
        if not isinstance(matrix, matrix_of):
            matrix = matrix_of(matrix, missing=arguments[3], enable_categorical=True)
        stored = matrix.get_data().tocoo()
        used = self._columns_split_on
        if not used.size or stored.shape[1] != self.original.num_features():
            return None
        is_used = np.isin(stored.col, used)
        values = np.full((stored.shape[0], len(used)), np.nan)
        values[stored.row[is_used], used.searchsorted(stored.col[is_used])] = stored.data[is_used]

        def outputs_for(others: Array) -> Array:
            rows, columns = np.nonzero(~np.isnan(others))
            edited = sparse.csr_matrix((others[rows, columns], (rows, used[columns])), stored.shape)
            return np.asarray(self.original.predict(matrix_of(edited), validate_features=False))

        # A DMatrix does not say whether it was made from a sparse matrix, but then it holds no 0.
        table = as_table(arguments[0])
        may_drop = table is None or arguments[3] == 0
        return Cells(values, may_drop and bool(stored.data.all()), outputs_for)

    def trained_on(self, given: pd.DataFrame) -> TrainedOn:
        names, kinds = self.feature_names, self.original.feature_types or []
        if names is None or set(names) != set(map(str, given.columns)) or not kinds:
            return TrainedOn(names, by_position=names is None)
        column = {str(one): one for one in given.columns}
        return TrainedOn(
            names,
            categories={
                column[name]: Categories(
                    _decoded(self._categories.get(at), given[column[name]]), typed=True
                )
                for at, name in enumerate(names)
                if kinds[at] == "c"
            },
            numbers=[column[name] for at, name in enumerate(names) if kinds[at] != "c"],
        )

    @property
    def refit(self) -> Refit | None:
        return None if self.scores.kind(None, 0) == "labels" else partial(refit, self.original)

    def contents(self) -> Any:
        return bytes(self.original.save_raw("ubj"))

    @cached_property
    def _columns_split_on(self) -> Array:
        names = self.feature_names or [f"f{at}" for at in range(self.original.num_features())]
        return np.flatnonzero(pd.Index(names).isin(self.original.get_score()))

    @cached_property
    def _categories(self) -> dict[int, dict[str, Any]]:
        """By the column's position. A model that was saved before XGBoost 3.1 has none."""
        if not hasattr(self.original, "get_categories"):
            raise FairgateError(
                "The model has categorical columns, and before version 3.1 XGBoost reads those by "
                "their codes and not by their names. Upgrade xgboost."
            )
        trees = json.loads(self.original.save_raw("json"))["learner"]["gradient_booster"]
        stored = trees.get("gbtree", trees)["model"].get("cats", {}).get("enc", [])
        return {at: column for at, column in enumerate(stored) if column["values"]}


def _decoded(stored: dict[str, Any] | None, given: Column) -> list[Any] | None:
    if stored is None or "offsets" not in stored:
        return None if stored is None else list(stored["values"])
    content = np.array(stored["values"]).astype(np.uint8).tobytes()
    if content.isascii():
        return [content[start:end].decode() for start, end in pairwise(stored["offsets"])]
    # XGBoost counts characters and keeps as many bytes, so other text is stored cut short. What is
    # left can still confirm the given categories.
    is_category = isinstance(given.dtype, pd.CategoricalDtype)
    names = given.cat.categories.tolist() if is_category else sorted(set(map(str, given.dropna())))
    complete = len(names) + 1 == len(stored["offsets"])
    return names if complete and "".join(map(str, names)).encode().startswith(content) else None
