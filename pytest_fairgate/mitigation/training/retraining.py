"""A copy of the user's model trained on other weights, labels or rows."""

import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, cast

import pandas as pd

from pytest_fairgate.data.columns import Array, with_values
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.mitigation.problem import Problem, by_weight
from pytest_fairgate.models.adapters.registry import adapt
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.libraries import is_instance
from pytest_fairgate.models.nested import take_rows


class Retraining:
    """By the project's `fit` if it has one; else torch is tuned further and scikit-learn refits."""

    def __init__(self, problem: Problem, rows: pd.DataFrame | None = None) -> None:
        problem.require_model()
        self._problem, self._classifier = problem, problem.classifier
        self._model = problem.classifier.model.original
        self._rows = problem.rows if rows is None else rows
        self._is_torch = is_instance(self._model, "torch.nn", "Module")
        if not (problem.fit or self._is_torch or hasattr(self._model, "get_params")):
            raise FairgateError(
                f"It retrains the model, and there is no default way to train a "
                f"{type(self._model).__name__}. Give the audit fit=, a function "
                "(model_copy, rows, weights, seed) that returns the trained model."
            )
        self._inputs = problem.classifier.encode(self._rows)

    def __call__(
        self, weights: Array, labels: Array | None = None, brief: bool = False
    ) -> Classifier:
        """`labels` are positions among the classes. `brief` is for one of many refits."""
        problem = self._problem
        if problem.fit is not None:
            model = self._by_fit(weights, labels)
        elif self._is_torch:
            return self._by_gradient(weights, labels, brief)
        else:
            model = self._by_refit(weights, problem.labels if labels is None else labels)
        # Named, or a model of bare labels would number them as it came upon them.
        return replace(self._classifier, model=adapt(model), classes=problem.classes)

    def decide(self, classifier: Classifier) -> Array:
        """A retrained model's decisions for the rows, which are encoded only once."""
        outputs = classifier.run(self._inputs, len(self._rows))
        return classifier.require_valid(classifier.rule.decide(outputs), "training row")

    def _by_fit(self, weights: Array, labels: Array | None) -> Any:
        problem, rows = self._problem, self._rows.copy()
        assert problem.fit is not None
        if labels is not None:
            name = str(problem.dataset.label)
            spelt = pd.Series(problem.classes).iloc[labels].astype(rows[name].dtype)
            rows = with_values(rows, {name: spelt})
        try:
            model = problem.fit(copy.deepcopy(self._model), rows, weights.copy(), problem.seed)
        except Exception as error:
            raise FairgateError(f"fit failed with {type(error).__name__}: {error}") from error
        if model is None:
            raise FairgateError("fit returned nothing. It must return the model that it trained.")
        return model

    @cached_property
    def _trainer(self) -> Any:
        from pytest_fairgate.mitigation.training.trainer import Trainer

        return Trainer(self._problem, self._inputs)

    def _by_gradient(self, weights: Array, labels: Array | None, brief: bool) -> Classifier:
        trainer = self._trainer
        if brief:  # goes on from the last refit, so that short runs add up to a long way
            trainer.train(30, labels=labels, weights=weights, rate=2 * trainer.brisk_rate)
        else:
            trainer.restart()
            steps = max(120, trainer.steps_for(4))
            trainer.train(steps, labels=labels, weights=weights, rate=trainer.brisk_rate)
        snapshot: Classifier = trainer.snapshot()
        return snapshot

    def _by_refit(self, weights: Array, labels: Array) -> Any:
        from sklearn.base import clone

        model = clone(getattr(self._model, "best_estimator_", self._model))
        settings = model.get_params()
        unseeded = [k for k, v in settings.items() if k.endswith("random_state") and v is None]
        model.set_params(**dict.fromkeys(unseeded, self._problem.seed))
        spoken = self._classifier.model.classes or self._problem.classes
        targets = pd.Series(spoken).to_numpy()[labels]
        if keyword := _weight_keyword(model):
            return model.fit(self._inputs, targets, **{keyword: weights})
        repeated = by_weight(weights)
        inputs = take_rows(self._inputs, cast(slice, repeated), len(weights))
        return model.fit(inputs, targets[repeated])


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
