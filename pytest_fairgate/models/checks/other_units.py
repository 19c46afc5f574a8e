"""Trees that were trained on other codes or units have all their splits far from the values."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array, Column, is_numeric
from pytest_fairgate.data.copies import words_of
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.checks.probe import PROBE_ROWS, Probe, differing

_FAR = [-1e15, 1e15]  # still far after a scaler has been applied twice
_MANY_ROWS = 0.15
# Rows that are held out by time lie past every split of such a column, and rightly so.
_OF_TIME = frozenset(
    "cohort date day id month period quarter time timestamp vintage week year".split()
)
_PAID_BY, _LAST_DAY = frozenset("month quarter week year".split()), 366
_MOST_COLUMNS = PROBE_ROWS // 2  # each needs a row, and a wrong scaler spoils them all alike


def require_known_units(probe: Probe, dataset: Dataset) -> None:
    """As `require_known_range`, for the other features, which may be proxies.

    To spare calls, each row first tries one column. Those that moved nothing are tried together.
    """
    sizes = {
        name: probe.rows[name].nunique()
        for name in probe.classifier.features
        if name not in dataset.attributes and is_numeric(probe.rows[name])
        if not _tells_the_time(probe.rows[name])
    }
    varying = [name for name, size in sizes.items() if size > 1]
    names = sorted(varying, key=lambda name: -sizes[name])[:_MOST_COLUMNS]
    # A network has no splits, and its rounding errors grow with the values.
    is_fitted = any(one.is_fitted for one in probe.readings)
    if not names or not is_fitted or probe.classifier.model.network:
        return
    rows = next(dataset.table.chunks(names))[1].astype(float).replace([np.inf, -np.inf], np.nan)
    ends = rows.agg(["min", "max"])
    few = probe.first(_MOST_COLUMNS)
    scores_with = few.outputs_with if _gives_scores(few) else few.inner_scores_with

    def moved(first: Mapping[Any, Any], second: Mapping[Any, Any]) -> Array:
        one, other = (scores_with(_columns(few, values)) for values in (first, second))
        if one is None or other is None or len(one) != len(few.rows):  # it works in batches
            return np.zeros(len(few.rows), dtype=bool)
        return differing(one, other, slack=0)

    turns = np.resize(np.arange(ends.shape[1]), len(few.rows))
    lowest, highest = (
        {
            name: np.where(turns == at, ends[name][end], few.rows[name])
            for at, name in enumerate(ends)
        }
        for end in ends.index
    )
    heeded = [names[at] for at in turns[moved(lowest, highest)]]
    idle = ends.drop(columns=heeded).to_dict("list")
    near = {name: _well_outside(*pair) for name, pair in idle.items()}
    if idle and moved(near, dict.fromkeys(near, _FAR)).any():
        for name, (low, high) in idle.items():
            beside = np.mean([near[name], [low, high]], axis=0)
            # Splits that come close to the values are in their units.
            if not moved({name: beside}, {name: [low, high]}).any():
                require_known_range(probe, str(name), [low, (low + high) / 2, high], bare=False)


def _tells_the_time(column: Column) -> bool:
    """`month` and `start_week` do; `pay_month` and `hours_per_week` hold amounts."""
    words = words_of(column.name)
    may_be_amount = words & _PAID_BY and column.between(0, _LAST_DAY).mean() <= 0.5
    is_amount = "per" in words or (may_be_amount and not words <= _OF_TIME)
    return bool(words & _OF_TIME) and not is_amount


def _columns(probe: Probe, values: Mapping[Any, Any]) -> dict[Any, Column]:
    """For each column, the given values in turn."""
    return {name: pd.Series(np.resize(some, len(probe.rows))) for name, some in values.items()}


def require_known_range(probe: Probe, name: str, values: list[Any], *, bare: bool = True) -> None:
    """Raise if the model treats all of a column's numbers alike, but not those far from them.

    A split just outside them, as between minors and adults, is no sign of a mistake. A rule that
    someone wrote may lie anywhere, so only fitted models are tried. With `bare`, so are those
    that give nothing but decisions.
    """
    if not all(isinstance(value, Real) for value in values):
        return
    low, high = min(values), max(values)
    near = [low, high] if len(values) == 2 else _well_outside(low, high)
    is_fitted = probe.is_fitted_on(name)
    direct = is_fitted and _gives_scores(probe)
    scores_with = probe.outputs_with if direct else probe.inner_scores_with

    def outputs(choices: list[Any], call: Any) -> Array | None:
        found: Array | None = call(_columns(probe, {name: choices}))
        return found

    def share_moved(first: list[Any], second: list[Any], call: Any) -> float | None:
        one = outputs(first, call)
        other = None if one is None else outputs(second, call)
        if one is None or other is None or one.shape != other.shape:
            return None
        return float(differing(one, other, slack=0).mean())

    within = share_moved([low, high], [high, low], scores_with)
    if within is None:  # bare decisions hide a slight effect, which a far value would magnify
        step = 1 if len(values) == 2 else abs(near[0]) + 3
        beyond = [near[0] - step, near[1] + step]
        blind = (
            bare and is_fitted and (share_moved(beyond, near, probe.outputs_with) or 0) > _MANY_ROWS
        )
    else:
        blind = not within and bool(share_moved(_FAR, near, scores_with))
        # XGBoost parts missing values from the rest by a split just past twice their range.
        edges = [float(low - abs(low)), float(high + abs(high))]
        if blind and share_moved(edges, near, scores_with) == 0:
            blind = share_moved(_FAR, [edges[0] - 1e-3, edges[1] + 1e-3], scores_with) != 0
    if blind:
        raise FairgateError(
            f"The model is blind to {name!r}: it treats all of the column's values alike, but "
            "reacts to values far outside their range. So it was trained on other codes or units, "
            "and could look fairer than it is. Code the column as in training, and give the "
            "transform that was used then, once. If the values have really moved past those of "
            "training, clip them to that range in transform, which changes no tree's decision."
        )


def _well_outside(low: float, high: float) -> list[float]:
    return [_well_below(low, high), -_well_below(-high, -low)]


def _well_below(low: float, high: float) -> float:
    """Below any value that training on the same units could have had, such as a child's age."""
    if low > 3:
        return low / 3 if low > 100 else min(low / 3, 6)
    return min(3 * low, 2 * low - high)


def _gives_scores(probe: Probe) -> bool:
    model, outputs = probe.classifier.model, probe.outputs
    has_fractions = outputs is not None and outputs.dtype.kind == "f" and (outputs % 1).any()
    return bool(has_fractions or (model.scores and model.predict))
