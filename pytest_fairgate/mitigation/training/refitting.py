"""A fresh fit of a model whose kind has a way, also at the end of a pipeline."""

import copy
from typing import Any

from pytest_fairgate.data.columns import Array
from pytest_fairgate.models.adapters.base import Adapter
from pytest_fairgate.models.adapters.registry import adapt
from pytest_fairgate.models.libraries import is_instance


def refitted(model: Adapter, inputs: Any, labels: Array, weights: Array, seed: int) -> Any:
    """The last step of a pipeline is fitted by its own adapter, which knows its library's ways."""
    assert model.refit is not None
    pipeline = getattr(model.original, "best_estimator_", model.original)
    steps = pipeline.steps if is_instance(pipeline, "sklearn.pipeline", "Pipeline") else []
    # A resampler would part the rows from their weights.
    resamples = any(hasattr(step, "fit_resample") for _, step in steps)
    if len(steps) < 2 or resamples or adapt(steps[-1][1]).refit is None:
        return model.refit(inputs, labels, weights, seed)
    from sklearn.base import clone

    fresh, front = copy.copy(pipeline), clone(pipeline[:-1])
    encoded = front.fit_transform(inputs, labels)
    name, last = steps[-1]
    fresh.steps = [*front.steps, (name, refitted(adapt(last), encoded, labels, weights, seed))]
    return fresh
