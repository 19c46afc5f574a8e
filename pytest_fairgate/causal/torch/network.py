"""Interventions inside a torch module, each by the fastest path that gives the same decisions."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import starmap
from typing import Any, cast

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from pytest_fairgate.causal.columns import DecideFrames
from pytest_fairgate.causal.deadline import check_time
from pytest_fairgate.causal.row_batches import RowBatch
from pytest_fairgate.causal.torch.forcing import Forcer, fixed_tail, replay, replay_forced, rerun
from pytest_fairgate.causal.torch.hidden_layers import Site, find_sites
from pytest_fairgate.causal.torch.named_layers import NamedLayers
from pytest_fairgate.causal.torch.sweep.chain import as_chain
from pytest_fairgate.causal.torch.sweep.sweep import Sweep
from pytest_fairgate.causal.torch.workers import Workers
from pytest_fairgate.data.columns import Array
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.nested import leaves, map_leaves
from pytest_fairgate.models.runner import as_outputs
from pytest_fairgate.models.torch.runner import ForwardPass, TorchRunner
from pytest_fairgate.models.torch.tracing import Node


@dataclass(frozen=True)
class TracedFrame:
    inputs: Any
    rows: int
    forward: ForwardPass
    sites: dict[str, Site]
    decisions: Array


class Network:
    """A classifier whose model is a torch module. With `tuned` false, it always runs as written."""

    def __init__(self, classifier: Classifier, layers: Sequence[str], tuned: bool) -> None:
        self.classifier, self.tuned = classifier, tuned
        self.runner = cast(TorchRunner, classifier.runner)
        self.named = NamedLayers(layers)

    @contextmanager
    def opened(self) -> Iterator[None]:
        with self.runner.evaluating(), self.named.placed_on(self.runner.module):
            yield

    def trace(self, batch: RowBatch) -> list[TracedFrame]:
        frames = []
        for rows in batch.frames:
            check_time()
            inputs = self.classifier.encode(rows)
            self.named.clear()
            forward = self.runner.trace(inputs, len(rows))
            named = self.named.sites(forward) if self.named.names else None
            sites = {site.name: site for site in find_sites(forward, self.runner.module, named)}
            decisions = self.decide(forward.scores, len(rows))
            frames.append(TracedFrame(inputs, len(rows), forward, sites, decisions))
        return frames

    def decide(self, scores: Any, rows: int) -> Array:
        return self.classifier.rule.decide(as_outputs(scores, rows))

    def sweep(self, frames: list[TracedFrame], starts: list[Node]) -> Sweep | None:
        """The tuned path from each frame's node in `starts`, if what follows is a dense chain."""
        tails = [
            fixed_tail(frame.forward, start) for frame, start in zip(frames, starts, strict=True)
        ]
        shapes = {None if tail is None else _signature(tail) for tail in tails}
        if not self.tuned or tails[0] is None or len(shapes) > 1:
            return None
        chain = as_chain(starts[0], tails[0], self.classifier.rule)
        if chain is None or any(
            len(s.value) != f.rows for s, f in zip(starts, frames, strict=True)
        ):
            return None
        inputs = torch.cat([start.value for start in starts])
        return Sweep(chain, inputs, all_decisions(frames), self.classifier.rule)

    def forcers(self, frames: list[TracedFrame], layer: str) -> tuple[list[Forcer | None], bool]:
        """How to force `layer` in each frame that runs it, and whether threads can share them."""
        forcers: list[Forcer | None] = []
        shareable = True
        for frame in frames:
            site = frame.sites.get(layer)
            tail = fixed_tail(frame.forward, site.node) if site and self.tuned else None
            if site is None:
                forcers.append(None)
            elif tail is not None:
                forcers.append(partial(replay_forced, site, tail))
            else:
                forcers.append(
                    partial(self._rerun, rerun(self.runner, frame.inputs, frame.rows, site))
                )
                shareable = False
        return forcers, shareable

    def input_tail(self, frame: TracedFrame) -> list[Node] | None:
        """The whole pass, if it can be replayed on other inputs of the same shapes."""
        tensors_only = all(isinstance(leaf, Tensor) for leaf in leaves(frame.inputs))
        replayable = self.tuned and tensors_only
        return fixed_tail(frame.forward, *frame.forward.trace.inputs) if replayable else None

    def decider(self, frames: list[TracedFrame], workers: Workers) -> DecideFrames:
        """Transforms on this thread, as the user's code expects, while workers run the model."""
        tails = [self.input_tail(frame) for frame in frames]

        def job(at: int, rows: pd.DataFrame) -> Callable[[], Array]:
            inputs, frame, tail = self.classifier.encode(rows), frames[at], tails[at]
            if tail is None or _layout(inputs) != _layout(frame.inputs):
                decisions = self.classifier.rule.decide(self.classifier.run(inputs, len(rows)))
                self.named.clear()
                return lambda: decisions
            values = dict(zip(frame.forward.trace.inputs, leaves(inputs), strict=True))
            return lambda: self.decide(replay(tail, values), len(rows))

        return lambda altered: workers.results(starmap(job, altered))

    def _rerun(self, force: Forcer, unit: int, value: float) -> Any:
        self.named.clear()
        return force(unit, value)


def _layout(inputs: Any) -> Any:
    return map_leaves(
        lambda leaf: (leaf.shape, leaf.dtype) if isinstance(leaf, Tensor) else leaf, inputs
    )


def all_decisions(frames: list[TracedFrame]) -> Array:
    return np.concatenate([frame.decisions for frame in frames])


def _signature(tail: list[Node]) -> tuple[Any, ...]:
    """Equal for two passes that took the same branches, with the same weights."""
    return tuple(
        (node.name, *(_origin(part) for part in node.parents if not part.derived)) for node in tail
    )


def _origin(constant: Node) -> Any:
    value: Tensor = constant.value
    if constant.parents:
        return constant.name, *map(_origin, constant.parents)
    return value.item() if value.numel() == 1 else value.data_ptr()
