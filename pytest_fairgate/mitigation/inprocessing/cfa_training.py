"""Training on CFA's loss: cross-entropy plus λ times the distance between groups."""

from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, cast

import torch
from torch import Tensor, nn

from pytest_fairgate.metrics.explanations.quality import explain, marked
from pytest_fairgate.metrics.outcomes import Outcomes
from pytest_fairgate.mitigation.inprocessing.cfa_distance import group_distance
from pytest_fairgate.mitigation.problem import Problem
from pytest_fairgate.mitigation.training.trainer import Batch, Trainer
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.nested import take_rows

STRENGTHS = (0.1, 0.5, 2.5)  # the values of λ
CHECKPOINTS = 3
STEPS = 80  # between checkpoints
DIRECTIONS = 8  # drawn afresh at each step
BATCH_ROWS = 512  # a distance between distributions needs many rows of each group and class


class CfaTraining:
    """The distance is taken for rows as they are, and again with their explanations masked."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._trainer = problem, Trainer(problem)
        self._trainer.batch_rows = BATCH_ROWS
        self._random = torch.Generator().manual_seed(problem.seed)
        self._masked = self._first_masked = self._masked_inputs(self._trainer.snapshot())
        self._spread: Tensor | None = None

    def candidates(self) -> Iterator[Classifier]:
        """Every checkpoint of every λ, for validation rows to choose from."""
        for strength in STRENGTHS:
            yield from self.checkpoints(strength)

    def checkpoints(self, strength: float) -> Iterator[Classifier]:
        """Train from the user's weights at λ = `strength`, yielding copies along the way."""
        self._trainer.restart()
        self._masked = self._first_masked
        rate = 2 * self._trainer.rate
        for remaining in reversed(range(CHECKPOINTS)):
            with _last_outputs(self._trainer.module) as outputs:
                self._trainer.train(STEPS, partial(self._penalty, strength, outputs), rate=rate)
            yield (network := self._trainer.snapshot())
            # Explanations change as the network does. A user's function explains one model only.
            if remaining and not callable(self._problem.explaining.explainer):
                self._masked = self._masked_inputs(network)

    def _masked_inputs(self, network: Classifier) -> Any:
        problem = self._problem
        found = explain(Outcomes(problem.dataset, network), problem.explaining)
        mask = marked(found.named, len(found.masks.features))
        return self._trainer.encode(found.masks.apply(problem.rows, mask))

    def _penalty(self, strength: float, outputs: deque[Tensor], batch: Batch) -> Tensor:
        inputs = take_rows(self._masked, cast(slice, batch.rows), len(self._problem.rows))
        plain = _representation(outputs, batch.logits, batch.hidden)
        masked = _representation(outputs, *self._trainer.forward(inputs, len(batch.rows)))
        if self._spread is None:  # of the user's network, so that one range of λ suits them all
            self._spread = plain.detach().var(dim=0, correction=0).sum().clamp(min=1e-12)
        directions = torch.randn(DIRECTIONS, plain.shape[1], generator=self._random).to(plain)
        slices = torch.cat([directions @ plain.T, directions @ masked.T])
        # Twice the mean over both kinds of slice is the sum of the two distances.
        distance = 2 * group_distance(slices, batch.labels, batch.groups, batch.weights)
        return strength * distance / self._spread


def _representation(outputs: deque[Tensor], logits: Tensor, hidden: Tensor | None) -> Tensor:
    """The last hidden layer before its activation, which could hide a difference on its flat side.

    Where branches meet in the last layer it is that layer's input, and where no layer before
    it learns, the logits.
    """
    if hidden is None or not hidden.requires_grad:
        return logits
    feeds_last = len(outputs) == 2 and outputs[0].shape == hidden.shape
    return outputs[0] if feeds_last and outputs[0].requires_grad else hidden


@contextmanager
def _last_outputs(module: nn.Module) -> Iterator[deque[Tensor]]:
    """Yields the outputs of the two nn.Linear layers that ran last."""
    outputs: deque[Tensor] = deque(maxlen=2)
    with ExitStack() as hooks:
        for layer in module.modules():
            if isinstance(layer, nn.Linear):
                # A copy, since an activation may work in place.
                hook = layer.register_forward_hook(lambda _, __, out: outputs.append(out.clone()))
                hooks.enter_context(hook)
        yield outputs
