"""Record the tensor operations of one forward pass, however the module is written.

Watching torch's dispatcher sees functional and in-place calls, reused modules, Python control
flow, TorchScript and exported programs alike, in one small vocabulary of operations.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from pytest_fairgate.models.torch.internals import (
    DispatchMode,
    without_function_modes,
    writes_in_place,
)

# Operations that keep every value and its order.
RESHAPES = frozenset(
    """view _unsafe_view reshape _reshape_alias squeeze unsqueeze clone detach alias
    _to_copy""".split()
)
PRODUCTS = frozenset("addmm mm addmv mv convolution _convolution mkldnn_rnn_layer".split())
_TO_PYTHON = frozenset("numpy tolist __array__ __dlpack__".split())
_VALUE_DEPENDENT = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}


@dataclass(eq=False)
class Node:
    """One tensor of a forward pass, and the operation that made it."""

    value: Tensor
    derived: bool  # whether it depends on the model's input, unlike a weight
    step: int = -1  # how many operations ran before it
    turn: int = 0  # how many times the same operation had run, this one included
    operation: Any = None  # None for a leaf, and for a tensor changed through an alias
    args: Sequence[Any] = ()  # with nodes in place of tensors
    kwargs: dict[str, Any] = field(default_factory=dict)
    slot: int | None = None  # its place, where the operation returns several tensors
    parents: Sequence["Node"] = ()
    steers: bool = False  # whether Python code or a tensor's shape depends on its values

    @cached_property
    def name(self) -> str:
        """The operation's name, the same for its in-place form."""
        return "" if self.operation is None else self.operation.overloadpacket.__name__.rstrip("_")

    @cached_property
    def sources(self) -> list["Node"]:
        """The distinct parents that depend on the model's input."""
        return list(dict.fromkeys(parent for parent in self.parents if parent.derived))

    def recompute(self, values: dict["Node", Tensor]) -> Tensor:
        """This tensor again, with `values` in place of those parents' recorded ones."""

        def current(node: Node) -> Tensor:
            return values.get(node, node.value)

        args = [current(a) if type(a) is Node else _substitute(a, Node, current) for a in self.args]
        if writes_in_place(self.operation):
            args[0] = args[0].clone()
        result = self.operation(*args, **(self.kwargs and _substitute(self.kwargs, Node, current)))
        tensor: Tensor = result if self.slot is None else result[self.slot]
        return tensor

    def ancestors(self) -> set["Node"]:
        """Itself, and every input-dependent node that it was computed from."""
        found, waiting = {self}, [self]
        while waiting:
            new = [source for source in waiting.pop().sources if source not in found]
            found.update(new)
            waiting.extend(new)
        return found


def _substitute(value: Any, kind: type, replace: Callable[[Any], Any]) -> Any:
    if isinstance(value, list | tuple):
        return [_substitute(part, kind, replace) for part in value]
    if isinstance(value, dict):
        return {key: _substitute(part, kind, replace) for key, part in value.items()}
    return replace(value) if isinstance(value, kind) else value


class Interceptor(DispatchMode):
    """Numbers the operations of a forward pass and hands each to `operate`."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.step = -1
        self.turns: Counter[Any] = Counter()

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        # Under inference mode, composites such as `linear` arrive whole.
        if torch.is_inference_mode_enabled():
            with self:
                result = func.decompose(*args, **kwargs)
            if result is not NotImplemented:
                return result
        self.step += 1
        self.turns[func] += 1
        with without_function_modes():
            return self.operate(func, args, kwargs)

    def operate(self, operation: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        raise NotImplementedError

    def leaves_torch(self, tensor: Tensor) -> None:
        """Called when the model turns a tensor into a NumPy array or a list."""

    @contextmanager
    def active(self) -> Iterator[None]:
        # Unoptimised, TorchScript runs the same operations every time.
        with torch.jit.optimized_execution(False), _ExitWatch(self), self:  # type: ignore[attr-defined]
            yield


class _ExitWatch(TorchFunctionMode):
    """Conversions to Python values bypass the dispatcher, so they are watched here."""

    def __init__(self, interceptor: Interceptor) -> None:
        super().__init__()
        self._interceptor = interceptor

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__name__", "") in _TO_PYTHON:
            self._interceptor.leaves_torch(args[0])
        return func(*args, **(kwargs or {}))


class Trace(Interceptor):
    """The graph of one forward pass. `nodes` holds its input-dependent tensors, in order."""

    def __init__(self, inputs: Sequence[Tensor]) -> None:
        super().__init__()
        self.nodes: list[Node] = []
        self.exits: list[Node] = []
        # Holding each tensor keeps its id and its memory from being reused.
        self._latest: dict[int, tuple[Tensor, Node]] = {}
        self._first: dict[int, Node] = {}
        self._sharing: dict[int, list[Node]] = {}
        self._last_write: dict[int, Node] = {}
        self.inputs = [self._add(Node(tensor, derived=True)) for tensor in inputs]

    def node(self, tensor: Tensor) -> Node:
        """The node for what `tensor` holds now."""
        known = self._latest.get(id(tensor))
        node = known[1] if known else self._add(Node(tensor, derived=False))
        write = self._last_write.get(_memory(tensor))
        if write is None or write.step <= node.step:
            return node
        derived = node.derived or write.derived
        return self._add(Node(tensor, derived, write.step, parents=[node, write]))

    def first_node(self, tensor: Tensor) -> Node | None:
        """The node for what `tensor` held when it was made, before any change in place."""
        return self._first.get(id(tensor))

    def operate(self, operation: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        parents: list[Node] = []

        def note(tensor: Tensor) -> Node:
            parents.append(self.node(tensor))
            return parents[-1]

        recorded = _substitute(args, Tensor, note), _substitute(kwargs, Tensor, note)
        written = kwargs.get("out", args[0]) if writes_in_place(operation) else None
        if isinstance(written, Tensor):
            for node in self._sharing.pop(_memory(written), []):
                node.value = node.value.clone()
        result = operation(*args, **kwargs)
        several = isinstance(result, list | tuple)
        if _steers(operation, args, result) or "out" in kwargs:
            for parent in parents:
                parent.steers = True
        if operation is torch.ops.aten.lift_fresh.default:  # values coming back from NumPy
            parents += self.exits
        derived = any(parent.derived for parent in parents)
        for slot, tensor in enumerate(result if several else [result]):
            if isinstance(tensor, Tensor):
                place = slot if several else None
                node = Node(
                    tensor,
                    derived,
                    self.step,
                    self.turns[operation],
                    operation,
                    *recorded,
                    place,
                    parents,
                )
                self._add(node)
                if tensor is written:
                    self._last_write[_memory(node.value)] = node
        return result

    def leaves_torch(self, tensor: Tensor) -> None:
        self.exits.append(self.node(tensor))
        self.exits[-1].steers = True

    def _add(self, node: Node) -> Node:
        self._latest[id(node.value)] = node.value, node
        self._first.setdefault(id(node.value), node)
        self._sharing.setdefault(_memory(node.value), []).append(node)
        if node.derived:
            self.nodes.append(node)
        return node


def _steers(operation: Any, args: Any, result: Any) -> bool:
    if operation is torch.ops.aten.index.Tensor:  # only a mask makes the shape depend on values
        return any(index is not None and index.dtype == torch.bool for index in args[1])
    return not isinstance(result, Tensor | list | tuple) or bool(
        _VALUE_DEPENDENT.intersection(operation.tags)
    )


def _memory(tensor: Tensor) -> int:
    if tensor.layout != torch.strided or not tensor.numel():
        return id(tensor)
    return tensor.untyped_storage().data_ptr()
