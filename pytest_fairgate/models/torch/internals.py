"""All that this package uses of torch's private interface. Each has a test of its own."""

import sys
from contextlib import AbstractContextManager
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode


class DispatchMode(TorchDispatchMode):
    """Sees every tensor operation, through `__torch_dispatch__`."""

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # else torch imports its compiler, which takes over a second


def writes_in_place(operation: Any) -> bool:
    """Whether an operation of the dispatcher changes one of its arguments."""
    return bool(operation._schema.is_mutable)


def without_function_modes() -> AbstractContextManager[object]:
    """Keeps the operations inside from being reported to a `TorchFunctionMode`."""
    switch: AbstractContextManager[object] = torch._C.DisableTorchFunction()
    return switch


def compiler_is_loaded() -> bool:
    """Whether `torch.compile` may be in use. Asking torch itself would load it."""
    return "torch._dynamo" in sys.modules


def has_fused_linear() -> bool:
    """Whether this build of torch has oneDNN, and so `fused_linear`."""
    return hasattr(torch.ops.mkldnn, "_linear_pointwise")


def fused_linear(
    rows: Tensor, weight: Tensor, bias: Tensor, activation: str, settings: list[float]
) -> Tensor:
    """A dense layer and its activation, which may be "none", in one pass over memory."""
    result: Tensor = torch.ops.mkldnn._linear_pointwise(
        rows, weight, bias, activation, settings, ""
    )
    return result
