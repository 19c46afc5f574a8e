"""Objects with `predict`, as scikit-learn has them: estimators, pipelines and their wrappers."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from inspect import getattr_static
from typing import Any, cast

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.sampling import by_weight
from pytest_fairgate.errors import needs_extra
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
        return _steps(self.original)[:-1]

    @property
    def network(self) -> Callable[[], Network] | None:
        *steps, final = _steps(self.original)
        exact = is_instance(final, "sklearn.neural_network", "MLPClassifier")
        # A subclass may decide in another way.
        if not exact or not type(final).__module__.startswith("sklearn."):
            return None
        return lambda: Network(steps, TorchAdapter(_as_module(final)))

    @property
    def refit(self) -> Refit | None:
        return partial(_refit, self.original) if hasattr(self.original, "get_params") else None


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

    model = clone(getattr(estimator, "best_estimator_", estimator))
    settings = model.get_params()
    unseeded = [k for k, v in settings.items() if k.endswith("random_state") and v is None]
    model.set_params(**dict.fromkeys(unseeded, seed))
    if keyword := _weight_keyword(model):
        return model.fit(inputs, labels, **{keyword: weights})
    repeated = by_weight(weights)
    return model.fit(take_rows(inputs, cast(slice, repeated), len(weights)), labels[repeated])


def _weight_keyword(model: Any) -> str | None:
    """The name under which `model.fit` takes row weights, if it does."""
    from sklearn import get_config
    from sklearn.utils.validation import has_fit_parameter

    if not is_instance(model, "sklearn.pipeline", "Pipeline"):
        return "sample_weight" if has_fit_parameter(model, "sample_weight") else None
    # A resampler would part the rows from their weights, and routing refuses prefixed names.
    resamples = any(hasattr(step, "fit_resample") for _, step in model.steps)
    name, last = model.steps[-1]
    inner = None if resamples or get_config()["enable_metadata_routing"] else _weight_keyword(last)
    return inner and f"{name}__{inner}"
