"""Objects with `predict`: scikit-learn estimators and pipelines, XGBoost and LightGBM."""

import json
import sys
from collections.abc import Sequence
from functools import partial
from typing import Any

from pytest_fairgate.models.adapters.base import Model
from pytest_fairgate.models.libraries import is_instance, listed
from pytest_fairgate.models.runner import Runner


def adapt_estimator(estimator: Any) -> Model:
    if is_instance(estimator, "xgboost", "Booster"):
        return _xgboost_booster(estimator)
    if is_instance(estimator, "lightgbm", "Booster"):
        return _lightgbm_booster(estimator)
    classes, names = listed(estimator, "classes_"), listed(estimator, "feature_names_in_")
    scores = None
    if hasattr(estimator, "predict_proba"):
        scores = Runner(estimator.predict_proba, "probabilities")
    elif hasattr(estimator, "decision_function"):
        scores = Runner(estimator.decision_function)
    # Without classes, `predict` may give scores, as a Keras model's does. A regressor's numbers
    # could pass for logits, but nothing says that they are cut at 0.
    regresses = is_instance(estimator, "sklearn.base", "BaseEstimator") and classes is None
    kind = "labels" if classes is not None or scores is not None or regresses else None
    predict = Runner(estimator.predict, kind)
    final = _steps(estimator)[-1]
    is_network = type(final).__name__ == "MLPClassifier" and type(final).__module__.startswith(
        "sklearn."
    )
    return Model(
        estimator,
        scores=scores if scores or classes is not None else predict,
        predict=predict if scores or classes is not None else None,
        classes=classes,
        feature_names=_real_names(names),
        preprocessing=_steps(estimator)[:-1],
        state=partial(_fitted_state, estimator),
        torch_twin=partial(_torch_twin, estimator) if is_network else None,
    )


def _steps(estimator: Any) -> list[Any]:
    """What a prediction passes through, with nested pipelines laid flat."""
    if is_instance(estimator, "sklearn.pipeline", "Pipeline"):
        parts = [part for _, part in estimator.steps if part not in (None, "passthrough")]
        # A resampler acts only during training.
        return [
            step for part in parts if not hasattr(part, "fit_resample") for step in _steps(part)
        ]
    best = getattr(estimator, "best_estimator_", None)
    return [estimator] if best is None else _steps(best)


class _Same:
    """Equal only to a wrapper of the very same object, which it keeps alive."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other._value is self._value


def _fitted_state(estimator: Any) -> object:
    """`fit` replaces the attributes whose names end in an underscore; `partial_fit` counts up."""
    return [
        _Same(value)
        for step in _steps(estimator)
        for name, value in getattr(step, "__dict__", {}).items()
        if name.endswith("_") or name in ("_Booster", "threshold")
    ]


def _torch_twin(estimator: Any) -> tuple[Sequence[Any], Any]:
    import torch
    from torch import nn

    *preprocessing, network = _steps(estimator)
    activations = {
        "relu": nn.ReLU,
        "tanh": nn.Tanh,
        "logistic": nn.Sigmoid,
        "identity": nn.Identity,
    }
    module = nn.Sequential()
    for depth, (weight, bias) in enumerate(
        zip(network.coefs_, network.intercepts_, strict=True), 1
    ):
        layer = nn.Linear(len(weight), len(bias), device="meta")  # draws no random numbers
        layer.weight = nn.Parameter(torch.tensor(weight.T).contiguous())
        layer.bias = nn.Parameter(torch.tensor(bias))
        module.add_module(f"layer{depth}", layer)
        if depth < len(network.coefs_):
            module.add_module(f"activation{depth}", activations[network.activation]())
    return preprocessing, module


def _real_names(names: list[str] | None) -> list[str] | None:
    """LightGBM makes names up for an array's columns."""
    return None if not names or names[0] == "Column_0" else names


def _xgboost_booster(booster: Any) -> Model:
    xgboost = sys.modules["xgboost"]

    def run(rows: Any) -> Any:
        # The scikit-learn wrapper stops at the best iteration too.
        best = booster.attr("best_iteration")
        matrix = xgboost.DMatrix(rows, enable_categorical=True)
        return booster.predict(matrix, iteration_range=(0, 0 if best is None else int(best) + 1))

    objective = json.loads(booster.save_config())["learner"]["objective"]["name"]
    kinds = {
        **dict.fromkeys(["binary:logistic", "reg:logistic", "multi:softprob"], "probabilities"),
        "binary:logitraw": "logits",
    }
    runner = Runner(run, kinds.get(objective, "labels"))
    return Model(
        booster, runner, feature_names=booster.feature_names, state=booster.num_boosted_rounds
    )


def _lightgbm_booster(booster: Any) -> Model:
    objective = booster.dump_model(num_iteration=1).get("objective", "")
    classifies = objective.startswith(("binary", "multiclass", "cross_entropy"))
    runner = Runner(booster.predict, "probabilities" if classifies else "labels")
    names = _real_names(booster.feature_name())
    return Model(booster, runner, feature_names=names, state=booster.current_iteration)
