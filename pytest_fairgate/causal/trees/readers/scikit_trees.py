"""scikit-learn's trees, forests and boosting. Histogram boosting keeps its trees private."""

from functools import partial
from typing import Any

import numpy as np

from pytest_fairgate.causal.margins.sums import Reading, as_numbers
from pytest_fairgate.causal.trees.ensemble import ensemble
from pytest_fairgate.causal.trees.tree import Tree
from pytest_fairgate.data.columns import Array

_MOST_NODES = 2**23  # over all margins, at about 130 bytes each
_in_single_precision = partial(as_numbers, precision=np.float32)


def read_forest(model: Any) -> Reading | None:
    """Or a single tree. The margins are votes, or for two classes the lead of the second."""
    members = getattr(model, "estimators_", [model])
    margins = len(_margins(members[0].tree_.value[:, 0]).T)
    if model.n_outputs_ > 1 or margins * sum(x.tree_.node_count for x in members) > _MOST_NODES:
        return None
    trees = [
        _tree(margin, member.tree_, values)
        for member in members
        for margin, values in enumerate(_margins(member.tree_.value[:, 0]).T)
    ]
    mean = getattr(model, "predict_proba", model.predict)

    def raw(inputs: Any) -> Array:
        means = mean(inputs)
        return _margins(means.reshape(len(means), -1)) * len(members)

    return Reading(ensemble(trees), _in_single_precision, raw)


def read_gradient_boosting(model: Any) -> Reading | None:
    if model.init not in (None, "zero"):  # it starts from another model's answers
        return None
    trees = [
        _tree(margin, member.tree_, member.tree_.value[:, 0, 0] * model.learning_rate)
        for members in model.estimators_
        for margin, member in enumerate(members)
    ]
    raw = getattr(model, "decision_function", model.predict)
    return Reading(ensemble(trees), _in_single_precision, raw)


def read_histogram_boosting(model: Any) -> Reading | None:
    if not all(hasattr(model, name) for name in ("_predictors", "_preprocess_X", "_raw_predict")):
        return None
    trees = [
        _histogram_tree(margin, member)
        for members in model._predictors
        for margin, member in enumerate(members)
    ]
    # This numbers the categories, and makes an unknown one missing.
    units = partial(model._preprocess_X, reset=False)
    return Reading(ensemble(trees), units, model._raw_predict)


def _margins(by_class: Array) -> Array:
    return by_class[:, 1:] - by_class[:, :1] if by_class.shape[1] == 2 else by_class


def _tree(margin: int, tree: Any, values: Array) -> Tree:
    return Tree(
        margin,
        tree.children_left,
        tree.children_right,
        tree.feature,
        tree.threshold,
        tree.missing_go_to_left == 0,
        np.where(tree.children_left < 0, values, 0),
    )


def _histogram_tree(margin: int, member: Any) -> Tree:
    nodes, is_leaf = member.nodes, member.nodes["is_leaf"] > 0
    categories = {}
    for node in np.flatnonzero((nodes["is_categorical"] > 0) & ~is_leaf).tolist():
        words = member.raw_left_cat_bitsets[nodes["bitset_idx"][node]]
        categories[node] = np.flatnonzero(words[:, None] >> np.arange(32) & 1).tolist()
    return Tree(
        margin,
        np.where(is_leaf, -1, nodes["left"].astype(int)),
        nodes["right"].astype(int),
        nodes["feature_idx"],
        nodes["num_threshold"],
        nodes["missing_go_to_left"] == 0,
        np.where(is_leaf, nodes["value"], 0),
        categories,
        inverted=True,
    )
