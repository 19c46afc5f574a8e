"""What a network hands to its last layer."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from pytest_fairgate.data.columns import Array
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.rule import INVALID
from pytest_fairgate.models.runner import as_outputs
from pytest_fairgate.models.torch.runner import TorchRunner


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
