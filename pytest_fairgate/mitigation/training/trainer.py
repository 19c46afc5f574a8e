"""Training a copy of the user's network further, with or without an extra loss term."""

import copy
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import pandas as pd
import torch
from torch import Tensor, nn

from pytest_fairgate.data.columns import Array
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.mitigation.aiming.point import Point
from pytest_fairgate.mitigation.problem import Problem
from pytest_fairgate.mitigation.training.hidden_layer import last_hidden
from pytest_fairgate.models.adapters.registry import adapt
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.nested import map_leaves, take_rows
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

    def __init__(self, problem: Problem, rows: pd.DataFrame | None = None) -> None:
        """`rows` are in place of the problem's."""
        problem.require_network()
        self.problem, self._network = problem, problem.classifier.network
        self.classifier = self._copy_of(self._network)
        self.module: nn.Module = self.classifier.model.original
        # Adam's small steps vanish in half precision.
        halves = {one.dtype for one in self.module.parameters()} & {torch.float16, torch.bfloat16}
        self._half = next(iter(halves), None)
        if self._half:
            self.module.float()
        self._masks: dict[Tensor, Tensor] = {}
        self._runner = cast(TorchRunner, self.classifier.model.scores)
        self.inputs = self.encode(problem.rows if rows is None else rows)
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
        inputs = self.classifier.encode(rows, self._runner)
        return map_leaves(lambda one: one.float() if _has_type(one, self._half) else one, inputs)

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
                for weight, mask in self._masks.items():
                    weight.grad = None if weight.grad is None else weight.grad * mask
                optimiser.step()
                optimiser.zero_grad()

    def train_only(self, masks: Mapping[str, Tensor]) -> None:
        """From now on only these parameters change, and only where their masks are true."""
        self._masks = {self.module.get_parameter(name): mask for name, mask in masks.items()}
        self._learnt = [weight.requires_grad_(True) for weight in self._masks]

    def afresh(self, weights: Array, labels: Array | None, haste: float = 1) -> Classifier:
        """From the user's network, and on the same batches, so that only the arguments differ."""
        self.restart()
        self._random.manual_seed(self.problem.seed)
        self._order = self._batches()
        steps = max(120, self.steps_for(4))
        self.train(steps, labels=labels, weights=weights, rate=haste * self.brisk_rate)
        return self.snapshot()

    def steps_for(self, epochs: float) -> int:
        return math.ceil(epochs * len(self.labels) / self.batch_rows)

    def snapshot(self) -> Classifier:
        """The network as it is now, safe from further training. `Retrained` ships it."""
        self.module.zero_grad()
        classifier, rows = self._copy_of(self.classifier), min(len(self.labels), 2_048)
        inputs = take_rows(self.inputs, slice(rows), len(self.labels))
        if half := self._half:
            classifier.model.original.to(half)
            inputs = map_leaves(
                lambda one: one.to(half) if _has_type(one, torch.float) else one, inputs
            )
        classifier.run(inputs, rows)  # settles what its outputs mean
        return classifier

    def blend(self, first: Classifier | None, second: Classifier, share: float) -> None:
        """Go to the weights `share` of the way between two snapshots; None is the user's."""
        start, end = ((one or self._network).model.original.state_dict() for one in (first, second))
        between = {
            k: v.lerp(end[k], share) if v.is_floating_point() else v for k, v in start.items()
        }
        self.module.load_state_dict(between)

    def restart(self, source: Classifier | None = None) -> None:
        """Go back to the weights of a snapshot, or to the user's."""
        self.module.load_state_dict((source or self._network).model.original.state_dict())

    def weighed(self) -> tuple[Point, Classifier]:
        """A snapshot, and what the judge makes of it."""
        judge, rule, favors = (
            self.problem.judge,
            self.classifier.rule,
            self.problem.favorable_classes,
        )
        outputs = map(self.classifier.run, self._tuning_inputs, map(len, judge.frames))
        answers = [
            rule.probabilities(part)[:, favors].sum(axis=1)
            if judge.aim.selects
            else rule.decide(part)
            for part in outputs
        ]
        return judge.weigh(answers), self.snapshot()

    @cached_property
    def _tuning_inputs(self) -> Sequence[Any]:
        return list(map(self.encode, self.problem.judge.frames))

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


def _has_type(leaf: Any, dtype: torch.dtype | None) -> bool:
    return isinstance(leaf, Tensor) and leaf.dtype == dtype
