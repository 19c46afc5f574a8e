"""Forcing a neuron in any module: by running it again, or by replaying what follows the neuron."""

from collections.abc import Callable
from typing import Any

from torch import Tensor

from pytest_fairgate.causal.torch.hidden_layers import Site, descendants, used_nodes
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.torch.runner import ForwardPass, TorchRunner
from pytest_fairgate.models.torch.tracing import Interceptor, Node

Forcer = Callable[[int, float], Any]  # a unit and its value, to the model's scores


def rerun(runner: TorchRunner, inputs: Any, rows: int, site: Site) -> Forcer:
    """The general path: the module runs as written, control flow and all."""

    def force(unit: int, value: float) -> Any:
        forcing = _Forcing(site, unit, value)
        scores = runner.call(inputs, rows, forcing)
        if not forcing.done:
            raise FairgateError(
                "The module ran other operations on the same rows the second time, so its "
                "neurons cannot be forced. Make its forward pass deterministic."
            )
        return scores

    return force


class _Forcing(Interceptor):
    """Up to the site a pass repeats the traced one, so the site is its operation's nth turn.

    Steps would not do: torch adds a `detach` here and there while a trace holds its tensors.
    """

    def __init__(self, site: Site, unit: int, value: float) -> None:
        super().__init__()
        self._site, self._unit, self._value = site, unit, value
        self.done = False

    def operate(self, operation: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        result = operation(*args, **kwargs)
        node = self._site.node
        if operation is node.operation and self.turns[operation] == node.turn:
            tensor = result if node.slot is None else result[node.slot]
            tensor.select(self._site.axis, self._unit).fill_(self._value)
            self.done = tensor.shape == node.value.shape
        return result


def fixed_tail(forward: ForwardPass, *starts: Node) -> list[Node] | None:
    """The operations from `starts` to the scores, if they are the same whatever `starts` hold."""
    if forward.node is None:
        return None
    if any(node.steers for node in (*starts, *descendants(starts, forward.trace.nodes))):
        return None
    tail = descendants(starts, used_nodes(forward))
    return None if not tail or any(node.operation is None for node in tail) else tail


def replay(tail: list[Node], values: dict[Node, Tensor]) -> Tensor:
    """The scores, given `values` for the starts of `tail`.

    It never enters the module, so threads can run it side by side.
    """
    last_use = {parent: node for node in tail for parent in node.parents}
    for node in tail:
        values[node] = node.recompute(values)
        for parent in node.parents:  # freed early, the memory is reused while still in cache
            if last_use[parent] is node:
                values.pop(parent, None)
    return values[tail[-1]]


def replay_forced(site: Site, tail: list[Node], unit: int, value: float) -> Tensor:
    tensor = site.node.value.clone()
    tensor.select(site.axis, unit).fill_(value)
    return replay(tail, {site.node: tensor})
