"""Rows, arrays and tensors as a torch module takes them."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from pytest_fairgate.data.columns import is_numeric, stray_text
from pytest_fairgate.errors import FairgateError, listing
from pytest_fairgate.models.nested import is_branch, map_leaves


def to_tensors(inputs: Any, module: nn.Module) -> Any:
    """`inputs` as tensors on the module's device, with floats in its precision."""
    weights = [*module.parameters(), *module.buffers()]
    reference = next((weight for weight in weights if weight.is_floating_point()), torch.empty(0))
    embeds = any(isinstance(part, nn.Embedding | nn.EmbeddingBag) for part in module.modules())

    def convert(leaf: Any) -> Any:
        leaf = _stacked(leaf)
        table = isinstance(leaf, pd.DataFrame)
        # Whole numbers are indices where the user built a tensor, or the module may look them up.
        indices = isinstance(leaf, Tensor) or is_branch(inputs) or (embeds and not table)
        tensor = _as_tensor(leaf)
        if not isinstance(tensor, Tensor):
            return leaf
        keep = indices and not tensor.is_floating_point()
        return tensor.to(reference.device, tensor.dtype if keep else reference.dtype).contiguous()

    return map_leaves(convert, inputs)


def _stacked(leaf: Any) -> Any:
    """A lone column with an array in each cell is the batch of those arrays."""
    if isinstance(leaf, pd.DataFrame) and leaf.shape[1] == 1:
        cells = leaf.iloc[:, 0].to_numpy()
        if len(cells) and isinstance(cells[0], np.ndarray) and len(set(map(np.shape, cells))) == 1:
            return np.stack(list(cells))
    return leaf


def _as_tensor(leaf: Any) -> Any:
    if isinstance(leaf, pd.DataFrame):
        leaf = _numbers(leaf)
    elif hasattr(leaf, "toarray"):  # a sparse matrix
        leaf = leaf.toarray()
    elif isinstance(leaf, list | pd.Series):
        leaf = np.asarray(leaf)
    if isinstance(leaf, np.ndarray) and leaf.dtype == object and leaf.ndim == 2:
        leaf = _numbers(pd.DataFrame(leaf))
    if isinstance(leaf, np.ndarray) and leaf.dtype.kind in "biuf":
        # torch takes neither read-only memory nor negative strides.
        return torch.from_numpy(np.require(leaf, requirements=["C", "W"]))
    return leaf.detach() if isinstance(leaf, Tensor) else leaf


def _numbers(frame: pd.DataFrame) -> Any:
    text = [name for name, column in frame.items() if not _holds_numbers(column)]
    if text:
        raise FairgateError(
            f"A torch module takes numbers, but these columns hold something else: "
            f"{listing(text)}. Pass a transform that encodes them, or list only the model's "
            f"columns in features.{stray_text(frame)}"
        )
    return frame.astype(float).to_numpy()


def _holds_numbers(column: Any) -> bool:
    if column.dtype.kind in "biuf":
        return True
    values = column.dropna().astype(object).infer_objects()
    return values.dtype.kind == "b" or is_numeric(values)


def call_with(function: Callable[..., Any], inputs: Any) -> Any:
    """Call a module or its method, spreading a tuple or dict if that is what it takes."""
    if not is_branch(inputs):
        return function(inputs)
    names = _parameter_names(function)
    if isinstance(inputs, Mapping):
        whole = len(names) == 1 and names[0] not in inputs
        return function(inputs) if whole else function(**inputs)
    return function(inputs) if len(names) == 1 else function(*inputs)


def _parameter_names(function: Any) -> list[str]:
    """The parameters that have names, unlike `*args` and `**kwargs`."""
    method = getattr(function, "forward", function)
    if hasattr(method, "schema"):  # TorchScript
        return [argument.name for argument in method.schema.arguments[1:]]
    return [
        name
        for name, parameter in inspect.signature(method).parameters.items()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    ]
