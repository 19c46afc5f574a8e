"""Keras 3 models, on any backend. With the torch backend one is a torch module too."""

import copy
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.errors import FairgateError, listing
from pytest_fairgate.models.adapters import keras_layers
from pytest_fairgate.models.adapters.base import Adapter, Categories, Network, Refit, TrainedOn
from pytest_fairgate.models.adapters.torch_module import TorchAdapter
from pytest_fairgate.models.libraries import is_instance
from pytest_fairgate.models.names import match_names
from pytest_fairgate.models.nested import as_array, leaves, map_leaves, take_rows
from pytest_fairgate.models.runner import Runner, as_outputs

_MADE_UP_NAME = re.compile(r"(keras_tensor|input_layer)(_\d+)?")
_VALUES_IN_A_BATCH = 2**18
_EPOCHS = 4  # of further training


class KerasAdapter(Adapter):
    calls = ("predict", "predict_on_batch")

    @classmethod
    def recognises(cls, value: Any) -> bool:
        return is_instance(value, "keras", "Model")

    @property
    def feature_names(self) -> list[str] | None:
        """Those of its inputs, where each takes one column."""
        inputs = _named_inputs(self.original)
        narrow = all(tuple(one.shape[1:]) in ((), (1,)) for one in inputs.values())
        return list(inputs) if inputs and narrow else None

    @cached_property
    def scores(self) -> Runner:
        if not self.original.built:
            raise FairgateError("The Keras model has no weights yet. Train or load it first.")
        return _KerasRunner(self.original)

    @property
    def network(self) -> Callable[[], Network] | None:
        model = self.original
        if not keras_layers.has_twin(model) or find_spec("torch") is None:
            return None
        return lambda: Network((), TorchAdapter(keras_layers.twin(model)))

    @property
    def refit(self) -> Refit | None:
        return partial(_train_further, self.original) if self.original.compiled else None

    def given(self, arguments: Sequence[Any]) -> pd.DataFrame | None:
        inputs, names = arguments[0], self.feature_names
        if names and isinstance(inputs, list | tuple) and len(inputs) == len(names):
            inputs = dict(zip(names, inputs, strict=True))
        if not isinstance(inputs, Mapping):
            return super().given(arguments)
        columns = {name: np.asarray(part) for name, part in inputs.items()}
        table = pd.DataFrame({k: v.ravel() for k, v in columns.items() if v.size == len(v)})
        # TensorFlow keeps text as bytes.
        return table.map(lambda cell: cell.decode() if isinstance(cell, bytes) else cell)

    def trained_on(self, given: pd.DataFrame) -> TrainedOn:
        names, inputs = self.feature_names, _named_inputs(self.original)
        categories = {
            column: Categories(
                np.asarray(layer.get_vocabulary(include_special_tokens=False)).tolist(),
                chosen=layer.max_tokens is not None,
            )
            for name, column in match_names(inputs, given.columns).items()
            for layer in keras_layers.lookups_of(self.original, inputs[name])
        }
        return TrainedOn(names, by_position=not inputs, categories=categories)

    def contents(self) -> Any:
        return keras_layers.described(self.original), self.original.get_weights()


