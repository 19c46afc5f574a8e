"""Torch modules, run in evaluation mode and left exactly as they were."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from pytest_fairgate.data.columns import Array
from pytest_fairgate.models.nested import is_branch, leaves, map_leaves, take_rows
from pytest_fairgate.models.runner import UNNAMED_SOURCE, Runner, as_outputs
from pytest_fairgate.models.torch.inputs import call_with, to_tensors
from pytest_fairgate.models.torch.internals import compiler_is_loaded
from pytest_fairgate.models.torch.results import ending, find_decisions, find_scores
from pytest_fairgate.models.torch.threads import one_thread
from pytest_fairgate.models.torch.tracing import Interceptor, Node, Trace

MAX_BATCH_ROWS = 8192
_SMALL_MODEL = 100_000  # weights


class ForwardPass(NamedTuple):
    trace: Trace
    node: Node | None  # of the scores, unless they left torch on the way
    scores: Any


class TorchRunner(Runner):
    """Calls a module, or its `predict`, in batches. Only the latter has a `source`."""

    def __init__(self, module: nn.Module, function: Any, source: str | None = None) -> None:
        super().__init__(function, source=source)
        self.module = module
        self._scores_at: int | None = None

    def prepare(self, inputs: Any, rows: int) -> Any:
        with one_thread():
            return to_tensors(inputs, self.module)

    def run(self, inputs: Any, rows: int) -> Array:
        with self.evaluating():
            batches = self.batches(inputs, rows)
            return np.concatenate([as_outputs(self.call(*batch), batch[1]) for batch in batches])

    def kind(self, inputs: Any, rows: int) -> str | None:
        with self.evaluating():
            node = self.trace(take_rows(inputs, slice(2), rows), min(2, rows)).node
        return ending(node)

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """Evaluation mode without gradients; modes, buffers and random state are put back."""
        # The flags are set directly: `train()` can be overridden, and exported modules refuse it.
        training = [part for part in self.module.modules() if getattr(part, "training", False)]
        buffers = [
            (part, name, buffer, buffer.clone())
            for part in self.module.modules()
            for name, buffer in part.named_buffers(recurse=False)
            if buffer.layout == torch.strided
        ]
        gpus = {weight.device.index for weight in self.module.parameters() if weight.is_cuda}
        try:
            for part in training:
                part.training = False
            with (
                torch.no_grad(),
                torch.random.fork_rng(devices=gpus),
                self._threads(),
                _uncompiled(),
            ):
                yield
        finally:
            for part in training:
                part.training = True
            for part, name, buffer, saved in buffers:
                if not buffer.equal(saved):
                    buffer.data = saved
                if getattr(part, name) is not buffer:
                    setattr(part, name, buffer)

    def _threads(self) -> AbstractContextManager[object]:
        weights = list(self.module.parameters())
        convolves = any(weight.ndim > 2 for weight in weights)
        small = sum(weight.numel() for weight in weights) < _SMALL_MODEL and not convolves
        return one_thread() if small else nullcontext()

    def batches(self, inputs: Any, rows: int) -> Iterator[tuple[Any, int]]:
        """Inputs in pieces whose activations fit in cache, or at least in memory, with sizes."""
        tensors = [leaf for leaf in leaves(inputs) if isinstance(leaf, Tensor)]
        # Images and sequences grow far more inside a network than flat rows do.
        width = sum(tensor.numel() * (16 if tensor.ndim > 2 else 1) for tensor in tensors) // rows
        weights = sum(weight.numel() for weight in self.module.parameters())
        size = max(8, min(MAX_BATCH_ROWS, 2**20 // max(1, width), 2**31 // max(1, weights)))
        for start in range(0, rows, size):
            yield take_rows(inputs, slice(start, start + size), rows), min(size, rows - start)

    def call(self, batch: Any, rows: int, interceptor: Interceptor | None = None) -> Any:
        """The scores for one batch. Call within `evaluating`."""
        result = self._invoke(_copied(batch), interceptor)
        if is_branch(result) and self._scores_at is None:
            self.trace(batch, rows)
        return leaves(result)[self._scores_at or 0]

    def trace(self, batch: Any, rows: int) -> ForwardPass:
        """One batch's scores and the graph behind them. Call within `evaluating`."""
        batch = _copied(batch)
        trace = Trace([leaf for leaf in leaves(batch) if isinstance(leaf, Tensor)])
        result = self._invoke(batch, trace)
        if is_branch(result) and self._scores_at is None:
            find = find_scores if self.source == UNNAMED_SOURCE else find_decisions
            self._scores_at = find(result, trace, rows)
        scores = leaves(result)[self._scores_at or 0]
        node = trace.node(scores) if isinstance(scores, Tensor) else None
        return ForwardPass(trace, node if node is not None and node.derived else None, scores)

    def _invoke(self, batch: Any, interceptor: Interceptor | None) -> Any:
        if interceptor is None:
            return call_with(self._function, batch)
        with interceptor.active():
            return call_with(self._function, batch)


def _uncompiled() -> AbstractContextManager[object]:
    """`torch.compile` would compile again for each batch size, and the tracer along with it."""
    return torch.compiler.set_stance("force_eager") if compiler_is_loaded() else nullcontext()


def _copied(batch: Any) -> Any:
    """A module may write to its input, and the same input is used again."""
    return map_leaves(lambda leaf: leaf.clone() if isinstance(leaf, Tensor) else leaf, batch)
