"""The interface that every kind of model is adapted to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from pytest_fairgate.models.runner import Runner


@dataclass(frozen=True)
class Model:
    """What a user's model can do. It has at least one of `scores` and `predict`."""

    original: Any
    scores: Runner | None
    predict: Runner | None = None
    classes: list[Any] | None = None
    feature_names: list[str] | None = None
    # Changes when the model is trained further, which makes cached decisions stale.
    state: Callable[[], object] = field(default=lambda: None)
    # The steps of a pipeline that come before its estimator.
    preprocessing: Sequence[Any] = ()
    # For a network that is not written in torch: its preprocessing steps, and a torch equal.
    torch_twin: Callable[[], tuple[Sequence[Any], Any]] | None = None
