"""Trees that were trained on other codes or units have all their splits far from the values."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.columns import Array
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.checks.probe import Probe, differing

_FAR = 1_000_000
_MANY_ROWS = 0.15


def require_known_range(probe: Probe, attribute: Attribute) -> None:
    """Raise if the model treats all of a column's numbers alike, but not those far from them.

    A split just outside them, as between minors and adults, is no sign of a mistake. A rule that
    someone wrote may lie anywhere, so only fitted models are tried.
    """
    name, values = attribute.name, attribute.targets[attribute.name].tolist()
    if not all(isinstance(value, Real) for value in values):
        return
    low, high = min(values), max(values)
    below, above = _well_below(low, high), -_well_below(-high, -low)
    near = [low, high] if len(values) == 2 else [below, above]
    is_fitted = probe.is_fitted_on(name)
    direct = is_fitted and _gives_scores(probe)
    scores_with = probe.outputs_with if direct else probe.inner_scores_with

    def outputs(choices: list[Any], call: Any) -> Array | None:
        found: Array | None = call({name: pd.Series(np.resize(choices, len(probe.rows)))})
        return found

    def share_moved(first: list[Any], second: list[Any], call: Any) -> float | None:
        one = outputs(first, call)
        other = None if one is None else outputs(second, call)
        if one is None or other is None or one.shape != other.shape:
            return None
        return float(differing(one, other, slack=0).mean())

    within = share_moved([low, high], [high, low], scores_with)
    if within is None:  # bare decisions hide a slight effect, which a far value would magnify
        step = 1 if len(values) == 2 else abs(below) + 3
        beyond = [near[0] - step, near[1] + step]
        blind = is_fitted and (share_moved(beyond, near, probe.outputs_with) or 0) > _MANY_ROWS
    else:
        blind = not within and bool(share_moved([-_FAR, _FAR], near, scores_with))
        # XGBoost parts missing values from the rest by a split just past twice their range.
        edges = [float(low - abs(low)), float(high + abs(high))]
        if blind and share_moved(edges, near, scores_with) == 0:
            blind = share_moved([-_FAR, _FAR], [edges[0] - 1e-3, edges[1] + 1e-3], scores_with) != 0
    if blind:
        raise FairgateError(
            f"The model is blind to {name!r}: it treats all of the column's values alike, but "
            "reacts to values far outside their range. So it was trained on other codes or units, "
            "and could look fairer than it is. Code the column as in training, and give the "
            "transform that was used then, once."
        )


def _well_below(low: float, high: float) -> float:
    """Below any value that training on the same units could have had, such as a child's age."""
    if low > 3:
        return low / 3 if low > 100 else min(low / 3, 6)
    return min(3 * low, 2 * low - high)


def _gives_scores(probe: Probe) -> bool:
    model, outputs = probe.classifier.model, probe.outputs
    has_fractions = outputs is not None and outputs.dtype.kind == "f" and (outputs % 1).any()
    return bool(has_fractions or (model.scores and model.predict))
