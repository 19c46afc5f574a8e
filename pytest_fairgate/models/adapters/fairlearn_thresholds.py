"""fairlearn's `ThresholdOptimizer`, which is told each row's group beside its features.

It keeps the groups' values but not their columns' names, and decides 0 for any other value.
"""

import re
from collections.abc import Sequence
from functools import cached_property, partial
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.attributes import plain_spelling
from pytest_fairgate.data.columns import Array, Column
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError, listing
from pytest_fairgate.models.adapters.base import Adapter, Categories, TrainedOn, Wiring
from pytest_fairgate.models.adapters.fairlearn_mitigators import names_inside
from pytest_fairgate.models.alignment import call_in_order
from pytest_fairgate.models.libraries import is_instance
from pytest_fairgate.models.names import match_names
from pytest_fairgate.models.runner import Runner, as_outputs

_PART = re.compile(r"((?:\\.|[^\\,])*),")  # of the name that fairlearn gives an intersection
_BY_HAND = "audit a function that calls its predict with sensitive_features"


class ThresholdAdapter(Adapter):
    """As it is found inside a wrapper, or before an audit has said where the groups are."""

    calls = ("predict",)

    @classmethod
    def recognises(cls, value: Any) -> bool:
        optimizes = is_instance(value, "fairlearn.postprocessing", "ThresholdOptimizer")
        return optimizes and hasattr(value, "interpolated_thresholder_")

    @property
    def feature_names(self) -> list[str] | None:
        return names_inside(self.original.estimator_)

    @property
    def classes(self) -> list[Any]:
        return [0, 1]

    @cached_property
    def predict(self) -> Runner:
        raise FairgateError(f"A ThresholdOptimizer needs each row's group here, so {_BY_HAND}.")

    def wired(self, usual: Wiring, dataset: Dataset, favorable: Sequence[Any]) -> Wiring:
        columns, own = self._group_columns(dataset), usual.features
        features = [*own, *(name for name in columns if name not in own)]
        transforms = [partial(_beside, one, len(own), columns) for one in usual.transforms]
        adapter = _GroupedAdapter(self.original, columns, len(own))
        return usual._replace(adapter=adapter, features=features, transforms=transforms)

    def given(self, arguments: Sequence[Any]) -> pd.DataFrame | None:
        """The sensitive features. The estimator inside is watched for the rest."""
        groups = arguments[1] if len(arguments) > 1 else None
        return None if groups is None else pd.DataFrame(groups)

    def trained_on(self, given: pd.DataFrame) -> TrainedOn:
        groups, categories = _groups(self.original, given.shape[1]).values(), {}
        for at, (name, column) in enumerate(given.items() if groups else ()):
            # The parts of an intersection are compared as text.
            own = {str(one): one for one in column.tolist()} if given.shape[1] > 1 else {}
            known = dict.fromkeys(own.get(parts[at], parts[at]) for parts in groups)
            categories[name] = Categories(list(known))
        return TrainedOn(categories=categories)

    def _group_columns(self, dataset: Dataset) -> list[str]:
        """The protected columns, in order, that hold the groups that it was fitted on."""
        names = [name for one in dataset.protected for name in one.columns]
        table = dataset.table.read(list(dict.fromkeys(names)))
        values = {
            name: set(map(_plain_value, part.unique().tolist())) for name, part in table.items()
        }
        fitting = []
        for width in range(1, len(values) + 1):
            groups = [_plain(parts) for parts in _groups(self.original, width).values()]
            known = [set(part) for part in zip(*groups, strict=True)]
            fitting += [
                list(map(str, columns))
                for columns in (permutations(values, width) if known else ())
                if all(values[name] <= part for name, part in zip(columns, known, strict=True))
            ]
        fitted = f"The ThresholdOptimizer was fitted on the groups {listing(_keys(self.original))}"
        if not fitting:
            raise FairgateError(
                f"{fitted}, and the protected columns ({listing(values)}) hold others, for which "
                "it would always decide 0. Protect the columns that were its sensitive_features, "
                f"spelt as they were then, or {_BY_HAND}."
            )
        if len(fitting) > 1:
            raise FairgateError(
                f"{fitted}, which could be {' or '.join(map(listing, fitting[:2]))}, and it "
                f"does not remember which. So {_BY_HAND}."
            )
        return fitting[0]


