"""Recognise the end of a network as a chain of dense layers, and rewrite it for speed.

The rewritten chain folds batch norm into the weights, drops the final softmax, and for two
classes ends in one margin that is cut at 0.
"""

import math
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from pytest_fairgate.causal.torch.hidden_layers import ACTIVATIONS
from pytest_fairgate.causal.torch.sweep.dense import Activation, Dense
from pytest_fairgate.models.rule import Rule
from pytest_fairgate.models.torch.precision import finest
from pytest_fairgate.models.torch.tracing import RESHAPES, Node

_RESCALINGS = frozenset(
    "add sub rsub neg mul div native_batch_norm _native_batch_norm_legit_no_training".split()
)
_RISING = frozenset(
    "relu elu celu tanh sigmoid softplus hardtanh hardsigmoid clamp clamp_min clamp_max".split()
)
_ENDINGS = {"sigmoid": "probabilities", "_softmax": "probabilities", "_log_softmax": "logits"}


@dataclass(frozen=True)
class Chain:
    layers: list[Dense]
    steps: list[Node]  # the module's own operations, up to its logits
    ending: list[Node]  # its final softmax or sigmoid, if any
    cut: float
    blur: float  # how near the cut the ending's own rounding can change a decision

    def as_written(self, inputs: Tensor) -> Tensor:
        """The scores for (entries, units) `inputs`, by the module's own arithmetic."""
        return _apply([*self.steps, *self.ending], inputs)

    def margins_as_written(self, inputs: Tensor) -> Tensor:
        """What `layers` computes, (outputs, entries), by the module's own arithmetic."""
        return _margins(_apply(self.steps, inputs).T) - self.cut


def _apply(nodes: list[Node], values: Tensor) -> Tensor:
    for node in nodes:
        values = node.recompute({node.sources[0]: values})
    return values


def _margins(by_class: Tensor) -> Tensor:
    return by_class[1:] - by_class[:1] if len(by_class) == 2 else by_class


def as_chain(start: Node, tail: list[Node], rule: Rule) -> Chain | None:
    """`tail`, the operations from `start` to the scores, as a chain; None if it is not one."""
    rows, dtype = len(start.value), start.value.dtype
    if start.value.ndim != 2 or dtype not in (torch.float32, torch.float64) or rows < 2:
        return None
    if not all(map(_keeps_rows, tail, [start, *tail])) or rule.threshold in (0, 1):
        return None
    steps = [node for node in tail if node.name not in RESHAPES]
    ending = steps.pop() if steps and _is_ending(steps[-1], rule) else None
    if rule.kind != (_ENDINGS[ending.name] if ending else "logits"):
        return None
    layers = _dense_layers(steps, start.value.shape[1], start.value.device)
    if layers is None:
        return None
    threshold = 0.5 if rule.threshold is None else rule.threshold
    cut = math.log(threshold / (1 - threshold))
    layers[-1] = Dense(_margins(layers[-1].weight), _margins(layers[-1].bias) - cut)
    cast = [Dense(x.weight.to(dtype).contiguous(), x.bias.to(dtype), x.activation) for x in layers]
    blur = 4 * torch.finfo(dtype).eps / (threshold * (1 - threshold))
    return Chain(cast, steps, [ending] if ending else [], cut, blur)


def _keeps_rows(node: Node, previous: Node) -> bool:
    value, source = node.value, previous.value
    once = sum(parent.derived for parent in node.parents) == 1
    shaped = value.ndim in (1, 2) and len(value) == len(source) and value.dtype == source.dtype
    return node.sources == [previous] and once and shaped and not node.slot


def _is_ending(node: Node, rule: Rule) -> bool:
    if node.name == "sigmoid":
        return bool(rule.width == 1)
    return node.name in _ENDINGS and rule.width > 1 and node.args[1] in (1, -1)


def _dense_layers(steps: list[Node], width: int, device: torch.device) -> list[Dense] | None:
    layers: list[Dense] = []
    weight: Tensor | None = None  # with `bias`, the affine map since the last activation
    bias = torch.zeros(width, 1, dtype=finest(device), device=device)

    def pending() -> Tensor:
        return torch.eye(len(bias)).to(bias) if weight is None else weight

    for node in steps:
        if node.name in ("addmm", "mm") and node.args[-2].derived and not node.kwargs:
            matrix = node.args[-1].value.detach().to(bias).T
            weight, bias = matrix if weight is None else matrix @ weight, matrix @ bias
            if node.name == "addmm":
                if not _is_per_unit(node.args[0], len(matrix)):
                    return None
                bias = bias + node.args[0].value.detach().to(bias).reshape(-1, 1)
        elif _is_rescaling(node, len(bias)):
            constants = {part: part.value.detach().to(bias) for part in node.parents}
            probe = torch.tensor([[0.0], [1.0]]).to(bias).repeat(1, len(bias))
            shift, at_one = node.recompute(constants | {node.sources[0]: probe})[:, :, None]
            weight, bias = pending() * (at_one - shift), bias * (at_one - shift) + shift
        elif (activation := _activation(node)) is not None:
            layers.append(Dense(pending(), bias, activation))
            weight, bias = None, torch.zeros_like(bias)
        else:
            return None
    return [*layers, Dense(pending(), bias)]


def _is_per_unit(constant: Node, units: int) -> bool:
    return constant.value.numel() == 1 or tuple(constant.value.shape) in ((units,), (1, units))


def _is_rescaling(node: Node, units: int) -> bool:
    if node.name not in _RESCALINGS or "rounding_mode" in node.kwargs:
        return False
    if node.name == "div" and node.args[0] is not node.sources[0]:
        return False
    by_batch = node.name == "native_batch_norm" and node.args[5]
    return not by_batch and all(part.derived or _is_per_unit(part, units) for part in node.parents)


def _prelu(slopes: Tensor, values: Tensor) -> Tensor:
    # Intervals hold every unit twice.
    return torch.where(values > 0, values, values * slopes.repeat(len(values) // len(slopes), 1))


def _activation(node: Node) -> Activation | None:
    if node.name == "_prelu_kernel":
        slopes = node.args[1].value.detach().reshape(-1, 1)
        return Activation(partial(_prelu, slopes), bool((slopes >= 0).all()))
    if node.name not in ACTIVATIONS or len(node.parents) > 1 or node.slot is not None:
        return None
    # The in-place form, where there is one, saves a pass over memory.
    operation = getattr(torch.ops.aten, f"{node.name}_", None)
    apply = node.operation if operation is None else operation.default
    settings, options = node.args[1:], node.kwargs
    if node.name in ("leaky_relu", "elu", "celu", "softplus"):
        rising = all(setting >= 0 for setting in settings)
    else:
        rising = node.name in _RISING
    fused = {"relu": [], "tanh": [], "leaky_relu": settings or [0.01]}.get(node.name)
    return Activation(
        lambda x: apply(x, *settings, **options),
        rising,
        None if fused is None else (node.name, list(fused)),
    )
