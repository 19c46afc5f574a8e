"""Fresh fits of a model whose kind has a way, also at the end of a pipeline."""

import copy
from typing import Any

from pytest_fairgate.data.columns import Array
from pytest_fairgate.models.adapters.base import Adapter
from pytest_fairgate.models.adapters.registry import adapt
from pytest_fairgate.models.libraries import is_instance


class Refitting:
    """Of one model on the same inputs, under other weights and labels each time.

    A pipeline's preprocessing is fitted once, on the true `labels`, since other labels only serve
    to steer the last step. That is fitted by its own adapter, which knows its library's ways.
    """

    def __init__(self, model: Adapter, inputs: Any, labels: Array) -> None:
        self._model, self._inputs = model, inputs
        self._pipeline = pipeline = getattr(model.original, "best_estimator_", model.original)
        steps = pipeline.steps if is_instance(pipeline, "sklearn.pipeline", "Pipeline") else []
        # A resampler would part the rows from their weights.
        resamples = any(hasattr(step, "fit_resample") for _, step in steps)
        self._last: Refitting | None = None
        if len(steps) > 1 and not resamples and (last := adapt(steps[-1][1])).refit:
            from sklearn.base import clone

            self._front = clone(pipeline[:-1])
            self._last = Refitting(last, self._front.fit_transform(inputs, labels), labels)

    def last_step(self, fitted: Any) -> tuple[Any, Any]:
        """Of a model that this has fitted: the step that was steered, and its inputs."""
        if self._last is None:
            return fitted, self._inputs
        return self._last.last_step(fitted.steps[-1][1])

    def __call__(self, labels: Array, weights: Array, seed: int) -> Any:
        if self._last is None:
            assert self._model.refit is not None
            return self._model.refit(self._inputs, labels, weights, seed)
        fresh, name = copy.copy(self._pipeline), self._pipeline.steps[-1][0]
        fresh.steps = [*self._front.steps, (name, self._last(labels, weights, seed))]
        return fresh