class _GroupedAdapter(ThresholdAdapter):
    """Its input is the estimator's `width` features, followed by any other group columns."""

    def __init__(self, original: Any, columns: list[str], width: int) -> None:
        super().__init__(original)
        self._columns, self._width = columns, width

    @cached_property
    def predict(self) -> Runner:
        return _GroupedRunner(self.original, self._columns, self._width)

    @property
    def needs_protected(self) -> list[str]:
        return list(self._columns)

    def trained_on(self, given: pd.DataFrame) -> TrainedOn:
        names = self.feature_names or []
        return TrainedOn([*names, *given.columns[self._width :]] if names else None)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.original, self._columns, self._width)


def _beside(
    transform: Any, width: int, columns: list[str], rows: pd.DataFrame
) -> tuple[Any, pd.DataFrame]:
    """The user's transform of the first `width` columns, with the group columns carried past it."""
    own = rows.iloc[:, :width].copy()
    encoded = call_in_order(getattr(transform, "transform", transform), own)
    return encoded, _columns_of(rows, columns)


class _GroupedRunner(Runner):
    def __init__(self, model: Any, columns: list[str], width: int) -> None:
        detail = f"with {listing(columns)} as its sensitive features"
        super().__init__(model.predict, "labels", source="the model's predict", detail=detail)
        self._model, self._columns, self._width = model, columns, width
        self._keys = {_plain(parts): key for key, parts in _groups(model, len(columns)).items()}

    def prepare(self, inputs: Any, rows: int) -> Any:
        """The estimator's input, and each row's group as fairlearn has named it."""
        if isinstance(inputs, pd.DataFrame):
            # fairlearn takes a table with pandas' own types, such as Int64, for one of numbers.
            plain = {k: v.numpy_dtype for k, v in inputs.dtypes.items() if _is_whole(inputs[k])}
            inputs = inputs.astype(plain).iloc[:, : self._width], _columns_of(inputs, self._columns)
        encoded, table = inputs
        codes, groups = pd.factorize(pd.MultiIndex.from_frame(table.astype(object)))
        if unseen := [parts for parts in groups if _plain(parts) not in self._keys]:
            raise FairgateError(
                "The ThresholdOptimizer was not fitted on the group "
                f"{listing(', '.join(map(str, parts)) for parts in unseen)} of "
                f"{listing(self._columns)}, so it would always decide 0 there. Fit it on rows of "
                "every group."
            )
        return encoded, np.array([self._keys[_plain(parts)] for parts in groups])[codes]

    def run(self, inputs: Any, rows: int) -> Array:
        # It draws from NumPy's global generator, which the audit seeds.
        return as_outputs(self._model.predict(inputs[0], sensitive_features=inputs[1]), rows)


def _is_whole(column: Column) -> bool:
    return hasattr(column.dtype, "numpy_dtype") and not column.hasnans


def _keys(model: Any) -> list[Any]:
    keys = model.interpolated_thresholder_.interpolation_dict
    return [key.item() if isinstance(key, np.generic) else key for key in keys]


def _groups(model: Any, width: int) -> dict[Any, list[Any]]:
    """Each group's value in each of `width` columns; empty if it had another number of them."""
    if width == 1:
        return {key: [key] for key in _keys(model)}
    groups = {
        key: [re.sub(r"\\(.)", r"\1", part) for part in _PART.findall(f"{key},")]
        for key in _keys(model)
    }
    return groups if all(len(parts) == width for parts in groups.values()) else {}


def _plain(parts: Sequence[Any]) -> tuple[str, ...]:
    return tuple(_plain_value(part) for part in parts)


def _plain_value(value: Any) -> str:
    """In an intersection with a column of floats, a whole number is named 1.0."""
    return plain_spelling(value).removesuffix(".0")


def _columns_of(rows: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """The audit may have renamed them, to the letter case that the estimator knows."""
    spelt = match_names(names, rows.columns)
    return rows[[spelt[name] for name in names]]
