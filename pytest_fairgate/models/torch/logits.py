"""A torch module's scores as one logit per class, whatever it returns."""

import math
from typing import Any, cast

import torch
from torch import Tensor, nn

from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.nested import leaves
from pytest_fairgate.models.torch.runner import TorchRunner


def as_logits(scores: Tensor, kind: str) -> Tensor:
    """Shaped (rows, classes)."""
    scores = scores.reshape(len(scores), -1)
    single = scores.shape[1] == 1
    if kind == "logits":
        return torch.cat([torch.zeros_like(scores), scores], dim=1) if single else scores
    shares = torch.cat([1 - scores, scores], dim=1) if single else scores
    return torch.log(shares + math.sqrt(torch.finfo(shares.dtype).tiny))


def threshold_logit(threshold: float | None) -> float:
    """By how much the second class's logit must exceed the first's."""
    share = 0.5 if threshold is None else min(max(threshold, 1e-9), 1 - 1e-9)
    return math.log(share / (1 - share))


class _Deciding(nn.Module):
    def __init__(self, classifier: Classifier, kind: str) -> None:
        super().__init__()
        self.network = classifier.model.original
        self._kind, self._threshold = kind, classifier.task.threshold
        self._runner = cast(TorchRunner, classifier.model.scores)

    def forward(self, inputs: Any) -> Tensor:
        logits = as_logits(self._runner.call(inputs, len(leaves(inputs)[0])), self._kind)
        if self._threshold is None:
            return logits
        return logits - logits.new_tensor([0, threshold_logit(self._threshold)])


def deciding_module(network: Classifier, kind: str) -> nn.Module:
    """A module that needs no `output` or `threshold` to make the classifier's decisions.

    `kind` is what the outputs of the classifier's own module are.
    """
    module: nn.Module = network.model.original
    if network.task.threshold is None and network.task.output is None:
        return module
    return _Deciding(network, kind)
