"""XGBoost's trees, from the JSON that it saves a model as."""

import json
import sys
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.causal.margins.sums import Reading, as_numbers
from pytest_fairgate.causal.trees.ensemble import ensemble
from pytest_fairgate.causal.trees.tree import Tree
from pytest_fairgate.data.columns import Array


def read_xgboost(model: Any) -> Reading | None:
    booster = model.get_booster() if hasattr(model, "get_booster") else model
    stated = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
    grown = stated.get("gbtree", stated)["model"]
    if not grown.get("trees") or int(grown["trees"][0]["tree_param"]["size_leaf_vector"]) > 1:
        return None
    best = booster.attr("best_iteration")
    rounds = booster.num_boosted_rounds() if best is None else int(best) + 1
    weights = stated.get("weight_drop") or [1] * len(grown["trees"])
    trees = [
        _tree(grown["trees"][at], grown["tree_info"][at], weights[at])
        for at in range(grown["iteration_indptr"][rounds])
    ]
    missing = getattr(model, "missing", np.nan)

    def raw(inputs: Any) -> Any:
        matrix = sys.modules["xgboost"].DMatrix(inputs, missing=missing, enable_categorical=True)
        return booster.predict(matrix, output_margin=True, iteration_range=(0, rounds))

    return Reading(ensemble(trees), partial(_units, missing), raw)


def _tree(stated: dict[str, Any], margin: int, weight: float) -> Tree:
    # A leaf's condition is its value. A test sends to the left what is under its condition.
    conditions = np.array(stated["split_conditions"], dtype=np.float32)
    left = np.array(stated["left_children"])
    spans = zip(stated["categories_segments"], stated["categories_sizes"], strict=True)
    categories = [stated["categories"][start : start + size] for start, size in spans]
    return Tree(
        margin,
        left,
        np.array(stated["right_children"]),
        np.array(stated["split_indices"]),
        np.nextafter(conditions, np.float32(-np.inf)).astype(float),
        np.array(stated["default_left"]) == 0,
        np.where(left < 0, conditions.astype(float) * weight, 0),
        dict(zip(stated["categories_nodes"], categories, strict=True)),
    )


def _units(missing: float, inputs: Any) -> Array:
    """By now a column of categories has those of training, in their order."""
    from scipy import sparse  # slow to load, and most gates need no profile

    if sparse.issparse(inputs):  # what it leaves out is missing
        stored = inputs.tocoo()
        inputs = np.full(stored.shape, np.nan, dtype=np.float32)
        inputs[stored.row, stored.col] = stored.data
    elif isinstance(inputs, pd.DataFrame):
        inputs = inputs.copy(deep=False)
        for name in inputs.select_dtypes("category"):
            codes = inputs[name].cat.codes
            inputs[name] = codes.astype(np.float32).where(codes >= 0)
    units = as_numbers(inputs, np.float32)
    return np.where(units == missing, np.float32(np.nan), units)
