"""CatBoost's classifiers, regressors and plain models.

A category is hashed as text, so one that is spelt in another way is silently a new one.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array, Column, with_values
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.adapters.base import Adapter, Categories, Refit, TrainedOn, as_table
from pytest_fairgate.models.adapters.catboost_hashes import Hashed, hashed_columns, keys_of
from pytest_fairgate.models.libraries import is_instance
from pytest_fairgate.models.runner import Runner

_FILLERS = ("nan", "NaN", "None", "NA", "<NA>", "", "missing", "Missing", "MISSING", "-999")
_FEW_CATEGORIES = 32  # so few that a sample of rows holds them all
_NOT_FOR_REFITS = (
    *"verbose verbose_eval silent logging_level use_best_model save_snapshot".split(),
    *"iterations n_estimators num_boost_round num_trees random_state".split(),
)


class CatBoostAdapter(Adapter):
    carriers = ("Pool.__init__",)

    @classmethod
    def recognises(cls, value: Any) -> bool:
        return is_instance(value, "catboost", "CatBoost") and bool(value.is_fitted())

    @property
    def feature_names(self) -> list[str] | None:
        names: list[str] = self.original.feature_names_
        return None if names == [str(at) for at in range(len(names))] else names

    @property
    def classes(self) -> list[Any] | None:
        return super().classes or None

    @cached_property
    def never_missing(self) -> set[int]:
        used = {at for at, borders in self.original.get_borders().items() if borders}
        ways = self.original._get_nan_treatments()
        return {at for at in used if ways.get(at) == "AsIs"}

    @cached_property
    def scores(self) -> Runner:
        model = self.original
        if hasattr(model, "predict_proba"):
            return _CatBoostRunner(model.predict_proba, "probabilities", self._prepared)
        if self.classes is None:
            return _CatBoostRunner(model.predict, "labels", self._prepared)
        call = partial(model.predict, prediction_type="Probability")
        return _CatBoostRunner(call, "probabilities", self._prepared)

    @cached_property
    def predict(self) -> Runner | None:
        call = self.original.predict  # which heeds `set_probability_threshold`
        if hasattr(self.original, "predict_proba"):
            return _CatBoostRunner(call, "labels", self._prepared)
        if self.classes is None:
            return None
        return _CatBoostRunner(partial(call, prediction_type="Class"), "labels", self._prepared)

    @property
    def refit(self) -> Refit:
        return partial(_refit, self.original)

    def trained_on(self, given: pd.DataFrame) -> TrainedOn:
        names, categories = self.feature_names, {}
        for at, hashed in self._hashed.items():
            column = names[at] if names and names[at] in given else None
            column = at if isinstance(given.columns, pd.RangeIndex) and at in given else column
            known = None if column is None else _known(given[column], hashed)
            if known is not None:
                categories[column] = Categories(known)
        return TrainedOn(names, by_position=True, categories=categories)

    def contents(self) -> Any:
        state = self.original.__getstate__()
        return state["__model"], self.original.get_params()

    @cached_property
    def _hashed(self) -> dict[int, Hashed]:
        return hashed_columns(self.original)

    def _prepared(self, inputs: Any) -> Any:
        """With the types that CatBoost insists on, where a file has left others."""
        table = as_table(inputs)
        if table is None or table.shape[1] != len(self.original.feature_names_):
            return inputs
        categorical = self.original.get_cat_feature_indices()
        changed: dict[Any, Column] = {}
        for at, (name, column) in enumerate(table.items()):
            if at in categorical and (column.hasnans or not _is_taken(column)):
                codes, values = pd.factorize(column)
                filler = [self._filler(at, name)] if column.hasnans else []
                texts = np.array([*map(_text, values.tolist()), *filler], dtype=object)
                changed[name] = pd.Series(texts[codes], dtype=object)
            elif at not in categorical and isinstance(column.dtype, pd.CategoricalDtype):
                changed[name] = column.astype(object)
        return with_values(table, changed) if changed else inputs

    def _filler(self, at: int, name: Any) -> str:
        found = self._fillers.get(at, [])
        if len(found) != 1:
            raise FairgateError(
                f"The category {name!r} has missing values, which CatBoost does not take, and "
                "nothing shows what stood for them in training. Fill them in with a transform, "
                "as for the training rows."
            )
        return found[0]

    @cached_property
    def _fillers(self) -> dict[int, list[str]]:
        """For each column, the usual words for a missing value that the model knows."""
        keys = keys_of(_FILLERS)
        columns = self._hashed.items()
        return {at: [word for word in keys if keys[word] in one.keys] for at, one in columns}


class _CatBoostRunner(Runner):
    def __init__(self, call: Any, kind: str, prepared: Callable[[Any], Any]) -> None:
        super().__init__(call, kind, source="the model's predict")
        self._prepared = prepared

    def prepare(self, inputs: Any, rows: int) -> Any:
        return self._prepared(inputs)


def _is_taken(column: Column) -> bool:
    values = column.cat.categories if isinstance(column.dtype, pd.CategoricalDtype) else column
    return pd.api.types.infer_dtype(values) in ("string", "integer", "boolean")


def _text(value: Any) -> str:
    """What CatBoost hashes, once a whole number that was read as a float is whole again."""
    whole = isinstance(value, bool) or (isinstance(value, float) and value.is_integer())
    return str(int(value) if whole else value)


def _spellings(value: Any) -> list[str]:
    """The value's own first."""
    bare = (str(value) if isinstance(value, bool) else _text(value)).strip()
    cases = [bare, bare.lower(), bare.upper(), bare.title(), bare.capitalize()]
    padded = [form for word in cases for form in (word, f" {word}", f"{word} ")]
    return [_text(value), *padded, f"{bare}.0", bare.removesuffix(".0")]


