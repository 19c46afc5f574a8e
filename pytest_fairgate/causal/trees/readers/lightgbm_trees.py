"""LightGBM's trees, from the text that it saves a model as."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.causal.margins.sums import Reading, as_numbers
from pytest_fairgate.causal.trees.ensemble import ensemble
from pytest_fairgate.causal.trees.tree import Tree
from pytest_fairgate.data.columns import Array

# A node's decision type has these two bits, and then says which values count as missing.
_CATEGORICAL, _MISSING_LEFT = 1, 2
_NOTHING, _ZERO = 0, 1
_NEAR_ZERO = float(np.float32(1e-35))  # anything as small is read as 0


def read_lightgbm(model: Any) -> Reading | None:
    booster = getattr(model, "booster_", model)
    # This stops at the best iteration, as predicting does.
    _, *texts = booster.model_to_string().partition("end of trees")[0].split("\nTree=")
    stated = [dict(line.split("=") for line in text.split("\n") if "=" in line) for text in texts]
    if not stated or any(one.get("is_linear") == "1" for one in stated):
        return None
    margins = booster.num_model_per_iteration()
    zero_is_missing: set[int] = set()
    trees = [_tree(one, at % margins, zero_is_missing) for at, one in enumerate(stated)]
    units = partial(_units, booster.pandas_categorical or [], sorted(zero_is_missing))
    return Reading(ensemble(trees), units, partial(booster.predict, raw_score=True))


def _tree(stated: dict[str, str], margin: int, zero_is_missing: set[int]) -> Tree:
    def numbers(name: str, kind: type = int) -> Array:
        return np.array(stated.get(name, "").split(), dtype=kind)

    leaves, kind = numbers("leaf_value", float), numbers("decision_type")
    unit, threshold = numbers("split_feature"), numbers("threshold", float)
    is_categorical, missing = kind & _CATEGORICAL > 0, kind >> 2 & 3
    zero_is_missing.update(unit[(missing == _ZERO) & ~is_categorical].tolist())
    missing_right = np.where(missing == _NOTHING, threshold < 0, kind & _MISSING_LEFT == 0)
    starts, words, categories = numbers("cat_boundaries"), numbers("cat_threshold"), {}
    for node in np.flatnonzero(is_categorical).tolist():
        bits = words[slice(*starts[int(threshold[node]) :][:2]), None] >> np.arange(32) & 1
        categories[node] = np.flatnonzero(bits).tolist()
    # The leaves are numbered apart, from −1 down. Here they follow the other nodes.
    left, right = (
        np.where(side < 0, len(unit) + ~side, side)
        for side in (numbers("left_child"), numbers("right_child"))
    )
    left, right, unit, threshold, missing_right = (
        np.append(one, np.full(len(leaves), -1))
        for one in (left, right, unit, threshold, missing_right | is_categorical)
    )
    values = np.append(np.zeros(len(kind)), leaves)
    return Tree(margin, left, right, unit, threshold, missing_right, values, categories, True)


def _units(learnt: list[list[Any]], zero_is_missing: list[int], inputs: Any) -> Array:
    precision = np.float32 if getattr(inputs, "dtype", np.dtype(float)).kind != "f" else float
    if isinstance(inputs, pd.DataFrame):
        inputs = inputs.copy(deep=False)
        typed = [name for name, kind in inputs.dtypes.items() if kind == "category"]
        for name, known in zip(typed, learnt, strict=True):
            codes = inputs[name].cat.set_categories(known).cat.codes
            inputs[name] = codes.astype(float).where(codes >= 0)
    units = as_numbers(inputs, precision).astype(float)
    units[np.abs(units) <= _NEAR_ZERO] = 0
    some = units[:, zero_is_missing]
    units[:, zero_is_missing] = np.where(some == 0, np.nan, some)
    return units