class _KerasRunner(Runner):
    """`predict_on_batch` turns dropout off, draws no progress bar, and takes text."""

    def __init__(self, model: Any) -> None:
        is_own = type(model).predict is not sys.modules["keras"].Model.predict
        call = model.predict if is_own else model.predict_on_batch
        super().__init__(call, keras_layers.ending(model))
        self._model = model

    def prepare(self, inputs: Any, rows: int) -> Any:
        wanted = _named_inputs(self._model)
        is_table = isinstance(inputs, pd.DataFrame)
        by_column = is_table and (len(wanted) > 1 or isinstance(_input(self._model), Mapping))
        if not wanted or not (by_column or isinstance(inputs, Mapping)):
            return map_leaves(_as_numpy, tuple(inputs) if _is_arrays(inputs) else inputs)
        spelt = match_names(wanted, list(inputs))
        if len(spelt) < len(wanted):
            raise FairgateError(
                f"The Keras model has the inputs {listing(wanted)}, and was given "
                f"{listing(inputs)}. Make transform return a dict with an array for each."
            )
        feed = {name: _for_input(inputs[spelt[name]], one) for name, one in wanted.items()}
        return feed if isinstance(_input(self._model), Mapping) else tuple(feed.values())

    def run(self, inputs: Any, rows: int) -> Array:
        # Images and sequences grow far more inside a network than flat rows do.
        width = sum(one.size * (16 if one.ndim > 2 else 1) for one in leaves(inputs)) // rows
        size = max(8, min(8192, _VALUES_IN_A_BATCH // max(1, width)))
        parts = [take_rows(inputs, slice(at, at + size), rows) for at in range(0, rows, size)]
        return np.concatenate([self._scores(part) for part in parts])

    def _scores(self, batch: Any) -> Array:
        result, rows = self._function(batch), len(leaves(batch)[0])
        several = isinstance(result, Mapping) or _is_arrays(result)
        if several and len(result) > 1:
            raise FairgateError(
                f"The Keras model has {len(result)} outputs. Audit the one that holds the class "
                "scores, as in keras.Model(model.inputs, model.outputs[0])."
            )
        return as_outputs(sys.modules["keras"].tree.flatten(result)[0], rows)


def _input(model: Any) -> Any:
    """A model that is written as a subclass has none."""
    return getattr(model, "input", None)


def _named_inputs(model: Any) -> dict[str, Any]:
    inputs = _input(model)
    if isinstance(inputs, Mapping):
        return dict(inputs)
    several = isinstance(inputs, list | tuple) and len(inputs) > 1
    named = several and not any(_MADE_UP_NAME.fullmatch(one.name) for one in inputs)
    return {one.name: one for one in inputs} if named else {}


def _is_arrays(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(one, np.ndarray) for one in value)


def _as_numpy(leaf: Any) -> Array:
    if hasattr(leaf, "detach"):
        return as_array(leaf)
    array = np.asarray(leaf.toarray() if hasattr(leaf, "toarray") else leaf)
    if array.dtype.kind in "OU" and pd.api.types.infer_dtype(array.ravel()) == "string":
        return array.astype(object)
    return pd.DataFrame(leaf).astype(float).to_numpy() if array.dtype == object else array


def _for_input(part: Any, wanted: Any) -> Array:
    array = np.asarray(part)
    # Through pandas, which refuses to make a whole number of a missing value.
    flat = pd.Series(array.ravel()).astype(object if wanted.dtype == "string" else wanted.dtype)
    shape = (len(array), 1) if (array.ndim, len(wanted.shape)) == (1, 2) else array.shape
    return flat.to_numpy().reshape(shape)


def _train_further(model: Any, inputs: Any, labels: Array, weights: Array, seed: int) -> Any:
    """A copy, trained for a few more epochs with the loss and the optimizer that it has."""
    tuned = copy.deepcopy(model)
    width = _KerasRunner(model).run(inputs, len(labels)).shape[1]
    if not np.isin(labels, range(max(2, width))).all():
        raise FairgateError(
            "A Keras model is trained on its outputs' numbers, and these classes have names. Give "
            "the audit fit=, a function (model_copy, rows, weights, seed) that trains it."
        )
    targets = labels.astype("float32")[:, None]
    if width > 1 and "sparse" not in str(getattr(model.loss, "name", model.loss)).lower():
        targets = np.eye(width, dtype="float32")[labels.astype(int)]
    order = np.random.default_rng(seed).permutation(len(labels))
    tuned.fit(
        map_leaves(lambda part: part[order], inputs),
        targets[order],
        sample_weight=weights[order],
        epochs=_EPOCHS,
        batch_size=max(32, len(labels) // 64),
        shuffle=False,
        verbose=0,
    )
    return tuned
