"""LightGBM's `Booster`, which is also what its scikit-learn estimators predict with.

It reads columns by position, and turns a category that it does not know into a missing value.
"""

import sys
from collections.abc import Hashable
from functools import cached_property
from typing import Any

import pandas as pd

from pytest_fairgate.data.columns import Array, distinct_objects, is_numeric
from pytest_fairgate.models.adapters import met_gaps
from pytest_fairgate.models.adapters.base import Adapter, Categories, Refit, TrainedOn
from pytest_fairgate.models.libraries import is_instance, real_names
from pytest_fairgate.models.runner import Runner

_NOT_FOR_REFITS = ("num_iterations", "early_stopping_round", "categorical_feature", "metric")


class LightGbmAdapter(Adapter):
    @classmethod
    def recognises(cls, value: Any) -> bool:
        return is_instance(value, "lightgbm", "Booster")

    @property
    def feature_names(self) -> list[str] | None:
        return real_names(self.original.feature_name())

    @cached_property
    def never_missing(self) -> set[int]:
        return met_gaps.of_lightgbm(self.original)

    @cached_property
    def scores(self) -> Runner:
        objective = self._description.get("objective", "")
        classifies = objective.startswith(("binary", "multiclass", "cross_entropy"))
        best = self.original.best_iteration
        return Runner(
            self.original.predict,
            "probabilities" if classifies else "labels",
            detail=f"stopped early at iteration {best}" if best > 0 else None,
        )

    def trained_on(self, given: pd.DataFrame) -> TrainedOn:
        learnt = self.original.pandas_categorical or []
        unnamed = isinstance(given.columns, pd.RangeIndex)  # an array holds the codes themselves
        if given.shape[1] != self.original.num_feature():
            return TrainedOn(self.feature_names, by_position=True)
        columns = [] if unnamed else self._categorical_columns(given, learnt)
        # Whole numbers can be declared categories too, and then the trees know the common ones.
        categories: dict[Any, Categories] = {
            column: Categories([code for code in info["values"] if code >= 0], only_common=True)
            for column, info in zip(given.columns, self._infos, strict=True)
            if info.get("values")
        }
        for column, known in zip(columns, learnt, strict=not unnamed):
            categories[column] = Categories(list(known), typed=True)
        numbers = [column for column in given.columns if column not in columns]
        return TrainedOn(self.feature_names, True, categories, numbers)

    @property
    def refit(self) -> Refit | None:
        return self._refit if self.scores.kind(None, 0) == "probabilities" else None

    def _refit(self, inputs: Any, labels: Array, weights: Array, seed: int) -> Any:
        lightgbm, booster = sys.modules["lightgbm"], self.original
        # Read back from its text, the settings have their main names whichever the user gave.
        given = lightgbm.Booster(model_str=booster.model_to_string()).params
        settings = {name: value for name, value in given.items() if name not in _NOT_FOR_REFITS}
        coded = [at for at, info in enumerate(self._infos) if info.get("values")]
        rows = lightgbm.Dataset(
            inputs,
            labels,
            weight=weights,
            feature_name=booster.feature_name(),
            categorical_feature="auto" if booster.pandas_categorical else coded,
        )
        rounds = (
            booster.best_iteration if booster.best_iteration > 0 else booster.current_iteration()
        )
        return lightgbm.train(settings | {"verbosity": -1}, rows, rounds)

    def contents(self) -> Any:
        return self.original.model_to_string()

    def _categorical_columns(self, given: pd.DataFrame, learnt: list[Any]) -> list[Hashable]:
        """LightGBM keeps a list of categories for each such column, but not which column it is."""
        if not learnt:
            return []

        def evidence(at: int) -> tuple[bool, ...]:
            column, info = given.iloc[:, at], self._infos[at]
            found = distinct_objects(column)[1]
            values = pd.Series(found)
            # Ordered categories are split on as their codes, which run from 0 without a gap.
            sizes = {len(known) for known in learnt if set(known).issuperset(found)}
            return (
                bool(len(values)) and not is_numeric(values) and values.dtype.kind != "b",
                isinstance(column.dtype, pd.CategoricalDtype) and bool(sizes),
                bool(info.get("values")) and bool(sizes),
                bool(info.get("values")),
                info.get("min_value") == 0 and info["max_value"] + 1 in sizes,
                bool(sizes),
            )

        ranked = sorted(range(given.shape[1]), key=evidence, reverse=True)
        return [given.columns[at] for at in sorted(ranked[: len(learnt)])]

    @cached_property
    def _infos(self) -> list[dict[str, Any]]:
        """For each column, its range or its codes; nothing for one that never varied."""
        infos = self._description["feature_infos"]
        return [infos.get(name, {}) for name in self._description["feature_names"]]

    @cached_property
    def _description(self) -> dict[str, Any]:
        description: dict[str, Any] = self.original.dump_model(num_iteration=1)
        return description