def _known(column: Column, hashed: Hashed) -> list[Any] | None:
    """The categories of training, as far as a sample of a column can find them."""
    options = {value: _spellings(value) for value in column.dropna().unique().tolist()}
    others = [*_FILLERS, *map(str, range(-1, 2 * _FEW_CATEGORIES))]
    keys = keys_of([*others, *(text for texts in options.values() for text in texts)])
    found = [text for text, key in keys.items() if key in hashed.keys]
    # A value that CatBoost takes and knows stays as it is, so that nothing is respelt needlessly.
    own = {_text(value): value for value in options if not isinstance(value, float)}
    known = [own.get(text, text) for text in found]
    strange = [value for value, texts in options.items() if not set(texts) & set(found)]
    complete = len(found) == len(hashed.keys)
    if hashed.whole:
        # Of many categories the sample has only some, and the rest must not be called unseen.
        few, blind = len(hashed.keys) <= _FEW_CATEGORIES, column.isin(strange).mean() > 0.25
        return known if complete or blind or (few and strange) else None
    if len(strange) > 1 and not complete:  # the value that the trees ask for is not in the rows
        return known
    # Values that no tree asks for are all alike to the model, however they are spelt.
    alike = [own.get(_text(value), _text(value)) for value in strange]
    return [*known, *alike] if any(text not in own for text in found) else None


def _refit(model: Any, inputs: Any, labels: Array, weights: Array, seed: int) -> Any:
    """scikit-learn's `clone` fails on `cat_features`, which may also have been given to `fit`."""
    given = model.get_params()
    settings = {name: value for name, value in given.items() if name not in _NOT_FOR_REFITS} | {
        "iterations": model.tree_count_,  # where it stopped, if it stopped early
        "random_seed": given.get("random_seed", given.get("random_state", seed)),
        "cat_features": model.get_cat_feature_indices() or None,
        "text_features": model.get_text_feature_indices() or None,
        "logging_level": "Silent",
        "allow_writing_files": False,
    }
    if not {"learning_rate", "eta"} & given.keys():  # else it would follow from `iterations`
        settings["learning_rate"] = model.learning_rate_
    fresh = type(model)().set_params(**{k: v for k, v in settings.items() if v is not None})
    fresh.fit(inputs, labels, sample_weight=weights)
    if model.get_probability_threshold() != fresh.get_probability_threshold():
        fresh.set_probability_threshold(model.get_probability_threshold())
    return fresh
