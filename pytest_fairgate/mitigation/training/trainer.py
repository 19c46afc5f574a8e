"""Training a copy of the user's network further, with or without an extra loss term."""

import copy
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from pytest_fairgate.data.columns import Array
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.mitigation.problem import Problem
from pytest_fairgate.models.adapters.registry import adapt
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.nested import take_rows
from pytest_fairgate.models.rule import INVALID
from pytest_fairgate.models.runner import as_outputs
from pytest_fairgate.models.torch.logits import as_logits
from pytest_fairgate.models.torch.runner import TorchRunner

_LARGE_MODEL = 100_000  # weights
_ADVERSARY_RATE = 0.2  # fast and without momentum, or the two chase each other in circles


@dataclass(frozen=True)
class Batch:
    """One step's rows, and what the network made of them. Gradients flow through the last two."""

    rows: Tensor  # positions in the problem's rows
    inputs: Any
    labels: Tensor
    groups: Tensor  # −1 for a row that no group counts
    weights: Tensor
    logits: Tensor  # (rows, classes)
    hidden: Tensor | None  # the input of the last nn.Linear to run; None if there is none


class Trainer:
    """Holds `module`, a copy of the trained network, and the problem's rows as tensors.

    The copy stays in evaluation mode: dropout is off and batch statistics are kept, so a loss
    term sees the very outputs that will decide.
    """

    def __init__(self, problem: Problem, inputs: Any = None) -> None:
        problem.require_network()
        self.problem, self._network = problem, problem.classifier.network
        self.classifier = self._copy_of(self._network)
        self.module: nn.Module = self.classifier.model.original
        self._runner = cast(TorchRunner, self.classifier.model.scores)
        self.inputs = self.encode(problem.rows) if inputs is None else inputs
        self.kind = self._output_kind()
        weights = [weight for weight in self.module.parameters() if weight.is_floating_point()]
        if not weights or self.kind in ("labels", "scores"):
            raise FairgateError(
                "The network has no weights, or returns decisions or plain scores, so there is no "
                "gradient to follow. Audit a module that returns logits or probabilities."
            )
        # Frozen layers stay frozen, unless the whole network was frozen for deployment.
        self._learnt = [weight for weight in weights if weight.requires_grad] or weights
        for weight in self._learnt:
            weight.requires_grad_(True)
        self.labels = torch.tensor(problem.labels, device=weights[0].device).long()
        self.groups = torch.tensor(problem.groups, device=weights[0].device).long()
        self.weights = weights[0].new_tensor(problem.weights)
        self.rate = 3e-3 if sum(weight.numel() for weight in weights) < _LARGE_MODEL else 3e-4
        # Adam moves a weight by about the rate per step, so large weights need a large rate.
        size = torch.cat([weight.detach().flatten() for weight in self._learnt]).float().std()
        self.brisk_rate = max(self.rate, 0.025 * size.nan_to_num().item())
        self.batch_rows = min(512, max(64, len(problem.rows) // 8))
        self._random = torch.Generator().manual_seed(problem.seed)
        self._order = self._batches()

    def encode(self, rows: pd.DataFrame) -> Any:
        """The network's input for raw rows."""
        return self.classifier.encode(rows, self._runner)

    def forward(self, inputs: Any, rows: int) -> tuple[Tensor, Tensor | None]:
        """Logits and the last hidden representation, for `rows` rows of encoded inputs."""
        with last_hidden(self.module) as seen:
            scores = self._runner.call(inputs, rows)
        return as_logits(scores, self.kind), seen[0] if seen else None

    def train(
        self,
        steps: int,
        penalty: Callable[[Batch], Tensor] | None = None,
        *,
        labels: Array | None = None,
        weights: Array | None = None,
        rate: float | None = None,
        also: Iterable[Tensor] = (),
    ) -> None:
        """Take Adam steps on cross-entropy plus `penalty`, at a rate that falls to 0.

        Args:
            labels, weights: In place of the problem's.
            also: Other parameters that the penalty trains, such as an adversary's.
        """
        targets = self.labels if labels is None else self.labels.new_tensor(labels)
        shares = self.weights if weights is None else self.weights.new_tensor(weights)
        parts: list[dict[str, Any]] = [
            {"params": self._learnt},
            {"params": list(also), "betas": (0.0, 0.99)},
        ]
        optimiser = torch.optim.Adam(parts, fused=self.labels.device.type == "cpu")
        total, rates = len(targets), (rate or self.rate, _ADVERSARY_RATE)
        with self._runner.evaluating(), torch.enable_grad():
            for step, rows in zip(range(steps), self._order, strict=False):
                for part, first in zip(optimiser.param_groups, rates, strict=True):
                    part["lr"] = first * (1 + math.cos(math.pi * step / steps)) / 2
                inputs = take_rows(self.inputs, cast(slice, rows), total)
                logits, hidden = self.forward(inputs, len(rows))
                batch = Batch(
                    rows, inputs, targets[rows], self.groups[rows], shares[rows], logits, hidden
                )
                errors = nn.functional.cross_entropy(logits, batch.labels, reduction="none")
                loss = (errors * batch.weights).mean()
                (loss if penalty is None else loss + penalty(batch)).backward()
                optimiser.step()
                optimiser.zero_grad()

    def steps_for(self, epochs: float) -> int:
        return math.ceil(epochs * len(self.labels) / self.batch_rows)

    def snapshot(self) -> Classifier:
        """The network as it is now, safe from further training. `Retrained` ships it."""
        classifier = self._copy_of(self.classifier)
        classifier.run(self.inputs, len(self.labels))  # settles what its outputs mean
        return classifier

    def restart(self, source: Classifier | None = None) -> None:
        """Go back to the weights of a snapshot, or to the user's."""
        self.module.load_state_dict((source or self._network).model.original.state_dict())

    def merit(self) -> float:
        """`Problem.merit` of the network as it is now."""
        sizes = map(len, self.problem.frames)
        outputs = list(map(self.classifier.run, self._tuning_inputs, sizes))
        return self.problem.merit([self.classifier.rule.decide(part) for part in outputs])

    @cached_property
    def _tuning_inputs(self) -> Sequence[Any]:
        return [self.inputs, *map(self.encode, self.problem.frames[1:])]

    def _batches(self) -> Iterator[Tensor]:
        count = max(1, len(self.labels) // self.batch_rows)
        while True:
            yield from torch.randperm(len(self.labels), generator=self._random).tensor_split(count)

    def _output_kind(self) -> str:
        rows = len(self.problem.rows)
        self.classifier.run(self.inputs, rows, self._runner)
        kind = self.classifier.rule_of(self._runner).kind
        # Fixed now, since new weights could give outputs that look like another kind.
        if self.classifier.task.decides_by_scores or not self._runner.kind(self.inputs, rows):
            self.classifier.task = replace(self.classifier.task, output=kind)
        return kind

    @staticmethod
    def _copy_of(network: Classifier) -> Classifier:
        with torch.no_grad():  # or TorchScript would tie the copy's weights to the original's
            return replace(network, model=adapt(copy.deepcopy(network.model.original)))


@contextmanager
def last_hidden(module: nn.Module) -> Iterator[list[Tensor]]:
    """Yields a list that holds the input of whichever nn.Linear ran last, once one has."""
    seen: list[Tensor] = []

    def keep(_: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        seen[:] = [inputs[0].reshape(len(inputs[0]), -1)]

    layers = [part for part in module.modules() if isinstance(part, nn.Linear)]
    hooks = [layer.register_forward_pre_hook(keep) for layer in layers]
    try:
        yield seen
    finally:
        for hook in hooks:
            hook.remove()


def hidden_values(network: Classifier, rows: pd.DataFrame) -> Array | None:
    """The last hidden representation of raw rows; None if the network has no nn.Linear."""
    runner = cast(TorchRunner, network.model.scores)
    parts = []
    with runner.evaluating(), last_hidden(runner.module) as seen:
        for batch in runner.batches(network.encode(rows, runner), len(rows)):
            runner.call(*batch)
            parts += seen
    values = as_outputs(torch.cat(parts), len(rows)).astype(float) if parts else None
    if values is not None and not np.isfinite(values).all():
        network.require_valid(np.where(np.isfinite(values).all(axis=1), 0, INVALID))
    return values
