"""The columns, by position, in which trees show that their training had no missing value.

Trees take one all the same, and send it down a way that they did not learn.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from pytest_fairgate.data.columns import Array

# Trees that have met gaps may send them the default way in a few splits, but not in so many.
_FEWEST_SPLITS = 50
_FEWEST_TREES, _MOST_TREES = 10, 100


def of_lightgbm(booster: Any) -> set[int]:
    """Each split says whether its column had any."""
    if "[use_missing: 0]" in booster.model_to_string(num_iteration=1):
        return set()
    found = set()
    nodes = [one["tree_structure"] for one in booster.dump_model(_MOST_TREES // 4)["tree_info"]]
    for node in nodes:
        if "split_feature" in node:
            nodes += node["left_child"], node["right_child"]
            if (node["decision_type"], node["missing_type"]) == ("<=", "None"):
                found.add(node["split_feature"])
    return found


def of_xgboost(booster: Any) -> set[int]:
    """Without any, every split sends them to the right."""
    first = booster[:_MOST_TREES] if booster.num_boosted_rounds() > _MOST_TREES else booster
    stated = json.loads(first.save_raw("json"))["learner"]["gradient_booster"]
    trees = stated.get("gbtree", stated)["model"].get("trees", [])
    parts = ("left_children", "split_type", "split_indices", "default_left")
    arrays = ([np.array(tree[name]) for name in parts] for tree in trees)
    return _always_by_default(
        (columns[tests], goes_left[tests] == 0)
        for left, kinds, columns, goes_left in arrays
        for tests in [(left >= 0) & (kinds == 0)]
    )


def of_scikit_learn(model: Any) -> set[int]:
    """Without any, every split sends them to its larger side, and none sets them apart."""
    return _always_by_default(
        (columns[tests], ((goes_left[tests] > 0) == is_larger) & np.isfinite(cuts[tests]))
        for tests, columns, goes_left, cuts, sizes, left, right in _scikit_trees(model)
        for is_larger in [sizes[left[tests]] > sizes[right[tests]]]
    )


def _scikit_trees(model: Any) -> Iterator[tuple[Array, ...]]:
    members = vars(model).get("estimators_", ())
    for member in members[:_MOST_TREES] if len(members) >= _FEWEST_TREES else ():
        # Bagging gives each of its trees other columns.
        if (tree := getattr(member, "tree_", None)) and not hasattr(model, "estimators_features_"):
            sides = tree.children_left, tree.children_right
            splits = tree.feature, tree.missing_go_to_left, tree.threshold, tree.n_node_samples
            yield sides[0] >= 0, *splits, *sides
    if vars(model).get("is_categorical_") is None:  # else its columns are in another order
        for member, *_ in vars(model).get("_predictors", ())[:_MOST_TREES]:
            names = ("feature_idx", "missing_go_to_left", "num_threshold", "count", "left", "right")
            yield member.nodes["is_leaf"] == 0, *(member.nodes[name] for name in names)


def _always_by_default(trees: Iterable[tuple[Array, Array]]) -> set[int]:
    """Each tree gives the column of each split, and whether its gaps go the default way."""
    ways: dict[int, list[Array]] = defaultdict(list)
    for columns, by_default in trees:
        for column in np.unique(columns).tolist():
            ways[column].append(by_default[columns == column])
    splits = {column: np.concatenate(some) for column, some in ways.items()}
    return {at for at, one in splits.items() if len(one) >= _FEWEST_SPLITS and one.all()}
