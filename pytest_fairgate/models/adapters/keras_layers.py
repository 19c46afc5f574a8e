"""What a Keras model's layers show: what its outputs are, its vocabularies and its neurons."""

import re
import sys
from collections.abc import Iterator
from itertools import pairwise
from types import FunctionType
from typing import Any

import numpy as np

_ENDINGS = {
    **dict.fromkeys(["sigmoid", "softmax"], "probabilities"),
    **dict.fromkeys(["linear", "log_softmax"], "logits"),
}
_KEEP_VALUES = ("InputLayer", "Dropout", "GaussianNoise", "Flatten", "Reshape", "Identity")
_IN_TORCH = {
    "relu": "ReLU",
    "tanh": "Tanh",
    "sigmoid": "Sigmoid",
    "elu": "ELU",
    "selu": "SELU",
    "gelu": "GELU",
    "silu": "SiLU",
    "linear": "Identity",
}
# Keras sets these on a model as it runs, and numbers the names in the order of building.
_NOT_STATE = re.compile(
    r"_.*|name|buil[dt]|compiled|training|supports_jit|stop_\w+ing"
    r"|(train|test|predict)_function|\w*steps_per_execution"
)


def ending(model: Any) -> str | None:
    """What the outputs are, by the last layer that does more than reshape them."""
    last = _last_layer(model)
    kind = _ENDINGS.get(_activation(last) or "")
    loss = getattr(model, "loss", None)
    name = str(getattr(loss, "name", loss)).lower()
    on_margins = loss is None or "hinge" in name or getattr(loss, "from_logits", False)
    # Trained by squared error, say, one number is a regression that nothing says to cut at 0.
    if kind == "logits" and getattr(last, "units", None) == 1 and not on_margins:
        return "labels"
    return kind


def lookups_of(model: Any, tensor: Any) -> list[Any]:
    """The lookup layers that take one of the model's inputs as it is."""
    lookups = (one for one in model.layers if _kind(one) in ("StringLookup", "IntegerLookup"))
    return [one for one in lookups if one.input is tensor and not one.invert]


def described(layer: Any) -> Any:
    """All but the weights of a layer, and of those inside it."""
    keras = sys.modules["keras"]
    if _kind(layer) not in (None, "Lambda") and not isinstance(layer, keras.Model):
        settings = {k: v for k, v in layer.get_config().items() if k not in ("name", "vocabulary")}
        words = layer.get_vocabulary() if hasattr(layer, "get_vocabulary") else None
        return type(layer), settings, words
    plain = bool | int | float | str | FunctionType
    own = {k: v for k, v in vars(layer).items() if not _NOT_STATE.fullmatch(k)}
    inside = getattr(layer, "layers", None) or keras.tree.flatten(list(own.values()))
    return (
        type(layer),
        {name: value for name, value in own.items() if isinstance(value, plain)},
        [described(one) for one in inside if isinstance(one, keras.Layer)],
    )


def has_twin(model: Any) -> bool:
    """Whether the model is a plain chain of dense layers, which `twin` can copy."""
    if _kind(model) is None or ending(model) not in ("logits", "probabilities"):
        return False
    if not model.built or [len(one.shape) for one in model.inputs] != [2]:
        return False
    layers = [one for one in model.layers if _kind(one) != "InputLayer"]
    if _kind(model) == "Functional":
        chained = all(two.input is one.output for one, two in pairwise(model.layers))
        if not chained or isinstance(model.input, dict) or model.output is not layers[-1].output:
            return False
    last = _last_layer(model)
    return all(_can_copy(one, one is last) for one in layers)


def twin(model: Any) -> Any:
    """A torch module with the same weights and layer names. It stops at the logits."""
    from torch import nn

    module, last = nn.Sequential(), _last_layer(model)
    for layer in model.layers:
        for suffix, part in _torch_parts(layer, layer is last):
            module.add_module(f"{layer.name}{suffix}".replace(".", "_"), part)
    return module


def _torch_parts(layer: Any, is_last: bool) -> Iterator[tuple[str, Any]]:
    import torch
    from torch import nn

    weights = [torch.tensor(np.ascontiguousarray(one.T)) for one in layer.get_weights()]
    if _kind(layer) == "Dense":
        units, width = weights[0].shape
        linear = nn.Linear(width, units, layer.use_bias, device="meta")  # draws no random numbers
        for name, weight in zip(("weight", "bias"), weights, strict=False):
            setattr(linear, name, nn.Parameter(weight))
        yield "", linear
    if _kind(layer) == "BatchNormalization":
        norm = nn.BatchNorm1d(len(weights[0]), eps=layer.epsilon).eval()
        norm.weight, norm.bias = map(nn.Parameter, weights[:2])
        norm.running_mean, norm.running_var = weights[2:]
        yield "", norm
    activation = _activation(layer)
    if activation not in (None, "linear") and not is_last:
        yield "_activation" if weights else "", getattr(nn, _IN_TORCH[activation or ""])()


def _can_copy(layer: Any, is_last: bool) -> bool:
    kind, weights = _kind(layer), len(layer.weights)
    if layer.compute_dtype != "float32":
        return False
    if kind == "BatchNormalization":
        return weights == 4
    if kind == "Dense" and weights != 1 + layer.use_bias:  # quantised, or adapted with LoRA
        return False
    known = is_last or _activation(layer) in _IN_TORCH
    return kind in ("Dropout", "GaussianNoise") or (kind != "Reshape" and known)


def _last_layer(model: Any) -> Any:
    """None for a subclass, whose layers may be called in any order."""
    if _kind(model) not in ("Sequential", "Functional") or not model.built:
        return None
    # Arithmetic on a layer's output, as in `1 - scores`, is an operation but not a layer.
    steps = model.layers if _kind(model) == "Sequential" else model.operations
    last = next((one for one in reversed(steps) if _kind(one) not in _KEEP_VALUES), None)
    return _last_layer(last) if hasattr(last, "layers") else last


def _activation(layer: Any) -> str | None:
    if _kind(layer) == "Softmax":
        return "softmax"
    if _kind(layer) == "ReLU":
        plain = (layer.max_value, layer.negative_slope, layer.threshold) == (None, 0, 0)
        return "relu" if plain else None
    if _kind(layer) in ("Dense", "Activation"):
        name = getattr(layer.activation, "__name__", "")
        is_own = getattr(sys.modules["keras"].activations, name, None) is layer.activation
        return name if is_own else None
    return None


def _kind(layer: Any) -> str | None:
    """The name of one of Keras's own classes. A subclass may compute anything."""
    return type(layer).__name__ if type(layer).__module__.startswith("keras.") else None
