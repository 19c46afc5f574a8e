"""Where the neurons are in a traced forward pass: each hidden layer, after its activation."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from pytest_fairgate.models.torch.runner import ForwardPass
from pytest_fairgate.models.torch.tracing import PRODUCTS, RESHAPES, Node

ACTIVATIONS = frozenset(
    """relu relu6 leaky_relu _prelu_kernel rrelu_with_noise elu celu selu gelu silu mish
    tanh sigmoid softplus hardtanh hardsigmoid hardswish hardshrink softshrink threshold
    clamp clamp_min clamp_max log_sigmoid_forward""".split()
)
_LINEAR = RESHAPES | frozenset("add sub rsub neg mul div copy".split())
_MIXING = PRODUCTS | {"_trilinear", "sum", "mean"}  # what comes after a hidden layer
_ACROSS_UNITS = ("glu", "_softmax")  # activations that read several units at once
_KEEPS_UNITS = ("_norm", "pool", "upsample")  # parts of the names of operations that do
# Inside these, one weight serves many time steps or heads; `layers` reaches their outputs.
_NOT_LAYERS = ("weight_ih", "weight_hh", "weight_hr", "_proj_weight")


@dataclass(frozen=True)
class Site:
    """A layer of neurons: a tensor, and the axis along which its units lie."""

    name: str
    node: Node
    axis: int

    @property
    def by_unit(self) -> Tensor:
        """The values, with the units' axis first."""
        return self.node.value.movedim(self.axis, 0)


def used_nodes(forward: ForwardPass) -> list[Node]:
    """The tensors that the scores depend on, in forward order."""
    ends = [forward.node] if forward.node else forward.trace.exits
    used = set().union(*(end.ancestors() for end in ends))
    return [node for node in forward.trace.nodes if node in used]


def find_sites(
    forward: ForwardPass, module: nn.Module, named: Iterable[Site] | None = None
) -> list[Site]:
    """The hidden layers, or else the `named` sites, that the scores depend on, in order."""
    found = _hidden_layers(used_nodes(forward), module) if named is None else named
    calls: Counter[str] = Counter()
    sites: dict[Node, Site] = {}
    for site in sorted(found, key=lambda site: site.node.step):
        if site.node not in sites:  # two layers summed before one activation are one layer
            calls[site.name] += 1
            name = site.name + (f"#{calls[site.name]}" if calls[site.name] > 1 else "")
            sites[site.node] = Site(name, site.node, site.axis)
    return list(sites.values())


def descendants(starts: Sequence[Node], nodes: Sequence[Node]) -> list[Node]:
    """Those of `nodes`, which are in forward order, that depend on one of `starts`."""
    reached = dict.fromkeys(starts)
    first = len(reached)
    for node in nodes:
        if any(parent in reached for parent in node.parents):
            reached[node] = None
    return list(reached)[first:]


def _hidden_layers(nodes: list[Node], module: nn.Module) -> Iterator[Site]:
    names = {weight.data_ptr(): name for name, weight in module.named_parameters()}
    for layer in nodes:
        if layer.name not in PRODUCTS or layer.name.endswith(("mv", "rnn_layer")):
            continue
        left, right = layer.args[1:3] if layer.name == "addmm" else layer.args[:2]
        later = descendants([layer], nodes)
        if left.derived == right.derived or not any(node.name in _MIXING for node in later):
            continue
        name = _weight_name(right if left.derived else left, names)
        axis = 1 if "convolution" in layer.name else -1 if left.derived else 0
        node, axis = _after_activation(layer, axis, later)
        # Scores that are only pooled, as in an ensemble, are an output layer's.
        scores = node is layer or node.name in ("sigmoid", "_softmax")
        if not any(
            one.name in (PRODUCTS if scores else _MIXING) for one in descendants([node], later)
        ):
            continue
        if any(part in name for part in _NOT_LAYERS) or (node is layer and not name):
            continue  # the latter is a fixed projection, not a layer
        yield Site(
            re.sub(r"\.(parametrizations\..*|weight(_v|_g|_orig)?)$", "", name) or "layer",
            node,
            axis,
        )


def _weight_name(weight: Node, names: dict[int, str]) -> str:
    own = names.get(weight.value.data_ptr(), "")
    return own or next(filter(None, (_weight_name(part, names) for part in weight.parents)), "")


def _after_activation(layer: Node, axis: int, later: list[Node]) -> tuple[Node, int]:
    """Follow a layer's units through norms, pools and sums to where they have been activated.

    That is the first tensor which is a nonlinear function of them and through which all their
    influence passes, so an activation written out by hand ends where the built-in one would.
    """
    last_use = {parent: node.step for node in later for parent in node.parents}
    units, axes, bent = layer.value.shape[axis], {layer: axis}, set[Node]()
    in_use_until = last_use[layer]
    for node in later:
        own = [source for source in node.sources if source in axes]
        if own and node.name in _ACROSS_UNITS and in_use_until <= node.step:
            return node, axes[own[0]]
        new_axis = _axis_after(node, own[0], axes[own[0]], units) if own else None
        if new_axis is not None:
            axes[node] = new_axis
            if _bends(node, own) or bent.intersection(own):
                bent.add(node)
                if in_use_until <= node.step and node.value.is_floating_point():
                    return node, new_axis
        in_use_until = max(in_use_until, last_use.get(node, 0))
    return next(
        ((node, at) for node, at in axes.items() if node.name in ACTIVATIONS), (layer, axis)
    )


def _axis_after(node: Node, source: Node, axis: int, units: int) -> int | None:
    """Where `node` has the units that `source` has along `axis`; None if it mixes them."""
    if node.name in ("transpose", "permute", "t"):
        marked = torch.empty(
            [2 if at == axis % source.value.ndim else 1 for at in range(source.value.ndim)]
        )
        return int(node.recompute({source: marked}).shape.index(2))
    keeps = (
        node.name in RESHAPES or _is_pointwise(node) or any(x in node.name for x in _KEEPS_UNITS)
    )
    if keeps and not node.slot:
        for candidate in (axis, -1):
            if (
                -node.value.ndim <= candidate < node.value.ndim
                and node.value.shape[candidate] == units
            ):
                return candidate
    return None


def _is_pointwise(node: Node) -> bool:
    return node.name in ACTIVATIONS or torch.Tag.pointwise in getattr(node.operation, "tags", ())


def _bends(node: Node, own: list[Node]) -> bool:
    if node.name in ("mul", "div"):
        return sum(parent in own for parent in node.parents) > 1
    return node.name not in _LINEAR and _is_pointwise(node)
