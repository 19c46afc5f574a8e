"""The outputs of the modules that a user names in `layers`, as sites in a traced pass."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from pytest_fairgate.causal.torch.hidden_layers import Site, used_nodes
from pytest_fairgate.errors import FairgateError, require_known
from pytest_fairgate.models.nested import leaves, map_leaves
from pytest_fairgate.models.torch.runner import ForwardPass
from pytest_fairgate.models.torch.tracing import PRODUCTS, Node


class NamedLayers:
    def __init__(self, names: Sequence[str] = ()) -> None:
        self.names = list(names)
        self._outputs: list[tuple[str, list[Tensor]]] = []

    @contextmanager
    def placed_on(self, module: nn.Module) -> Iterator[None]:
        parts = dict(module.named_modules(remove_duplicate=False))
        with ExitStack() as hooks:
            for name in self.names:
                require_known("layer", name, parts)
                if isinstance(parts[name], torch.jit.ScriptModule):
                    raise FairgateError("TorchScript takes no hooks, so leave layers out.")
                hooks.enter_context(parts[name].register_forward_hook(partial(self._mark, name)))
            yield

    def _mark(self, name: str, module: nn.Module, inputs: Any, output: Any) -> Any:
        # A copy is an operation of its own, even where the module passes its input through.
        def copy(leaf: Any) -> Any:
            return leaf.clone() if isinstance(leaf, Tensor) and leaf.is_floating_point() else leaf

        copied = map_leaves(copy, output)
        self._outputs.append((name, [leaf for leaf in leaves(copied) if isinstance(leaf, Tensor)]))
        return type(output)(**copied) if hasattr(output, "to_tuple") else copied

    def clear(self) -> None:
        self._outputs.clear()

    def sites(self, forward: ForwardPass) -> Iterator[Site]:
        """Of each call's results, the first that the scores depend on."""
        used = set(used_nodes(forward))
        for name, tensors in self._outputs:
            made = [forward.trace.first_node(tensor) for tensor in tensors]
            node = next((node for node in made if node in used and node.name == "clone"), None)
            if node is not None:
                yield Site(name, node, _unit_axis(node))


def _unit_axis(node: Node) -> int:
    """Channels after a convolution, otherwise the last axis."""
    products = [one for one in node.ancestors() if one.name in PRODUCTS]
    latest = max(products, key=lambda one: one.step, default=None)
    convolved = latest is not None and "convolution" in latest.name and node.value.ndim > 2
    return 1 if convolved and latest and latest.value.shape[1] == node.value.shape[1] else -1
