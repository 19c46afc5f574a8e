"""Training an XGBoost `Booster` again, with the settings that it has or that its trees show."""

import json
import sys
from typing import Any

import numpy as np

from pytest_fairgate.data.columns import Array

_DEFAULT_RATE, _DEFAULT_DEPTH = 0.3, "6"


def refit(booster: Any, inputs: Any, labels: Array, weights: Array, seed: int) -> Any:
    xgboost, learner = sys.modules["xgboost"], json.loads(booster.save_config())["learner"]
    kind = learner["gradient_booster"]
    trees = kind.get("gbtree", kind)
    settings = {
        "booster": kind["name"],
        "objective": learner["objective"]["name"],
        "num_class": learner["learner_model_param"]["num_class"],
        "seed": seed,
        "verbosity": 0,
        **learner["objective"].get("reg_loss_param", {}),
        **trees.get("tree_train_param", {}),
    }
    # A model file keeps no settings, so one that was loaded has the defaults.
    rate = float(settings.get("eta", 0))
    if np.isclose(rate, _DEFAULT_RATE) and settings["max_depth"] == _DEFAULT_DEPTH:
        settings |= _shown_by_trees(booster)
    best = booster.attr("best_iteration")
    rounds = booster.num_boosted_rounds() if best is None else int(best) + 1
    rows = xgboost.DMatrix(inputs, labels, weight=weights, enable_categorical=True)
    rows.feature_names = rows.feature_names or booster.feature_names
    return xgboost.train(settings, rows, rounds)


def _shown_by_trees(booster: Any) -> dict[str, Any]:
    """The depth, and the learning rate, by which leaves are scaled and the nodes above are not."""
    kind = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
    depth, rates = 1, []
    for tree in kind.get("gbtree", kind)["model"]["trees"][:20]:
        left, right = tree["left_children"], tree["right_children"]
        depths = {0: 0}
        for node in (node for node in range(len(left)) if left[node] >= 0 and node in depths):
            children = left[node], right[node]
            depths |= dict.fromkeys(children, depths[node] + 1)
            sizes = [tree["sum_hessian"][one] + 1 for one in (node, *children)]
            if all(left[one] < 0 for one in children) and tree["base_weights"][node]:
                leaves = np.dot([tree["split_conditions"][one] for one in children], sizes[1:])
                rates.append(leaves / (tree["base_weights"][node] * sizes[0]))
        depth = max(depth, *depths.values())
    rate = float(np.clip(np.median(rates), 1e-3, 1)) if rates else _DEFAULT_RATE
    return {"max_depth": depth, "eta": rate, "learning_rate": rate}
