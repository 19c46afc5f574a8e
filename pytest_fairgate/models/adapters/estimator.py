"""Objects with `predict`, as scikit-learn has them: estimators, pipelines and their wrappers."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from inspect import getattr_static
from typing import Any, cast

import numpy as np

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.sampling import by_weight
from pytest_fairgate.errors import FairgateError, needs_extra
from pytest_fairgate.models.adapters import met_gaps
from pytest_fairgate.models.adapters.base import Adapter, Network, Refit
from pytest_fairgate.models.adapters.torch_module import TorchAdapter
from pytest_fairgate.models.libraries import is_instance, real_names
from pytest_fairgate.models.nested import take_rows
from pytest_fairgate.models.runner import Runner


class EstimatorAdapter(Adapter):
    @classmethod
    def recognises(cls, value: Any) -> bool:
        # A wrapper that is called, and hands other names on to its model, decides in its call.
        borrowed = callable(value) and getattr_static(value, "predict", None) is None
        return hasattr(value, "predict") and not isinstance(value, type) and not borrowed

    @property
    def feature_names(self) -> list[str] | None:
        return real_names(super().feature_names)

    @cached_property
    def never_missing(self) -> set[int]:
        is_own = type(self.original).__module__.startswith("sklearn.ensemble.")
        return met_gaps.of_scikit_learn(self.original) if is_own else set()

    @cached_property
    def scores(self) -> Runner | None:
        estimator = self.original
        if hasattr(estimator, "predict_proba"):
            return Runner(estimator.predict_proba, "probabilities")
        if hasattr(estimator, "decision_function"):
            return Runner(estimator.decision_function)
        if self.classes is not None:
            return None
        # Without classes, `predict` may give scores. A regressor's numbers could pass for logits,
        # but nothing says that they are cut at 0.
        regresses = is_instance(estimator, "sklearn.base", "BaseEstimator")
        return Runner(estimator.predict, "labels" if regresses else None)

    @cached_property
    def predict(self) -> Runner | None:
        has_scores = any(hasattr(self.original, name) for name in self.calls[1:])
        if not has_scores and self.classes is None:
            return None
        return Runner(self.original.predict, "labels", source="the model's predict")

    @property
    def scores_are_margins(self) -> bool:
        model = self.original
        return hasattr(model, "decision_function") and not hasattr(model, "predict_proba")

    @property
    def preprocessing(self) -> Sequence[Any]:
        return steps_of(self.original)[:-1]

    @property
    def network(self) -> Callable[[], Network] | None:
        *steps, final = steps_of(self.original)
        exact = is_instance(final, "sklearn.neural_network", "MLPClassifier")
        # A subclass may decide in another way.
        if not exact or not type(final).__module__.startswith("sklearn."):
            return None
        return lambda: Network(steps, TorchAdapter(_as_module(final)))

    @property
    def refit(self) -> Refit | None:
        return partial(_refit, self.original) if hasattr(self.original, "get_params") else None

    def ignore_inputs(self, ignored: Array, means: Array) -> None:
        final = vars(steps_of(self.original)[-1])  # what is only computed cannot be changed
        weight = final["coefs_"][0].T if "coefs_" in final else final.get("coef_")
        bias = final["intercepts_"][0] if "intercepts_" in final else final.get("intercept_")
        if isinstance(bias, np.ndarray) and np.shape(weight)[1:] == ignored.shape:
            bias += weight[:, ignored] @ means[ignored]
            weight[:, ignored] = 0


def steps_of(estimator: Any) -> list[Any]:
    """What a prediction passes through, with nested pipelines laid flat."""
    if is_instance(estimator, "sklearn.pipeline", "Pipeline"):
        parts = [part for _, part in estimator.steps if part not in (None, "passthrough")]
        # A resampler acts only during training.
        return [
            step for part in parts if not hasattr(part, "fit_resample") for step in steps_of(part)
        ]
    best = getattr(estimator, "best_estimator_", None)
    return [estimator] if best is None else steps_of(best)


def _as_module(network: Any) -> Any:
    with needs_extra("torch", "Looking inside an MLPClassifier"):
        import torch
        from torch import nn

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
    return module


def _refit(estimator: Any, inputs: Any, labels: Array, weights: Array, seed: int) -> Any:
    from sklearn.base import clone

    fitted = getattr(estimator, "best_estimator_", estimator)
    model = clone(fitted)
    settings = model.get_params()
    if any(is_instance(one, "sklearn.frozen", "FrozenEstimator") for one in _learners(model)):
        raise FairgateError(
            "It retrains the model, and a FrozenEstimator never learns again. Give the audit fit=, "
            "a function (model_copy, rows, weights, seed) that returns the trained model."
        )
    unseeded = [k for k, v in settings.items() if k.endswith("random_state") and v is None]
    model.set_params(**dict.fromkeys(unseeded, seed), **_without_early_stopping(fitted, settings))
    if all(map(_takes_weights, _learners(model))):
        return model.fit(inputs, labels, sample_weight=weights)
    repeated = by_weight(weights)
    return model.fit(take_rows(inputs, cast(slice, repeated), len(weights)), labels[repeated])


def _learners(model: Any) -> list[Any]:
    """The model and each inside it that predicts. A wrapper may drop weights with a warning."""
    inside = model.get_params().values()
    return [model, *(one for one in inside if hasattr(one, "fit") and hasattr(one, "predict"))]


def _takes_weights(model: Any) -> bool:
    from sklearn.utils.validation import has_fit_parameter

    return bool(has_fit_parameter(model, "sample_weight"))


def _without_early_stopping(fitted: Any, settings: dict[str, Any]) -> dict[str, Any]:
    """A booster's validation rows are gone, so it gets as many trees as it stopped at."""
    stops = [
        name for name in settings if name.startswith("early_stopping_round") and settings[name]
    ]
    trees = getattr(fitted, "best_iteration_", None) or getattr(fitted, "best_iteration", -1) + 1
    changes = dict.fromkeys([*stops, *(["callbacks"] if settings.get("callbacks") else [])])
    return changes | ({"n_estimators": trees} if trees and "n_estimators" in settings else {})
