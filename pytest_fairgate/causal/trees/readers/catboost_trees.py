"""CatBoost's symmetric trees, from the JSON that it exports a model as.

How a test on a category comes out is CatBoost's own affair, so each such test is a unit of its
own, which is read from the leaves that CatBoost finds.
"""

import sys
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.causal.margins.sums import Reading, as_numbers
from pytest_fairgate.causal.trees.ensemble import ensemble
from pytest_fairgate.causal.trees.tree import Tree
from pytest_fairgate.data.columns import Array
from pytest_fairgate.models.adapters.catboost_hashes import exported

_LEAVES_AT_ONCE = 2**23


def read_catboost(model: Any) -> Reading | None:
    if model.get_text_feature_indices() or model.get_embedding_feature_indices():
        return None
    stated = exported(model)
    if not stated.get("oblivious_trees"):
        return None
    numeric, width = stated["features_info"].get("float_features", []), len(model.feature_names_)
    read = _columns_read(stated["features_info"])
    found: dict[int, tuple[int, int, int]] = {}  # by the test's number: its unit, tree and level
    trees = []
    for at, one in enumerate(stated["oblivious_trees"]):
        tests = []
        for level, split in enumerate(one["splits"] or ()):
            if split["split_type"] == "FloatFeature":
                column = numeric[split["float_feature_index"]]
                missing_right = column["nan_value_treatment"] == "AsTrue"
                border = float(np.float32(split["border"]))
                tests.append((column["flat_feature_index"], border, missing_right))
            else:
                unit = found.setdefault(split["split_index"], (width + len(found), at, level))[0]
                tests.append((unit, 0.5, False))
        leaves = np.reshape(one["leaf_values"], (2 ** len(tests), -1)) * stated["scale_and_bias"][0]
        trees += [_tree(margin, tests, values) for margin, values in enumerate(leaves.T)]
    mixed = {unit: read[test] for test, (unit, _, _) in found.items() if len(read[test]) > 1}
    return Reading(
        ensemble(trees),
        partial(_units, model, np.array(list(found.values()), dtype=int).reshape(-1, 3)),
        partial(model.predict, prediction_type="RawFormulaVal"),
        mixed=list(mixed),
        tangled=set().union(*mixed.values()),
    )


def _columns_read(info: dict[str, Any]) -> list[set[int]]:
    """For each test, in the order in which CatBoost numbers them."""
    numeric, categorical = info.get("float_features", []), info.get("categorical_features", [])

    def column(part: dict[str, Any]) -> int:
        is_number = "float_feature_index" in part
        one = (
            numeric[part["float_feature_index"]]
            if is_number
            else categorical[part["cat_feature_index"]]
        )
        return int(one["flat_feature_index"])

    return [
        *({one["flat_feature_index"]} for one in numeric for _ in one.get("borders") or ()),
        *({one["flat_feature_index"]} for one in categorical for _ in one.get("values") or ()),
        *(
            set(map(column, one["elements"]))
            for one in info.get("ctrs", [])
            for _ in one["borders"]
        ),
    ]


def _tree(margin: int, tests: list[tuple[int, float, bool]], values: Array) -> Tree:
    below = np.append(np.arange(1, len(tests) + 1), -1)
    unit, threshold, missing_right = map(np.array, zip(*tests, (0, 0.0, False), strict=True))
    skips = np.append(2 ** np.arange(len(tests)), 0)
    return Tree(margin, below, below, unit, threshold, missing_right, values, skips=skips)


def _units(model: Any, tests: Array, inputs: Any) -> Array:
    """The columns, with a number for each category, and then the tests on categories."""
    categorical = model.get_cat_feature_indices()
    if not categorical:
        return as_numbers(inputs, np.float32)
    table = pd.DataFrame(inputs)
    units = np.empty((len(table), table.shape[1] + len(tests)), dtype=np.float32, order="F")
    for at, (_, column) in enumerate(table.items()):
        if at in categorical:  # these only show which column is which
            column = pd.util.hash_pandas_object(column.astype(str), index=False) % 2**24
        units[:, at] = as_numbers(column, np.float32)
    unit, tree, level = tests.T
    step = _LEAVES_AT_ONCE // model.tree_count_ + 1
    for start in range(0, len(table), step):
        pool = sys.modules["catboost"].Pool(table[start : start + step], cat_features=categorical)
        units[start : start + step, unit] = model.calc_leaf_indexes(pool)[:, tree] >> level & 1
    return units
