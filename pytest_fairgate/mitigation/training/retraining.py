"""A copy of the user's model trained on other weights, labels or rows."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array, with_values
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.mitigation.problem import Problem
from pytest_fairgate.mitigation.training.refitting import Refitting
from pytest_fairgate.models.adapters.registry import adapt
from pytest_fairgate.models.checks.agreement import Agreement
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.conforming import Conforming
from pytest_fairgate.privacy import blaming


def needs_all_rows(problem: Problem) -> bool:
    """Whether a retraining starts afresh, and so forgets the rows that were held out from it."""
    return problem.fit is not None or not problem.classifier.model.is_module


class Retraining:
    """By the project's `fit` if it has one; else torch is tuned further and scikit-learn refits."""

    def __init__(self, problem: Problem, rows: pd.DataFrame | None = None) -> None:
        problem.require_model()
        self._problem, self._classifier = problem, problem.classifier
        self._model = problem.classifier.model.original
        self._rows = problem.rows if rows is None else rows
        if not (problem.fit or self._classifier.model.is_module or self._classifier.model.refit):
            raise FairgateError(
                f"It retrains the model, and there is no default way to train a "
                f"{type(self._model).__name__}. Give the audit fit=, a function "
                "(model_copy, rows, weights, seed) that returns the trained model."
            )

    @cached_property
    def _inputs(self) -> Any:
        return self._classifier.encode(self._rows)

    def __call__(
        self, weights: Array, labels: Array | None = None, brief: bool = False
    ) -> Classifier:
        """`labels` are positions among the classes. `brief` is for one of many refits."""
        problem = self._problem
        if problem.fit is not None:
            # The project's training reads raw rows in its own way, which the new model now knows.
            own = [one for one in self._classifier.transforms if not isinstance(one, Conforming)]
            trained = self._with(self._by_fit(weights, labels), own)
            return Agreement(trained, problem.dataset).classifier
        if self._classifier.model.is_module:
            return self._by_gradient(weights, labels, brief)
        model = self._by_refit(weights, problem.labels if labels is None else labels)
        return self._with(model, self._classifier.transforms)

    def decide(self, classifier: Classifier) -> Array:
        """A retrained model's decisions for the rows, which are encoded only once if possible."""
        if classifier.transforms != self._classifier.transforms:
            inputs = classifier.encode(self._rows)
        elif self._problem.fit or classifier.model.is_module:
            inputs = self._inputs
        else:
            last, inputs = self._refitting.last_step(classifier.model.original)
            if last is not classifier.model.original:
                classifier = replace(classifier, model=adapt(last))
        outputs = classifier.run(inputs, len(self._rows))
        return classifier.require_valid(classifier.rule.decide(outputs), "training row")

    def _with(self, model: Any, transforms: Sequence[Any]) -> Classifier:
        # Named, or a model of bare labels would number them as it came upon them.
        task = replace(self._classifier.task, classes=self._problem.classes)
        return replace(self._classifier, model=adapt(model), transforms=transforms, task=task)

    def _by_fit(self, weights: Array, labels: Array | None) -> Any:
        problem, rows = self._problem, self._rows.copy()
        assert problem.fit is not None
        if labels is not None:
            name = str(problem.dataset.label)
            spelt = pd.Series(problem.classes).iloc[labels].astype(rows[name].dtype)
            rows = with_values(rows, {name: spelt})
        with blaming("fit", self._rows):
            model = problem.fit(copy.deepcopy(self._model), rows, weights.copy(), problem.seed)
        if model is None:
            raise FairgateError("fit returned nothing. It must return the model that it trained.")
        return model

    @cached_property
    def _trainer(self) -> Any:
        from pytest_fairgate.mitigation.training.trainer import Trainer

        return Trainer(self._problem, self._rows)

    def _by_gradient(self, weights: Array, labels: Array | None, brief: bool) -> Classifier:
        trainer = self._trainer
        # A brief one goes on from the last, so that short runs add up to a long way.
        if brief:
            trainer.train(30, labels=labels, weights=weights, rate=2 * trainer.brisk_rate)
        trained: Classifier = trainer.snapshot() if brief else trainer.afresh(weights, labels)
        return trained

    @cached_property
    def _refitting(self) -> Refitting:
        return Refitting(self._classifier.model, self._inputs, self._targets(self._problem.labels))

    def _by_refit(self, weights: Array, labels: Array) -> Any:
        return self._refitting(self._targets(labels), weights, self._problem.seed)

    def _targets(self, labels: Array) -> Array:
        adapter = self._classifier.model
        classes = adapter.classes or self._problem.classes
        if adapter.classes is None and self._classifier.rule.kind != "labels":
            classes = list(range(len(classes)))  # the names are the user's, and not the model's
        return np.asarray(pd.Series(classes).to_numpy()[labels])
